"""Small widgets that keep a user's text plain and inside its box."""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from cardio_ib_app.gui.widgets.style import icon


def tooltip_html(text: str) -> str:
    # Qt guesses whether a tooltip is markup, and wraps it only if it is.
    lines = html.escape(text).splitlines()
    return f"<p>{'<br>'.join(lines)}</p>" if text else ""


def set_tip(widget: QWidget | QAction, text: str) -> None:
    widget.setToolTip(tooltip_html(text))


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        # Or one long file name would widen its panel.
        made.setMinimumWidth(1)
    return made


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def show_text(where: QLabel, text: str) -> None:
    """With nothing to say, the label takes no room."""
    where.setText(text)
    where.setVisible(bool(text))


def frame(role: str) -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    return made


def rule() -> QFrame:
    made = frame("rule")
    made.setFixedHeight(1)
    return made


def menu_text(text: str) -> str:
    """A menu or a button takes a single & for a shortcut."""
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
    # Through a lambda, or Qt would pass `checked` as the first optional argument.
    action.triggered.connect(lambda: run())
    return action


def button(action: QAction, text: str, role: str = "") -> QPushButton:
    """A push button that follows an action."""
    made = push_button(text, role=role)
    made.setToolTip(action.toolTip())
    made.setEnabled(action.isEnabled())
    action.enabledChanged.connect(made.setEnabled)
    made.clicked.connect(action.trigger)
    return made


def push_button(text: str, tip: str = "", role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    set_tip(made, tip)
    return made


def tool_button(text: str = "", tip: str = "", icon_name: str = "") -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.setToolTip(tip)
    if icon_name:
        made.setIcon(icon(icon_name))
    return made


def choices(options: Mapping[str, Any]) -> QComboBox:
    """`options` gives the value for each text."""
    made = QComboBox(maxVisibleItems=20)
    fill_combo(made, options)
    return made


def narrow_combo(options: Mapping[str, Any] | None = None) -> QComboBox:
    """As wide as its place allows, whatever it lists."""
    made = choices(options or {})
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    return made


def fill_combo(combo: QComboBox, options: Mapping[str, Any]) -> None:
    """Takes the first, and emits nothing."""
    with QSignalBlocker(combo):
        combo.clear()
        for text, value in options.items():
            combo.addItem(text, value)


def refill_combo(combo: QComboBox, options: Mapping[str, Any]) -> None:
    """Keeps the choice if it is still offered, and emits nothing."""
    if [*options] != [combo.itemText(row) for row in range(combo.count())]:
        chosen = combo.currentData()
        fill_combo(combo, options)
        with QSignalBlocker(combo):
            combo.setCurrentIndex(max(combo.findData(chosen), 0))


def select(combo: QComboBox, value: Any) -> None:
    combo.setCurrentIndex(combo.findData(value))


def single_shot(parent: QWidget, run: Callable[[], Any], after_ms: int = 0) -> QTimer:
    """However often it is started meanwhile, it runs once."""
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


class ElidedLabel(QLabel):
    """One line that gives up its middle rather than widen the window."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class SidePanel(QScrollArea):
    """A column of fixed width, which scrolls on a short screen."""

    def __init__(self, width_px: int, margin_px: int = 12) -> None:
        super().__init__(widgetResizable=True)
        self.setFixedWidth(width_px)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        content = QWidget()
        self.column = QVBoxLayout(content)
        self.column.setContentsMargins(margin_px, min(margin_px, 10), 12, 10)
        self.column.setSpacing(6)
        self.setWidget(content)

    def add_section(self, heading: QWidget) -> None:
        if self.column.count():
            self.column.addSpacing(2)
            self.column.addWidget(rule())
        self.column.addWidget(heading)


class SentenceList(QScrollArea):
    """A list of plain sentences, then warnings, which scrolls if it is long."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.texts: list[str] = []
        content = QWidget()
        self._column = QVBoxLayout(content)
        self._column.setContentsMargins(0, 0, 4, 0)
        self._column.setSpacing(7)
        self.setWidget(content)

    def fill(self, sentences: Sequence[str], warnings: Sequence[str]) -> None:
        clear_layout(self._column)
        self.texts = [*sentences, *warnings]
        for texts, role in ((sentences, ""), (warnings, "warning")):
            for text in texts:
                self._column.addWidget(label(text, role, wrap=True))
        self._column.addStretch()
