"""All the leads of the beat overlaid, then single leads, measured and re-projected."""

from functools import partial

import numpy as np

from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import SideBySide
from cardio_ib_app.gui.widgets.tracks import (
    Range,
    Trace,
    Track,
    overlay_trace,
    qrs_span,
    read_traces,
    reprojected_trace,
    time_range_ms,
)
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.traces import Traces
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.signals.recording import Beat

HEADROOM = 0.1


class BeatView(TracePlot):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__(SideBySide(cursor_width_px=2), playhead)
        self.keys: list[Key] = []
        self.beat: Beat | None = None

    def show_display(self, display: Display | None) -> None:
        if display is None:
            self.beat = None
            self.show_tracks([])
            return
        traces, beat = display.traces, display.case.beat
        if beat is self.beat:
            # Drawing the overlay is slow, so another result of the same beat keeps it.
            overlay, limits_mv = self.tracks[0].traces, self.tracks[0].limits_mv
            limits_mv = _widened(limits_mv, traces.limits_mv)
        else:
            overlay = [overlay_trace(traces.time_ms, traces.measured_mv, 0.8)]
            self.beat, limits_mv = beat, traces.limits_mv
        ranges = time_range_ms(traces.time_ms), limits_mv
        qrs = qrs_span(beat.qrs_ms, can_move=True)
        name, read = f"All {len(traces.names)} leads", partial(_read_nearest_lead, traces)
        singles = [Track(traces.names[n], _lead(traces, n), *ranges) for n in traces.separate_leads]
        self.show_tracks([Track(name, overlay, *ranges, [qrs], read), *singles])
        self.keys = [Key("line", qrs.colour, "QRS"), Key("line", "measured", "measured")]
        if traces.reprojected_mv is not None:
            self.keys.append(Key("line", "reprojected", "re-projected"))


def _widened(limits_mv: Range, needed_mv: Range) -> Range:
    """Returns limits that only grow, and by a step, since each change draws the overlay again."""
    (low_mv, high_mv), (least_mv, most_mv) = limits_mv, needed_mv
    room_mv = HEADROOM * (high_mv - low_mv)
    return (
        least_mv - room_mv if least_mv < low_mv - room_mv / 2 else low_mv,
        most_mv + room_mv if most_mv > high_mv + room_mv / 2 else high_mv,
    )


def _lead(traces: Traces, row: int) -> list[Trace]:
    measured = Trace(traces.time_ms, traces.measured_mv[row], width_px=2.2)
    if traces.reprojected_mv is None:
        return [measured]
    return [measured, reprojected_trace(traces.time_ms, traces.reprojected_mv[row], 1.2)]


def _read_nearest_lead(traces: Traces, time_ms: float, value_mv: float) -> str:
    values_mv = traces.measured_mv[:, np.abs(traces.time_ms - time_ms).argmin()]
    row = int(np.abs(values_mv - value_mv).argmin())
    return read_traces(traces.names[row], _lead(traces, row), time_ms)
