"""What a `TracePlot` draws. A colour is a name in the theme, such as "cursor", or a literal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.palette import QRS_LIMITS
from cardio_ib_app.render.wording import number

Range = tuple[float, float]
_MOST_OVERLAID_POINTS, _LEAST_SAMPLES = 100_000, 600


@dataclass(frozen=True, eq=False)
class Trace:
    time_ms: Array
    values_mv: Array
    """One signal, or a row for each of many that are overlaid. NaN leaves a gap."""
    colour: str = "measured"
    width_px: float = 1.0
    opacity: float = 1.0
    label: str = ""
    """The word before its value in the read-out."""
    is_area: bool = False
    """Whether the points are the outline of an area to fill, rather than a signal."""


@dataclass(frozen=True)
class Span:
    """A shaded stretch of time."""

    limits_ms: Range
    colour: str
    opacity: float
    label: str = ""
    key: str = ""
    """A span with a key can be dragged, whole or by an edge. Spans of one key move together."""
    is_labelled_below: bool = False
    moves_whole: bool = True
    """If not, only its edges can be dragged, and a drag between them moves the playhead."""


@dataclass(frozen=True, eq=False)
class Track:
    """Traces that share their axes, such as a lead and its re-projection. The last is on top."""

    name: str
    traces: Sequence[Trace]
    span_ms: Range
    limits_mv: Range
    spans: Sequence[Span] = ()
    read: Callable[[float, float], str] | None = None
    """Gives the read-out at a time and a voltage. By default, that is each trace's value."""
    zero_ms: float = 0.0
    """This is the track's own time when the playhead is at zero, as in a whole recording."""


@dataclass(frozen=True)
class Axes:
    """A track at its place in the plot. It converts between data and pixels."""

    track: Track
    rect: QRectF

    def x_px(self, time_ms: Any) -> Any:
        return self.rect.left() + self.rect.width() * _share(time_ms, self.track.span_ms)

    def y_px(self, value_mv: Any) -> Any:
        return self.rect.bottom() - self.rect.height() * _share(value_mv, self.track.limits_mv)

    def time_at_ms(self, x_px: float) -> float:
        start_ms, end_ms = self.track.span_ms
        return start_ms + (end_ms - start_ms) * (x_px - self.rect.left()) / self.rect.width()

    def value_at_mv(self, y_px: float) -> float:
        low_mv, high_mv = self.track.limits_mv
        return low_mv + (high_mv - low_mv) * (self.rect.bottom() - y_px) / self.rect.height()

    def reading_at(self, point: QPointF) -> str:
        track, time_ms = self.track, self.time_at_ms(point.x())
        if track.read is None:
            return read_traces(track.name, track.traces, time_ms)
        return track.read(time_ms, self.value_at_mv(point.y()))


def qrs_span(end_ms: float, can_move: bool) -> Span:
    """Returns the QRS, on the clock that counts from its onset."""
    key, opacity = ("qrs", 0.08) if can_move else ("", 0.2)
    return Span((0.0, end_ms), QRS_LIMITS, opacity, key=key, moves_whole=False)


def reprojected_trace(time_ms: Array, values_mv: Array, width_px: float) -> Trace:
    return Trace(time_ms, values_mv, "reprojected", width_px, label="re-projected")


def overlay_trace(time_ms: Array, rows_mv: Array, opacity: float) -> Trace:
    """Returns many leads as one trace, which is fainter for a vest than for a few leads."""
    # A large vest at a high rate is thinned, or drawing it would stall the window.
    step = 1 + min(rows_mv.size // _MOST_OVERLAID_POINTS, len(time_ms) // _LEAST_SAMPLES)
    opacity *= 1.0 if len(rows_mv) < 20 else 0.45
    return Trace(time_ms[::step], rows_mv[:, ::step], opacity=opacity)


def time_range_ms(time_ms: Array) -> Range:
    return float(time_ms[0]), float(time_ms[-1])


def read_traces(name: str, traces: Sequence[Trace], time_ms: float) -> str:
    """Returns a read-out such as "V1, 120 ms: 0.52 mV, re-projected 0.49 mV"."""
    values = []
    for trace in traces:
        is_signal = trace.values_mv.ndim == 1 and not trace.is_area
        if is_signal and trace.time_ms[0] <= time_ms <= trace.time_ms[-1]:
            value_mv = trace.values_mv[np.abs(trace.time_ms - time_ms).argmin()]
            decimals = 2 if abs(value_mv) < 10 else 0
            text = number(value_mv if np.isfinite(value_mv) else None, decimals, "mV")
            values.append(f"{trace.label} {text}".strip())
    place = ", ".join(filter(None, (name, number(time_ms, 0, "ms"))))
    return f"{place}: {', '.join(values)}" if values else ""


def _share(value: Any, limits: Range) -> Any:
    return (value - limits[0]) / (limits[1] - limits[0] or 1.0)
