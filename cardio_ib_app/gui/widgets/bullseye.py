"""The bull's-eye, with each segment's name on hover."""

from pyqtgraph import arrayToQPath
from PySide6.QtCore import QPointF
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QMouseEvent,
    QPainterPath,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from cardio_ib_app.gui.widgets.legends import draw_centred, small_text_painter
from cardio_ib_app.gui.widgets.style import FONT_PX, theme
from cardio_ib_app.render.maps.bullseye import COMPASS, EXTENT, RINGS, Sector


class Bullseye(QWidget):
    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setMinimumHeight(176)
        self.setMaximumHeight(250)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.sectors: list[Sector] = []

    def place(self, across: float, up: float) -> QPointF:
        return self._to_pixels().map(QPointF(across, up))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under = (
            sector.name for sector in self.sectors if self._shape(sector).contains(event.position())
        )
        self.setToolTip(next(under, ""))

    def paintEvent(self, event: QPaintEvent) -> None:
        with small_text_painter(self, FONT_PX - 2) as painter:
            usual = QFont(painter.font())
            painter.setPen(QPen(theme.colour("panel"), 1.5))
            for sector in self.sectors:
                painter.setBrush(QColor(sector.colour))
                painter.drawPath(self._shape(sector))
            painter.setFont(self._fitting(usual))
            for sector in self.sectors:
                painter.setPen(QColor(sector.text_colour))
                draw_centred(painter, self.place(*sector.centre), sector.text)
            painter.setFont(usual)
            painter.setPen(theme.colour("muted"))
            for name, (across, up) in COMPASS:
                draw_centred(painter, self.place(across, up), name)

    def _fitting(self, font: QFont) -> QFont:
        """Returns the font, a pixel smaller if its numbers would overrun a ring."""
        _, _, inner, outer = RINGS[0]
        ring_px, metrics = (outer - inner) * self._to_pixels().m11(), QFontMetrics(font)
        if any(metrics.horizontalAdvance(sector.text) > ring_px - 2 for sector in self.sectors):
            font = QFont(font)
            font.setPixelSize(font.pixelSize() - 1)
        return font

    def _shape(self, sector: Sector) -> QPainterPath:
        outline = arrayToQPath(*sector.outline.T)
        outline.closeSubpath()
        return self._to_pixels().map(outline)

    def _to_pixels(self) -> QTransform:
        left, right, bottom, top = EXTENT
        radius_px = min(self.width() / (right - left), self.height() / (top - bottom))
        centred = QTransform.fromTranslate(self.width() / 2, self.height() / 2)
        return centred.scale(radius_px, -radius_px).translate(
            -(left + right) / 2, -(bottom + top) / 2
        )
