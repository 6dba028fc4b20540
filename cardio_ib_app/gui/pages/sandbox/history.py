"""The sandbox's setup, with the steps that led to it."""

from dataclasses import replace
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

Setup = TypeVar("Setup", bound=Any)
"""A setup is a frozen dataclass."""


class _Step(QUndoCommand):
    def __init__(
        self, history: "EditHistory[Setup]", before: Setup, after: Setup, name: str
    ) -> None:
        super().__init__(name)
        self._history, self._before, self._after = history, before, after

    def undo(self) -> None:
        self._history.show(self._before)

    def redo(self) -> None:
        self._history.show(self._after)


class EditHistory(QObject, Generic[Setup]):
    changed = Signal()
    """The setup has changed, or a gesture has ended."""

    def __init__(self, parent: QObject, setup: Setup, step_names: dict[str, str]) -> None:
        """`step_names` gives the Edit menu a word for a change in each of the setup's fields."""
        super().__init__(parent)
        self.stack = QUndoStack(self)
        self.setup, self._step_names = setup, step_names
        self._before_gesture: Setup | None = None
        self._marked = 0

    @property
    def in_gesture(self) -> bool:
        return self._before_gesture is not None

    def start_over(self, setup: Setup) -> None:
        self.stack.clear()
        self.setup, self._before_gesture = setup, None

    def edit(self, **fields: Any) -> None:
        after = replace(self.setup, **fields)
        if self.in_gesture:
            self._set(after)
        else:
            self.step(after)

    def step(self, after: Setup, name: str = "") -> None:
        self._push(self.setup, after, name)

    def mark(self) -> None:
        self._marked = self.stack.index()

    def back_to_mark(self) -> None:
        self.stack.setIndex(min(self._marked, self.stack.index()))

    def begin_gesture(self) -> None:
        """Makes one step of all edits until `end_gesture`, such as those of a stroke or a drag."""
        self._before_gesture = self._before_gesture or self.setup

    def end_gesture(self) -> None:
        before, self._before_gesture = self._before_gesture, None
        if before is not None:
            self._push(before, self.setup)
            self.changed.emit()

    def show(self, setup: Setup) -> None:
        # Undoing in the middle of a gesture abandons it.
        self._before_gesture = None
        self._set(setup)

    def _push(self, before: Setup, after: Setup, name: str = "") -> None:
        names = self._step_names.items()
        differing = [word for of, word in names if getattr(before, of) != getattr(after, of)]
        if differing:
            self.stack.push(_Step(self, before, after, name or differing[0]))

    def _set(self, setup: Setup) -> None:
        if setup != self.setup:
            self.setup = setup
            self.changed.emit()
