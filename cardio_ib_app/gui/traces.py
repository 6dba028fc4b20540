"""The ECG under the views: all leads overlaid, then single leads, with the time cursor."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QGraphicsItem

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.style import FONT_PX
from cardio_ib_app.render.palette import DARK
from cardio_ib_app.render.traces import Traces

OVERLAY_STRETCH = 3
TICK_INTERVALS = ((1e3, (6, 3)), (1e4, (3, 3)), (np.inf, (2, 2)))


class TraceView(pg.GraphicsLayoutWidget):
    """A press or drag anywhere in a plot moves the cursor there."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.plots: list[pg.PlotItem] = []
        self._cursors: list[pg.InfiniteLine] = []
        self._dragged: pg.PlotItem | None = None
        self.setBackground(DARK.background)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Or it would swallow the files that are dropped on the window.
        self.setAcceptDrops(False)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.ci.setContentsMargins(4, 4, 12, 0)
        self.ci.setSpacing(12)
        session.display_changed.connect(self._show_display)
        session.playhead.moved.connect(self._show_time)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            point = self.mapToScene(event.position().toPoint())
            under = (plot for plot in self.plots if plot.sceneBoundingRect().contains(point))
            self._dragged = next(under, None)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged is not None:
            point = self.mapToScene(event.position().toPoint())
            self._session.playhead.seek(self._dragged.vb.mapSceneToView(point).x())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    def _show_display(self) -> None:
        if self._session.display is None:
            return
        traces, beat = self._session.display.traces, self._session.display.case.beat
        self.ci.clear()
        self.plots, self._cursors, self._dragged = [], [], None
        overlay = self._add_plot(traces, f"All {len(traces.names)} leads", OVERLAY_STRETCH)
        faint = QColor(DARK.measured)
        faint.setAlphaF(0.8 if len(traces.names) < 20 else 0.35)
        self._add_curves(overlay, traces.time_ms, traces.measured_mv, pg.mkPen(faint))
        qrs = pg.LinearRegionItem(
            (beat.qrs_onset_ms, beat.qrs_end_ms),
            brush="#ffffff12",
            pen=pg.mkPen(None),
            movable=False,
        )
        overlay.addItem(qrs)
        for lead in traces.singled_out:
            plot = self._add_plot(traces, traces.names[lead], 1)
            for signals_mv, pen in (
                (traces.measured_mv, pg.mkPen(DARK.measured, width=2.2)),
                (traces.reprojected_mv, pg.mkPen(DARK.reprojected, width=1.2)),
            ):
                if signals_mv is not None:
                    self._add_curves(plot, traces.time_ms, signals_mv[[lead]], pen)

    def _add_plot(self, traces: Traces, name: str, stretch: int) -> pg.PlotItem:
        plot = self.ci.addPlot(enableMenu=False)
        self.ci.layout.setColumnStretchFactor(len(self.plots), stretch)
        plot.setPreferredWidth(100 * stretch)
        plot.hideButtons()
        plot.setMouseEnabled(False, False)
        plot.setRange(xRange=traces.time_ms[[0, -1]], yRange=traces.limits_mv, padding=0)
        font = self.font()
        font.setPixelSize(FONT_PX - 2)
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.setPen(DARK.rule)
            axis.setTextPen(DARK.muted)
            axis.setStyle(tickFont=font, tickLength=3, tickTextOffset=3)
        if self.plots:
            plot.hideAxis("left")
        else:
            plot.getAxis("left").setWidth(54)
            plot.getAxis("left").setTicks([_labelled(traces.ticks_mv, "mV")])
        # Late in a recording the labels are longer, so fewer fit.
        wide, narrow = next(n for end_ms, n in TICK_INTERVALS if traces.time_ms[-1] < end_ms)
        ticks_ms = traces.ticks_ms(wide if stretch > 1 else narrow)
        plot.getAxis("bottom").setHeight(20)
        plot.getAxis("bottom").setTicks([_labelled(ticks_ms, "" if self.plots else "ms")])
        plot.addItem(pg.InfiniteLine(0, angle=0, pen=DARK.rule))
        backed = f'<span style="background-color: {DARK.background}">{html.escape(name)}</span>'
        title = pg.LabelItem(backed, color=DARK.text, size=f"{FONT_PX - 1}px")
        title.setParentItem(plot.vb)
        title.setZValue(1)
        title.anchor((1, 0), (1, 0), (0, -4))
        cursor = pg.InfiniteLine(self._session.playhead.time_ms, pen=pg.mkPen(DARK.cursor, width=2))
        cursor.setZValue(1)
        plot.addItem(cursor)
        self.plots.append(plot)
        self._cursors.append(cursor)
        return plot

    @staticmethod
    def _add_curves(plot: pg.PlotItem, time_ms: Array, rows_mv: Array, pen: object) -> None:
        gaps = np.full((len(rows_mv), 1), np.nan)
        curve = pg.PlotCurveItem(
            np.tile(np.append(time_ms, time_ms[-1]), len(rows_mv)),
            np.hstack([rows_mv, gaps]).ravel(),
            connect="finite",
            pen=pen,
            antialias=True,
        )
        # Drawn once, not each time that the cursor passes.
        curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        plot.addItem(curve)

    def _show_time(self, time_ms: float) -> None:
        for cursor in self._cursors:
            cursor.setValue(time_ms)


def _labelled(ticks: tuple[float, ...], unit: str) -> list[tuple[float, str]]:
    return [(tick, f"{tick:z.10g} {unit}".strip().replace("-", "−")) for tick in ticks]
