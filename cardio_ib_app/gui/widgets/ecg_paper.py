"""The layout of a `TracePlot` on ECG paper, at the size that it has in print."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPen, QScreen

from cardio_ib_app.gui.widgets.style import FONT_PX, theme
from cardio_ib_app.gui.widgets.track_layouts import TrackLayout, draw_text
from cardio_ib_app.gui.widgets.tracks import (
    Axes,
    Range,
    Trace,
    Track,
    reprojected_trace,
    time_range_ms,
)
from cardio_ib_app.render.ecg.sheet import BOX_MM, MM_PER_MV, PULSE_MM, Cell, EcgSheet

GRID_COLOUR = "#e5534b"
GRID_OPACITIES = ((1.0, 0.09), (BOX_MM, 0.36))
MM_PER_INCH = 25.4
USUAL_PX_PER_MM = 96 / MM_PER_INCH
PLAUSIBLE_DPI = (60.0, 240.0)
"""The range after the system's scaling. Projectors and remote desktops state nonsense."""
JOIN_MM = 4.0


def screen_px_per_mm(screen: QScreen) -> float | None:
    """Returns the screen's resolution, or None if it does not know its own size."""
    across, down = screen.physicalDotsPerInchX(), screen.physicalDotsPerInchY()
    is_known = PLAUSIBLE_DPI[0] <= across <= PLAUSIBLE_DPI[1] and abs(down / across - 1) < 0.05
    return across / MM_PER_INCH if is_known else None


@dataclass(frozen=True)
class EcgPaper(TrackLayout):
    sheet: EcgSheet
    px_per_mm: float
    notes: tuple[str, ...] = ()
    """Phrases to add to the sheet's caption."""

    def tracks(self) -> list[Track]:
        """Returns the tracks that this layout places: one for each cell of the sheet."""
        tracks = []
        for cell in self.sheet.cells:
            traces = [Trace(cell.time_ms, cell.measured_mv, width_px=1.3)]
            if cell.reprojected_mv is not None:
                traces.append(reprojected_trace(cell.time_ms, cell.reprojected_mv, 1.0))
            high_mv, low_mv = ((cell.baseline_mm - mm) / MM_PER_MV for mm in self._rows_mm(cell))
            tracks.append(Track(cell.name, traces, time_range_ms(cell.time_ms), (low_mv, high_mv)))
        return tracks

    def place(self, tracks: Sequence[Track], room: QRectF) -> list[Axes]:
        placed = []
        for track, cell in zip(tracks, self.sheet.cells, strict=True):
            top_mm, bottom_mm = self._rows_mm(cell)
            right_mm = float(cell.across_mm(cell.time_ms[-1]))
            corners = self._point(cell.left_mm, top_mm), self._point(right_mm, bottom_mm)
            placed.append(Axes(track, QRectF(*corners)))
        return placed

    def draw_behind(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        left, top, right, bottom = visible.left(), visible.top(), visible.right(), visible.bottom()
        for box_mm, opacity in GRID_OPACITIES:
            box_px = box_mm * self.px_per_mm
            across, down = (
                box_px * np.arange(math.floor(first / box_px), math.ceil(last / box_px) + 1)
                for first, last in ((left, right), (top, bottom))
            )
            painter.setPen(QPen(theme.colour(GRID_COLOUR, opacity), 0))
            painter.drawLines([QLineF(x, top, x, bottom) for x in across])
            painter.drawLines([QLineF(left, y, right, y) for y in down])

    def draw_in_front(self, painter: QPainter, placed: list[Axes]) -> None:
        cells, point = self.sheet.cells, self._point
        painter.setPen(QPen(theme.colour("measured"), 1.3))
        for baseline_mm in {cell.baseline_mm for cell in cells}:
            painter.drawPolyline([point(x_mm, baseline_mm + y_mm) for x_mm, y_mm in PULSE_MM])
        painter.setPen(theme.colour("muted"))
        for before, cell in pairwise(cells):
            # A bar marks where one lead runs straight into the next.
            if before.baseline_mm == cell.baseline_mm and before.time_ms[-1] < cell.time_ms[0]:
                middle, half = point(cell.left_mm, cell.baseline_mm), point(0, JOIN_MM)
                painter.drawLine(middle - half, middle + half)
        plain, bold = painter.font(), painter.font()
        bold.setBold(True)
        for cell in cells:
            x_px, y_px = self.px_per_mm * cell.left_mm, self.px_per_mm * (cell.rows_mm[0] + 0.5)
            for text, colour, font in ((cell.name, "text", bold), (cell.remark, "muted", plain)):
                painter.setFont(font)
                x_px += draw_text(painter, x_px, y_px, text, colour=colour, backing=0.75)
        caption, margin_px = "  ·  ".join([*self.sheet.caption, *self.notes]), self.px_per_mm / 2
        draw_text(painter, 3 * margin_px, margin_px, caption, colour="text", backing=0.75)

    def _point(self, across_mm: float, down_mm: float) -> QPointF:
        return QPointF(across_mm, down_mm) * self.px_per_mm

    def _rows_mm(self, cell: Cell) -> Range:
        """Returns a cell's top and bottom, leaving out its name so that the cursor clears it."""
        return cell.rows_mm[0] + (FONT_PX + 5) / self.px_per_mm, cell.rows_mm[1]
