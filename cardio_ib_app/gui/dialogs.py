"""The small forms and questions. Each opens without blocking and answers through a callback."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QMessageBox,
    QVBoxLayout,
    QWidget,
)

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg_source import MAX_RATE_HZ, MIN_RATE_HZ
from cardio_ib_app.gui.requests import CaseRequest
from cardio_ib_app.gui.widgets import label

Answer = QMessageBox.StandardButton


def file_filter(name: str, suffixes: tuple[str, ...]) -> str:
    return f"{name} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


class FileChooser:
    """File dialogs that start where the last one ended."""

    def __init__(self) -> None:
        self.folder = Path.cwd()

    def existing(
        self,
        parent: QWidget,
        title: str,
        name_filter: str,
        chosen: Callable[..., Any],
        mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFile,
    ) -> None:
        """`chosen` gets each path as an argument."""
        dialog = QFileDialog(parent, title, str(self.folder), name_filter)
        dialog.setFileMode(mode)
        self._open(dialog, chosen)

    def new(
        self, parent: QWidget, title: str, kind: str, name: str, chosen: Callable[[Path], Any]
    ) -> None:
        suffix = Path(name).suffix
        dialog = QFileDialog(parent, title, str(self.folder), file_filter(kind, (suffix,)))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(name)
        self._open(dialog, chosen)

    def _open(self, dialog: QFileDialog, chosen: Callable[..., Any]) -> None:
        def accepted() -> None:
            paths = [Path(name) for name in dialog.selectedFiles()]
            self.folder = paths[0].parent
            chosen(*paths)

        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(accepted)
        dialog.open()


def ask(
    parent: QWidget, question: str, detail: str, answers: dict[Answer, Callable[[], Any]]
) -> None:
    """The first answer is the default, and Cancel is always offered."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "CardioIB", f"{question}\n\n{detail}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for answer in (*answers, Answer.Cancel):
        box.addButton(answer)
    box.setDefaultButton(next(iter(answers)))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def finished() -> None:
        if (answer := box.standardButton(box.clickedButton())) in answers:
            answers[answer]()

    box.finished.connect(finished)
    box.open()


class Form(QDialog):
    def __init__(self, parent: QWidget, title: str, introduction: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self.rows = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.confirm.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.setContentsMargins(16, 16, 16, 16)
        column.setSpacing(14)
        column.addWidget(label(introduction, "muted", wrap=True))
        column.addLayout(self.rows)
        column.addStretch()
        column.addWidget(buttons)


def choices(options: dict[str, Any]) -> QComboBox:
    combo = QComboBox(maxVisibleItems=20)
    for text, value in options.items():
        combo.addItem(text, value)
    return combo


class OptionDialog(Form):
    """Asks for the one thing that a file leaves unsaid."""

    def __init__(self, parent: QWidget, request: CaseRequest, error: InputError) -> None:
        super().__init__(parent, "One thing is missing", str(error), "Open")
        self._request, self._option = request, error.option
        self.rate = QDoubleSpinBox(minimum=MIN_RATE_HZ, maximum=MAX_RATE_HZ, decimals=1)
        self.rate.setValue(1000)
        self.rate.setSuffix(" Hz")
        if self._option == "mesh-unit":
            self.unit = choices({"mm": "mm", "cm": "cm", "m": "m"})
        else:
            self.unit = choices({"µV": "uV", "mV": "mV", "V": "V"})
        if self._option == "rate":
            self.rows.addRow("Sampling rate", self.rate)
            self.rate.setFocus()
            self.rate.selectAll()
        else:
            self.rows.addRow("Unit", self.unit)

    def request(self) -> CaseRequest:
        if self._option == "rate":
            return replace(self._request, rate_hz=self.rate.value())
        if self._option == "unit":
            return replace(self._request, unit=self.unit.currentData())
        return replace(self._request, mesh_unit=self.unit.currentData())
