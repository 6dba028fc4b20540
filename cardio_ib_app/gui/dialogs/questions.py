"""The small forms and questions. Each opens without blocking and answers through a callback."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QMessageBox,
    QPushButton,
    QWidget,
)

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.gui.state.requests import AnatomyFiles
from cardio_ib_app.gui.widgets.basic import choices, label
from cardio_ib_app.gui.widgets.layouts import Grow, vbox

Answer = QMessageBox.StandardButton
MESH_UNITS = {"mm": "mm", "cm": "cm", "m": "m", "µm": "um"}
TRANSFER_KINDS = {"Transmembrane potentials": "tmp", "Potentials on the epicardium": "potentials"}
INDEX_BASES = {"0, as in Python": 0, "1, as in MATLAB": 1}
_ANATOMY_QUESTIONS: dict[str | None, tuple[str, dict[str, Any]]] = {
    "mesh-unit": ("The meshes are in", MESH_UNITS),
    "transfer-kind": ("The matrix takes", TRANSFER_KINDS),
    "index-base": ("They count from", INDEX_BASES),
}
_SCREEN_MARGIN_PX = QSize(40, 70)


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
        self,
        parent: QWidget,
        title: str,
        kind: str,
        name: str,
        chosen: Callable[[Path], Any],
        other_suffixes: tuple[str, ...] = (),
    ) -> None:
        suffix = Path(name).suffix

        def complete(typed: Path) -> None:
            # Qt adds the suffix only to a name with no dot, which "patient 1.2" has.
            path = typed.with_name(typed.name + suffix)
            if typed.suffix.lower() in (suffix, *other_suffixes):
                chosen(typed)
            elif path.exists():
                answers = {Answer.Yes: lambda: chosen(path)}
                ask(parent, "Replace this file?", f"{path.name} already exists.", answers)
            else:
                chosen(path)

        name_filter = file_filter(kind, (suffix, *other_suffixes))
        dialog = QFileDialog(parent, title, str(self.folder), name_filter)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(name)
        self._open(dialog, complete)

    def _open(self, dialog: QFileDialog, chosen: Callable[..., Any]) -> None:
        def accepted() -> None:
            paths = [Path(name) for name in dialog.selectedFiles()]
            self.folder = paths[0].parent
            chosen(*paths)

        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(accepted)
        dialog.open()


def ask(
    parent: QWidget,
    question: str,
    detail: str,
    answers: dict[Answer, Callable[[], Any]],
    texts: dict[Answer, str] | None = None,
) -> None:
    """Cancel is always offered. The default is the first answer, unless that loses something."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "CardioIB", f"{question}\n\n{detail}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for answer in (*answers, Answer.Cancel):
        button = box.addButton(answer)
        button.setText((texts or {}).get(answer, button.text()))
    first = next(iter(answers))
    box.setDefaultButton(Answer.Cancel if first in (Answer.Yes, Answer.Discard) else first)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def finished() -> None:
        if (answer := box.standardButton(box.clickedButton())) in answers:
            answers[answer]()

    box.finished.connect(finished)
    box.open()


class Dialog(QDialog):
    """It fits the screen, and is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str, size_px: tuple[int, int] | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if size_px is not None:
            room = parent.screen().availableSize() - _SCREEN_MARGIN_PX
            self.resize(QSize(*size_px).boundedTo(room))


def dialog_buttons(verb: str, dialog: QDialog) -> tuple[QDialogButtonBox, QPushButton]:
    """The dialog's buttons, and the one that confirms it."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    # Or it would become the default whenever the other is disabled.
    buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
    buttons.rejected.connect(dialog.reject)
    return buttons, buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)


class Form(Dialog):
    def __init__(self, parent: QWidget, title: str, introduction: str, verb: str) -> None:
        super().__init__(parent, title)
        self.setMinimumWidth(440)
        self.rows = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        self.buttons, self.confirm = dialog_buttons(verb, self)
        self.buttons.accepted.connect(self.accept)
        parts = label(introduction, "muted", wrap=True), self.rows, Grow(), self.buttons
        self.setLayout(vbox(*parts, spacing_px=14, margins_px=(16, 16, 16, 16)))
        self.confirm.setDefault(True)


class OptionDialog(Form):
    """Asks for the one thing that an anatomy's files leave incomplete."""

    def __init__(self, parent: QWidget, files: AnatomyFiles, error: InputError) -> None:
        cause = " ".join(part for part in re.split(r"(?<=\.) ", str(error)) if "--" not in part)
        super().__init__(parent, "One thing is missing", cause, "Open")
        self._files, self._field = files, str(error.option).replace("-", "_")
        question, answers = _ANATOMY_QUESTIONS[error.option]
        self.answer = choices(answers)
        # No default, since a wrong answer would give a wrong result without a word.
        self.answer.setPlaceholderText("Choose…")
        self.answer.setCurrentIndex(-1)
        self.confirm.setEnabled(False)
        self.answer.currentIndexChanged.connect(lambda: self.confirm.setEnabled(True))
        self.rows.addRow(question, self.answer)

    def files(self) -> AnatomyFiles:
        return replace(self._files, **{self._field: self.answer.currentData()})
