"""Widgets that each edit one value.

Every editor has `read()`, `write(value)` and the signal `edited`, which is all that
`SettingsForm` asks of it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from PySide6.QtCore import QRegularExpression, QSignalBlocker, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QLayout,
    QLineEdit,
    QWidget,
)

from cardio_ib_app.gui.state.fields import Field
from cardio_ib_app.gui.widgets.basic import fill_combo, label, set_tip
from cardio_ib_app.gui.widgets.layouts import Grow, hbox

_NUMBER = r"-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?"


def field_row(*parts: QWidget | str) -> QLayout:
    """Returns a row in which the widgets share the width, and the words take only their own."""
    return hbox(*(label(part) if isinstance(part, str) else Grow(part) for part in parts))


class Switch(QCheckBox):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.edited, self.read, self.write = self.toggled, self.isChecked, self.setChecked


class Choice(QComboBox):
    """A list to choose from, which is as wide as its place allows, whatever it lists."""

    def __init__(self, options: Mapping[str, Any] | None = None, tip: str = "") -> None:
        super().__init__(maxVisibleItems=20, minimumContentsLength=8)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.edited = self.currentIndexChanged
        fill_combo(self, options or {})
        set_tip(self, tip)

    def read(self) -> Any:
        return self.currentData()

    def write(self, value: Any) -> None:
        """Chooses a value, or the first if it is not on offer."""
        self.setCurrentIndex(max(self.findData(value), 0))

    def offer(self, options: Mapping[str, Any]) -> None:
        """Replaces the options, and emits nothing. The choice stays if it is still among them."""
        if [*options] != [self.itemText(row) for row in range(self.count())]:
            chosen = self.read()
            fill_combo(self, options)
            with QSignalBlocker(self):
                self.write(chosen)


class OpenChoice(Choice):
    """A text to type, with a list of suggestions."""

    def __init__(self, *suggestions: str) -> None:
        super().__init__(dict.fromkeys(suggestions))
        self.setEditable(True)
        self.edited = self.editTextChanged

    def read(self) -> str | None:
        return self.currentText().strip() or None

    def write(self, value: str | None) -> None:
        self.setCurrentIndex(-1)
        self.setEditText(value or "")


class Checklist(QWidget):
    """A grid of check boxes, whose value is the tuple of the keys that are ticked."""

    edited = Signal()

    def __init__(self, texts: Mapping[Any, str], columns: int) -> None:
        super().__init__()
        self.boxes = {key: QCheckBox(text) for key, text in texts.items()}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 0, 0)
        grid.setVerticalSpacing(5)
        for index, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(index, columns))
            box.clicked.connect(self.edited)

    def read(self) -> tuple[Any, ...]:
        return tuple(key for key, box in self.boxes.items() if box.isChecked())

    def write(self, ticked: Collection[Any] | None) -> None:
        for key, box in self.boxes.items():
            box.setChecked(key in (ticked or ()))


class NumberBox(QDoubleSpinBox):
    """A number within its field's limits. If the field has `absent`, the least stands for None."""

    def __init__(self, field: Field, is_whole: bool = False) -> None:
        suffix = field.unit if field.unit in ("", "°") else f" {field.unit}"
        super().__init__(decimals=field.decimals, suffix=suffix)
        self.setSpecialValueText(field.absent)
        assert field.limits is not None
        self.setRange(*field.limits)
        self.setSingleStep(field.step or 10.0 ** -max(field.decimals - 1, 0))
        self._is_whole, self._scale = is_whole, 100 if field.unit == "%" else 1
        self.edited = self.valueChanged

    def read(self) -> Any:
        if self.specialValueText() and self.value() == self.minimum():
            return None
        return round(self.value()) if self._is_whole else self.value() / self._scale

    def write(self, value: float | None) -> None:
        self.setValue(self.minimum() if value is None else value * self._scale)


class TextBox(QLineEdit):
    """A text that may be left empty. The placeholder says what happens then."""

    def __init__(self, field: Field, empty: Any = None) -> None:
        super().__init__(placeholderText=field.absent, maxLength=1_000_000)
        self._parse, self._empty, self.edited = field.parse or str, empty, self.textChanged
        if field.pattern:
            whole = QRegularExpression(f"({field.pattern})?")
            self.setValidator(QRegularExpressionValidator(whole, self))

    def read(self) -> Any:
        text = self.text().strip()
        value = self._parse(text) if text and self.hasAcceptableInput() else None
        return self._empty if value is None or value == () else value

    def write(self, value: Any) -> None:
        if isinstance(value, float):
            value = str(value).removesuffix(".0")
        if isinstance(value, tuple):
            value = ", ".join(value)
        self.setText("" if value is None else str(value))


def number_text_box(absent: str, pattern: str = "") -> TextBox:
    """Returns an editor for any number, or none. It takes a decimal point or a comma."""
    field = Field(absent=absent, pattern=pattern or _NUMBER)
    return TextBox(replace(field, parse=lambda text: float(text.replace(",", "."))))


class TupleEditor(QWidget):
    """A row of editors, each after its word. Its value is None unless all have one."""

    edited = Signal()

    def __init__(self, words: Sequence[str], editors: Sequence[NumberBox | TextBox]) -> None:
        super().__init__()
        self.editors = editors
        self.setLayout(field_row(*filter(None, chain(*zip(words, editors, strict=True)))))
        for editor in editors:
            editor.edited.connect(self.edited)

    @property
    def is_half_given(self) -> bool:
        return len({editor.read() is None for editor in self.editors}) > 1

    def read(self) -> tuple[Any, ...] | None:
        values = tuple(editor.read() for editor in self.editors)
        return None if None in values else values

    def write(self, values: Sequence[Any] | None) -> None:
        for editor, value in zip_longest(self.editors, values or ()):
            editor.write(value)
