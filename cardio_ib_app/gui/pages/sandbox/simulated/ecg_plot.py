"""Twelve leads in two columns, over a ghost of the ECG before the last edit."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import STACK_MARGIN, Stacked
from cardio_ib_app.gui.widgets.tracks import Trace, Track

ROWS = 6
GHOST_OPACITY = 0.6
PITCH_STEPS = (1, 1.5, 2, 3, 4, 6, 10)
USUAL_PITCH_MV = 2.0
REACH = 1.4
"""How far a lead may swing from its baseline, in rows."""


@dataclass(frozen=True, eq=False)
class Ecg:
    names: tuple[str, ...]
    time_ms: Array
    signals_mv: Array


def _pitch_mv(signals_mv: Array) -> float:
    """Returns the distance between baselines, which changes only to keep the ECG legible."""
    # Leads may cross each other, but those at the top and the foot must stay in the plot.
    outer_mv = max(signals_mv[::ROWS].max(), -signals_mv[ROWS - 1 :: ROWS].min(initial=0))
    peak_mv = max(np.abs(signals_mv).max() / REACH, outer_mv / STACK_MARGIN)
    if USUAL_PITCH_MV / 5 < peak_mv < USUAL_PITCH_MV or not peak_mv > 0:
        return USUAL_PITCH_MV
    decade = 10 ** np.floor(np.log10(peak_mv))
    return float(next(step * decade for step in PITCH_STEPS if step * decade >= peak_mv))


class EcgPlot(TracePlot):
    def __init__(self, playhead: Playhead) -> None:
        layout = Stacked(ROWS, "Time from the QRS onset (ms)", has_scale_bar=True)
        super().__init__(layout, playhead)
        self.ecg: Ecg | None = None
        self.ghost: Ecg | None = None

    def show_ecgs(self, ecg: Ecg | None, ghost: Ecg | None) -> None:
        self.ecg, self.ghost = ecg, ghost
        shown = [each for each in (ghost, ecg) if each is not None]
        if not shown:
            self.show_tracks([])
            return
        half_mv = _pitch_mv(np.hstack([each.signals_mv for each in shown])) / 2
        end_ms = 100 * math.ceil(max(each.time_ms[-1] for each in shown) / 100)
        span_ms, tracks = (float(shown[-1].time_ms[0]), end_ms), []
        for row, name in enumerate(shown[-1].names):
            traces = [Trace(ecg.time_ms, ecg.signals_mv[row])] if ecg else []
            if ghost is not None:
                before = Trace(ghost.time_ms, ghost.signals_mv[row], "reprojected", label="was")
                traces.insert(0, replace(before, opacity=GHOST_OPACITY))
            tracks.append(Track(name[:8], traces, span_ms, (-half_mv, half_mv)))
        self.show_tracks(tracks)
