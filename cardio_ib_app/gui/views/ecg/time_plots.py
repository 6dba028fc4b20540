"""Plots against the beat's time, with the cursor. Their items are made once and refilled."""

import html
from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.views.ecg.scrubbing import Reader, Scrubbing
from cardio_ib_app.gui.widgets.plots import Curve, Span, colour_axes
from cardio_ib_app.gui.widgets.style import FONT_PX, theme
from cardio_ib_app.render.ecg.traces import inner_ticks, ticks_within
from cardio_ib_app.render.wording import number

AXIS_PX = 54
LETTER_PX = 6
LINE_PX = 18
MOST_INTERVALS = 8


class TimePlot(pg.PlotItem):
    def __init__(self, curves: int, is_first: bool) -> None:
        """The first of a row has the scale, and the units."""
        super().__init__(enableMenu=False)
        self.read: Callable[[float, float], str] = lambda time_ms, value_mv: ""
        """Says what is at a place."""
        self._is_first, self._ranges = is_first, ((0.0, 1.0), (0.0, 1.0))
        self.hideButtons()
        self.setMouseEnabled(False, False)
        self.disableAutoRange()
        font = self.font()
        font.setPixelSize(FONT_PX - 2)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=font, tickLength=3, tickTextOffset=3)
        self.getAxis("left").setWidth(AXIS_PX)
        self.getAxis("bottom").setHeight(20)
        self.showAxis("left", is_first)
        self._zero, self.cursor_line = pg.InfiniteLine(0, angle=0), pg.InfiniteLine()
        self.lines = [Curve() for _ in range(curves)]
        for item in (self._zero, *self.lines, self.cursor_line):
            self.addItem(item)
        self._name = pg.LabelItem("", parent=self.vb)
        self._name.setZValue(1)
        self.vb.sigResized.connect(self._show_ticks)

    def dress(self, name: str = "") -> None:
        """In the present theme."""
        colours = theme.colours
        colour_axes(self.getAxis("left"), self.getAxis("bottom"))
        self._zero.setPen(colours.rule)
        self.cursor_line.setPen(colours.cursor, width=2)
        backed = f'<span style="background-color: {colours.background}">{html.escape(name)}</span>'
        self._name.setText(backed, color=colours.text, size=f"{FONT_PX - 1}px")
        self._name.anchor((1, 0), (1, 0), (0, -4))

    def show_ranges(self, span_ms: Span, limits_mv: Span) -> None:
        if (span_ms, limits_mv) != self._ranges:
            self._ranges = span_ms, limits_mv
            self.setRange(xRange=span_ms, yRange=limits_mv, padding=0)
            self._show_ticks()

    def _show_ticks(self) -> None:
        """As many as fit. Late in a recording their labels are longer."""
        (span_ms, limits_mv), unit = self._ranges, "ms" if self._is_first else ""
        label_px = LETTER_PX * (len(f"{span_ms[1]:.0f}{unit}") + 3)
        across, up = int(self.vb.width() // label_px), int(self.vb.height() // LINE_PX)
        ticks_ms = inner_ticks(*span_ms, min(max(across, 2), MOST_INTERVALS))
        ticks_mv = ticks_within(*limits_mv, min(max(up, 3), MOST_INTERVALS))
        self.getAxis("bottom").setTicks([_labelled(ticks_ms, unit)])
        self.getAxis("left").setTicks([_labelled(ticks_mv, "mV")])


class TimePlots(Scrubbing, pg.GraphicsLayoutWidget):
    """A press or drag anywhere in a plot moves the cursor there."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self.plots: list[TimePlot] = []
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(1, 60)
        # Or it would swallow the files that are dropped on the window.
        self.setAcceptDrops(False)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.ci.setContentsMargins(4, 4, 12, 0)
        self.ci.setSpacing(12)

    def show_time(self, time_ms: float) -> None:
        for plot in self.plots:
            plot.cursor_line.setValue(time_ms)

    def _reader_at(self, point: QPointF) -> Reader | None:
        in_scene = self.mapToScene(point.toPoint())
        plot = next((it for it in self.plots if it.sceneBoundingRect().contains(in_scene)), None)
        return None if plot is None else partial(self._read_plot, plot)

    def _read_plot(self, plot: TimePlot, point: QPointF) -> tuple[float, str]:
        time_ms, value_mv = plot.vb.mapSceneToView(self.mapToScene(point.toPoint())).toTuple()
        return time_ms, plot.read(time_ms, value_mv)


def nearest_sample(time_ms: Array, at_ms: float) -> int:
    return int(np.abs(time_ms - at_ms).argmin())


def in_mv(value_mv: float) -> str:
    return number(value_mv if np.isfinite(value_mv) else None, 2 if abs(value_mv) < 10 else 0, "mV")


def lead_reading(
    name: str, at_ms: float, time_ms: Array, measured_mv: Array, reprojected_mv: Array | None
) -> str:
    at = nearest_sample(time_ms, at_ms)
    text = f"{name}, {number(time_ms[at], 0, 'ms')}: {in_mv(measured_mv[at])}"
    return text if reprojected_mv is None else f"{text}, re-projected {in_mv(reprojected_mv[at])}"


def _labelled(ticks: tuple[float, ...], unit: str) -> list[tuple[float, str]]:
    return [(tick, f"{tick:z.10g} {unit}".strip().replace("-", "−")) for tick in ticks]
