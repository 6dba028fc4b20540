"""The two boxes of the Help menu."""

from importlib.metadata import version

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from cardio_ib_app.gui.dialogs.base import FormDialog
from cardio_ib_app.gui.widgets.basic import label
from cardio_ib_app.render.wording import RESEARCH_ONLY

_GESTURES = {
    "Drag": "Turn a view. The hearts turn together.",
    "Scroll, Shift-drag": "Zoom and pan",
    "Double click": "Maximise a view, or put it back",
    "Hover": "The value under the mouse",
    "Click the heart": "Plot its signal there, beside the truth",
    "Click an electrode": "Measured against re-projected; switch it off",
    "Click a view's title": "Choose its map, colour range and isolines",
    "Shift-drag the ECG paper": "Measure with callipers",
    "Drag a QRS limit": "Move it, and reconstruct again",
    "Click a beat's card": "Show its result; the others keep theirs",
    "Space": "Play or pause",
    "← →": "Step through time; further with Shift",
    "Home": "Reset the cameras",
}


def show_gestures(parent: QWidget) -> None:
    _show(parent, "Mouse and keys", "The menus give the other shortcuts.", _GESTURES)


def show_about(parent: QWidget) -> None:
    facts = {"Version": version("cardio-ib"), "Licence": "MIT"}
    _show(parent, "About CardioIB", f"A workstation for ECG imaging. {RESEARCH_ONLY}.", facts)


def _show(parent: QWidget, title: str, introduction: str, rows: dict[str, str]) -> None:
    form = FormDialog(parent, title, introduction, "Close")
    form.buttons.button(QDialogButtonBox.StandardButton.Cancel).hide()
    for name, text in rows.items():
        form.rows.addRow(label(name, "heading"), label(text))
    form.show()
