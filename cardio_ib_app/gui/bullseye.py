"""The bull's-eye, with each segment's name on hover."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from cardio_ib_app.gui.legends import draw_centred, small_type
from cardio_ib_app.gui.style import FONT_PX, look
from cardio_ib_app.render.bullseye import COMPASS, EXTENT, Sector


class Bullseye(QWidget):
    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setMinimumHeight(176)
        self.setMaximumHeight(250)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.sectors: list[Sector] = []

    def place(self, across: float, up: float) -> QPointF:
        left, right, bottom, top = EXTENT
        radius_px = min(self.width() / (right - left), self.height() / (top - bottom))
        offset = QPointF(across - (left + right) / 2, (bottom + top) / 2 - up)
        return QPointF(self.width() / 2, self.height() / 2) + offset * radius_px

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, inside = event.position(), Qt.FillRule.OddEvenFill
        under = (
            each.name for each in self.sectors if self._shape(each).containsPoint(point, inside)
        )
        self.setToolTip(next(under, ""))

    def paintEvent(self, event: QPaintEvent) -> None:
        with small_type(self, FONT_PX - 2) as painter:
            painter.setPen(QPen(QColor(look.colours.panel), 1.5))
            for sector in self.sectors:
                painter.setBrush(QColor(sector.colour))
                painter.drawPolygon(self._shape(sector))
            for sector in self.sectors:
                painter.setPen(QColor(sector.text_colour))
                draw_centred(painter, self.place(*sector.centre), sector.text)
            painter.setPen(QColor(look.colours.muted))
            for name, (across, up) in COMPASS:
                draw_centred(painter, self.place(across, up), name)

    def _shape(self, sector: Sector) -> QPolygonF:
        return QPolygonF([self.place(*corner) for corner in sector.outline])
