"""A 12-lead ECG on paper, which shrinks to fit and can be enlarged and scrolled."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent, QScreen, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QScrollArea

from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.callipers import CalliperPlot
from cardio_ib_app.gui.widgets.ecg_paper import EcgPaper
from cardio_ib_app.gui.widgets.track_layouts import TrackLayout
from cardio_ib_app.render.ecg.sheet import SPEEDS_MM_S, EcgSheet, Layout, fitting_scale, lay_out
from cardio_ib_app.render.ecg.tracing import Tracing
from cardio_ib_app.render.page.sheet import MM_PER_IN

ZOOMS = (1.0, 1.5, 2.0, 3.0, 4.0)
_USUAL_PX_PER_MM = 96 / MM_PER_IN
_PLAUSIBLE_DPI = (60.0, 240.0)
"""The range after the system's scaling. Projectors and remote desktops state nonsense."""
_LEAST_PX_PER_MM = 1.7
_SCROLL_BAR_PX = 8
_CURSOR_OPACITY = 0.7


def screen_px_per_mm(screen: QScreen) -> float | None:
    """Returns the screen's resolution, or None if it does not know its own size."""
    across, down = screen.physicalDotsPerInchX(), screen.physicalDotsPerInchY()
    is_known = _PLAUSIBLE_DPI[0] <= across <= _PLAUSIBLE_DPI[1] and abs(down / across - 1) < 0.05
    return across / MM_PER_IN if is_known else None


class PaperView(QScrollArea):
    """Draws a tracing at life size if there is room. The grid keeps its meaning at any size."""

    changed = Signal()
    """The sheet or its zoom has changed."""

    def __init__(self, playhead: Playhead | None = None, can_move_qrs: bool = False) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot = CalliperPlot(TrackLayout(), playhead)
        self.setWidget(self.plot)
        self.sheet: EcgSheet | None = None
        self.zoom, self.px_per_mm = ZOOMS[0], _USUAL_PX_PER_MM
        self._can_move_qrs = can_move_qrs
        self._tracing: Tracing | None = None
        self._style: tuple[Layout, float, float | None] = Layout.BEAT, SPEEDS_MM_S[-1], None
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            # Qt would only shift the pixels, and with them the names that are to stay in sight.
            bar.valueChanged.connect(lambda: self.plot.update())

    def show_tracing(
        self,
        tracing: Tracing | None,
        layout: Layout = Layout.BEAT,
        speed_mm_s: float = SPEEDS_MM_S[-1],
        gain_mm_mv: float | None = None,
    ) -> None:
        """Draws the tracing, or else the plot's placeholder. Without a gain, one is chosen."""
        before = self.sheet
        is_other_layout = before is None or before.layout is not layout
        is_other_speed = before is None or before.speed_mm_s != speed_mm_s
        # The standard layout shows other stretches at another speed.
        if tracing is None or is_other_layout or (is_other_speed and layout is Layout.STANDARD):
            self.plot.clear_callipers()
        self.plot.reads_rates = layout is not Layout.BEAT
        self._tracing, self._style = tracing, (layout, speed_mm_s, gain_mm_mv)
        self._draw()
        if layout is Layout.STACKED and self.plot.axes:
            is_other_beat = before is None or before.cells[0].span_ms != self.plot.tracks[0].span_ms
            if is_other_layout or is_other_speed or is_other_beat:
                onset_px = self.plot.axes[0].x_px(0)
                self.horizontalScrollBar().setValue(round(onset_px - self.width() / 2))

    def step_zoom(self, steps: int) -> None:
        """Zooms about the middle, or about an edge of the paper that is in sight."""
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        halves_px = [bar.pageStep() / 2 * bool(bar.value()) for bar in bars]
        places_mm = [
            (bar.value() + half_px) / self.px_per_mm
            for bar, half_px in zip(bars, halves_px, strict=True)
        ]
        self.zoom = ZOOMS[min(max(ZOOMS.index(self.zoom) + steps, 0), len(ZOOMS) - 1)]
        self._draw()
        for bar, place_mm, half_px in zip(bars, places_mm, halves_px, strict=True):
            bar.setValue(round(place_mm * self.px_per_mm - half_px))

    def showEvent(self, event: QShowEvent) -> None:
        unique = Qt.ConnectionType.UniqueConnection
        self.window().windowHandle().screenChanged.connect(self._draw, unique)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._draw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta().y()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and turn:
            self.step_zoom(1 if turn > 0 else -1)
        elif turn and not self.verticalScrollBar().maximum():
            self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() - turn)
        else:
            super().wheelEvent(event)

    def _draw(self) -> None:
        if self._tracing is None:
            self.sheet = None
            self.plot.show_tracks([])
            self.plot.setMinimumSize(0, 0)
        else:
            self._draw_tracing(self._tracing, *self._style)
        self.changed.emit()

    def _draw_tracing(
        self, tracing: Tracing, layout: Layout, speed_mm_s: float, gain_mm_mv: float | None
    ) -> None:
        true_px_per_mm = screen_px_per_mm(self.screen())
        life_px_per_mm = true_px_per_mm or _USUAL_PX_PER_MM
        # The room does not depend on the scroll bars, or they could come and go for ever.
        room_px = self.width() - 1, self.height() - 1 - _SCROLL_BAR_PX * (layout is Layout.STACKED)
        life_mm = room_px[0] / life_px_per_mm, room_px[1] / life_px_per_mm
        scale = fitting_scale(tracing, layout, speed_mm_s, life_mm)
        fitted = max(scale * life_px_per_mm, _LEAST_PX_PER_MM)
        room_mm = room_px[0] / fitted, room_px[1] / fitted
        self.sheet = lay_out(tracing, layout, speed_mm_s, room_mm, gain_mm_mv)
        self.px_per_mm = fitted * self.zoom

        percent = round(100 * self.px_per_mm / life_px_per_mm)
        notes = [f"paper at {percent} %"] if percent != 100 else []
        notes = notes if true_px_per_mm else ["measure by the boxes"]
        paper = EcgPaper(self.sheet, self.px_per_mm, tuple(notes), cursor_opacity=_CURSOR_OPACITY)
        self.plot.show_tracks(paper.tracks(self._can_move_qrs), paper)
        self.plot.setMinimumSize(*(int(mm * self.px_per_mm) for mm in self.sheet.size_mm))
