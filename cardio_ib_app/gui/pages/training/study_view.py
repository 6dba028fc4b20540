"""A finished study's plots and tables."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QFrame

from cardio_ib_app.gui.state.training_tasks import OpenStudy
from cardio_ib_app.gui.widgets.basic import (
    ElidedLabel,
    label,
    push_button,
    set_tip,
    show_text,
    tool_button,
)
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox
from cardio_ib_app.gui.widgets.picture import Picture
from cardio_ib_app.gui.widgets.tables import ValueTable
from cardio_ib_app.studies.reports.folder import REPORT

_QUICK = "This is a quick run. It is too small to mean much: do not quote its figures."


class StudyView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self.study: OpenStudy | None = None
        self.title = ElidedLabel("heading", "Results")
        self.open = push_button("Open a study…", "Show the folder that an earlier study wrote.")
        self.report = push_button(
            "Open the report", f"Show {REPORT}, with all of the study, in your browser."
        )
        self.report.setEnabled(False)
        self.caution = label(_QUICK, "warning", wrap=True)
        self.part = Choice(tip="The plot or table to show.")
        self.earlier = tool_button(tip="The previous", icon_name="chevron-left")
        self.later = tool_button(tip="The next", icon_name="chevron-right")
        self.note = label(role="muted", wrap=True)
        self.picture, self.table = Picture(may_enlarge=False), ValueTable()
        self.picture.show_image(QImage(), "A study's plots and tables appear here when it ends.")

        bar = hbox(Grow(self.title), self.report, self.open)
        chooser = hbox(Grow(self.part), self.earlier, self.later)
        parts = bar, self.caution, chooser, self.note, Grow(self.picture), Grow(self.table)
        self.setLayout(vbox(*parts, spacing_px=6, margins_px=(12, 8, 12, 10)))
        for widget in (self.caution, self.part, self.earlier, self.later, self.note, self.table):
            widget.hide()

        self.part.currentIndexChanged.connect(self._show_part)
        self.earlier.clicked.connect(lambda: self._step(-1))
        self.later.clicked.connect(lambda: self._step(1))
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

    def _step(self, by: int) -> None:
        self.part.setCurrentIndex(self.part.currentIndex() + by)

    def _show_part(self) -> None:
        index, note, is_table = self.part.currentIndex(), "", False
        self.earlier.setEnabled(index > 0)
        self.later.setEnabled(index < self.part.count() - 1)
        self.picture.show_image(QImage(), "This study has no plots and no results.")
        if self.study is not None and index >= 0:
            plates, tables = self.study.contents.plates, self.study.contents.tables
            note = [*(plate.note for plate in plates), *(table.note for table in tables)][index]
            if is_table := index >= len(plates):
                rows = tables[index - len(plates)].rows
                headings = [*rows[0]] if rows else []
                self.table.fill(headings, [[row.get(key, "") for key in headings] for row in rows])
            else:
                damaged = f"{plates[index].file} is damaged. Run the study again."
                self.picture.show_image(QImage.fromData(self.study.images[index]), damaged)
        self.picture.setVisible(not is_table)
        self.table.setVisible(is_table)
        show_text(self.note, note)

    def _open_report(self) -> None:
        if self.study is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.study.folder / REPORT))
