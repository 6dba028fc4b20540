"""Shows what an export will hold: its page, or the start of its table."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStackedWidget,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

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
        self.table = QTableWidget()
        self.table.setAlternatingRowColors(True)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(24)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.addWidget(self.picture)
        self.addWidget(self.table)

    def show_preview(self, preview: Preview) -> None:
        if preview.pixels is None:
            self._show_table(*preview.table)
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

    def _show_table(self, heading: list[str], *rows: list[str]) -> None:
        table = self.table
        table.setRowCount(len(rows))
        table.setColumnCount(len(heading))
        table.setHorizontalHeaderLabels(heading)
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                table.setItem(row, column, QTableWidgetItem(text))
        metrics = table.fontMetrics()
        for column, texts in enumerate(zip(heading, *rows, strict=True)):
            table.setColumnWidth(column, metrics.horizontalAdvance(max(texts, key=len)) + 28)
        self.setCurrentWidget(table)
