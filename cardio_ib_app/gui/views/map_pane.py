"""A pane that answers the mouse: hover for a value, click to pick, drag to paint."""

from PySide6.QtCore import QElapsedTimer, QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from cardio_ib_app.case.view import Camera
from cardio_ib_app.gui.views.pane import Pane
from cardio_ib_app.gui.widgets.basic import single_shot
from cardio_ib_app.render.scene.base import Pick


class MapPane(Pane):
    picked = Signal(object)
    """Gives the place of a click, once it is known not to be half of a double click."""
    pick_withdrawn = Signal()
    """With `picks_at_once`, the last pick has turned out to be half of a double click."""
    stroked = Signal(object)
    stroke_ended = Signal()
    double_clicked = Signal()
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.camera: Camera | None = None
        self.paints = self.picks_at_once = self._has_picked = False
        self.is_stroking = False
        self._pressed: QPointF | None = None
        self._hovered: QPointF | None = None
        self.waiting_pick: Pick | None = None
        self._since_press = QElapsedTimer()
        self._double_click_over = single_shot(self, self._give_pick)
        self.plotter.installEventFilter(self)

    def pick(self, place: QPointF) -> Pick | None:
        if self.scene is None:
            return None
        across, down = place.x() / self.plotter.width(), place.y() / self.plotter.height()
        return self.scene.pick(across, 1 - down, self.aspect)

    def show_time(self, time_ms: float) -> None:
        if self.scene is not None and self.scene.moves:
            self.scene.show_time(time_ms)
            self.plotter.update()
            if self.bar.scale is not self.scene.scale:
                self.bar.scale = self.scene.scale
                self.bar.update()
            self._read_out()

    def release(self) -> None:
        self.waiting_pick = None
        super().release()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:  # noqa: N802
        """Returns True to keep an event from VTK, which would turn the camera."""
        if isinstance(event, QMouseEvent):
            return self._take(event)
        if event.type() == QEvent.Type.Leave:
            self._hovered = None
            self._read_out()
        elif event.type() == QEvent.Type.Resize:
            self.resized.emit()
        return False

    def _take(self, event: QMouseEvent) -> bool:
        if event.type() == QEvent.Type.MouseMove:
            return self._move(event)
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        if event.type() == QEvent.Type.MouseButtonRelease:
            return self._release(is_plain=not event.modifiers())
        is_heart = self.scene is not None and self.scene.subject == "heart"
        if self.paints and is_heart and not event.modifiers():
            self.is_stroking = self._stroke(event.position())
        if event.type() == QEvent.Type.MouseButtonDblClick and not self.is_stroking:
            self.waiting_pick = self._pressed = None
            if not event.modifiers():
                if self._has_picked:
                    self.pick_withdrawn.emit()
                self.double_clicked.emit()
            return True
        self._give_pick()
        self._has_picked = False
        self._since_press.start()
        self._pressed = event.position()
        return self.is_stroking

    def _move(self, event: QMouseEvent) -> bool:
        place = event.position()
        moved_px = 0.0 if self._pressed is None else (place - self._pressed).manhattanLength()
        if moved_px >= QApplication.startDragDistance() / 2:
            self._pressed = None
        self._hovered = None if event.buttons() else place
        self._read_out()
        if self.is_stroking:
            self._stroke(place)
        # A click with an unsteady hand should not turn the view.
        return self.is_stroking or self._pressed is not None

    def _release(self, is_plain: bool) -> bool:
        pressed, self._pressed = self._pressed, None
        if self.is_stroking:
            self.is_stroking = False
            self.stroke_ended.emit()
            return True
        if pressed is not None:
            self.waiting_pick = self.pick(pressed)
            left_ms = QApplication.doubleClickInterval() - self._since_press.elapsed()
            # A click with a key acts at once, while the key is still held.
            if is_plain and left_ms > 0 and not self.picks_at_once:
                self._double_click_over.start(left_ms)
            else:
                self._give_pick()
        return False

    def _give_pick(self) -> None:
        self._double_click_over.stop()
        pick, self.waiting_pick = self.waiting_pick, None
        if pick is not None:
            self._has_picked = True
            self.picked.emit(pick)

    def _stroke(self, place: QPointF) -> bool:
        if (pick := self.pick(place)) is not None:
            self.stroked.emit(pick)
        return pick is not None

    def _read_out(self) -> None:
        pick = None if self._hovered is None else self.pick(self._hovered)
        reading = "" if pick is None else pick.text
        if reading != self.keys.reading:
            self.keys.show_reading(reading)
            shape = Qt.CursorShape.CrossCursor if reading else Qt.CursorShape.ArrowCursor
            self.plotter.setCursor(shape)
