"""The fields that forms share."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QLayout, QLineEdit, QWidget

from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.files.ecg.orientation import LEADS_IN_COLUMNS, LEADS_IN_ROWS
from cardio_ib_app.gui.widgets.basic import choices, label, select, set_tip
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox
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
TEMPLATE_NAMES = {f"Template: {name}": name for name in TEMPLATES}
_STEPS = {
    "ignore_calibration": ("Ignore calibration pulses", "Square pulses are not taken for beats."),
    "remove_mains": ("Remove mains hum", "Measured between the beats, and subtracted."),
    "find_bad_leads": ("Leave out bad leads", "Flat, noisy, saturated or unlike their neighbours."),
    "remove_spikes": ("Remove pacing spikes", "Pulses shorter than about 7 ms are bridged."),
    "remove_baseline": ("Remove baseline wander", "The ST segment stays as recorded."),
    "combine_beats": ("Take the median beat", "Otherwise the most typical beat is taken alone."),
}
_NUMBER = r"-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?"


def in_a_row(*parts: QWidget | str) -> QWidget:
    return boxed(field_row(*parts))


def field_row(*parts: QWidget | str) -> QLayout:
    """The fields share the width, and the words between them take only their own."""
    return hbox(*(label(part) if isinstance(part, str) else Grow(part) for part in parts))


def in_a_grid(parts: Iterable[QWidget], columns: int) -> QWidget:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(4)
    for number, part in enumerate(parts):
        grid.addWidget(part, *divmod(number, columns))
    return boxed(grid)


def spin(
    limits: tuple[float, float],
    suffix: str = "",
    value: float = 0.0,
    decimals: int = 0,
    step: float | None = None,
) -> QDoubleSpinBox:
    made = QDoubleSpinBox(decimals=decimals, suffix=suffix)
    made.setRange(*limits)
    made.setSingleStep(step or 10.0 ** -max(decimals - 1, 0))
    made.setValue(value)
    return made


def step_boxes() -> dict[str, QCheckBox]:
    """By the field of `Preparation` that each switches."""
    boxes = {}
    for field, (text, tip) in _STEPS.items():
        boxes[field] = box = QCheckBox(text)
        box.setChecked(True)
        set_tip(box, tip)
    return boxes


def names_in(text: str) -> tuple[str, ...]:
    """Spaces part them only if nothing else does, since a name may hold one."""
    parts = re.split("[,;\t]", text.strip())
    return tuple(filter(None, map(str.strip, parts)) if len(parts) > 1 else text.split())


class TextField(QLineEdit):
    """It may be left empty; the placeholder says what happens then."""

    def __init__(self, placeholder: str, pattern: str = "") -> None:
        super().__init__(placeholderText=placeholder, maxLength=1_000_000)
        if pattern:
            whole = QRegularExpression(f"({pattern})?")
            self.setValidator(QRegularExpressionValidator(whole, self))

    @property
    def typed(self) -> str | None:
        return self.text().strip() or None


class NumberField(TextField):
    def __init__(self, placeholder: str, pattern: str = _NUMBER) -> None:
        super().__init__(placeholder, pattern)

    @property
    def value(self) -> float | None:
        text = self.text().replace(",", ".")
        return float(text) if text and self.hasAcceptableInput() else None

    def set_value(self, value: float | None) -> None:
        self.setText("" if value is None else str(value).removesuffix(".0"))


class SpanField(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.start, self.end = NumberField("Automatic"), NumberField("Automatic")
        self.setLayout(field_row(self.start, "to", self.end, "ms"))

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
        self.variable, self.orientation = TextField(FROM_FILE), choices(ORIENTATIONS)
        self.leads, self.window = TextField(f"{FROM_FILE}, or such as I, II, V1"), SpanField()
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
            "variable": self.variable.typed,
            "orientation": self.orientation.currentData(),
            "leads": names_in(self.leads.text()) or None,
            "window_ms": self.window.span_ms,
        }

    def fill(self, options: Mapping[str, Any]) -> None:
        self.rate.set_value(options.get("rate_hz"))
        select(self.unit, options.get("unit"))
        self.variable.setText(options.get("variable") or "")
        select(self.orientation, options.get("orientation"))
        self.leads.setText(", ".join(options.get("leads") or ()))
        start_ms, end_ms = options.get("window_ms") or (None, None)
        self.window.start.set_value(start_ms)
        self.window.end.set_value(end_ms)
