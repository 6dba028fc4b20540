"""Twelve leads in two columns, over a ghost of the ECG before the last edit."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QGraphicsItem

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.plots import Plot
from cardio_ib_app.gui.widgets.style import FONT_PX, theme

ROWS, COLUMNS = 6, 2
TICK_MS = 200
GAP_SHARE = 0.16
"""Of a trace's width: the room for its name."""
PITCH_STEPS = (1, 1.5, 2, 3, 4, 6, 10)
USUAL_PITCH_MV = 2.0
REACH, MARGIN = 1.4, 0.9
"""In pitches: how far a lead may swing, and the room over the first and under the last."""


@dataclass(frozen=True, eq=False)
class Ecg:
    names: tuple[str, ...]
    time_ms: Array
    signals_mv: Array


def _pitch_mv(signals_mv: Array) -> float:
    """From one lead's baseline to the next. It stays put unless the ECG would not be legible."""
    # Leads may cross each other, but those at the top and the foot must stay in the plot.
    outer_mv = max(signals_mv[::ROWS].max(), -signals_mv[ROWS - 1 :: ROWS].min(initial=0))
    peak_mv = max(np.abs(signals_mv).max() / REACH, outer_mv / MARGIN)
    if USUAL_PITCH_MV / 5 < peak_mv < USUAL_PITCH_MV or not peak_mv > 0:
        return USUAL_PITCH_MV
    decade = 10 ** np.floor(np.log10(peak_mv))
    return float(next(step * decade for step in PITCH_STEPS if step * decade >= peak_mv))


class EcgPlot(Plot):
    """A press or drag moves the time cursor."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self.ecg: Ecg | None = None
        self.ghost: Ecg | None = None
        self._frame: tuple[object, ...] = ()
        self._start_ms, self._column_ms, self._pitch_mv = 0.0, 1.0, USUAL_PITCH_MV
        self._dragged_column: int | None = None
        self.setAcceptDrops(False)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.plotItem.hideAxis("left")
        self.plotItem.setContentsMargins(8, 0, 8, 2)
        self._rules, self._ghost, self._curve, self._bar = (self._add_curve() for _ in range(4))
        self._names = [self._add_text((0, 1)) for _ in range(ROWS * COLUMNS)]
        self._gain = self._add_text((1, 0.5))
        self._cursors = [pg.InfiniteLine() for _ in range(COLUMNS)]
        for cursor in self._cursors:
            self.addItem(cursor)
        playhead.moved.connect(self._show_time)
        theme.changed.connect(self._recolour)
        self._recolour()
        self.show_ecgs(None, None)

    def show_ecgs(self, ecg: Ecg | None, ghost: Ecg | None) -> None:
        self.ecg, self.ghost = ecg, ghost
        shown = [each for each in (ecg, ghost) if each is not None]
        self.plotItem.setVisible(bool(shown))
        if not shown:
            return
        pitch_mv = _pitch_mv(np.hstack([each.signals_mv for each in shown]))
        end_ms = 100 * np.ceil(max(each.time_ms[-1] for each in shown) / 100)
        frame = shown[0].names, float(shown[0].time_ms[0]), float(end_ms), pitch_mv
        if frame != self._frame:
            self._frame = frame
            self._lay_out(*frame)
        for curve, each in ((self._curve, ecg), (self._ghost, ghost)):
            curve.setVisible(each is not None)
            if each is not None:
                self._draw(curve, each.time_ms, each.signals_mv)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            column = (self._across_ms(event) - self._start_ms) // self._column_ms
            self._dragged_column = int(np.clip(column, 0, COLUMNS - 1))
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_column is not None:
            self._playhead.seek(self._across_ms(event) - self._dragged_column * self._column_ms)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_column = None

    def _across_ms(self, event: QMouseEvent) -> float:
        return float(self.box.mapSceneToView(self.mapToScene(event.position().toPoint())).x())

    def _add_curve(self) -> pg.PlotCurveItem:
        curve = pg.PlotCurveItem(antialias=True)
        # Drawn once, not each time that the cursor passes.
        curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.addItem(curve)
        return curve

    def _add_text(self, anchor: tuple[float, float]) -> pg.TextItem:
        text, font = pg.TextItem(anchor=anchor), self.font()
        font.setPixelSize(FONT_PX - 1)
        text.setFont(font)
        self.addItem(text)
        return text

    def _corners(self, count: int) -> tuple[Array, Array]:
        columns, rows = np.divmod(np.arange(count), ROWS)
        return columns * self._column_ms, -rows * self._pitch_mv

    def _draw(self, curve: pg.PlotCurveItem, time_ms: Array, rows_mv: Array) -> None:
        left_ms, level_mv = self._corners(len(rows_mv))
        joined = np.tile(np.arange(len(time_ms)) < len(time_ms) - 1, len(rows_mv))
        across_ms, up_mv = time_ms + left_ms[:, None], rows_mv + level_mv[:, None]
        curve.setData(across_ms.ravel(), up_mv.ravel(), connect=joined)

    def _lay_out(
        self, names: tuple[str, ...], start_ms: float, end_ms: float, pitch_mv: float
    ) -> None:
        self._start_ms, self._pitch_mv = start_ms - GAP_SHARE * (end_ms - start_ms), pitch_mv
        self._column_ms = column_ms = end_ms - self._start_ms
        right_ms, lowest_mv = end_ms + (COLUMNS - 1) * column_ms, -(ROWS - 1 + MARGIN) * pitch_mv
        self.box.setRange(
            xRange=(self._start_ms, right_ms + 8), yRange=(lowest_mv, MARGIN * pitch_mv), padding=0
        )
        self._draw(self._rules, np.array([start_ms, end_ms]), np.zeros((len(names), 2)))
        for text in self._names:
            text.setText("")
        for text, name, left_ms, level_mv in zip(
            self._names, names, *self._corners(len(names)), strict=False
        ):
            text.setText(name[:8])
            text.setPos(left_ms + self._start_ms, level_mv)
        bar_mv, foot_mv = pitch_mv / 2, lowest_mv + 0.15 * pitch_mv
        self._bar.setData([right_ms] * 2, [foot_mv, foot_mv + bar_mv])
        self._gain.setText(f"{bar_mv:g} mV")
        self._gain.setPos(right_ms, foot_mv + bar_mv / 2)
        step_ms = TICK_MS * (1 + int(end_ms > 4 * TICK_MS))
        ticks = [
            (column * column_ms + ms, f"{ms:g}")
            for column in range(COLUMNS)
            for ms in np.arange(0, 0.9 * end_ms, step_ms)
        ]
        self.getAxis("bottom").setTicks([ticks])
        self._show_time(self._playhead.time_ms)

    def _show_time(self, time_ms: float) -> None:
        for column, cursor in enumerate(self._cursors):
            cursor.setValue(time_ms + column * self._column_ms)

    def _recolour(self) -> None:
        colours = theme.colours
        self._rules.setPen(colours.rule)
        self._ghost.setPen(QColor(ghost_colour()))
        self._curve.setPen(colours.measured)
        self._bar.setPen(colours.muted, width=2)
        for text in (*self._names, self._gain):
            text.setColor(colours.muted)
        for cursor in self._cursors:
            cursor.setPen(colours.cursor)
        self.name_axis("bottom", "Time from the first stimulus (ms)")


def ghost_colour() -> str:
    colour = QColor(theme.colours.reprojected)
    colour.setAlphaF(0.6)
    return colour.name(QColor.NameFormat.HexArgb)
