"""Shows what an export will hold: its page, or the start of its table."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QStackedWidget, QWidget

from cardio_ib_app.gui.widgets.tables import ValueTable
from cardio_ib_app.workflows.export_preview import Preview

_BORDERS_PX = QSize(20, 20)


class Picture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.absence = "Drawing the preview…"

    @property
    def room_px(self) -> QSize:
        """In the screen's own pixels."""
        return (self.size() - _BORDERS_PX) * self.devicePixelRatioF()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            if self.image.isNull():
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.absence)
                return
            smoothly = Qt.TransformationMode.SmoothTransformation
            shown = self.image.scaled(self.room_px, Qt.AspectRatioMode.KeepAspectRatio, smoothly)
            shown.setDevicePixelRatio(self.devicePixelRatioF())
            page = QRectF(QPointF(), shown.deviceIndependentSize())
            page.moveCenter(QRectF(self.rect()).center())
            painter.drawImage(page.topLeft().toPoint(), shown)
            painter.drawRect(page.toRect().adjusted(-1, -1, 0, 0))


class PreviewPane(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture = Picture()
        self.table = ValueTable()
        self.table.setSelectionMode(ValueTable.SelectionMode.NoSelection)
        self.addWidget(self.picture)
        self.addWidget(self.table)

    def show_preview(self, preview: Preview) -> None:
        if preview.pixels is None:
            self.table.fill(preview.table[0], preview.table[1:])
            self.setCurrentWidget(self.table)
            return
        rows, columns, _ = preview.pixels.shape
        image = QImage(preview.pixels.data, columns, rows, QImage.Format.Format_RGBX8888)
        self._show_image(image.copy())

    def show_absence(self, sentence: str) -> None:
        self.picture.absence = sentence
        self._show_image(QImage())

    def _show_image(self, image: QImage) -> None:
        self.picture.image = image
        self.picture.update()
        self.setCurrentWidget(self.picture)
