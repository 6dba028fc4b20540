"""The plots in the window's look."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QGraphicsItem

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.widgets.style import FONT_PX, theme

Span = tuple[float, float]


class ClockAxis(pg.AxisItem):
    """Writes late times in full, where pyqtgraph would round them to 3.6e+06."""

    def tickStrings(self, values: list[float], *_: float) -> list[str]:  # noqa: N802
        return [f"{round(value, 4):z,.10g}" for value in values]


class Plot(pg.PlotWidget):
    def __init__(self) -> None:
        axes = {"bottom": ClockAxis("bottom")}
        super().__init__(enableMenu=False, axisItems=axes)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(130)
        self.box: pg.ViewBox = self.plotItem.vb
        self.box.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self.plotItem.setContentsMargins(4, 8, 14, 2)
        font = self.font()
        font.setPixelSize(FONT_PX - 1)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setStyle(tickFont=font, tickLength=3, tickTextOffset=3, maxTextLevel=0)
            axis.enableAutoSIPrefix(False)
        theme.changed.connect(self._follow_theme)
        self._follow_theme()

    def _follow_theme(self) -> None:
        self.setBackground(theme.colours.background)
        colour_axes(self.getAxis("left"), self.getAxis("bottom"))

    def name_axis(self, side: str, text: str) -> None:
        style = {"font-size": f"{FONT_PX - 1}px", "color": theme.colours.muted}
        self.getAxis(side).setLabel(text, **style)

    def add_curve(self, times: Array, rows: Array, pen: QPen) -> None:
        curve = Curve()
        curve.fill(times, rows, pen)
        self.addItem(curve)


class Curve(pg.PlotCurveItem):
    """One item for any number of rows, drawn once and not each time that a cursor passes."""

    def __init__(self) -> None:
        super().__init__(connect="finite", antialias=True)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def fill(self, times: Array, rows: Array, pen: QPen) -> None:
        rows = np.atleast_2d(rows)
        gaps = np.full((len(rows), 1), np.nan)
        times = np.tile(np.append(times, times[-1]), len(rows))
        self.setData(times, np.hstack([rows, gaps]).ravel(), connect="finite", pen=pen)
        self.show()


def colour_axes(*axes: pg.AxisItem) -> None:
    for axis in axes:
        axis.setPen(theme.colours.rule)
        axis.setTextPen(theme.colours.muted)
