"""The 12-lead sheet, which scrolls and never stretches."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QScrollArea

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.widgets.ecg_paper import USUAL_PX_PER_MM, EcgPaper, screen_px_per_mm
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import TrackLayout
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.sheet import NO_LEADS, EcgSheet, beat_sheet, rhythm_sheet
from cardio_ib_app.render.maps.keys import Key

ZOOMS = (1.0, 1.5, 2.0, 3.0, 4.0)
CURSOR_OPACITY = 0.45


def _make_sheet(
    display: Display, is_rhythm: bool, width_mm: float, progress: Progress
) -> EcgSheet | None:
    if is_rhythm:
        return rhythm_sheet(display.case)
    result = display.result if isinstance(display.result, Reconstruction) else None
    return beat_sheet(display.case, result, width_mm)


class SheetView(QScrollArea):
    changed = Signal()
    """The sheet or its zoom has changed."""

    def __init__(self, playhead: Playhead, runner: JobRunner) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot = TracePlot(TrackLayout(), playhead)
        self.setWidget(self.plot)
        self.sheet: EcgSheet | None = None
        self.zoom = ZOOMS[0]
        self._job = LatestJob(runner, "Laying out the sheet", Lane.PREVIEW, shows_each=True)
        self._display: Display | None = None
        self._is_rhythm = False

    @property
    def px_per_mm(self) -> float:
        return self.zoom * (screen_px_per_mm(self.screen()) or USUAL_PX_PER_MM)

    @property
    def keys(self) -> list[Key]:
        cells = self.sheet.cells if self.sheet else ()
        is_derived = all(cell.remark for cell in cells)
        keys = [Key("line", "measured", "derived" if is_derived else "measured")]
        if any(cell.reprojected_mv is not None for cell in cells):
            keys.append(Key("line", "reprojected", "re-projected"))
        return keys if cells else []

    def show_display(self, display: Display | None, is_rhythm: bool) -> None:
        is_same = self._display and display and self._display.case.beat is display.case.beat
        # The rhythm has no re-projection, so another result leaves it as it is.
        is_drawn = is_same and is_rhythm and self._is_rhythm
        self._display, self._is_rhythm = display, is_rhythm
        if not is_same:
            self._job.cancel()
            self._show(None, "")
        if display is not None and not is_drawn:
            work = partial(_make_sheet, display, is_rhythm, self.width() / self.px_per_mm)
            self._job.submit(work, self._show, lambda error: self._show(None, explain(error)))

    def step_zoom(self, steps: int) -> None:
        """Zooms about the upper left corner."""
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        corner = [bar.value() / self.zoom for bar in bars]
        self.zoom = ZOOMS[min(max(ZOOMS.index(self.zoom) + steps, 0), len(ZOOMS) - 1)]
        self._rescale()
        for bar, place in zip(bars, corner, strict=True):
            bar.setValue(round(place * self.zoom))

    def showEvent(self, event: QShowEvent) -> None:
        unique = Qt.ConnectionType.UniqueConnection
        self.window().windowHandle().screenChanged.connect(self._rescale, unique)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.show_display(self._display, self._is_rhythm)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.angleDelta().y():
            self.step_zoom(1 if event.angleDelta().y() > 0 else -1)
        else:
            super().wheelEvent(event)

    def _rescale(self) -> None:
        self._show(self.sheet, self.plot.placeholder)
        self.show_display(self._display, self._is_rhythm)

    def _show(self, sheet: EcgSheet | None, otherwise: str = NO_LEADS) -> None:
        self.sheet, self.plot.placeholder = sheet, otherwise
        if sheet is None:
            self.plot.show_tracks([])
        else:
            notes = [f"paper enlarged {self.zoom:g} ×"] if self.zoom != 1 else []
            if screen_px_per_mm(self.screen()) is None:
                notes.append("the screen's size is unknown, so measure by the boxes")
            paper = EcgPaper(sheet, self.px_per_mm, tuple(notes), cursor_opacity=CURSOR_OPACITY)
            self.plot.show_tracks(paper.tracks(), paper)
        size_mm = sheet.size_mm if sheet else (0.0, 0.0)
        self.plot.setMinimumSize(*(round(mm * self.px_per_mm) for mm in size_mm))
        self.changed.emit()
