"""The window's look, light or dark."""

from dataclasses import dataclass
from string import Template

import qtawesome
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from cardio_ib_app.render.palette import DARK, PAPER, Palette

FONT_PX = 12


@dataclass(frozen=True)
class Theme(Palette):
    panel: str
    control: str
    button: str
    """Fusion lightens this to about `control`."""
    hover: str
    accent: str
    disabled: str
    warning: str
    problem: str
    good: str
    bad: str
    """`good` and `bad` are backgrounds."""


THEMES = {
    "light": Theme(
        **vars(PAPER),
        panel="#f3f4f6",
        control="#e2e5ea",
        button="#eceef1",
        hover="#d2d7de",
        accent="#1f6fc5",
        disabled="#9ba2ad",
        warning="#8a5a00",
        problem="#b3261e",
        good="#d7f0e4",
        bad="#fbdedb",
    ),
    "dark": Theme(
        **vars(DARK),
        panel="#1c2027",
        control="#2a303a",
        button="#1f242c",
        hover="#363e4b",
        accent="#2f76c4",
        disabled="#5f6875",
        warning="#e8b64c",
        problem="#ff8f87",
        good="#1d3d34",
        bad="#542428",
    ),
}


_STYLE_SHEET = """
QToolBar { border: none; border-bottom: 1px solid $rule; padding: 3px 6px; spacing: 2px; }
QToolBar::separator { background: $rule; width: 1px; margin: 5px 6px; }
QMenu { background: $panel; border: 1px solid $disabled; padding: 3px 0; }
QMenu::item:selected:enabled { background: $accent; color: white; }
QToolButton { border: none; border-radius: 4px; padding: 4px 6px; }
QToolButton:hover { background: $control; }
QToolButton:checked { background: $hover; }
QPushButton { background: $control; border: 1px solid $control; border-radius: 4px;
               padding: 5px 10px; }
QPushButton:hover { background: $hover; }
QPushButton:focus { border-color: $cursor; }
QPushButton:default, QPushButton[role="primary"] { background: $accent; color: white; }
QPushButton[role="primary"] { font-weight: bold; padding: 8px; }
QPushButton[role="primary"]:hover { background: #3d88db; }
QPushButton:disabled { background: $control; color: $disabled; }
QPushButton[role="link"] { background: none; border-color: transparent; padding: 0 2px;
                            color: $cursor; }
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus { border-color: $hover; }
QPushButton[role="link"]:disabled { color: $disabled; }
QPushButton[role="fold"]:!hover:!checked { background: none; }
QPushButton[role="fold"]:!focus { border-color: transparent; }
QLabel[role="heading"] { font-weight: bold; }
QLabel[role="muted"] { color: $muted; }
QLabel[role="note"] { color: $muted; font-size: $small_type; }
QLabel[role="warning"] { color: $warning; font-size: $small_type; }
QLabel[role="problem"] { color: $problem; }
QListWidget { border: none; }
QListWidget::item { padding: 2px; }
QListWidget::item:selected { background: $accent; color: white; }
QCheckBox::indicator:unchecked, QListWidget::indicator:unchecked {
    width: 12px; height: 12px; border: 1px solid $disabled; background: $background; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QLabel[role="large"] { font-size: $large_type; }
QFrame[role="view"] { background: $background; }
QFrame[role="rule"] { background: $rule; }
QFrame[role="error"] { background: $bad; }
QFrame[role="success"] { background: $good; }
QFrame[role="plausible"] { background: $good; border-radius: 4px; }
QFrame[role="unreliable"] { background: $bad; border-radius: 4px; }
QFrame[role="unchecked"] { background: $control; border-radius: 4px; }
QLabel[role="small"] { font-size: $small_type; }
QScrollArea { border: none; }
QScrollBar:vertical { background: transparent; width: 8px; }
QScrollBar::handle:vertical { background: $hover; border-radius: 4px; min-height: 30px; }
QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical { height: 0; }
QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical { background: none; }
QSlider::groove:horizontal { background: $hover; height: 4px; border-radius: 2px; }
QSlider::handle:horizontal { background: $cursor; width: 12px; margin: -4px 0;
                              border-radius: 6px; }
QProgressBar { background: $control; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $cursor; border-radius: 3px; }
QStatusBar { border-top: 1px solid $rule; }
QStatusBar::item { border: none; }
QToolTip { background: $control; color: $text; border: 1px solid $hover;
            padding: 5px; }
QToolButton[role="page"] { padding: 4px 5px; }
QToolBar QToolButton { padding: 4px 3px; }
QToolButton[role="page"]:checked { background: $accent; color: white; }
QToolButton[role="title"] { font-weight: bold; padding: 1px 2px; }
QToolButton::menu-indicator { image: none; }
QSplitter::handle { background: $rule; }
QScrollBar:horizontal { background: transparent; height: 8px; }
QScrollBar::handle:horizontal { background: $hover; border-radius: 4px; min-width: 30px; }
QScrollBar::add-line:horizontal, QScrollBar::sub-line:horizontal { width: 0; }
QScrollBar::add-page:horizontal, QScrollBar::sub-page:horizontal { background: none; }
QSlider::handle:horizontal:disabled { background: $disabled; }
QHeaderView::section { background: $panel; color: $muted; border: none; padding: 4px 6px;
                        border-bottom: 1px solid $rule; }
QTableView, QTreeView { border: none; gridline-color: $rule; }
"""


class ThemeSwitch(QObject):
    """Holds the theme that is in use. There is one for the application, like Qt's palette."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name = "dark"
        # Icons read these when they are painted, so they follow a change.
        self.icon_colours = {"color": QColor(), "color_disabled": QColor()}

    @property
    def colours(self) -> Theme:
        return THEMES[self.name]

    def colour(self, name: str, opacity: float = 1.0) -> QColor:
        """Returns the theme's colour of this name, such as "cursor", or else the literal colour."""
        colour = QColor(getattr(self.colours, name, name))
        colour.setAlphaF(opacity * colour.alphaF())
        return colour

    def choose(self, name: str) -> None:
        sizes = {"small_type": f"{FONT_PX - 1}px", "large_type": f"{FONT_PX + 8}px"}
        sheet = Template(_STYLE_SHEET).substitute(vars(THEMES[name]), **sizes)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        if application.styleSheet() == sheet:
            return
        self.name = name
        self.icon_colours["color"].setRgba(self.colour("text").rgba())
        self.icon_colours["color_disabled"].setRgba(self.colour("disabled").rgba())
        if not application.styleSheet():
            font = application.font()
            font.setPixelSize(FONT_PX)
            application.setStyle("Fusion")
            application.setFont(font)
        application.setPalette(_palette(self.colours))
        application.setStyleSheet(sheet)
        self.changed.emit()


def _palette(colours: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.button), QColor(colours.panel))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), colours.text),
        ((role.Base,), colours.background),
        ((role.AlternateBase,), colours.panel),
        ((role.PlaceholderText,), colours.disabled),
        ((role.Highlight, role.Accent), colours.accent),
        ((role.HighlightedText,), "white"),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.disabled))
    return palette


theme = ThemeSwitch()


def icon(name: str, colour: str | None = None) -> QIcon:
    """Returns an icon in the theme's text colour, unless another colour is given."""
    return qtawesome.icon(
        f"mdi6.{name}", **theme.icon_colours | ({"color": colour} if colour else {})
    )
