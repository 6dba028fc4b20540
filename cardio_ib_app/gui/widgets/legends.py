"""The text and symbols round and over a 3-D view."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from cardio_ib_app.gui.widgets.style import FONT_PX, theme
from cardio_ib_app.render.maps.keys import HIDDEN_OPACITY, Key, Mark
from cardio_ib_app.render.maps.scales import Scale
from cardio_ib_app.render.palette import INK, SCAR_OUTLINE

Align = Qt.AlignmentFlag
CHIP_ALPHA = 150
COMPASS_PX = 17


def small_text_painter(widget: QWidget, size_px: int = FONT_PX - 1) -> QPainter:
    painter = QPainter(widget)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = widget.font()
    font.setPixelSize(size_px)
    painter.setFont(font)
    return painter


def draw_centred(painter: QPainter, centre: QPointF, text: str) -> None:
    painter.drawText(QRectF(centre.x() - 100, centre.y() - 10, 200, 20), Align.AlignCenter, text)


def _text_box(painter: QPainter, centre: QPointF, text: str) -> QRectF:
    width_px = painter.fontMetrics().horizontalAdvance(text) + 10
    return QRectF(centre.x() - width_px / 2, centre.y() - 8, width_px, 16)


def draw_symbol(painter: QPainter, key: Key, centre: QPointF, radius_px: float, edge: str) -> None:
    colour = theme.colour(key.colour)
    painter.setPen(QPen(QColor(edge), 1))
    painter.setBrush(colour)
    painter.setOpacity(HIDDEN_OPACITY if key.is_hidden else 1)
    if key.symbol == "star":
        corners = [(math.pi * n / 5, radius_px * (0.42 if n % 2 else 1)) for n in range(10)]
        offsets = [QPointF(math.sin(angle), -math.cos(angle)) * arm for angle, arm in corners]
        painter.drawPolygon(QPolygonF([centre + offset for offset in offsets]))
    elif key.symbol == "ring":
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(QColor(INK), 3.6), QPen(colour, 2)):
            painter.setPen(pen)
            painter.drawEllipse(centre, 0.8 * radius_px, 0.8 * radius_px)
    elif key.symbol == "cross":
        for pen in (QPen(QColor("white"), 3.6), QPen(colour, 1.6)):
            painter.setPen(pen)
            for arm in (QPointF(3, 3), QPointF(3, -3)):
                painter.drawLine(centre - arm, centre + arm)
    elif key.symbol == "dot":
        painter.drawEllipse(centre, 3, 3)
    elif key.symbol == "patch":
        painter.fillRect(QRectF(centre.x() - 5, centre.y() - 5, 10, 10), colour)
    elif key.symbol == "line":
        # A black or white line needs an edge to show in both themes.
        painter.setPen(QColor(edge) if key.colour in (INK, SCAR_OUTLINE) else colour)
        painter.drawRect(QRectF(centre.x() - 6, centre.y() - 1, 12, 2))
    painter.setOpacity(1)


class ColourBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(64)
        self.scale: Scale | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scale is None:
            return
        height = min(self.height() - 44, 260)
        bar = QRectF(4, (self.height() - height) // 2 + 10, 10, height)
        with small_text_painter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            band = height / len(self.scale.colours)
            for index, rgb in enumerate(self.scale.colours[::-1]):
                painter.fillRect(bar.adjusted(0, index * band, 0, 0), QColor.fromRgbF(*rgb))
            painter.setPen(theme.colour("text"))
            painter.drawText(QPointF(bar.left(), bar.top() - 12), self.scale.unit)
            painter.setPen(theme.colour("muted"))
            for value, text in self.scale.ticks:
                y = bar.bottom() - 1 - (height - 1) * float(self.scale.fraction(value))
                painter.drawLine(QPointF(bar.right(), y), QPointF(bar.right() + 2, y))
                painter.drawText(QRectF(bar.right() + 5, y - 8, 60, 16), Align.AlignVCenter, text)


class KeyStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(20)
        self.keys: list[Key] = []
        self.reading = ""
        """The read-out under the mouse, which takes the keys' place."""

    def show_keys(self, keys: list[Key]) -> None:
        self.keys = keys
        self.update()

    def show_reading(self, text: str) -> None:
        self.reading = text
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        left, middle = 0.0, self.height() / 2
        with small_text_painter(self) as painter:
            metrics = painter.fontMetrics()
            if self.reading:
                text = metrics.elidedText(self.reading, Qt.TextElideMode.ElideRight, self.width())
                painter.drawText(self.rect(), Align.AlignVCenter, text)
                return
            for key in self.keys:
                width_px = 18 * (key.symbol != "name") + metrics.horizontalAdvance(key.text)
                if left + width_px > self.width():
                    continue
                if key.symbol != "name":
                    draw_symbol(painter, key, QPointF(left + 7, middle), 6, theme.colours.muted)
                    left += 18
                painter.setPen(theme.colour("muted"))
                painter.drawText(QRectF(left, 0, 1000, self.height()), Align.AlignVCenter, key.text)
                left += metrics.horizontalAdvance(key.text) + 12


