"""The fields that the tools' forms share."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from cardio_ib_app.files.ecg_orientation import LEADS_IN_COLUMNS, LEADS_IN_ROWS
from cardio_ib_app.gui.dialogs import FileChooser, choices, file_filter
from cardio_ib_app.gui.style import icon
from cardio_ib_app.gui.widgets import label, narrow_combo, set_tip, tool_button
from cardio_ib_app.inverse.methods import METHODS

FROM_FILE = "From the file"
UNITS = {FROM_FILE: None, "µV": "uV", "mV": "mV", "V": "V"}
ORIENTATIONS = {
    FROM_FILE: None,
    "A row for each lead": LEADS_IN_ROWS,
    "A column for each lead": LEADS_IN_COLUMNS,
}
METHOD_NAMES = {method.label: name for name, method in METHODS.items()}
LEAD_SETS = {"The vest": "vest", "The 12 leads": "12-lead"}
MODEL_FILTER = file_filter("Models", (".safetensors",))
_NUMBER = r"(-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?)?"
_MOST_NAMED = 4


def in_a_row(*parts: QWidget | str, row: QWidget | None = None) -> QWidget:
    """The fields share the width, and the words between them take only their own."""
    row = QWidget() if row is None else row
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if isinstance(part, str):
            layout.addWidget(label(part))
        else:
            layout.addWidget(part, stretch=1)
    return row


def in_a_grid(parts: Iterable[QWidget], columns: int) -> QWidget:
    made = QWidget()
    grid = QGridLayout(made)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(4)
    for number, part in enumerate(parts):
        grid.addWidget(part, *divmod(number, columns))
    return made


def spin(low: float, high: float, value: float, decimals: int, unit: str) -> QDoubleSpinBox:
    made = QDoubleSpinBox(decimals=decimals, minimum=low, maximum=high, suffix=f" {unit}".rstrip())
    made.setSingleStep(10.0 ** -max(decimals - 1, 0))
    made.setValue(value)
    return made


def text_field(placeholder: str, pattern: str = "") -> QLineEdit:
    made = QLineEdit(placeholderText=placeholder, maxLength=1_000_000)
    if pattern:
        made.setValidator(QRegularExpressionValidator(QRegularExpression(f"({pattern})?"), made))
    return made


def names_in(text: str) -> tuple[str, ...]:
    """Spaces part them only if nothing else does, since a name may hold one."""
    text = text.strip()
    between = r"\s*[,;\t]\s*" if re.search("[,;\t]", text) else r"\s+"
    return tuple(re.split(between, text)) if text else ()


def whole_numbers(field: QLineEdit) -> list[int]:
    return [int(word) for word in re.findall(r"\d+", field.text())]


class NumberField(QLineEdit):
    """A number that may be left out; the placeholder says what happens then."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.setValidator(QRegularExpressionValidator(QRegularExpression(_NUMBER), self))

    @property
    def value(self) -> float | None:
        text = self.text().replace(",", ".")
        return float(text) if text and self.hasAcceptableInput() else None


class SpanField(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.start, self.end = NumberField("Automatic"), NumberField("Automatic")
        in_a_row(self.start, "to", self.end, "ms", row=self)

    @property
    def span_ms(self) -> tuple[float, float] | None:
        start_ms, end_ms = self.start.value, self.end.value
        return None if start_ms is None or end_ms is None else (start_ms, end_ms)

    @property
    def is_half_given(self) -> bool:
        return (self.start.value is None) != (self.end.value is None)


class ReadingFields:
    """What an ECG file does not state, or states wrongly."""

    def __init__(self) -> None:
        self.rate, self.unit = NumberField(FROM_FILE), choices(UNITS)
        self.variable, self.orientation = text_field(FROM_FILE), choices(ORIENTATIONS)
        self.leads, self.window = text_field(f"{FROM_FILE}, or such as I, II, V1"), SpanField()
        self.rows: dict[str, QWidget] = {
            "Sampling rate": in_a_row(self.rate, "Hz"),
            "Unit": self.unit,
            "Variable": self.variable,
            "Orientation": self.orientation,
            "Lead names": self.leads,
            "Only from": self.window,
        }

    def options(self) -> dict[str, Any]:
        """For `read_recording`."""
        return {
            "rate_hz": self.rate.value,
            "unit": self.unit.currentData(),
            "variable": self.variable.text().strip() or None,
            "orientation": self.orientation.currentData(),
            "leads": names_in(self.leads.text()) or None,
            "window_ms": self.window.span_ms,
        }


class FileRow(QWidget):
    """The files chosen for one purpose, by name, and a button to choose others."""

    def __init__(
        self,
        chooser: FileChooser,
        title: str,
        name_filter: str,
        mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFile,
        without: str = "",
    ) -> None:
        super().__init__()
        self.paths: tuple[Path, ...] = ()
        self.names: QComboBox = narrow_combo()
        self.names.setPlaceholderText(without)
        self.remove = tool_button(tip="Leave this out")
        self.remove.setIcon(icon("close"))
        self.remove.setEnabled(False)
        self.remove.clicked.connect(lambda: self.set_paths())
        self.browse = QPushButton("Choose…", autoDefault=False)
        self.browse.setToolTip(title)
        self.browse.clicked.connect(
            lambda: chooser.existing(self, title, name_filter, self.set_paths, mode)
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.names, stretch=1)
        row.addWidget(self.browse)
        row.addWidget(self.remove)

    @property
    def chosen(self) -> Path | None:
        return self.paths[max(self.names.currentIndex(), 0)] if self.paths else None

    def set_paths(self, *paths: Path) -> None:
        self.paths = paths
        self.remove.setEnabled(bool(paths))
        self.names.clear()
        self.names.addItems(self._entries(paths))
        self.names.setCurrentIndex(0)
        set_tip(self.names, os.linesep.join(map(str, paths[: 5 * _MOST_NAMED])))

    def _entries(self, paths: Sequence[Path]) -> list[str]:
        return [path.name for path in paths]


class PiecesRow(FileRow):
    """Files that are all used, rather than chosen among."""

    def __init__(
        self, chooser: FileChooser, title: str, name_filter: str, without: str = ""
    ) -> None:
        super().__init__(chooser, title, name_filter, QFileDialog.FileMode.ExistingFiles, without)

    def _entries(self, paths: Sequence[Path]) -> list[str]:
        if len(paths) > _MOST_NAMED:
            return [f"{len(paths):,} files, from {paths[0].name}"]
        return [" + ".join(path.name for path in paths)] if paths else []
