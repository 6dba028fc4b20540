"""The one widget that draws signals against time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Signal
from PySide6.QtGui import (
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    Qt,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.legends import small_text_painter
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.track_layouts import TrackLayout, draw_text
from cardio_ib_app.gui.widgets.tracks import Axes, Range, Span, Trace, Track

_REACH_PX = 24
"""How far outside a track the mouse still counts as being on it."""
_GRIP_PX = 4
_TREMOR_PX = 2
_NARROWEST_MS = 20.0
_WHEEL_ZOOM = 1.35
_PIECE = 16
"""Qt's time for a wide line grows with the square of its length, so it is drawn in pieces."""


class _Grip(NamedTuple):
    """The part of a span that the mouse holds: one edge, or both."""

    span: Span
    moves_start: bool
    moves_end: bool


class _Layer:
    """A picture that is drawn again only when the state that it shows has changed."""

    def __init__(self) -> None:
        self._pixmap, self._state = QPixmap(), object()

    def paint(
        self, painter: QPainter, rect: QRect, state: object, draw: Callable[[QPainter], None]
    ) -> None:
        ratio = painter.device().devicePixelRatioF()
        if (state := (state, rect, ratio, theme.name)) != self._state:
            self._pixmap, self._state = QPixmap(rect.size() * ratio), state
            self._pixmap.setDevicePixelRatio(ratio)
            self._pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(self._pixmap) as own:
                own.setFont(painter.font())
                own.translate(-rect.topLeft())
                draw(own)
        painter.drawPixmap(rect.topLeft(), self._pixmap)


