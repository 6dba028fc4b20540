"""The trace and the figures of the place on the heart, or the electrode, that was clicked."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QFrame, QGraphicsPolygonItem, QGridLayout, QPushButton

from cardio_ib_app.case.view import Probe
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.views.ecg.time_plots import TimePlot, TimePlots, in_mv, nearest_sample
from cardio_ib_app.gui.widgets.basic import ElidedLabel, label, set_tip, show_text, tool_button
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox
from cardio_ib_app.gui.widgets.legends import KeyStrip
from cardio_ib_app.gui.widgets.style import faded, theme
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.traces import roomy_limits
from cardio_ib_app.render.keys import Key
from cardio_ib_app.render.maps.probe import INTERVAL, Probed, probe_electrode, probe_heart
from cardio_ib_app.render.wording import number
from cardio_ib_app.signals.recording import Beat

WIDTHS_PX = (600, 900)
SIDE_PX = 190
MOST_READINGS = 3
BAND_OPACITY = 0.4
_TIPS = {
    True: "Leave this lead out, and reconstruct again without it.",
    False: "Use this lead, and reconstruct again with it. If it was found bad, the other bad "
    "leads stay off, but no more are looked for.",
}


def _probed(display: Display, probe: Probe, progress: Progress) -> Probed:
    if probe.electrode is not None:
        return probe_electrode(display, probe.electrode)
    return probe_heart(display, np.array(probe.point_mm))


class ProbeView(QFrame):
    switched = Signal(str, bool)
    """A lead, and whether it is wanted."""

    def __init__(self, playhead: Playhead, runner: JobRunner) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self.probed = Probed("")
        self._beat: Beat | None = None
        self._job = LatestJob(runner, "Reading the probe", Lane.PREVIEW, shows_each=True)
        self.view, self.plot, self.keys = TimePlots(playhead), TimePlot(2, True), KeyStrip()
        self.view.ci.addItem(self.plot)
        self.view.plots = [self.plot]
        self.band = QGraphicsPolygonItem()
        self.band.setPen(pg.mkPen(None))
        self.band.setZValue(-1)
        self.plot.addItem(self.band)
        self.plot.read = self._read
        self.title, self.note = ElidedLabel("heading"), label(role="note", wrap=True)
        self.readings = [(label(role="muted"), label()) for _ in range(MOST_READINGS)]
        self.switch = QPushButton()
        self.switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.dismiss = tool_button(tip="Close the probe", icon_name="close")
        self._lay_out()
        self.view.hovered.connect(self._show_reading)
        self.switch.clicked.connect(self._switch)

    def show_probe(self, display: Display | None, probe: Probe | None) -> None:
        beat = None if display is None or probe is None else display.case.beat
        if beat is not self._beat:
            self._beat = beat
            self._job.cancel()
            self._draw(Probed(""))
        if display is not None and probe is not None:
            self._job.submit(partial(_probed, display, probe), self._draw, self._fail)

    def _fail(self, error: Exception) -> None:
        self._draw(Probed("No trace", note=explain(error)))

    def _draw(self, probed: Probed) -> None:
        self.probed = probed
        self.title.setText(probed.title)
        set_tip(self.title, probed.title)
        show_text(self.note, probed.note)
        for index, (name, value) in enumerate(self.readings):
            reading = probed.readings[index] if index < len(probed.readings) else None
            for part in (name, value):
                part.setVisible(reading is not None)
                set_tip(part, reading.explanation if reading else "")
            name.setText(reading.label if reading else "")
            value.setText(reading.value if reading else "")
        self.switch.setVisible(probed.lead is not None)
        self.switch.setText("Switch off" if probed.is_on else "Switch on")
        set_tip(self.switch, _TIPS[probed.is_on])
        least_px, most_px = (SIDE_PX + 8,) * 2 if probed.note and not probed.lines else WIDTHS_PX
        self.setMinimumWidth(least_px)
        self.setMaximumWidth(most_px)
        self._draw_lines(probed)

    def _draw_lines(self, probed: Probed) -> None:
        colours, lines = theme.colours, probed.lines
        self.view.setBackground(colours.background)
        self.view.setVisible(bool(lines))
        self.keys.keys = [Key("name", colours.text, probed.quantity)] if lines else []
        self.keys.keys += [Key("line", getattr(colours, it.role), it.label) for it in lines]
        self.band.setVisible(probed.interval is not None)
        if probed.interval is not None:
            band = faded(colours.reprojected, BAND_OPACITY)
            self.band.setPolygon(QPolygonF([*map(QPointF, *probed.interval)]))
            self.band.setBrush(band)
            self.keys.keys.append(Key("patch", band.name(band.NameFormat.HexArgb), INTERVAL))
        self.keys.update()
        if not lines or self._beat is None:
            return
        self.plot.dress()
        self.plot.lines[1].hide()
        # The line beneath is the wider, so that both show where they agree.
        for curve, line, width in zip(self.plot.lines, lines, (2.2, 1.4), strict=False):
            pen = pg.mkPen(getattr(colours, line.role), width=width)
            curve.fill(line.time_ms, line.values_mv, pen)
        span_ms = float(self._beat.time_ms[0]), float(self._beat.time_ms[-1])
        # With zero in it, a node that never fires looks flat, and not like magnified noise.
        limits_mv = roomy_limits(np.concatenate([[0.0], *(line.values_mv for line in lines)]))
        self.plot.show_ranges(span_ms, limits_mv)

    def _read(self, time_ms: float, _: float) -> str:
        values = [
            f"{line.label} {in_mv(line.values_mv[nearest_sample(line.time_ms, time_ms)])}"
            for line in self.probed.lines
            if line.time_ms[0] <= time_ms <= line.time_ms[-1]
        ]
        return f"{number(time_ms, 0, 'ms')}: {', '.join(values)}" if values else ""

    def _show_reading(self, text: str) -> None:
        self.keys.reading = text
        self.keys.update()

    def _switch(self) -> None:
        self.switched.emit(self.probed.lead, not self.probed.is_on)

    def _lay_out(self) -> None:
        figures = QGridLayout()
        figures.setVerticalSpacing(2)
        for index, (name, value) in enumerate(self.readings):
            figures.addWidget(name, index, 0)
            figures.addWidget(value, index, 1, Qt.AlignmentFlag.AlignRight)
        heading = hbox(Grow(self.title), self.dismiss)
        parts = heading, figures, self.note, hbox(self.switch, Grow()), Grow()
        side = boxed(vbox(*parts, spacing_px=3, margins_px=(0, 0, 10, 4)), SIDE_PX)
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 2, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.keys, 0, 0)
        grid.addWidget(self.view, 1, 0)
        grid.addWidget(side, 0, 1, 2, 1)
        grid.setColumnStretch(0, 1)
        grid.setRowStretch(1, 1)
