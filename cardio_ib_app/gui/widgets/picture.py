"""An image that is scaled to fit its widget."""

from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtGui import QImage, QPainter, QPaintEvent, Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from cardio_ib_app.gui.widgets.style import theme

_BORDERS_PX = QSize(20, 20)


class Picture(QWidget):
    """Shows an image as large as fits, or a sentence in its place."""

    def __init__(self, may_enlarge: bool) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._may_enlarge, self._sentence = may_enlarge, ""
        self.image = self._scaled = QImage()

    @property
    def room_px(self) -> QSize:
        """The largest image that fits, in the screen's own pixels."""
        return (self.size() - _BORDERS_PX) * self.devicePixelRatioF()

    def show_image(self, image: QImage, otherwise: str = "") -> None:
        """Shows the image, or the sentence `otherwise` if the image is null."""
        self.image, self._scaled, self._sentence = image, QImage(), otherwise
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("background"))
            painter.setPen(theme.colour("muted" if self.image.isNull() else "disabled"))
            if self.image.isNull():
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self._sentence)
                return
            room = self.room_px if self._may_enlarge else self.room_px.boundedTo(self.image.size())
            size = self.image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
            if self._scaled.size() != size:
                smoothly = Qt.TransformationMode.SmoothTransformation
                self._scaled = self.image.scaled(size, mode=smoothly)
                self._scaled.setDevicePixelRatio(self.devicePixelRatioF())
            page = QRect(QPoint(), size / self.devicePixelRatioF())
            page.moveCenter(self.rect().center())
            painter.drawImage(page.topLeft(), self._scaled)
            painter.drawRect(page.adjusted(-1, -1, 0, 0))
