"""Forms that are made from the typed fields of a frozen dataclass."""

import dataclasses
from collections.abc import Mapping
from dataclasses import MISSING, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import Qt
from PySide6.QtWidgets import QFormLayout, QTabWidget, QVBoxLayout, QWidget
from superqt import QCollapsible

from cardio_ib_app.gui.state.fields import Field
from cardio_ib_app.gui.widgets.basic import set_tip
from cardio_ib_app.gui.widgets.editors import (
    Choice,
    NumberBox,
    Switch,
    TextBox,
    TupleEditor,
    field_row,
    number_text_box,
)
from cardio_ib_app.gui.widgets.file_editors import FileEditor, FileListEditor
from cardio_ib_app.gui.widgets.layouts import boxed, vbox
from cardio_ib_app.gui.widgets.questions import FileChooser
from cardio_ib_app.gui.widgets.style import icon

Settings = TypeVar("Settings")


class Fold(QCollapsible):
    """Widgets that are folded away behind a button."""

    def __init__(self, title: str, tip: str) -> None:
        super().__init__(title, None, icon("chevron-down"), icon("chevron-right"))
        self.setDuration(0)
        button = self.toggleButton()
        button.setAutoDefault(False)
        button.setStyleSheet("")
        button.setProperty("role", "fold")
        button.setToolTip(tip)
        for layout in self.findChildren(QVBoxLayout):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setAlignment(button, Qt.AlignmentFlag.AlignLeft)
        # Content that only has no height would still take the Tab key's focus.
        self.content().hide()
        self.toggled.connect(self.content().setVisible)


class More(Fold):
    """Options that are folded away, with a tab for each group of several."""

    def __init__(self, title: str = "More") -> None:
        super().__init__(title, "Show or hide the options that are rarely needed")
        self.tabs = QTabWidget(tabBarAutoHide=True)
        # Fusion's own pane is the colour of a dark button, which would vanish on it.
        self.tabs.setStyleSheet("QTabWidget::pane { border: 1px solid #50808080; }")
        self.addWidget(self.tabs)

    def add_tab(self, name: str) -> QFormLayout:
        rows = _form_layout(8)
        rows.setContentsMargins(10, 10, 10, 10)
        self.tabs.addTab(boxed(rows), name)
        return rows


