"""The 12-lead sheet, which scrolls and never stretches."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QRegion, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.views.ecg import paper
from cardio_ib_app.gui.views.ecg.scrubbing import Reader, Scrubbing
from cardio_ib_app.gui.views.ecg.time_plots import lead_reading
from cardio_ib_app.gui.widgets.style import FONT_PX, theme
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.sheet import NO_LEADS, Cell, EcgSheet, beat_sheet, rhythm_sheet
from cardio_ib_app.render.keys import Key

ZOOMS = (1.0, 1.5, 2.0, 3.0, 4.0)
CURSOR_OPACITY = 0.45


@dataclass(frozen=True)
class _Request:
    display: Display
    is_rhythm: bool
    width_mm: float

    def __call__(self, progress: Progress) -> EcgSheet | None:
        case, result = self.display.case, self.display.result
        if self.is_rhythm:
            return rhythm_sheet(case)
        return beat_sheet(
            case, result if isinstance(result, Reconstruction) else None, self.width_mm
        )


class SheetView(Scrubbing, QAbstractScrollArea):
    changed = Signal()
    """The sheet or its zoom."""

    def __init__(self, playhead: Playhead, runner: JobRunner) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.sheet: EcgSheet | None = None
        self.sentence, self.zoom = "", ZOOMS[0]
        self._playhead, self._time_ms = playhead, playhead.time_ms
        self._job = LatestJob(runner, "Laying out the sheet", Lane.PREVIEW, shows_each=True)
        self._request: _Request | None = None
        self._picture, self._pictured = QPixmap(), tuple[object, ...]()

    @property
    def px_per_mm(self) -> float:
        return self.zoom * (paper.screen_px_per_mm(self.screen()) or paper.USUAL_PX_PER_MM)

    @property
    def keys(self) -> list[Key]:
        cells, colours = self.sheet.cells if self.sheet else (), theme.colours
        is_derived = all(cell.remark for cell in cells)
        keys = [Key("line", colours.measured, "derived" if is_derived else "measured")]
        if any(cell.reprojected_mv is not None for cell in cells):
            keys.append(Key("line", colours.reprojected, "re-projected"))
        return keys if cells else []

    def show_display(self, display: Display | None, is_rhythm: bool) -> None:
        before, self._request = self._request, None
        is_same = before and display and before.display.case.beat is display.case.beat
        if not is_same:
            self._job.cancel()
            self._show(None, "")
        if display is not None:
            self._request = _Request(display, is_rhythm, self.width() / self.px_per_mm)
            # The rhythm has no re-projection, so another result leaves it as it is.
            if not (is_same and is_rhythm and before and before.is_rhythm):
                self._job.submit(
                    self._request, self._show, lambda it: self._show(None, explain(it))
                )
        self.viewport().update()

    def show_time(self, time_ms: float) -> None:
        before, self._time_ms = self._cursors(), time_ms
        self.viewport().update(sum(map(QRegion, (*before, *self._cursors())), QRegion()))

    def step_zoom(self, steps: int) -> None:
        """About the upper left corner."""
        before, corner = self.zoom, self._corner
        self.zoom = ZOOMS[min(max(ZOOMS.index(before) + steps, 0), len(ZOOMS) - 1)]
        self._show(self.sheet, self.sentence)
        self.horizontalScrollBar().setValue(round(corner.x() * self.zoom / before))
        self.verticalScrollBar().setValue(round(corner.y() * self.zoom / before))
        self._lay_out_again()

    def place(self, across_mm: float, down_mm: float) -> QPoint:
        """Of a point of the paper, in the viewport."""
        return (QPointF(across_mm, down_mm) * self.px_per_mm).toPoint() - self._corner

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_bars()
        if event.size().width() != event.oldSize().width():
            self._lay_out_again()

    def paintEvent(self, event: QPaintEvent) -> None:
        size, ratio = self.viewport().size(), self.devicePixelRatioF()
        state = self.sheet, self.sentence, self.px_per_mm, self._corner, size, ratio, theme.name
        if state != self._pictured:
            self._picture, self._pictured = QPixmap(size * ratio), state
            self._picture.setDevicePixelRatio(ratio)
            with QPainter(self._picture) as painter:
                self._draw(painter)
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setOpacity(CURSOR_OPACITY)
            for cursor in self._cursors():
                painter.fillRect(cursor, QColor(theme.colours.cursor))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.angleDelta().y():
            self.step_zoom(1 if event.angleDelta().y() > 0 else -1)
        else:
            super().wheelEvent(event)

    def _reader_at(self, point: QPointF) -> Reader | None:
        cell = None if self.sheet is None else self.sheet.cell_at(*self._in_mm(point))
        return None if cell is None else partial(self._read_cell, cell)

    def _read_cell(self, cell: Cell, point: QPointF) -> tuple[float, str]:
        time_ms = cell.time_at_ms(self._in_mm(point)[0])
        signals_mv = cell.measured_mv, cell.reprojected_mv
        return time_ms, lead_reading(cell.name, time_ms, cell.time_ms, *signals_mv)

    def _can_drag_from(self, time_ms: float) -> bool:
        """The rhythm has other beats than the one that is played."""
        start_ms, end_ms = self._playhead.span_ms
        return start_ms <= time_ms <= end_ms

    @property
    def _corner(self) -> QPoint:
        return QPoint(self.horizontalScrollBar().value(), self.verticalScrollBar().value())

    def _in_mm(self, point: QPointF) -> tuple[float, float]:
        on_paper = (point + QPointF(self._corner)) / self.px_per_mm
        return on_paper.x(), on_paper.y()

    def _cursors(self) -> list[QRect]:
        cursors = []
        for cell in self.sheet.cells if self.sheet else ():
            if cell.time_ms[0] <= self._time_ms <= cell.time_ms[-1]:
                across_mm = float(cell.across_mm(self._time_ms))
                top, bottom = (self.place(across_mm, down_mm) for down_mm in cell.rows_mm)
                # From below the lead's name.
                cursors.append(QRect(top + QPoint(0, FONT_PX + 5), bottom))
        return cursors

    def _lay_out_again(self) -> None:
        if self._request is not None:
            self.show_display(self._request.display, self._request.is_rhythm)

    def _show(self, sheet: EcgSheet | None, sentence: str = NO_LEADS) -> None:
        self.sheet, self.sentence = sheet, "" if sheet else sentence
        self._fit_bars()
        self.viewport().update()
        self.changed.emit()

    def _fit_bars(self) -> None:
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        sizes_px = self.viewport().width(), self.viewport().height()
        sizes_mm = self.sheet.size_mm if self.sheet else (0.0, 0.0)
        for bar, shown_px, whole_mm in zip(bars, sizes_px, sizes_mm, strict=True):
            bar.setRange(0, max(round(whole_mm * self.px_per_mm) - shown_px, 0))
            bar.setPageStep(shown_px)
            bar.setSingleStep(round(5 * self.px_per_mm))

    def _draw(self, painter: QPainter) -> None:
        font = self.font()
        font.setPixelSize(FONT_PX - 1)
        painter.setFont(font)
        shown = QRectF(self.viewport().rect().translated(self._corner))
        painter.translate(-self._corner)
        if self.sheet is None:
            painter.fillRect(shown, QColor(theme.colours.background))
            painter.setPen(QColor(theme.colours.muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(shown, flags, self.sentence)
            return
        notes = [f"paper enlarged {self.zoom:g} ×"] if self.zoom != 1 else []
        if paper.screen_px_per_mm(self.screen()) is None:
            notes.append("the screen's size is unknown, so measure by the boxes")
        paper.draw_paper(painter, shown, self.px_per_mm)
        paper.draw_sheet(painter, shown, self.px_per_mm, self.sheet, notes)
