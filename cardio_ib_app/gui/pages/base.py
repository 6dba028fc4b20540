"""What the window asks of each of its pages."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QUndoStack
from PySide6.QtWidgets import QWidget

from cardio_ib_app.gui.dialogs.prompts import Prompts

if TYPE_CHECKING:
    from cardio_ib_app.render.composition import Composition


class Page(QWidget):
    def __init__(self, prompts: Prompts) -> None:
        super().__init__()
        self.session, self.runner, self.prompts = prompts.session, prompts.runner, prompts
        self.playhead = self.session.playhead
        """The one that Space and the arrows drive."""
        self.undo_stack: QUndoStack | None = None

    def composition(self) -> "Composition | None":
        """What an export would draw."""
        return None

    def unsaved(self) -> str:
        """A sentence, if leaving this anatomy would lose work that is not in the case."""
        return ""

    def release(self) -> None:
        """On quitting, once the jobs have stopped."""
