"""A training's loss and its held-out error, step by step."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QStackedLayout, QWidget

from cardio_ib_app.gui.widgets.basic import ElidedLabel, label, set_tip
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox
from cardio_ib_app.gui.widgets.plots import Plot
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.inverse.network.curves import Curves, Points


class CurvePlot(QWidget):
    def __init__(self, axis: str, tip: str, dot_px: int) -> None:
        super().__init__()
        self._dot_px = dot_px
        self.title = ElidedLabel("muted")
        self.plot = Plot()
        self.plot.name_axis("bottom", "Step")
        self.plot.name_axis("left", axis)
        self.plot.getAxis("left").setWidth(58)
        self.line = pg.PlotDataItem(antialias=True)
        self.plot.addItem(self.line)
        set_tip(self, tip)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(vbox(self.title, Grow(self.plot), spacing_px=0))
        theme.changed.connect(self._follow_theme)
        self._follow_theme()

    def draw(self, title: str, points: Points, steps: int) -> None:
        self.title.setText(title)
        self.line.setData([step for step, _ in points], [value for _, value in points])
        self.plot.box.setXRange(0, steps, padding=0.02)

    def _follow_theme(self) -> None:
        colour = theme.colours.cursor
        self.line.setPen(pg.mkPen(colour, width=1.5))
        if self._dot_px:
            self.line.setSymbol("o")
            self.line.setSymbolSize(self._dot_px)
            self.line.setSymbolPen(None)
            self.line.setSymbolBrush(colour)


class CurvesView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self.curves: Curves | None = None
        self.heading = ElidedLabel("heading")
        self.absence = label(role="muted", wrap=True)
        self.absence.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.loss = CurvePlot(
            "Loss (nats per beat)",
            "The misfit of the TMP, plus β times the bottleneck's information. It may be negative.",
            dot_px=0,
        )
        self.held_out = CurvePlot(
            "Mean squared error",
            "Of the TMP, from 0 to 1, on beats that are never learnt from. The least is kept.",
            dot_px=6,
        )
        self.held_out.plot.box.setLimits(yMin=0)
        self._stack = QStackedLayout()
        self._stack.addWidget(self.absence)
        self._stack.addWidget(boxed(hbox(Grow(self.loss), Grow(self.held_out))))
        self.setLayout(vbox(self.heading, Grow(self._stack), margins_px=(12, 10, 12, 8)))

    def draw(self, heading: str, curves: Curves | None, absence: str) -> None:
        self.heading.setText(heading)
        self.absence.setText(absence)
        self._stack.setCurrentIndex(int(curves is not None))
        if curves is not None and curves != self.curves:
            least = min((error for _, error in curves.held_out_mse), default=None)
            best = "not yet tested" if least is None else f"least error {least:.4f}"
            self.loss.draw("Training beats", curves.loss, curves.steps)
            self.held_out.draw(f"Held-out beats: {best}", curves.held_out_mse, curves.steps)
        self.curves = curves
