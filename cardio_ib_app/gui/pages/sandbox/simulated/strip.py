"""The strip over the hearts: undo, redo and reset, a hint, and the choice of the lower maps."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QUndoStack
from PySide6.QtWidgets import QWidget

from cardio_ib_app.gui.pages.sandbox.simulated.controls import TOOLS
from cardio_ib_app.gui.widgets.basic import ElidedLabel, exclusive_group, label, tool_button
from cardio_ib_app.gui.widgets.layouts import Grow, hbox

LOWER_MAPS = {"tmp": "TMP", "scar": "Scar"}


class Strip(QWidget):
    lower_chosen = Signal(str)

    def __init__(self, stack: QUndoStack) -> None:
        super().__init__()
        self.undo = tool_button("Undo", "Undo the last edit (Ctrl+Z)", "undo")
        self.redo = tool_button("Redo", "Redo the edit that was undone (Ctrl+Shift+Z)", "redo")
        self.reset = tool_button(
            "Reset", "Back to a healthy beat. This too can be undone.", "restore"
        )
        self.hint = ElidedLabel("muted")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.lower_row = {
            name: tool_button(text, f"Show the true and the reconstructed {text} in the lower row.")
            for name, text in LOWER_MAPS.items()
        }
        exclusive_group(self, self.lower_row.values())
        history = self.undo, self.redo, self.reset, Grow(self.hint)
        choice = label("Lower row ", "muted"), *self.lower_row.values()
        self.setLayout(hbox(*history, *choice, spacing_px=2, margins_px=(4, 3, 6, 3)))
        for name, button in self.lower_row.items():
            button.clicked.connect(lambda _=False, name=name: self.lower_chosen.emit(name))
        for button, run, can_run in (
            (self.undo, stack.undo, stack.canUndoChanged),
            (self.redo, stack.redo, stack.canRedoChanged),
        ):
            button.setEnabled(False)
            button.clicked.connect(run)
            can_run.connect(button.setEnabled)

    def show_tool(self, tool: str) -> None:
        self.hint.setText(TOOLS[tool][1])
