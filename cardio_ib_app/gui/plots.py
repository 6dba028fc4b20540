"""The plots of the dialogs, in the window's look."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.style import FONT_PX
from cardio_ib_app.render.palette import DARK


class ClockAxis(pg.AxisItem):
    """Writes late times in full, where pyqtgraph would round them to 3.6e+06."""

    def tickStrings(self, values: list[float], *_: float) -> list[str]:  # noqa: N802
        return [f"{round(value, 4):z,.10g}" for value in values]


class Plot(pg.PlotWidget):
    def __init__(self) -> None:
        axes = {"bottom": ClockAxis("bottom")}
        super().__init__(background=DARK.background, enableMenu=False, axisItems=axes)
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
            axis.setPen(DARK.rule)
            axis.setTextPen(DARK.muted)
            axis.setStyle(tickFont=font, tickLength=3, tickTextOffset=3, maxTextLevel=0)
            axis.enableAutoSIPrefix(False)

    def name_axis(self, side: str, text: str) -> None:
        self.getAxis(side).setLabel(text, **{"font-size": f"{FONT_PX - 1}px", "color": DARK.muted})


def curves(times: Array, rows: Array, pen: object) -> pg.PlotCurveItem:
    """One item for all the rows, which draws far faster than one for each."""
    gaps = np.full((len(rows), 1), np.nan)
    return pg.PlotCurveItem(
        np.tile(np.append(times, times[-1]), len(rows)),
        np.hstack([rows, gaps]).ravel(),
        connect="finite",
        pen=pen,
        antialias=True,
    )
