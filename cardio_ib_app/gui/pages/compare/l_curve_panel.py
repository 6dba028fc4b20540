"""A classical result's L-curve, with the slider for its λ."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSlider, QStackedLayout

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.state.compare.tuner import StrengthTuner
from cardio_ib_app.gui.widgets.basic import ElidedLabel, choices, label, select, set_tip
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox
from cardio_ib_app.gui.widgets.plots import Plot
from cardio_ib_app.gui.widgets.style import icon, theme
from cardio_ib_app.inverse.linear.regularisation import LCurve

STEPS_A_DECADE = 40
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_NONE = "Tikhonov, Greensite and Epicardial potentials have a λ. Run one, and its L-curve is here."


def _log_ticks(logs: Array, most: int) -> list[tuple[float, str]]:
    """Returns ticks at powers of ten, and at 2 and 5 times those if the range is short."""
    decades = range(int(np.floor(logs.min())), int(np.ceil(logs.max())) + 1)
    if np.ptp(logs) < 1.5:
        values = [times * 10.0**decade for decade in decades for times in (1, 2, 5)]
        return [(np.log10(value), f"{value:g}") for value in values]
    step = int(np.ceil(np.ptp(logs) / most))
    return [
        (
            decade,
            f"{10.0**decade:g}" if abs(decade) < 4 else f"10{str(decade).translate(_SUPERSCRIPTS)}",
        )
        for decade in decades
        if decade % step == 0
    ]


class LCurvePlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(110)
        self.getAxis("left").setWidth(52)
        self._curve: LCurve | None = None
        self.line = pg.PlotCurveItem(antialias=True)
        self.automatic, self.present = pg.ScatterPlotItem(size=13), pg.ScatterPlotItem(size=7)
        for item in (self.line, self.automatic, self.present):
            self.addItem(item)
        set_tip(
            self,
            "Each λ is a point. A small one fits the noise and gives a rough solution; a large "
            "one is smooth and leaves the ECG unexplained. The dot is the present λ, and the ring "
            "the automatic one.",
        )
        theme.changed.connect(self._recolour)
        self._recolour()

    def show_curve(self, curve: LCurve | None, strength: float | None) -> None:
        for item in (self.line, self.automatic, self.present):
            item.setVisible(curve is not None)
        if curve is None or strength is None:
            return
        if curve is not self._curve:
            self._curve = curve
            misfits, sizes = np.log10(100 * curve.misfits), np.log10(curve.sizes_mv)
            self.line.setData(misfits, sizes)
            self.box.setRange(xRange=misfits[[0, -1]], yRange=sizes[[-1, 0]], padding=0.09)
            self.getAxis("bottom").setTicks([_log_ticks(misfits, 5)])
            self.getAxis("left").setTicks([_log_ticks(sizes, 4)])
        for item, value in ((self.automatic, curve.automatic), (self.present, strength)):
            misfit, size_mv = curve.point(value)
            item.setData([np.log10(100 * misfit)], [np.log10(size_mv)])

    def _recolour(self) -> None:
        colours = theme.colours
        self.line.setPen(pg.mkPen(colours.muted, width=1.5))
        for item, pen, brush in (
            (self.automatic, pg.mkPen(colours.text, width=1.3), pg.mkBrush(None)),
            (self.present, pg.mkPen(None), pg.mkBrush(colours.cursor)),
        ):
            item.setPen(pen)
            item.setBrush(brush)
        self.name_axis("bottom", "Misfit |Hx − y|, % of the ECG")
        self.name_axis("left", "|Lx|, mV")


class LCurvePanel(QFrame):
    def __init__(self, tuner: StrengthTuner) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self.setMinimumWidth(330)
        self._tuner, self._is_allowed = tuner, True
        self.title, self.value, self.plot = ElidedLabel("heading"), label(), LCurvePlot()
        self.value.setMinimumWidth(self.fontMetrics().horizontalAdvance("λ 0.000123"))
        self._dot = label()
        self.order = choices({"Order 0": 0, "Order 1": 1, "Order 2": 2})
        set_tip(self.order, "Keep small the solution (0), its gradient (1) or its Laplacian (2).")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("λ")
        self.slider.setSingleStep(STEPS_A_DECADE // 10)
        self.slider.setPageStep(STEPS_A_DECADE // 2)
        self.automatic = QPushButton(icon("circle-outline"), "Automatic")
        set_tip(self.automatic, "Go back to the λ that the method chooses.")
        self.hint = label(_NONE, "muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setContentsMargins(30, 0, 30, 0)

        top = hbox(Grow(self.title), self.order)
        bottom = hbox(self._dot, self.value, Grow(self.slider), self.automatic, spacing_px=6)
        column = vbox(top, Grow(self.plot), bottom, spacing_px=0, margins_px=(10, 5, 10, 6))
        self._controls = boxed(column)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.hint)
        self._stack.addWidget(self._controls)

        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(lambda: tuner.hold(True))
        self.slider.sliderReleased.connect(lambda: tuner.hold(False))
        self.order.activated.connect(lambda: tuner.set_order(self.order.currentData()))
        self.automatic.clicked.connect(lambda: self._slid(0))
        tuner.changed.connect(self.refresh)
        theme.changed.connect(self._recolour)
        self._recolour()

    def allow(self, is_allowed: bool) -> None:
        if is_allowed != self._is_allowed:
            self._is_allowed = is_allowed
            self.refresh()

    def refresh(self) -> None:
        tuner = self._tuner
        self._stack.setCurrentWidget(self.hint if tuner.entry is None else self._controls)
        curve, strength = tuner.curve, tuner.strength
        self.plot.show_curve(curve, strength)
        self.order.setVisible(tuner.has_order)
        select(self.order, tuner.order)
        self.order.setEnabled(self._is_allowed)
        self.slider.setEnabled(curve is not None and self._is_allowed)
        if curve is None or strength is None:
            self.value.setText("λ …")
            self.automatic.setEnabled(False)
            return
        factor = strength / curve.automatic
        self.value.setText(f"λ {strength:.3g}" if tuner.has_order else f"λ × {factor:.3g}")
        self.automatic.setEnabled(self._is_allowed and not np.isclose(factor, 1))
        whose = "" if tuner.has_order else " Each time course has its own, and all move alike."
        for part in (self.value, self.slider):
            set_tip(part, f"λ is {factor:.2g} times the automatic one.{whose}")
        if not self.slider.isSliderDown():
            # Steps count from the automatic λ, so that the slider can return to it exactly.
            ends = np.log10(np.array([*curve.strengths[[0, -1]], strength]) / curve.automatic)
            steps = np.round(STEPS_A_DECADE * ends).astype(int).tolist()
            with QSignalBlocker(self.slider):
                self.slider.setRange(min(steps), max(steps))
                self.slider.setValue(steps[-1])

    def _recolour(self) -> None:
        self._dot.setPixmap(icon("circle", theme.colours.cursor).pixmap(9))

    def _slid(self, step: int) -> None:
        if (curve := self._tuner.curve) is not None:
            self._tuner.set_strength(curve.automatic * 10 ** (step / STEPS_A_DECADE))
