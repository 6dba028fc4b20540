"""A finished study's plots and tables."""

from PySide6.QtCore import QRect, QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedLayout, QWidget

from cardio_ib_app.gui.state.training_tasks import OpenStudy
from cardio_ib_app.gui.widgets.basic import (
    ElidedLabel,
    label,
    narrow_combo,
    push_button,
    set_tip,
    show_text,
    tool_button,
)
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox
from cardio_ib_app.gui.widgets.tables import ValueTable
from cardio_ib_app.studies.reports.folder import REPORT

_QUICK = "This is a quick run. It is too small to mean much: do not quote its figures."


class Picture(QWidget):
    """As large as fits, up to the image's own size."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.image = self._scaled = QImage()

    def set_image(self, image: QImage) -> None:
        self.image, self._scaled = image, QImage()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        ratio, own = self.devicePixelRatioF(), self.image.size()
        size: QSize = own.scaled(
            (self.size() * ratio).boundedTo(own), Qt.AspectRatioMode.KeepAspectRatio
        )
        if self._scaled.size() != size:
            self._scaled = self.image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
            self._scaled.setDevicePixelRatio(ratio)
        place = QRect(self.rect().topLeft(), size / ratio)
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.drawImage(place.topLeft(), self._scaled)


class StudyView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self.study: OpenStudy | None = None
        self.title = ElidedLabel("heading")
        self.title.setText("Results")
        self.open = push_button("Open a study…", "Show the folder that an earlier study wrote.")
        self.report = push_button(
            "Open the report", f"Show {REPORT}, with all of the study, in your browser."
        )
        self.report.setEnabled(False)
        self.caution = label(_QUICK, "warning", wrap=True)
        self.part = narrow_combo()
        set_tip(self.part, "The plot or table to show.")
        self.earlier = tool_button(tip="The previous", icon_name="chevron-left")
        self.later = tool_button(tip="The next", icon_name="chevron-right")
        self.note = label(role="muted", wrap=True)
        self.picture, self.table = Picture(), ValueTable()
        self._absence = label("A study's plots and tables appear here when it ends.", "muted", True)
        self._absence.setAlignment(Qt.AlignmentFlag.AlignCenter)

        bar = hbox(Grow(self.title), self.report, self.open)
        chooser = hbox(Grow(self.part), self.earlier, self.later)
        self._stack = QStackedLayout()
        for face in (self._absence, self.picture, self.table):
            self._stack.addWidget(face)
        parts = bar, self.caution, chooser, self.note, Grow(self._stack)
        self.setLayout(vbox(*parts, spacing_px=6, margins_px=(12, 8, 12, 10)))
        for widget in (self.caution, self.part, self.earlier, self.later, self.note):
            widget.hide()

        self.part.currentIndexChanged.connect(self._show_part)
        self.earlier.clicked.connect(
            lambda: self.part.setCurrentIndex(self.part.currentIndex() - 1)
        )
        self.later.clicked.connect(lambda: self.part.setCurrentIndex(self.part.currentIndex() + 1))
        self.report.clicked.connect(self._open_report)

    def show_study(self, study: OpenStudy) -> None:
        self.study, contents = study, study.contents
        self.title.setText(contents.title)
        set_tip(self.title, f"{contents.question} It is in {study.folder}.".strip())
        self.caution.setVisible(contents.is_quick)
        self.report.setEnabled((study.folder / REPORT).is_file())
        self.part.clear()
        self.part.addItems(
            [f"Plot: {plate.title}" for plate in contents.plates]
            + [f"Table: {table.title}" for table in contents.tables]
        )
        for widget in (self.part, self.earlier, self.later):
            widget.setVisible(self.part.count() > 0)
        self._show_part()

    def _show_part(self) -> None:
        index = self.part.currentIndex()
        self.earlier.setEnabled(index > 0)
        self.later.setEnabled(index < self.part.count() - 1)
        face: QWidget | None = None
        note = ""
        self._absence.setText("This study has no plots and no results.")
        if self.study is not None and index >= 0:
            plates, tables = self.study.contents.plates, self.study.contents.tables
            note = [*(it.note for it in plates), *(it.note for it in tables)][index]
            if index >= len(plates):
                rows = tables[index - len(plates)].rows
                headings = [*rows[0]] if rows else []
                self.table.fill(headings, [[row.get(it, "") for it in headings] for row in rows])
                face = self.table
            elif self.study.images[index].isNull():
                self._absence.setText(f"{plates[index].file} is damaged. Run the study again.")
            else:
                self.picture.set_image(self.study.images[index])
                face = self.picture
        self._stack.setCurrentWidget(face or self._absence)
        show_text(self.note, note)

    def _open_report(self) -> None:
        if self.study is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.study.folder / REPORT))
