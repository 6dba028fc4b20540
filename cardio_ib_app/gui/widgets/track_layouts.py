"""The ways in which a `TracePlot` places its tracks, each with its own scales and names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, Qt

from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.tracks import Axes, Track
from cardio_ib_app.render.ecg.traces import inner_ticks, ticks_within

STACK_MARGIN = 0.9
"""The room over a stack's first baseline and under its last, in rows."""
_TIME_AXIS_PX = 20
_VALUE_AXIS_PX = 62
_TICK_PX = 3
_LETTER_PX, _LINE_PX = 6, 18
_MOST_INTERVALS = 8


@dataclass(frozen=True, kw_only=True)
class TrackLayout:
    cursor_colour: str = "cursor"
    cursor_width_px: int = 1
    cursor_opacity: float = 1.0

    def place(self, tracks: Sequence[Track], room: QRectF) -> list[Axes]:
        raise NotImplementedError

    def draw_behind(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        """Draws what lies behind the traces, such as the scales."""

    def draw_in_front(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        """Draws what must not be hidden by a trace, such as the tracks' names."""


@dataclass(frozen=True)
class SideBySide(TrackLayout):
    """One row of tracks on the first one's scale. With too little room, only the first is shown."""

    time_unit: Literal["ms", "s"] = "ms"
    first_share: int = 3
    """The first track's width, as a multiple of the others'."""
    narrowest_px: int = 72
    gap_px: int = 12

    def place(self, tracks: Sequence[Track], room: QRectF) -> list[Axes]:
        room = room.adjusted(_VALUE_AXIS_PX, 6, 0, -_TIME_AXIS_PX)
        if room.width() < (len(tracks) - 1 + self.first_share) * self.narrowest_px:
            tracks = tracks[:1]
        shares = np.cumsum([0, self.first_share, *[1] * (len(tracks) - 1)])
        edges_px = (room.left() + room.width() * shares / shares[-1]).round()
        return [
            Axes(track, QRectF(left, room.top(), max(right - left - self.gap_px, 1), room.height()))
            for track, (left, right) in zip(tracks, pairwise(edges_px), strict=True)
        ]

    def draw_behind(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        first, ms_per_unit = placed[0], 1000 if self.time_unit == "s" else 1
        for axes in placed:
            _draw_zero(painter, axes)
            unit = self.time_unit if axes is first else ""
            _draw_time_axis(painter, axes, axes.rect.bottom(), unit, ms_per_unit)
        rect = first.rect
        _draw_rule(painter, rect.left(), rect.top(), rect.left(), rect.bottom())
        intervals = min(max(int(rect.height() // _LINE_PX), 3), _MOST_INTERVALS)
        for tick_mv in ticks_within(*first.track.limits_mv, intervals):
            y_px = first.y_px(tick_mv)
            _draw_rule(painter, rect.left() - _TICK_PX, y_px, rect.left(), y_px)
            draw_text(painter, rect.left() - _TICK_PX, y_px, _tick_text(tick_mv, "mV"), (1, 0.5))

    def draw_in_front(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        for axes in placed:
            right, top = axes.rect.right(), axes.rect.top()
            draw_text(painter, right, top, axes.track.name, (1, 0.2), "text", backing=1.0)


@dataclass(frozen=True)
class Stacked(TrackLayout):
    """Columns of tracks, one above another. A trace may swing into its neighbours' rows."""

    rows: int
    time_title: str
    has_scale_bar: bool = False

    def place(self, tracks: Sequence[Track], room: QRectF) -> list[Axes]:
        names_px = 10 + _LETTER_PX * max(3, *(len(track.name) + 1 for track in tracks))
        column_px = (room.width() - 12) / math.ceil(len(tracks) / self.rows)
        pitch_px = max(room.height() - 2 * _TIME_AXIS_PX, 1) / (self.rows + 2 * STACK_MARGIN - 1)
        placed = []
        for index, track in enumerate(tracks):
            column, row = divmod(index, self.rows)
            left, top = column * column_px + names_px, (row + STACK_MARGIN - 0.5) * pitch_px
            placed.append(Axes(track, QRectF(left, top, max(column_px - names_px, 1), pitch_px)))
        return placed

    def draw_behind(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        first, right = placed[0], placed[-1].rect.right()
        foot = first.y_px(0) + (self.rows - 1 + STACK_MARGIN) * first.rect.height()
        for axes in placed:
            _draw_zero(painter, axes)
            draw_text(painter, axes.rect.left() - 3, axes.y_px(0), axes.track.name, (1, 0.5))
        for axes in placed[:: self.rows]:
            _draw_time_axis(painter, axes, foot, marks_zero=True)
        middle = (first.rect.left() + right) / 2
        draw_text(painter, middle, foot + _TIME_AXIS_PX + 2, self.time_title, (0.5, 0))
        if self.has_scale_bar:
            bar_mv, bar_px = first.track.limits_mv[1], first.rect.height() / 2
            painter.fillRect(QRectF(right - 2, foot - 8 - bar_px, 2, bar_px), theme.colour("muted"))
            draw_text(painter, right - 4, foot - 8 - bar_px / 2, f"{bar_mv:g} mV", (1, 0.5))


def draw_text(
    painter: QPainter,
    x_px: float,
    y_px: float,
    text: str,
    anchor: tuple[float, float] = (0, 0),
    colour: str = "muted",
    backing: float = 0.0,
) -> float:
    """Writes a line of text, and returns its width.

    `anchor` is the point of the text that is put at x and y, as shares of its width and height.
    `backing` is the opacity of the background behind it.
    """
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text) + 4 * bool(text), metrics.height()
    patch = QRectF(x_px - anchor[0] * width, y_px - anchor[1] * height, width, height)
    painter.fillRect(patch, theme.colour("background", backing))
    painter.setPen(theme.colour(colour))
    painter.drawText(patch, Qt.AlignmentFlag.AlignCenter, text)
    return width


def _draw_rule(painter: QPainter, *ends_px: float) -> None:
    painter.setPen(theme.colour("rule"))
    painter.drawLine(*map(round, ends_px))


def _draw_zero(painter: QPainter, axes: Axes) -> None:
    if axes.rect.top() <= (y_px := axes.y_px(0)) <= axes.rect.bottom():
        _draw_rule(painter, axes.rect.left(), y_px, axes.rect.right(), y_px)


def _draw_time_axis(
    painter: QPainter,
    axes: Axes,
    y_px: float,
    unit: str = "",
    ms_per_unit: int = 1,
    marks_zero: bool = False,
) -> None:
    """Draws as many ticks as fit. Late in a recording their labels are longer."""
    start_ms, end_ms = axes.track.span_ms
    label_px = _LETTER_PX * (len(f"{end_ms:.0f}{unit}") + 4)
    intervals = min(max(int(axes.rect.width() // label_px), 2), _MOST_INTERVALS)
    _draw_rule(painter, axes.rect.left(), y_px, axes.rect.right(), y_px)
    ticks_ms = inner_ticks(start_ms, end_ms, intervals)
    for tick_ms in {*ticks_ms, 0} if marks_zero and start_ms <= 0 <= end_ms else ticks_ms:
        x_px = axes.x_px(tick_ms)
        _draw_rule(painter, x_px, y_px, x_px, y_px + _TICK_PX)
        draw_text(
            painter, x_px, y_px + _TICK_PX + 1, _tick_text(tick_ms / ms_per_unit, unit), (0.5, 0)
        )


def _tick_text(value: float, unit: str) -> str:
    return f"{value:z.10g} {unit}".strip().replace("-", "−")
