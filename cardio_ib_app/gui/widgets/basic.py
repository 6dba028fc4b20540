"""Small widgets that keep a user's text plain and inside its box."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QFrame,
    QGridLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QWidget,
)
from superqt import QElidingLabel

from cardio_ib_app.gui.widgets.layouts import Gap, Margins, Part, boxed, extend, vbox
from cardio_ib_app.gui.widgets.style import icon
from cardio_ib_app.render.wording import Reading


def tooltip_html(text: str) -> str:
    # Qt guesses whether a tooltip is markup, and wraps it only if it is.
    lines = html.escape(text).splitlines()
    return f"<p>{'<br>'.join(lines)}</p>" if text else ""


def set_tip(widget: QWidget | QAction, text: str) -> None:
    widget.setToolTip(tooltip_html(text))


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    if wrap:
        # Otherwise one long file name would widen its panel.
        widget.setMinimumWidth(1)
    return widget


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def show_text(target: QLabel, text: str, role: str | None = None) -> None:
    """Sets a label's text, and hides the label if the text is empty."""
    target.setText(text)
    target.setVisible(bool(text))
    if role is not None:
        set_role(target, role)


def frame(role: str) -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    return widget


def rule() -> QFrame:
    line = frame("rule")
    line.setFixedHeight(1)
    return line


def menu_text(text: str) -> str:
    """Escapes each &, which a menu or a button would take for a shortcut."""
    return text.replace("&", "&&")


def make_action(
    parent: QWidget, text: str, run: Callable[[], Any], keys: str = "", icon_name: str = ""
) -> QAction:
    action = QAction(text, parent)
    action.setShortcut(keys)
    if keys:
        action.setToolTip(f"{action.toolTip()} ({keys})")
    if icon_name:
        action.setIcon(icon(icon_name))
        action.setIconVisibleInMenu(False)
    # Without the lambda, Qt would pass `checked` as the first optional argument.
    action.triggered.connect(lambda: run())
    return action


def action_button(action: QAction, text: str, role: str = "") -> QPushButton:
    """Returns a push button that triggers an action, and is enabled when the action is."""
    button = push_button(text, role=role)
    button.setToolTip(action.toolTip())
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    button.clicked.connect(action.trigger)
    return button


def push_button(text: str, tip: str = "", role: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setProperty("role", role)
    set_tip(button, tip)
    return button


def tool_button(text: str = "", tip: str = "", icon_name: str = "") -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    if icon_name:
        button.setIcon(icon(icon_name))
    if text and icon_name:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def exclusive_group(parent: QWidget, buttons: Iterable[QToolButton]) -> QButtonGroup:
    """Makes the buttons checkable, one at a time, and checks the first."""
    group = QButtonGroup(parent)
    for button in buttons:
        button.setCheckable(True)
        group.addButton(button)
    group.buttons()[0].setChecked(True)
    return group


def choices(options: Mapping[str, Any]) -> QComboBox:
    """Returns a list to choose from. `options` gives the value for each text."""
    combo = QComboBox(maxVisibleItems=20)
    fill_combo(combo, options)
    return combo


def fill_combo(combo: QComboBox, options: Mapping[str, Any]) -> None:
    """Replaces a list's options and chooses the first, without emitting a signal."""
    with QSignalBlocker(combo):
        combo.clear()
        for text, value in options.items():
            combo.addItem(text, value)


def select(combo: QComboBox, value: Any) -> None:
    combo.setCurrentIndex(combo.findData(value))


def single_shot(parent: QWidget, run: Callable[[], Any], after_ms: int = 0) -> QTimer:
    """Returns a timer that runs once, however often it is started meanwhile."""
    timer = QTimer(parent, singleShot=True, interval=after_ms)
    timer.timeout.connect(run)
    return timer


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def clear_layout(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            discard(widget)


class ElidedLabel(QElidingLabel):
    """A line that loses its middle rather than widen the window. Its tooltip has the whole text."""

    def __init__(self, role: str = "", text: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setText(text)

    def setText(self, text: str) -> None:  # noqa: N802
        super().setText(text)
        set_tip(self, text)


class ScrollColumn(QScrollArea):
    """A column of widgets that scrolls if it is too long."""

    def __init__(self, spacing_px: int, margins_px: Margins = (0, 0, 0, 0)) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.column = vbox(spacing_px=spacing_px, margins_px=margins_px)
        self.setWidget(boxed(self.column))


class SidePanel(ScrollColumn):
    """A column of fixed width, in sections."""

    def __init__(self, width_px: int, margin_px: int = 12) -> None:
        super().__init__(6, (margin_px, min(margin_px, 10), 12, 10))
        self.setFixedWidth(width_px)

    def add(self, *parts: Part) -> None:
        extend(self.column, parts)

    def add_section(self, heading: str | Part, *parts: Part) -> None:
        if self.column.count():
            self.add(Gap(2), rule())
        self.add(label(heading, "heading") if isinstance(heading, str) else heading, *parts)


class SentenceList(ScrollColumn):
    """A list of plain sentences, and then warnings."""

    def __init__(self) -> None:
        super().__init__(spacing_px=7, margins_px=(0, 0, 4, 0))
        self.texts: list[str] = []

    def fill(self, sentences: Sequence[str], warnings: Sequence[str]) -> None:
        clear_layout(self.column)
        self.texts = [*sentences, *warnings]
        for texts, role in ((sentences, ""), (warnings, "warning")):
            for text in texts:
                self.column.addWidget(label(text, role, wrap=True))
        self.column.addStretch()


class FigureTable(QWidget):
    """A list of figures, with each name on the left, its value on the right, and a tooltip."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, str] = {}
        self._rows: list[tuple[QLabel, QLabel]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)

    def fill(self, readings: Sequence[Reading]) -> None:
        self.values = {reading.label: reading.value for reading in readings}
        # The labels are used again, since styling new ones would stall playback.
        for row in range(len(self._rows), len(readings)):
            name, value = label(role="muted"), label()
            # They share a cell, since a short name may go with a long value.
            self._grid.addWidget(name, row, 0, Qt.AlignmentFlag.AlignLeft)
            self._grid.addWidget(value, row, 0, Qt.AlignmentFlag.AlignRight)
            self._rows.append((name, value))
        for (name, value), reading in zip_longest(self._rows, readings):
            show_text(name, reading.label if reading else "")
            show_text(value, reading.value if reading else "")
            for part in (name, value) if reading else ():
                set_tip(part, reading.explanation)


class MainThreadPoster(QObject):
    """Carries calls from worker threads to the window's thread, for a `JobRunner`."""

    post = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.post.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, function: Callable[[], None]) -> None:
        function()
