"""Drawing a sheet on ECG paper, at the size that it has in print."""

import math
from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen, QScreen

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.widgets.style import faded, theme
from cardio_ib_app.render.ecg.sheet import BOX_MM, PULSE_MM, Cell, EcgSheet

GRID_COLOUR = "#e5534b"
GRID_OPACITIES = ((1.0, 0.09), (BOX_MM, 0.36))
MM_PER_INCH = 25.4
USUAL_PX_PER_MM = 96 / MM_PER_INCH
PLAUSIBLE_DPI = (60.0, 240.0)
"""After the system's scaling. Projectors, remote desktops and many televisions state nonsense."""
JOIN_MM = np.array([-4.0, 4.0])
PIECE = 12
"""Qt's time for a wide line grows with the square of its length, so it is drawn in pieces."""


def screen_px_per_mm(screen: QScreen) -> float | None:
    """None if the screen does not know its own size."""
    across, down = screen.physicalDotsPerInchX(), screen.physicalDotsPerInchY()
    is_known = PLAUSIBLE_DPI[0] <= across <= PLAUSIBLE_DPI[1] and abs(down / across - 1) < 0.05
    return across / MM_PER_INCH if is_known else None


def draw_paper(painter: QPainter, shown: QRectF, px_per_mm: float) -> None:
    """`shown` is the part of the paper to fill, in the painter's coordinates."""
    painter.fillRect(shown, QColor(theme.colours.background))
    for box_mm, opacity in GRID_OPACITIES:
        box_px = box_mm * px_per_mm
        across, down = (
            box_px * np.arange(math.floor(first / box_px), math.ceil(last / box_px) + 1)
            for first, last in ((shown.left(), shown.right()), (shown.top(), shown.bottom()))
        )
        painter.setPen(QPen(faded(GRID_COLOUR, opacity), 0))
        painter.drawLines([QLineF(x, shown.top(), x, shown.bottom()) for x in across])
        painter.drawLines([QLineF(shown.left(), y, shown.right(), y) for y in down])


def draw_sheet(
    painter: QPainter, shown: QRectF, px_per_mm: float, sheet: EcgSheet, notes: list[str]
) -> None:
    colours = theme.colours
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    measured, modelled = QPen(QColor(colours.measured), 1.3), QPen(QColor(colours.reprojected), 1.0)

    def draw(across_mm: Array, down_mm: Array, pen: QPen) -> None:
        across, down = px_per_mm * across_mm, px_per_mm * down_mm
        first, last = np.searchsorted(across, [shown.left(), shown.right()])
        painter.setPen(pen)
        for start in range(max(first - 1, 0), last, PIECE):
            piece = slice(start, start + PIECE + 1)
            painter.drawPath(pg.arrayToQPath(across[piece], down[piece], connect="finite"))

    for baseline_mm in dict.fromkeys(cell.baseline_mm for cell in sheet.cells):
        draw(PULSE_MM[:, 0], baseline_mm + PULSE_MM[:, 1], measured)
    for cell in sheet.cells:
        for signal_mv, pen in ((cell.measured_mv, measured), (cell.reprojected_mv, modelled)):
            if signal_mv is not None:
                draw(cell.across_mm(cell.time_ms), cell.down_mm(signal_mv), pen)
    for before, cell in pairwise(sheet.cells):
        # Where one lead runs straight into the next.
        if before.baseline_mm == cell.baseline_mm and before.time_ms[-1] < cell.time_ms[0]:
            draw(np.full(2, cell.left_mm), cell.baseline_mm + JOIN_MM, QPen(QColor(colours.muted)))
    for cell in sheet.cells:
        _draw_name(painter, cell, px_per_mm)
    caption = "  ·  ".join([*sheet.caption, *notes])
    _write(painter, QPointF(1.5, 0.5) * px_per_mm, caption, colours.text)


def _draw_name(painter: QPainter, cell: Cell, px_per_mm: float) -> None:
    corner = QPointF(cell.left_mm, cell.rows_mm[0] + 0.5) * px_per_mm
    painter.save()
    font = painter.font()
    font.setBold(True)
    painter.setFont(font)
    width_px = _write(painter, corner, cell.name, theme.colours.text)
    painter.restore()
    if cell.remark:
        _write(painter, corner + QPointF(width_px, 0), cell.remark, theme.colours.muted)


def _write(painter: QPainter, corner: QPointF, text: str, colour: str) -> float:
    """On a patch of bare paper. Gives its width."""
    metrics = painter.fontMetrics()
    patch = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 4, metrics.height())
    painter.fillRect(patch, faded(theme.colours.background, 0.75))
    painter.setPen(QColor(colour))
    painter.drawText(corner + QPointF(2, metrics.ascent()), text)
    return patch.width()
