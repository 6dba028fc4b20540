"""All the leads of the beat overlaid, then single leads, measured and re-projected."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QResizeEvent

from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.views.ecg.time_plots import (
    AXIS_PX,
    TimePlot,
    TimePlots,
    lead_reading,
    nearest_sample,
)
from cardio_ib_app.gui.widgets.style import faded, theme
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.traces import Traces
from cardio_ib_app.render.keys import Key
from cardio_ib_app.signals.recording import Beat

OVERLAY_STRETCH = 3
NARROWEST_PX = 72
"""For a single lead, with the gap beside it. With less, the overlay is shown alone."""
HEADROOM = 0.1
MOST_POINTS, LEAST_SAMPLES = 100_000, 600
"""A large vest at a high rate is thinned in the overlay, which would stall the window."""


class BeatView(TimePlots):
    _traces: Traces | None = None

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self._drawn: tuple[Beat, str] | None = None
        self._limits_mv = (0.0, 0.0)
        self._overlay = TimePlot(1, is_first=True)
        self._singles: list[TimePlot] = []
        self._qrs = pg.LinearRegionItem(pen=pg.mkPen(None), movable=False)
        self._qrs.setZValue(-1)
        self._overlay.addItem(self._qrs)
        self._overlay.read = self._read_nearest

    @property
    def keys(self) -> list[Key]:
        colours = theme.colours
        keys = [Key("patch", colours.rule, "QRS"), Key("line", colours.measured, "measured")]
        if self._traces is not None and self._traces.reprojected_mv is not None:
            keys.append(Key("line", colours.reprojected, "re-projected"))
        return keys

    def show_display(self, display: Display | None) -> None:
        """For another result of the same beat, only the re-projected curves are drawn again."""
        if display is None:
            self._traces = self._drawn = None
            self._place([])
            return
        traces, beat = display.traces, display.case.beat
        self._traces = traces
        while len(self._singles) < len(traces.singled_out):
            self._singles.append(TimePlot(2, is_first=False))
        if self._drawn != (beat, theme.name):
            self._drawn, self._limits_mv = (beat, theme.name), traces.limits_mv
            self._show_beat(beat, traces)
        (low_mv, high_mv), (least_mv, most_mv) = self._limits_mv, traces.limits_mv
        room_mv = HEADROOM * (high_mv - low_mv)
        # The scale only grows, and by a step, since each change draws the overlay again.
        self._limits_mv = (
            least_mv - room_mv if least_mv < low_mv - room_mv / 2 else low_mv,
            most_mv + room_mv if most_mv > high_mv + room_mv / 2 else high_mv,
        )
        span_ms = float(traces.time_ms[0]), float(traces.time_ms[-1])
        self._overlay.show_ranges(span_ms, self._limits_mv)
        pen = pg.mkPen(theme.colours.reprojected, width=1.2)
        for plot, lead in zip(self._singles, traces.singled_out, strict=False):
            plot.show_ranges(span_ms, self._limits_mv)
            if traces.reprojected_mv is None:
                plot.lines[1].hide()
            else:
                plot.lines[1].fill(traces.time_ms, traces.reprojected_mv[lead], pen)
        self._fit_plots()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit_plots()

    def _show_beat(self, beat: Beat, traces: Traces) -> None:
        colours, count = theme.colours, len(traces.names)
        self.setBackground(colours.background)
        self._overlay.dress(f"All {count} leads")
        faint = pg.mkPen(faded(colours.measured, 0.8 if count < 20 else 0.35))
        step = 1 + min(traces.measured_mv.size // MOST_POINTS, len(traces.time_ms) // LEAST_SAMPLES)
        self._overlay.lines[0].fill(traces.time_ms[::step], traces.measured_mv[:, ::step], faint)
        self._qrs.setRegion((beat.qrs_onset_ms, beat.qrs_end_ms))
        self._qrs.setBrush(faded(colours.rule, 0.5))
        pen = pg.mkPen(colours.measured, width=2.2)
        for plot, lead in zip(self._singles, traces.singled_out, strict=False):
            plot.dress(traces.names[lead])
            plot.lines[0].fill(traces.time_ms, traces.measured_mv[lead], pen)
            plot.read = partial(self._read, lead)

    def _fit_plots(self) -> None:
        if self._traces is not None:
            count = len(self._traces.singled_out)
            has_room = self.width() - AXIS_PX >= (count + OVERLAY_STRETCH) * NARROWEST_PX
            self._place([self._overlay, *self._singles[: count if has_room else 0]])

    def _place(self, plots: list[TimePlot]) -> None:
        if plots == self.plots:
            return
        self.ci.clear()
        self.plots, self._dragged = plots, None
        for column, plot in enumerate(plots):
            stretch = 1 if column else OVERLAY_STRETCH
            self.ci.addItem(plot, 0, column)
            self.ci.layout.setColumnStretchFactor(column, stretch)
            plot.setPreferredWidth(100 * stretch)
        self.show_time(self._playhead.time_ms)

    def _read_nearest(self, time_ms: float, value_mv: float) -> str:
        assert self._traces is not None
        values_mv = self._traces.measured_mv[:, nearest_sample(self._traces.time_ms, time_ms)]
        return self._read(int(np.abs(values_mv - value_mv).argmin()), time_ms, value_mv)

    def _read(self, lead: int, time_ms: float, _: float) -> str:
        traces = self._traces
        assert traces is not None
        modelled_mv = None if traces.reprojected_mv is None else traces.reprojected_mv[lead]
        name, measured_mv = traces.names[lead], traces.measured_mv[lead]
        return lead_reading(name, time_ms, traces.time_ms, measured_mv, modelled_mv)
