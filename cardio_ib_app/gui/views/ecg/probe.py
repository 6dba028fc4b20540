"""The trace and the figures of the place on the heart, or the electrode, that was clicked."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QPushButton

from cardio_ib_app.case.view import Probe
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.widgets.basic import (
    ElidedLabel,
    FigureTable,
    label,
    set_tip,
    show_text,
    tool_button,
)
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox
from cardio_ib_app.gui.widgets.legends import KeyStrip
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import SideBySide
from cardio_ib_app.gui.widgets.tracks import Trace, Track, time_range_ms
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.traces import padded_limits
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.probe import INTERVAL, ProbeReadout, probe_electrode, probe_heart
from cardio_ib_app.signals.recording import Beat

WIDTHS_PX = (520, 900)
SIDE_PX = 190
BAND_OPACITY = 0.4
_TIPS = {
    True: "Leave this lead out, and reconstruct again without it.",
    False: "Use this lead, and reconstruct again with it. If it was found bad, the other bad "
    "leads stay off, but no more are looked for.",
}


def _read_probe(display: Display, probe: Probe, progress: Progress) -> ProbeReadout:
    if probe.electrode is not None:
        return probe_electrode(display, probe.electrode)
    return probe_heart(display, np.array(probe.point_mm))


class ProbeView(QFrame):
    switched = Signal(str, bool)
    """Gives a lead's name, and whether the user wants it used."""

    def __init__(self, playhead: Playhead, runner: JobRunner) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self.probed = ProbeReadout("")
        self._beat: Beat | None = None
        self._job = LatestJob(runner, "Reading the probe", Lane.PREVIEW, shows_each=True)
        self.plot, self.keys = TracePlot(SideBySide(cursor_width_px=2), playhead), KeyStrip()
        self.title, self.note = ElidedLabel("heading"), label(role="note", wrap=True)
        self.figures = FigureTable()
        self.switch = QPushButton()
        self.switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.dismiss = tool_button(tip="Close the probe", icon_name="close")
        heading = hbox(Grow(self.title), self.dismiss)
        parts = heading, self.figures, self.note, hbox(self.switch, Grow()), Grow()
        side = boxed(vbox(*parts, spacing_px=3, margins_px=(0, 0, 10, 4)), SIDE_PX)
        plot = vbox(self.keys, Grow(self.plot), spacing_px=0)
        self.setLayout(hbox(Grow(plot), side, spacing_px=0, margins_px=(8, 2, 0, 0)))
        self.plot.hovered.connect(self.keys.show_reading)
        self.switch.clicked.connect(self._switch)

    def show_probe(self, display: Display | None, probe: Probe | None) -> None:
        beat = None if display is None or probe is None else display.case.beat
        if beat is not self._beat:
            self._beat = beat
            self._job.cancel()
            self._draw(ProbeReadout(""))
        if display is not None and probe is not None:
            self._job.submit(partial(_read_probe, display, probe), self._draw, self._fail)

    def _fail(self, error: Exception) -> None:
        self._draw(ProbeReadout("No trace", note=explain(error)))

    def _draw(self, probed: ProbeReadout) -> None:
        self.probed = probed
        self.title.setText(probed.title)
        show_text(self.note, probed.note)
        self.figures.fill(probed.readings)
        self.switch.setVisible(probed.lead is not None)
        self.switch.setText("Switch off" if probed.is_on else "Switch on")
        set_tip(self.switch, _TIPS[probed.is_on])
        least_px, most_px = (SIDE_PX + 8,) * 2 if probed.note and not probed.lines else WIDTHS_PX
        self.setMinimumWidth(least_px)
        self.setMaximumWidth(most_px)
        self._draw_lines(probed)

    def _draw_lines(self, probed: ProbeReadout) -> None:
        lines = probed.lines
        self.plot.setVisible(bool(lines))
        if not lines or self._beat is None:
            self.keys.show_keys([])
            return
        keys = [Key("name", "text", probed.quantity)]
        keys += [Key("line", line.role, line.label) for line in lines]
        # The line beneath is the wider, so that both show where they agree.
        traces = [
            Trace(line.time_ms, line.values_mv, line.role, width_px, label=line.label)
            for line, width_px in zip(lines, (2.2, 1.4), strict=False)
        ]
        if probed.interval is not None:
            band = theme.colour("reprojected", BAND_OPACITY).name(QColor.NameFormat.HexArgb)
            traces.insert(0, Trace(*probed.interval, band, is_area=True))
            keys.append(Key("patch", band, INTERVAL))
        # With zero in range, a node that never fires looks flat, and not like magnified noise.
        limits_mv = padded_limits(np.concatenate([[0.0], *(line.values_mv for line in lines)]))
        span_ms = time_range_ms(self._beat.time_from_onset_ms)
        self.plot.show_tracks([Track("", traces, span_ms, limits_mv)])
        self.keys.show_keys(keys)

    def _switch(self) -> None:
        self.switched.emit(self.probed.lead, not self.probed.is_on)
