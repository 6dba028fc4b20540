"""The form for how a study reads its folder of real ECGs."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QHBoxLayout, QLineEdit, QWidget

from cardio_ib_app.files.ecg_orientation import LEADS_IN_COLUMNS, LEADS_IN_ROWS
from cardio_ib_app.gui.dialogs import Form, choices
from cardio_ib_app.gui.widgets import label

_STATED = "As each file states"
_LONGEST_MS = 1e9


class ReadingDialog(Form):
    """Opens on `options`, which are those of `read_recording`."""

    def __init__(self, parent: QWidget, options: dict[str, Any]) -> None:
        introduction = "These apply to every ECG in the folder, and overrule what its file states."
        super().__init__(parent, "Reading the ECGs", introduction, "Apply")
        self.rate = QDoubleSpinBox(maximum=1e6, suffix=" Hz", specialValueText=_STATED)
        self.rate.setValue(options.get("rate_hz") or 0)
        self.unit = choices({_STATED: None, "V": "V", "mV": "mV", "µV": "uV"})
        self.orientation = choices(
            {_STATED: None, "In rows": LEADS_IN_ROWS, "In columns": LEADS_IN_COLUMNS}
        )
        for box, name in ((self.unit, "unit"), (self.orientation, "orientation")):
            box.setCurrentIndex(max(box.findData(options.get(name)), 0))
        self.variable = QLineEdit(options.get("variable") or "")
        self.variable.setPlaceholderText("Which matrix, if a file holds several")
        self.leads = QLineEdit(", ".join(options.get("leads") or ()))
        self.leads.setPlaceholderText("In order, as in I, II, V1")
        self.limited = QCheckBox("Only from")
        self.limited.setChecked(bool(options.get("window_ms")))
        self.ends = [
            QDoubleSpinBox(minimum=-_LONGEST_MS, maximum=_LONGEST_MS, decimals=0, suffix=" ms")
            for _ in range(2)
        ]
        for end, time_ms in zip(self.ends, options.get("window_ms") or (0, 1000), strict=True):
            end.setValue(time_ms)
            end.setEnabled(self.limited.isChecked())
            self.limited.toggled.connect(end.setEnabled)
        stretch = QHBoxLayout()
        for widget in (self.limited, self.ends[0], label("to"), self.ends[1]):
            stretch.addWidget(widget)
        self.rows.addRow("Sampling rate", self.rate)
        self.rows.addRow("Unit", self.unit)
        self.rows.addRow("Variable", self.variable)
        self.rows.addRow("Leads", self.orientation)
        self.rows.addRow("Lead names", self.leads)
        self.rows.addRow("Stretch", stretch)

    def options(self) -> dict[str, Any]:
        window_ms = tuple(end.value() for end in self.ends)
        return {
            "rate_hz": self.rate.value() or None,
            "unit": self.unit.currentData(),
            "variable": self.variable.text().strip() or None,
            "orientation": self.orientation.currentData(),
            "leads": listed(self.leads) or None,
            "window_ms": window_ms if self.limited.isChecked() else None,
        }


def listed(field: QLineEdit) -> list[str]:
    """What was typed between commas."""
    return [part.strip() for part in field.text().split(",") if part.strip()]
