"""Reading a trace under the mouse, and dragging the time cursor along it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from cardio_ib_app.gui.state.playhead import Playhead

Reader = Callable[[QPointF], tuple[float, str]]
"""For a point of the viewport: its time in ms on one trace, and what that trace reads there."""


class Scrubbing:
    """A mixin for a scroll area. A drag stays with the trace that it began on."""

    # The stubs allow a Signal only in a QObject, which each user of this is.
    hovered: Any = Signal(str)
    _playhead: Playhead
    _dragged: Reader | None = None

    def _reader_at(self, point: QPointF) -> Reader | None:
        raise NotImplementedError

    def _can_drag_from(self, time_ms: float) -> bool:
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            read = self._reader_at(event.position())
            can_drag = read is not None and self._can_drag_from(read(event.position())[0])
            self._dragged = read if can_drag else None
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (read := self._dragged or self._reader_at(event.position())) is None:
            self.hovered.emit("")
            return
        time_ms, reading = read(event.position())
        self.hovered.emit(reading)
        if self._dragged is not None:
            self._playhead.seek(time_ms)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit("")
