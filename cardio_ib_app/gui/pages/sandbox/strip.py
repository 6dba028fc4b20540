"""The strip over the hearts: undo, redo and reset, a hint, and the choice of the lower maps."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QUndoStack
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QToolButton, QWidget

from cardio_ib_app.gui.pages.sandbox.controls import TOOLS
from cardio_ib_app.gui.widgets.basic import ElidedLabel, label, tool_button

LOWER_MAPS = {"tmp": "TMP", "scar": "Scar"}


def _button(text: str, icon_name: str, tip: str) -> QToolButton:
    button = tool_button(text, tip, icon_name)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


class Strip(QWidget):
    lower_chosen = Signal(str)

    def __init__(self, stack: QUndoStack) -> None:
        super().__init__()
        self.undo = _button("Undo", "undo", "Undo the last edit (Ctrl+Z)")
        self.redo = _button("Redo", "redo", "Redo the edit that was undone (Ctrl+Shift+Z)")
        self.reset = _button("Reset", "restore", "Back to a healthy beat. This too can be undone.")
        self.hint = ElidedLabel("muted")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.lower_row = {
            name: tool_button(text, f"Show the true and the reconstructed {text} in the lower row.")
            for name, text in LOWER_MAPS.items()
        }
        row, group = QHBoxLayout(self), QButtonGroup(self)
        row.setContentsMargins(4, 3, 6, 3)
        row.setSpacing(2)
        for part in (self.undo, self.redo, self.reset):
            row.addWidget(part)
        row.addWidget(self.hint, stretch=1)
        row.addWidget(label("Lower row ", "muted"))
        for name, button in self.lower_row.items():
            button.setCheckable(True)
            button.clicked.connect(lambda _=False, name=name: self.lower_chosen.emit(name))
            group.addButton(button)
            row.addWidget(button)
        self.lower_row["tmp"].setChecked(True)
        for button, run, can_run in (
            (self.undo, stack.undo, stack.canUndoChanged),
            (self.redo, stack.redo, stack.canRedoChanged),
        ):
            button.setEnabled(False)
            button.clicked.connect(run)
            can_run.connect(button.setEnabled)

    def show_tool(self, tool: str) -> None:
        self.hint.setText(TOOLS[tool][2])
