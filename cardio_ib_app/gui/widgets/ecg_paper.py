"""The layout of a `TracePlot` on ECG paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.track_layouts import TrackLayout, draw_text
from cardio_ib_app.gui.widgets.tracks import Axes, Trace, Track, qrs_span
from cardio_ib_app.render.ecg.sheet import BOX_MM, MARGIN_MM, EcgSheet, Layout
from cardio_ib_app.render.palette import ECG_GRID
from cardio_ib_app.render.wording import number

_GRID_OPACITIES = ((1.0, 0.09), (BOX_MM, 0.3))
_FINEST_GRID_PX = 2.5
_JOIN_MM = 3.0
_NAME_ABOVE_MM = 13.0
_TICK_GAP_PX = 34


@dataclass(frozen=True)
class EcgPaper(TrackLayout):
    sheet: EcgSheet
    px_per_mm: float
    notes: tuple[str, ...] = ()
    """Phrases to add to the sheet's caption."""

    def tracks(self, can_move_qrs: bool) -> list[Track]:
        """Returns the tracks that this layout places: one for each cell of the sheet."""
        sheet, tracks = self.sheet, []
        # Slow paper in four columns is too coarse for setting limits.
        qrs = qrs_span(sheet.tracing.qrs_end_ms, can_move_qrs and sheet.layout != Layout.STANDARD)
        # The line beneath is the wider, so that both show where they agree.
        width_px = 2.0 if sheet.tracing.overlaid_label else 1.3
        for cell in sheet.cells:
            traces = [Trace(cell.time_ms, cell.lead.signal_mv, width_px=width_px)]
            if (overlaid_mv := cell.lead.overlaid_mv) is not None:
                label = sheet.tracing.overlaid_label
                traces.append(Trace(cell.time_ms, overlaid_mv, "reprojected", label=label))
            high_mv, low_mv = ((cell.baseline_mm - mm) / sheet.gain_mm_mv for mm in cell.rows_mm)
            tracks.append(Track(cell.lead.name, traces, cell.span_ms, (low_mv, high_mv), [qrs]))
        return tracks

    def place(self, tracks: Sequence[Track], room: QRectF) -> list[Axes]:
        placed = []
        for track, cell in zip(tracks, self.sheet.cells, strict=True):
            top_mm, bottom_mm = cell.rows_mm
            right_mm = float(self.sheet.across_mm(cell, cell.span_ms[1]))
            corners = self._point(cell.left_mm, top_mm), self._point(right_mm, bottom_mm)
            placed.append(Axes(track, QRectF(*corners)))
        return placed

    def draw_behind(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        left, top, right, bottom = visible.left(), visible.top(), visible.right(), visible.bottom()
        for box_mm, opacity in _GRID_OPACITIES:
            if (box_px := box_mm * self.px_per_mm) < _FINEST_GRID_PX:
                continue
            across, down = (
                box_px * np.arange(math.floor(first / box_px), math.ceil(last / box_px) + 1)
                for first, last in ((left, right), (top, bottom))
            )
            painter.setPen(QPen(theme.colour(ECG_GRID, opacity), 0))
            painter.drawLines([QLineF(x, top, x, bottom) for x in across])
            painter.drawLines([QLineF(left, y, right, y) for y in down])

    def draw_in_front(self, painter: QPainter, placed: list[Axes], visible: QRectF) -> None:
        sheet, layout = self.sheet, self.sheet.layout
        if layout is Layout.STANDARD:
            self._draw_joins(painter)
        else:
            self._draw_times(painter, placed)
        # A stack is scrolled along, so its pulses and names stay in sight.
        left_px = visible.left() if layout is Layout.STACKED else 0.0
        margin = QRectF(left_px, visible.top(), MARGIN_MM * self.px_per_mm, visible.height())
        if left_px:
            painter.fillRect(margin, theme.colour("background"))
        painter.setPen(QPen(theme.colour("measured"), 1.3))
        for pulse_mm in sheet.pulses_mm():
            painter.drawPolyline([self._point(*mm) + QPointF(left_px, 0) for mm in pulse_mm])
        self._draw_names(painter, placed, margin.right())
        self._draw_heading(painter, placed[0], visible)

    def _draw_joins(self, painter: QPainter) -> None:
        """Draws a bar where one lead runs straight into the next."""
        painter.setPen(theme.colour("muted"))
        for cell in self.sheet.cells:
            if cell.left_mm > MARGIN_MM:
                middle, half = self._point(cell.left_mm, cell.baseline_mm), self._point(0, _JOIN_MM)
                painter.drawLine(middle - half, middle + half)

    def _draw_times(self, painter: QPainter, placed: list[Axes]) -> None:
        cells, gap_mm = self.sheet.cells, _TICK_GAP_PX / self.px_per_mm
        gap_mm *= 1 + (self.sheet.layout is Layout.STACKED)
        for cell, axes in zip(cells, placed, strict=True):
            for tick_ms in self.sheet.ticks_ms(cell, gap_mm) if cell.row == cells[-1].row else ():
                text = number(tick_ms, 0, "" if tick_ms or cell.left_mm > MARGIN_MM else "ms")
                draw_text(painter, axes.x_px(tick_ms), axes.rect.bottom() + 1, text, (0.5, 0))

    def _draw_names(self, painter: QPainter, placed: list[Axes], margin_px: float) -> None:
        plain, bold = painter.font(), painter.font()
        bold.setBold(True)
        line_px = painter.fontMetrics().height()
        for cell, axes in zip(self.sheet.cells, placed, strict=True):
            zero_px, left_px = axes.y_px(0), max(axes.rect.left(), margin_px)
            y_px = max(axes.rect.top(), zero_px - _NAME_ABOVE_MM * self.px_per_mm)
            y_px = min(y_px, zero_px - line_px)
            painter.setFont(bold)
            name, remark = cell.lead.name, self.sheet.remark(cell)
            if self.sheet.layout is Layout.BEAT:
                # The name ends where the QRS starts, and the remark keeps clear of the QRS.
                x_px = axes.x_px(0) - painter.fontMetrics().horizontalAdvance(name) - 4
                draw_text(painter, max(x_px, margin_px - 5), y_px, name, (0, 0), "text", 0.6)
                x_px, anchor = axes.rect.right() - 8, (1.0, 0.0)
            else:
                x_px = left_px + draw_text(painter, left_px, y_px, name, (0, 0), "text", 0.75)
                anchor = (0.0, 0.0)
            painter.setFont(plain)
            if painter.fontMetrics().horizontalAdvance(remark) < axes.rect.width() / 2:
                draw_text(painter, x_px, y_px, remark, anchor, backing=0.6)

    def _draw_heading(self, painter: QPainter, first: Axes, visible: QRectF) -> None:
        """Writes the QRS's duration over its first lead, and as much of the caption as fits."""
        taken_px, metrics = visible.left(), painter.fontMetrics()
        y_px = max(first.rect.top() - metrics.height(), visible.top())
        if self.sheet.layout is not Layout.STANDARD:
            onset_ms, end_ms = first.track.spans[0].limits_ms
            x_px, text = first.x_px(onset_ms), f"QRS {number(end_ms - onset_ms, 0, 'ms')}"
            right_px = x_px + draw_text(painter, x_px, y_px, text, colour="text", backing=0.75)
            taken_px = right_px if right_px < visible.right() - 140 else taken_px
        phrases = [self.sheet.caption[0], *self.notes, *self.sheet.caption[1:]]
        while phrases[1:] and (
            metrics.horizontalAdvance("  ·  ".join(phrases)) > visible.right() - taken_px - 20
        ):
            phrases.pop()
        draw_text(painter, visible.right() - 4, y_px, "  ·  ".join(phrases), (1, 0), "text", 0.75)

    def _point(self, across_mm: float, down_mm: float) -> QPointF:
        return QPointF(across_mm, down_mm) * self.px_per_mm