class TracePlot(QWidget):
    """Draws tracks in a layout, with their spans, a time cursor and a read-out under the mouse.

    A drag moves the span under the mouse, if that has a key. Otherwise it pans a plot that can
    zoom, and moves the playhead of one that cannot.
    """

    hovered = Signal(str)
    """Gives the read-out under the mouse, or an empty text."""
    clicked = Signal(float)
    """Gives the time of a click, in ms."""
    span_moved = Signal(str, float, float)
    """Gives a span's key and its new limits in ms, once it is let go."""

    def __init__(
        self, layout: TrackLayout, playhead: Playhead | None = None, can_zoom: bool = False
    ) -> None:
        super().__init__(mouseTracking=True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(1, 60)
        self.tracks: Sequence[Track] = ()
        self.axes: list[Axes] = []
        self.placeholder = ""
        """The sentence that is shown while there are no tracks."""
        self._layout, self._playhead, self._can_zoom = layout, playhead, can_zoom
        self._zoomed_ms: Range | None = None
        self._dragged_ms: dict[str, Range] = {}
        self._press: tuple[Axes, float, _Grip | None] | None = None
        self._cursors: list[QRect] = []
        # A frame of playback only copies the first. A new result leaves the second as it is.
        self._picture, self._overlay = _Layer(), _Layer()
        if playhead is not None:
            playhead.moved.connect(self._move_cursors)

    def show_tracks(self, tracks: Sequence[Track], layout: TrackLayout | None = None) -> None:
        """Replaces what is drawn. The zoom stays if the tracks cover the same time as before."""
        if not (tracks and self.tracks and tracks[0].span_ms == self.tracks[0].span_ms):
            self._zoomed_ms = None
        self.tracks, self._layout, self._dragged_ms = tracks, layout or self._layout, {}
        self._lay_out()

    def undo_drag(self) -> None:
        """Puts a span that was dragged back where its track has it."""
        self._dragged_ms = {}
        self._lay_out()

    def zoom(self, factor: float, about_ms: float | None = None) -> None:
        """Magnifies time about an instant: by default the cursor, or else the middle."""
        if self.axes:
            start_ms, end_ms = self.axes[0].track.span_ms
            if about_ms is None:
                about_ms = (start_ms + end_ms) / 2
                if self._playhead is not None and self._cursors:
                    about_ms = self._playhead.time_ms + self.axes[0].track.zero_ms
            factor = min(factor, (end_ms - start_ms) / _NARROWEST_MS)
            self._zoom_to(about_ms - (about_ms - start_ms) / factor, (end_ms - start_ms) / factor)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        layout, visible = self._layout, self.visibleRegion().boundingRect().united(event.rect())
        state = self.axes, layout, self.placeholder
        with small_text_painter(self) as painter:
            self._picture.paint(painter, visible, state, partial(self._draw, QRectF(visible)))
            for cursor in self._cursors:
                painter.fillRect(cursor, theme.colour(layout.cursor_colour, layout.cursor_opacity))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() == Qt.MouseButton.LeftButton and (axes := self._axes_at(point)):
            self._press = axes, point.x(), _grip_at(axes, point.x())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        axes = self._axes_at(point) if self._press is None else self._press[0]
        self.hovered.emit("" if axes is None else axes.reading_at(point))
        if self._press is None:
            self.setCursor(self._pointer_shape(axes, point.x()))
        else:
            self._drag(*self._press, point.x())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press is None:
            return
        (axes, pressed_px, grip), self._press = self._press, None
        if grip is not None and grip.span.key in self._dragged_ms:
            self.span_moved.emit(grip.span.key, *self._dragged_ms[grip.span.key])
        elif abs(event.position().x() - pressed_px) < _GRIP_PX:
            self.clicked.emit(axes.time_at_ms(pressed_px))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._can_zoom and (axes := self._axes_at(event.position())):
            factor = _WHEEL_ZOOM ** (event.angleDelta().y() / 120)
            self.zoom(factor, axes.time_at_ms(event.position().x()))
        else:
            event.ignore()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit("")

    def _lay_out(self) -> None:
        tracks = [*map(self._as_shown, self.tracks)]
        self.axes = self._layout.place(tracks, QRectF(self.rect())) if tracks else []
        if self._playhead is not None:
            self._move_cursors(self._playhead.time_ms)
        self.update()

    def _as_shown(self, track: Track) -> Track:
        spans = [
            replace(span, limits_ms=self._dragged_ms[span.key])
            if span.key in self._dragged_ms
            else span
            for span in track.spans
        ]
        return replace(track, span_ms=self._zoomed_ms or track.span_ms, spans=spans)

    def _move_cursors(self, playhead_ms: float) -> None:
        before, self._cursors, width_px = self._cursors, [], self._layout.cursor_width_px
        for axes in self.axes:
            time_ms = playhead_ms + axes.track.zero_ms
            if axes.track.span_ms[0] <= time_ms <= axes.track.span_ms[1]:
                left, rect = round(axes.x_px(time_ms) - width_px / 2), axes.rect.toAlignedRect()
                self._cursors.append(QRect(left, rect.top(), width_px, rect.height()))
        for cursor in (*before, *self._cursors):
            self.update(cursor)

    def _zoom_to(self, start_ms: float, length_ms: float) -> None:
        first_ms, last_ms = self.tracks[0].span_ms
        start_ms = max(min(start_ms, last_ms - length_ms), first_ms)
        self._zoomed_ms = start_ms, min(start_ms + length_ms, last_ms)
        self._lay_out()

    def _axes_at(self, point: QPointF) -> Axes | None:
        def distance_px(axes: Axes) -> float:
            rect, x, y = axes.rect, point.x(), point.y()
            return max(rect.left() - x, x - rect.right(), rect.top() - y, y - rect.bottom())

        nearest = min(self.axes, key=distance_px, default=None)
        return nearest if nearest and distance_px(nearest) <= _REACH_PX else None

    def _pointer_shape(self, axes: Axes | None, x_px: float) -> Qt.CursorShape:
        if axes is not None and (grip := _grip_at(axes, x_px)):
            is_whole = grip.moves_start and grip.moves_end
            return Qt.CursorShape.OpenHandCursor if is_whole else Qt.CursorShape.SplitHCursor
        scrubs = axes is not None and self._playhead is not None and not self._can_zoom
        return Qt.CursorShape.SizeHorCursor if scrubs else Qt.CursorShape.ArrowCursor

    def _drag(self, axes: Axes, pressed_px: float, grip: _Grip | None, x_px: float) -> None:
        """Follows a drag, which stays with the track on which it began."""
        (first_ms, last_ms), pressed_ms = axes.track.span_ms, axes.time_at_ms(pressed_px)
        shift_ms = axes.time_at_ms(x_px) - pressed_ms
        if grip is not None:
            # The tremor of a click must not move a limit.
            if abs(x_px - pressed_px) >= _TREMOR_PX or grip.span.key in self._dragged_ms:
                self._dragged_ms[grip.span.key] = _shifted(grip, shift_ms, axes.track.span_ms)
                self._lay_out()
        elif self._can_zoom:
            if self.tracks:
                self._zoom_to(first_ms - shift_ms, last_ms - first_ms)
        elif self._playhead is not None:
            # A rhythm strip has other beats than the one that is played.
            start_ms, end_ms = self._playhead.span_ms
            if start_ms <= min(max(pressed_ms, first_ms), last_ms) <= end_ms:
                self._playhead.seek(pressed_ms + shift_ms)

    def _draw(self, visible: QRectF, painter: QPainter) -> None:
        painter.fillRect(visible, theme.colour("background"))
        if not self.axes:
            painter.setPen(theme.colour("muted"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(visible, flags, self.placeholder)
            return
        self._layout.draw_behind(painter, self.axes, visible)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for axes in self.axes:
            column = QRectF(axes.rect.left(), 0, axes.rect.width(), self.height()) & visible
            if not column.isEmpty():
                painter.setClipRect(column)
                self._draw_track(painter, axes, column)
        painter.setClipping(False)
        self._layout.draw_in_front(painter, self.axes, visible)

    def _draw_track(self, painter: QPainter, axes: Axes, column: QRectF) -> None:
        track, top, bottom, areas = axes.track, axes.rect.top(), axes.rect.bottom(), []
        for span in track.spans:
            left, right = map(axes.x_px, span.limits_ms)
            if left < column.right() and right > column.left():
                areas.append((span, area := QRectF(left, top, right - left, bottom - top)))
                painter.fillRect(area, theme.colour(span.colour, span.opacity))
        for trace in track.traces:
            draw = partial(_draw_trace, axes, trace, column)
            if trace.values_mv.ndim == 1:
                draw(painter)
            else:
                state = trace, axes.rect, track.span_ms, track.limits_mv
                self._overlay.paint(painter, column.toAlignedRect(), state, draw)
        for span, area in areas:
            edge_px = 2 if span.moves_whole else 1
            for x_px in (area.left(), area.right()) if span.key else ():
                edge = QRectF(round(x_px) - 1, top, edge_px, bottom - top)
                painter.fillRect(edge, theme.colour(span.colour))
            y_px, anchor = (bottom, (0.5, 1.3)) if span.is_labelled_below else (top, (0.5, -0.1))
            backing = float(bool(span.key))
            draw_text(painter, area.center().x(), y_px, span.label, anchor, span.colour, backing)


def _grip_at(axes: Axes, x_px: float) -> _Grip | None:
    for span in reversed(axes.track.spans):
        left, right = map(axes.x_px, span.limits_ms)
        if span.key and left - _GRIP_PX <= x_px <= right + _GRIP_PX:
            inside_px = min(_GRIP_PX, (right - left) / 4)
            grip = _Grip(span, x_px < right - inside_px, x_px >= left + inside_px)
            if span.moves_whole or grip.moves_start != grip.moves_end:
                return grip
    return None


def _shifted(grip: _Grip, shift_ms: float, bounds_ms: Range) -> Range:
    """Returns a dragged span's limits, which stay in order and within the bounds."""
    start_ms, end_ms = grip.span.limits_ms
    least_ms = bounds_ms[0] - start_ms if grip.moves_start else start_ms - end_ms
    most_ms = bounds_ms[1] - end_ms if grip.moves_end else end_ms - start_ms
    shift_ms = min(max(shift_ms, least_ms), most_ms)
    return start_ms + shift_ms * grip.moves_start, end_ms + shift_ms * grip.moves_end


def _draw_trace(axes: Axes, trace: Trace, column: QRectF, painter: QPainter) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    colour = theme.colour(trace.colour, trace.opacity)
    if trace.is_area:
        painter.fillPath(arrayToQPath(axes.x_px(trace.time_ms), axes.y_px(trace.values_mv)), colour)
        return
    ends_ms = axes.time_at_ms(column.left()), axes.time_at_ms(column.right())
    first, last = np.searchsorted(trace.time_ms, ends_ms)
    shown = slice(max(first - 1, 0), last + 1)
    time_ms, rows_mv = trace.time_ms[shown], np.atleast_2d(trace.values_mv)[:, shown]
    if (run := int(len(time_ms) / (2 * column.width()))) > 2 and len(rows_mv) == 1:
        # The extremes of each half pixel look the same as all of its samples.
        starts = np.arange(0, len(time_ms), run)
        extremes_mv = [extreme.reduceat(rows_mv[0], starts) for extreme in (np.fmin, np.fmax)]
        time_ms, rows_mv = time_ms[starts].repeat(2), np.column_stack(extremes_mv).reshape(1, -1)
    is_wide = trace.width_px > 1
    painter.setPen(QPen(colour, trace.width_px if is_wide else 0))
    x_px, length = axes.x_px(time_ms), _PIECE if is_wide else len(time_ms)
    for y_px in axes.y_px(rows_mv):
        for start in range(0, len(x_px) - 1, length):
            piece = slice(start, start + length + 1)
            painter.drawPath(arrayToQPath(x_px[piece], y_px[piece], connect="finite"))
