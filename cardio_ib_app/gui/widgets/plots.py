"""Plots of anything but signals against time, which `TracePlot` draws."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from cardio_ib_app.gui.widgets.style import FONT_PX, theme


class WholeNumberAxis(pg.AxisItem):
    """An axis that writes large numbers in full, where pyqtgraph would write 1e+04."""

    def tickStrings(self, values: list[float], *_: float) -> list[str]:  # noqa: N802
        return [f"{round(value, 4):z,.10g}" for value in values]


class Plot(pg.PlotWidget):
    def __init__(self) -> None:
        axes = {"bottom": WholeNumberAxis("bottom")}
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


def colour_axes(*axes: pg.AxisItem) -> None:
    for axis in axes:
        axis.setPen(theme.colours.rule)
        axis.setTextPen(theme.colours.muted)
