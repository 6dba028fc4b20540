"""Callipers that are dragged out over a plot, to measure an interval or an amplitude."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, Qt

from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.legends import small_text_painter
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import TrackLayout, draw_text
from cardio_ib_app.gui.widgets.tracks import Axes
from cardio_ib_app.render.wording import number

_COLOUR = "truth"
_GRIP_PX = 5
_LEG_PX = 26
"""A leg reaches this far to each side of the bar."""
_SHORTEST_CYCLE_MS = 200.0
"""A shorter interval is not between two beats, and so has no rate."""


@dataclass(frozen=True)
class Calliper:
    """Two legs and the bar between them, in one track's units so that they follow its signal."""

    track: int
    is_interval: bool
    legs: tuple[float, float]
    """These are in ms for an interval, and otherwise in mV."""
    bar: float
    """The bar's place is in the other of those units."""

    def reading(self, with_rate: bool) -> str:
        size = abs(self.legs[1] - self.legs[0])
        if not self.is_interval:
            return number(size, 2, "mV")
        rate = (
            f", {60_000 / round(size):.0f}/min" if with_rate and size >= _SHORTEST_CYCLE_MS else ""
        )
        return number(size, 0, "ms") + rate

    def ends(self, axes: Axes) -> list[QPointF]:
        """Returns where the bar meets each leg."""
        places = ((leg, self.bar) if self.is_interval else (self.bar, leg) for leg in self.legs)
        return [QPointF(axes.x_px(ms), axes.y_px(mv)) for ms, mv in places]

    def lines(self, axes: Axes) -> list[QLineF]:
        """Returns the two legs, and then the bar."""
        ends = self.ends(axes)
        reach = QPointF(0, _LEG_PX) if self.is_interval else QPointF(_LEG_PX, 0)
        return [*(QLineF(end - reach, end + reach) for end in ends), QLineF(*ends)]

    def dragged(self, part: int, by_ms: float, by_mv: float) -> "Calliper":
        """Moves one of its `lines`. The bar takes both legs along, to march an interval out."""
        along, across = (by_ms, by_mv) if self.is_interval else (by_mv, by_ms)
        legs = self.legs[0] + along * (part != 1), self.legs[1] + along * (part != 0)
        return replace(self, legs=legs, bar=self.bar + across * (part == _BAR))


_BAR = 2


class _Hold(NamedTuple):
    """A calliper as it was when it was pressed. It is None while a new one is dragged out."""

    pressed: QPointF
    place: int
    calliper: Calliper | None
    part: int


class CalliperPlot(TracePlot):
    """A plot on which a drag makes a calliper, while Shift is held or `is_measuring` is set.

    A calliper is adjusted by a leg, moved by its bar, and removed by a right click.
    """

    def __init__(self, layout: TrackLayout, playhead: Playhead | None = None) -> None:
        super().__init__(layout, playhead)
        self.callipers: list[Calliper] = []
        self.is_measuring = False
        self.reads_rates = True
        """A plot of one beat has no rate to read."""
        self._hold: _Hold | None = None

    def clear_callipers(self) -> None:
        self.callipers, self._hold = [], None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.callipers and self.axes:
            with small_text_painter(self) as painter:
                for calliper in self.callipers:
                    self._draw_calliper(painter, calliper)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, held = event.position(), self._hold_at(event.position())
        is_left = event.button() == Qt.MouseButton.LeftButton
        if held is not None and event.button() == Qt.MouseButton.RightButton:
            del self.callipers[held.place]
            self._hold = None
            self.update()
        elif held is not None and is_left:
            self._hold = held
        elif is_left and self._measures(event) and self._axes_at(point):
            self._hold = _Hold(point, len(self.callipers), None, _BAR)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._hold is not None:
            inside = QPointF(
                min(max(point.x(), 0), self.width()), min(max(point.y(), 0), self.height())
            )
            self._follow(self._hold, inside)
            return
        super().mouseMoveEvent(event)
        if held := self._hold_at(point):
            shapes, is_interval = Qt.CursorShape, self.callipers[held.place].is_interval
            on_leg = shapes.SplitHCursor if is_interval else shapes.SplitVCursor
            self.setCursor(shapes.SizeAllCursor if held.part == _BAR else on_leg)
        elif self._measures(event):
            self.setCursor(Qt.CursorShape.CrossCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._hold = None
        super().mouseReleaseEvent(event)

    def _measures(self, event: QMouseEvent) -> bool:
        return self.is_measuring or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def _hold_at(self, point: QPointF) -> _Hold | None:
        for place, calliper in reversed([*enumerate(self.callipers)] if self.axes else []):
            for part, line in enumerate(calliper.lines(self.axes[calliper.track])):
                (left, right), (top, bottom) = (
                    sorted(ends) for ends in ((line.x1(), line.x2()), (line.y1(), line.y2()))
                )
                x, y = point.x(), point.y()
                if max(left - x, x - right, top - y, y - bottom) <= _GRIP_PX:
                    return _Hold(point, place, calliper, part)
        return None

    def _follow(self, hold: _Hold, point: QPointF) -> None:
        """Follows a drag. A new calliper measures along whichever way the drag mostly goes."""
        shift, before = point - hold.pressed, hold.calliper
        axes = self._axes_at(hold.pressed) if before is None else self.axes[before.track]
        if axes is None or (before is None and shift.manhattanLength() < _GRIP_PX):
            return
        from_ms, to_ms = (axes.time_at_ms(each.x()) for each in (hold.pressed, point))
        from_mv, to_mv = (axes.value_at_mv(each.y()) for each in (hold.pressed, point))
        if before is not None:
            calliper = before.dragged(hold.part, to_ms - from_ms, to_mv - from_mv)
        elif abs(shift.x()) >= abs(shift.y()):
            calliper = Calliper(self.axes.index(axes), True, (from_ms, to_ms), from_mv)
        else:
            calliper = Calliper(self.axes.index(axes), False, (from_mv, to_mv), from_ms)
        self.callipers[hold.place : hold.place + 1] = [calliper]
        self.update()

    def _draw_calliper(self, painter: QPainter, calliper: Calliper) -> None:
        lines = calliper.lines(self.axes[calliper.track])
        painter.setPen(QPen(theme.colour(_COLOUR), 1.4))
        painter.drawLines(lines)
        middle, metrics = lines[_BAR].center(), painter.fontMetrics()
        reading = calliper.reading(self.reads_rates)
        width_px, height_px = metrics.horizontalAdvance(reading) + 4, metrics.height()
        if not calliper.is_interval:
            x_px, y_px = middle.x() + 4, middle.y() - height_px / 2
        else:
            # A reading that is wider than the calliper goes above its legs.
            above_px = 2 if width_px + 4 < lines[_BAR].length() else _LEG_PX
            x_px, y_px = middle.x() - width_px / 2, middle.y() - above_px - height_px
        x_px = min(max(x_px, 0), self.width() - width_px)
        draw_text(painter, x_px, max(y_px, 0), reading, colour=_COLOUR, backing=0.9)
