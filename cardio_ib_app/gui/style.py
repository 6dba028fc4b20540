"""The window's look."""

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from cardio_ib_app.render.palette import DARK

PANEL = "#1c2027"
CONTROL = "#2a303a"
BUTTON = "#1f242c"
"""Fusion lightens this to about `CONTROL`."""
HOVER = "#363e4b"
ACCENT = "#2f76c4"
DISABLED = "#5f6875"
WARNING = "#e8b64c"
PROBLEM = "#ff8f87"
FONT_PX = 12

STYLE_SHEET = f"""
QToolBar {{ border: none; border-bottom: 1px solid {DARK.rule}; padding: 3px 6px; spacing: 2px; }}
QToolBar::separator {{ background: {DARK.rule}; width: 1px; margin: 5px 6px; }}
QToolButton {{ border: none; border-radius: 4px; padding: 4px 6px; }}
QToolButton:hover {{ background: {CONTROL}; }}
QToolButton:checked {{ background: {HOVER}; }}
QPushButton {{ background: {CONTROL}; border: 1px solid {CONTROL}; border-radius: 4px;
               padding: 5px 10px; }}
QPushButton:hover {{ background: {HOVER}; }}
QPushButton:focus {{ border-color: {DARK.cursor}; }}
QPushButton:default, QPushButton[role="primary"] {{ background: {ACCENT}; color: white; }}
QPushButton[role="primary"] {{ font-weight: bold; padding: 8px; }}
QPushButton[role="primary"]:hover {{ background: #3d88db; }}
QPushButton:disabled {{ background: {CONTROL}; color: {DISABLED}; }}
QPushButton[role="link"] {{ background: none; border-color: transparent; padding: 0 2px;
                            color: {DARK.cursor}; }}
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus {{ border-color: {HOVER}; }}
QPushButton[role="link"]:disabled {{ color: {DISABLED}; }}
QLabel[role="heading"] {{ font-weight: bold; }}
QLabel[role="muted"] {{ color: {DARK.muted}; }}
QLabel[role="note"] {{ color: {DARK.muted}; font-size: {FONT_PX - 1}px; }}
QLabel[role="warning"] {{ color: {WARNING}; font-size: {FONT_PX - 1}px; }}
QLabel[role="problem"] {{ color: {PROBLEM}; }}
QListWidget {{ border: none; }}
QListWidget::item {{ padding: 2px; }}
QListWidget::item:selected {{ background: {ACCENT}; color: white; }}
QCheckBox::indicator:unchecked, QListWidget::indicator:unchecked {{
    width: 12px; height: 12px; border: 1px solid {DISABLED}; background: {DARK.background}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QLabel[role="large"] {{ font-size: {FONT_PX + 8}px; }}
QFrame[role="view"] {{ background: {DARK.background}; }}
QFrame[role="rule"] {{ background: {DARK.rule}; }}
QFrame[role="error"] {{ background: #542428; }}
QFrame[role="success"] {{ background: #1d3d34; }}
QFrame[role="plausible"] {{ background: #1d3d34; border-radius: 4px; }}
QFrame[role="unreliable"] {{ background: #542428; border-radius: 4px; }}
QFrame[role="unchecked"] {{ background: {CONTROL}; border-radius: 4px; }}
QLabel[role="small"] {{ font-size: {FONT_PX - 1}px; }}
QScrollArea {{ border: none; }}
QScrollBar:vertical {{ background: transparent; width: 8px; }}
QScrollBar::handle:vertical {{ background: {HOVER}; border-radius: 4px; min-height: 30px; }}
QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical {{ height: 0; }}
QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {{ background: none; }}
QSlider::groove:horizontal {{ background: {HOVER}; height: 4px; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {DARK.cursor}; width: 12px; margin: -4px 0;
                              border-radius: 6px; }}
QProgressBar {{ background: {CONTROL}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {DARK.cursor}; border-radius: 3px; }}
QStatusBar {{ border-top: 1px solid {DARK.rule}; }}
QStatusBar::item {{ border: none; }}
QToolTip {{ background: {CONTROL}; color: {DARK.text}; border: 1px solid {HOVER}; padding: 5px; }}
"""


def apply_style(application: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(BUTTON), QColor(PANEL))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), DARK.text),
        ((role.Base,), DARK.background),
        ((role.AlternateBase,), PANEL),
        ((role.PlaceholderText,), DISABLED),
        ((role.Highlight, role.Accent), ACCENT),
        ((role.HighlightedText,), "white"),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(DISABLED))
    font = application.font()
    font.setPixelSize(FONT_PX)
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setFont(font)
    application.setStyleSheet(STYLE_SHEET)


def icon(name: str, colour: str = DARK.text) -> QIcon:
    return qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=DISABLED)