class SettingsForm(QWidget, Generic[Settings]):
    """Edits a frozen dataclass, with an editor for each of its fields that has a `Field`.

    The `Field`s come from the type's `Annotated` hints, or from `fields` for a type that the
    window does not own. `editors` gives, by field, those that are not to be chosen by type.
    `form[name]` is a field's editor. A form is itself an editor, so settings may be nested.
    """

    edited = Signal(str)
    """Gives the name of the field that has changed."""

    def __init__(
        self,
        kind: type[Settings],
        fields: Mapping[str, Field] | None = None,
        chooser: FileChooser | None = None,
        editors: Mapping[str, Any] | None = None,
        spacing_px: int = 8,
    ) -> None:
        super().__init__()
        self._kind, self._chooser = kind, chooser
        self._editors: dict[str, Any] = {}
        self._places: dict[str, tuple[QFormLayout, QWidget]] = {}
        self._unused: set[str] = set()
        self.rows, self.more = _form_layout(spacing_px), More()
        self.setLayout(vbox(self.rows, self.more, spacing_px=spacing_px))
        fields = fields or {
            name: hint.__metadata__[0]
            for name, hint in get_type_hints(kind, include_extras=True).items()
            if get_origin(hint) is Annotated
        }
        hints = get_type_hints(kind)
        defaults = {each.name: each.default for each in dataclasses.fields(kind)}  # type: ignore[arg-type]
        self._required = [name for name in fields if defaults[name] is MISSING]
        for name, field in fields.items():
            editor = (editors or {}).get(name) or self._make_editor(hints[name], field)
            if defaults[name] is not MISSING:
                editor.write(defaults[name])
            set_tip(editor, field.tip)
            editor.edited.connect(lambda *_, name=name: self.edited.emit(name))
            self._editors[name] = editor
        self._lay_out(fields)

    def __getitem__(self, name: str) -> Any:
        return self._editors[name]

    @property
    def is_complete(self) -> bool:
        """Whether each field that has no default has been given."""
        return all(self[name].read() for name in self._required)

    @property
    def problem(self) -> str:
        """What is wrong with an entry that is half typed, which must not pass for an empty one."""
        for box in self.findChildren(TextBox):
            if box.isEnabled() and not box.hasAcceptableInput():
                return f"'{box.text()}' is not complete. Finish it, or clear it."
        if any(each.isEnabled() and each.is_half_given for each in self.findChildren(TupleEditor)):
            return "A stretch of time has only one end. Give both, or neither."
        return ""

    def values(self) -> dict[str, Any]:
        """Returns the value of each field that is neither hidden nor disabled."""
        return {name: self[name].read() for name in self._editors if name not in self._unused}

    def read(self, **others: Any) -> Settings:
        """Returns the settings. A field takes its default if it is hidden or disabled."""
        return self._kind(**self.values() | others)

    def write(self, settings: Settings) -> None:
        """Shows the settings, and emits nothing."""
        with QSignalBlocker(self):
            for name, editor in self._editors.items():
                editor.write(getattr(settings, name))

    def show_fields(self, **applies: Any) -> None:
        """Shows each named field's row if it applies, and otherwise hides it."""
        self.enable_fields(**applies)
        for name, is_shown in applies.items():
            rows, row = self._places[name]
            rows.setRowVisible(row, bool(is_shown))

    def enable_fields(self, **applies: Any) -> None:
        for name, is_used in applies.items():
            self[name].setEnabled(bool(is_used))
            (self._unused.discard if is_used else self._unused.add)(name)

    def row_of(self, name: str) -> int:
        """Returns the number of a field's row in `rows`, so that another can be put beside it."""
        return self.rows.getWidgetPosition(self._places[name][1])[0]  # type: ignore[index]

    def _make_editor(self, hint: Any, field: Field) -> Any:
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        kind, is_optional = options[0], NoneType in options
        if field.choices is not None:
            return Choice({field.absent: None, **field.choices} if field.absent else field.choices)
        if is_dataclass(kind):
            return SettingsForm(kind, field.fields, self._chooser)  # type: ignore[arg-type]
        if kind is bool:
            return Switch(field.label)
        if kind in (Path, tuple[Path, ...]):
            assert self._chooser is not None
            editor = FileEditor if kind is Path else FileListEditor
            return editor(self._chooser, field, is_several=kind is not Path)
        if field.parts:
            return TupleEditor(field.parts, [NumberBox(field) for _ in field.parts])
        if field.limits is not None:
            return NumberBox(field, is_whole=kind is int)
        if kind is float:
            return number_text_box(field.absent, field.pattern)
        if kind == tuple[float, float]:
            return TupleEditor(("", "to"), [number_text_box("Automatic") for _ in range(2)])
        if kind is str or field.parse is not None:
            return TextBox(field, empty=None if is_optional else ())
        raise TypeError(f"No editor is known for {field.label}, which is of the type {hint}.")

    def _lay_out(self, fields: Mapping[str, Field]) -> None:
        lines: list[list[str]] = []
        for name, field in fields.items():
            lines.append([*lines.pop(), name] if field.beside else [name])
        tabs = {"": self.rows}
        has_labels = not all(isinstance(self[name], Switch) for name in fields)
        for names in lines:
            parts: list[Any] = []
            for name in names:
                field, editor = fields[name], self[name]
                parts += ["" if isinstance(editor, Switch) else field.label, editor]
                # A box with limits shows its own unit.
                parts += [field.unit] if field.limits is None else []
            text, parts = parts[0], [part for part in parts[1:] if part != ""]
            row = parts[0] if len(parts) == 1 else boxed(field_row(*parts))
            if (tab := fields[names[0]].tab) not in tabs:
                tabs[tab] = self.more.add_tab(tab)
            is_wide = isinstance(row, SettingsForm) or not has_labels
            tabs[tab].addRow(*([row] if is_wide else [text, row]))
            self._places |= dict.fromkeys(names, (tabs[tab], row))
        self.more.setVisible(len(tabs) > 1)


def _form_layout(spacing_px: int) -> QFormLayout:
    rows = QFormLayout(horizontalSpacing=12, verticalSpacing=spacing_px)
    rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return rows
