"""The measured and re-projected signals, as they are plotted."""

from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.signals.recording import Beat

ALL_SHOWN_UP_TO = 8
"""The independent leads of a 12-lead ECG."""
SHOWN_OF_A_VEST = 6


@dataclass(frozen=True, eq=False)
class Traces:
    names: tuple[str, ...]
    time_ms: Array
    measured_mv: Array
    reprojected_mv: Array | None
    singled_out: tuple[int, ...]
    """The leads that get a plot of their own."""
    limits_mv: tuple[float, float]

    @property
    def ticks_mv(self) -> tuple[float, ...]:
        return _ticks_within(*self.limits_mv, intervals=5)

    def ticks_ms(self, intervals: int) -> tuple[float, ...]:
        """Clear of the ends, where the labels of neighbouring plots would meet."""
        start_ms, end_ms = self.time_ms[[0, -1]]
        room_ms = 0.35 * (end_ms - start_ms) / intervals
        return _ticks_within(start_ms + room_ms, end_ms - room_ms, intervals)


def _ticks_within(low: float, high: float, intervals: int) -> tuple[float, ...]:
    ticks = MaxNLocator(intervals, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(low, high)
    return tuple(float(tick) for tick in ticks if low <= tick <= high)


def _most_telling(signals_mv: Array) -> tuple[int, ...]:
    """Leads that are large and unlike each other, whatever the quality of the fit there."""
    if len(signals_mv) <= ALL_SHOWN_UP_TO:
        return tuple(range(len(signals_mv)))
    # A pivoted QR, stopped early: LAPACK's takes a second while a job holds the cores.
    chosen, unexplained = set(), signals_mv
    for _ in range(SHOWN_OF_A_VEST):
        lead = int(np.argmax(np.linalg.norm(unexplained, axis=1)))
        shape = normalised(unexplained[lead])
        unexplained = unexplained - np.outer(np.vecdot(unexplained, shape), shape)
        chosen.add(lead)
    return tuple(sorted(chosen))


def beat_traces(beat: Beat, result: Reconstruction | Truth | None) -> Traces:
    measured_mv = beat.leads.referenced(beat.signals_mv)
    singled_out = _most_telling(measured_mv)
    reprojected_mv, shown_mv = None, measured_mv
    if isinstance(result, Reconstruction):
        reprojected_mv = beat.leads.referenced(result.reprojected_mv)
        shown_mv = np.vstack([measured_mv, reprojected_mv[list(singled_out)]])
    low_mv, high_mv = float(np.nanmin(shown_mv)), float(np.nanmax(shown_mv))
    room_mv = max(0.06 * (high_mv - low_mv), 1e-6)
    return Traces(
        names=beat.leads.names,
        time_ms=beat.time_ms,
        measured_mv=measured_mv,
        reprojected_mv=reprojected_mv,
        singled_out=singled_out,
        limits_mv=(low_mv - room_mv, high_mv + room_mv),
    )