class Overlay(QWidget):
    """A layer of marks that lies over a view, and lets the mouse through."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.marks: list[Mark] = []
        self.compass: list[tuple[str, float, float, float]] = []
        self.sentence: str | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with small_text_painter(self) as painter:
            taken: list[QRectF] = []
            for mark in self.marks:
                centre = QPointF(mark.across * self.width(), (1 - mark.up) * self.height())
                if mark.key.symbol in ("name", "aside"):
                    box = _text_box(painter, centre, mark.key.text)
                    if any(box.intersects(other) for other in taken):
                        continue
                    taken.append(box)
                self._draw_mark(painter, mark, centre)
            self._draw_compass(painter)
            if self.sentence is not None:
                self._draw_sentence(painter, self.sentence)

    def _draw_mark(self, painter: QPainter, mark: Mark, centre: QPointF) -> None:
        painter.save()
        painter.setPen(QColor(mark.key.colour))
        if mark.key.symbol == "aside":
            painter.setPen(theme.colour("muted"))
            draw_centred(painter, centre, mark.key.text)
        elif mark.key.symbol == "name":
            painter.setPen(Qt.PenStyle.NoPen)
            chip = QColor(INK)
            chip.setAlpha(CHIP_ALPHA)
            painter.setBrush(chip)
            painter.drawRoundedRect(_text_box(painter, centre, mark.key.text), 4, 4)
            painter.setPen(QColor("white"))
            draw_centred(painter, centre, mark.key.text)
        elif mark.key.symbol == "tag":
            font = painter.font()
            font.setPixelSize(min(max(self.height() // 30, 8), FONT_PX))
            painter.setFont(font)
            half_px = painter.fontMetrics().horizontalAdvance(mark.key.text) / 2
            letters = QPainterPath()
            gap_px = 0.025 * self.height()
            down_px = gap_px + 0.9 * font.pixelSize()
            if centre.y() + down_px > self.height():
                down_px = -gap_px
            letters.addText(centre + QPointF(-half_px, down_px), font, mark.key.text)
            # It has a halo, since it may lie on the body or beside it.
            painter.strokePath(letters, QPen(QColor(0, 0, 0, CHIP_ALPHA), 2.5))
            painter.fillPath(letters, QColor("white"))
        else:
            draw_symbol(painter, mark.key, centre, 9, INK)
        painter.restore()

    def _draw_compass(self, painter: QPainter) -> None:
        """Draws the body's axes, more faintly if they point away, and none over another."""
        centre = QPointF(COMPASS_PX + 8, self.height() - COMPASS_PX - 10)
        taken: list[QPointF] = []
        for letter, across, up, towards in sorted(self.compass, key=lambda arrow: abs(arrow[3])):
            if (length := math.hypot(across, up)) <= 0.3:
                continue
            arrow = QPointF(across, -up)
            place = centre + arrow * (COMPASS_PX + 3 / length)
            if all((place - other).manhattanLength() > FONT_PX for other in taken):
                taken.append(place)
                painter.setPen(theme.colour("muted" if towards > -0.3 else "disabled"))
                painter.drawLine(centre, centre + arrow * (COMPASS_PX - 3))
                draw_centred(painter, place, letter)

    def _draw_sentence(self, painter: QPainter, sentence: str) -> None:
        flags = Align.AlignCenter | Qt.TextFlag.TextWordWrap
        side = max(16, (self.width() - 260) / 2)
        text = painter.boundingRect(
            QRectF(self.rect()).adjusted(side, 0, -side, 0), flags, sentence
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("control"))
        painter.drawRoundedRect(text.adjusted(-12, -8, 12, 8), 5, 5)
        painter.setPen(theme.colour("text"))
        painter.drawText(text, flags, sentence)
