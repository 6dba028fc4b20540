"""A stretch of the recording with its beats, and the prepared beat with its limits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGraphicsItem

from cardio_ib_app.gui.widgets.plots import Plot, Span
from cardio_ib_app.gui.widgets.style import faded, theme
from cardio_ib_app.signals.lead_names import aha_names, lead_key
from cardio_ib_app.signals.recording import Beat, BeatGroup, Recording

LATER_GROUP_COLOURS = ("#bd6bc0", "#a89a1c")
"""After the theme's own three. They show on both backgrounds."""
ROOM_MS = 30.0
AXIS_PX = 52
NARROWEST_S = 0.02


def group_colour(number: int) -> str:
    colours = (
        theme.colours.cursor,
        theme.colours.reprojected,
        theme.colours.truth,
        *LATER_GROUP_COLOURS,
    )
    return colours[(number - 1) % len(colours)]


def rhythm_lead(names: Sequence[str]) -> int:
    keys = [lead_key(name) for name in names]
    return keys.index("ii") if "ii" in keys else 0


class RhythmStrip(Plot):
    """One lead as recorded. Each beat has its group's number, and a click picks that group."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._beats_s: list[tuple[float, int]] = []
        self._span_s: Span | None = None
        self._shown: tuple[Any, ...] = ()
        self.box.setMouseEnabled(True, False)
        self.getAxis("left").setWidth(AXIS_PX)
        self.scene().sigMouseClicked.connect(self._clicked)
        theme.changed.connect(self._draw_again)

    def forget(self) -> None:
        self.clear()
        self._beats_s, self._shown = [], ()

    def show_stretch(
        self, recording: Recording, row: int, span_ms: Span, beat: Beat | None
    ) -> None:
        self.forget()
        self._shown = recording, row, span_ms, beat
        self.name_axis("bottom", "Time, s")
        self.name_axis("left", "mV")
        time_ms = recording.time_ms
        inside = (time_ms >= span_ms[0]) & (time_ms <= span_ms[1])
        lead_mv = recording.signals_mv[row, inside]
        known_mv = lead_mv[np.isfinite(lead_mv)]
        low_mv, high_mv = (known_mv.min(), known_mv.max()) if len(known_mv) else (0.0, 0.0)
        room_mv = max(0.1 * (high_mv - low_mv), 0.01)
        limits_mv = float(low_mv - room_mv), float(high_mv + 3 * room_mv)
        pen = theme.colours.measured
        line = self.plot(time_ms[inside] / 1000, lead_mv, pen=pen, connect="finite", antialias=True)
        line.setDownsampling(auto=True, method="peak")
        # Or a close zoom would cache a picture many screens wide.
        line.setClipToView(True)
        line.curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.box.setYRange(*limits_mv, padding=0)
        span_s = span_ms[0] / 1000, span_ms[1] / 1000
        if span_s != self._span_s:
            self._span_s = span_s
            self.box.setLimits(xMin=span_s[0], xMax=span_s[1], minXRange=NARROWEST_S)
            self.box.setXRange(*span_s, padding=0)
        if beat is not None:
            for group in beat.groups:
                self._mark(group, beat.group == group.number, limits_mv)

    def _mark(self, group: BeatGroup, is_chosen: bool, limits_mv: Span) -> None:
        colour = group_colour(group.number)
        middles_s = (np.array(group.times_ms) + group.qrs_ms / 2) / 1000
        bands = pg.BarGraphItem(
            x=middles_s,
            width=group.qrs_ms / 1000,
            y0=limits_mv[0],
            y1=limits_mv[1],
            brush=faded(colour, 0.35 if is_chosen else 0.1),
            pen=pg.mkPen(None),
        )
        bands.setZValue(-1)
        self.addItem(bands)
        for middle_s in middles_s:
            self._beats_s.append((middle_s, group.number))
            number = pg.TextItem(str(group.number), colour, anchor=(0.5, 0.15))
            number.setPos(middle_s, limits_mv[1])
            self.addItem(number)

    def _draw_again(self) -> None:
        if self._shown:
            self.show_stretch(*self._shown)

    def _clicked(self, event: MouseClickEvent) -> None:
        is_inside = self.box.sceneBoundingRect().contains(event.scenePos())
        if self._beats_s and is_inside and event.button() == Qt.MouseButton.LeftButton:
            at_s = self.box.mapSceneToView(event.scenePos()).x()
            self.picked.emit(min(self._beats_s, key=lambda beat: abs(beat[0] - at_s))[1])


class BeatPlot(Plot):
    """All the leads of the beat, under two bands that can be dragged."""

    dragged = Signal(str, float, float)
    """The field of `Preparation`, and the band's ends in ms."""

    def __init__(self) -> None:
        super().__init__()
        self.name_axis("bottom", "Time, ms")
        self.name_axis("left", "mV")
        self.getAxis("left").setWidth(AXIS_PX)
        self.bands: dict[str, pg.LinearRegionItem] = {}

    def show_beat(self, beat: Beat, lead: str) -> None:
        self.clear()
        signals_mv, time_ms = beat.leads.referenced(beat.signals_mv), beat.time_ms
        faint = faded(theme.colours.measured, 0.5 if len(signals_mv) < 20 else 0.25)
        self.add_curve(time_ms, signals_mv, pg.mkPen(faint))
        keys = [lead_key(name) for name in beat.leads.names]
        spellings = map(lead_key, (lead, *aha_names([lead])))
        if (row := next((keys.index(key) for key in spellings if key in keys), None)) is not None:
            self.add_curve(time_ms, signals_mv[row], pg.mkPen(theme.colours.text, width=2.2))
        # With no baseline taken, an empty band waits at the start for the user to set one.
        baseline_ms = beat.baseline_ms or (time_ms[0], min(time_ms[0] + 10, time_ms[-1]))
        shown_ms = min(time_ms[0], baseline_ms[0]) - ROOM_MS, max(time_ms[-1], baseline_ms[1]) + 5
        low_mv, high_mv = float(signals_mv.min()), float(signals_mv.max())
        room_mv = 0.06 * (high_mv - low_mv)
        y_range = (low_mv - 2 * room_mv, high_mv + 2 * room_mv)
        self.box.setRange(xRange=shown_ms, yRange=y_range, padding=0)
        qrs_ms = beat.qrs_onset_ms, beat.qrs_end_ms
        self._add_band("qrs_ms", "QRS", qrs_ms, group_colour(beat.group), 0.12, shown_ms)
        name, opacity = ("Baseline", 0.25) if beat.baseline_ms else ("No baseline", 0.0)
        self._add_band("baseline_ms", name, baseline_ms, theme.colours.truth, opacity, shown_ms)

    def _add_band(
        self, field: str, name: str, span_ms: Span, colour: str, opacity: float, bounds_ms: Span
    ) -> None:
        band = pg.LinearRegionItem(
            span_ms,
            brush=faded(colour, opacity),
            pen=pg.mkPen(colour, width=2),
            hoverBrush=faded(colour, opacity + 0.1),
            hoverPen=pg.mkPen(theme.colours.text, width=3),
            bounds=bounds_ms,
            swapMode="block",
        )
        height = 0.96 if field == "qrs_ms" else 0.04
        line = band.lines[0 if field == "qrs_ms" else 1]
        pg.InfLineLabel(
            line,
            name,
            position=height,
            color=colour,
            fill=theme.colours.background,
            anchors=[(0, 0.5)] * 2,
        )
        band.sigRegionChangeFinished.connect(
            lambda moved: self.dragged.emit(field, *(round(ms, 1) for ms in moved.getRegion()))
        )
        # The narrow band lies on top, where it can always be caught.
        band.setZValue(1 if field == "qrs_ms" else 2)
        self.bands[field] = band
        self.addItem(band)
