"""Export with a preview: a figure, a movie, a report or data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSlider, QStackedWidget, QTabBar

from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.dialogs.export.form import ExportForm
from cardio_ib_app.gui.dialogs.preview import PreviewDialog
from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.widgets.basic import label, set_tip
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox
from cardio_ib_app.gui.widgets.picture import Picture
from cardio_ib_app.gui.widgets.tables import ValueTable
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.pacing_words import job_name
from cardio_ib_app.workflows.export import export_in_process, shown_ms
from cardio_ib_app.workflows.export_options import FORMATS
from cardio_ib_app.workflows.export_preview import Preview, Previewer

KINDS = tuple(FORMATS)
_FORM_PX = 310
_SLIDER_STEPS = 200
_TAB_STYLE = """
QTabBar::tab { padding: 7px 0; border: none; border-bottom: 2px solid palette(mid); }
QTabBar::tab:selected { border-bottom-color: palette(highlight); font-weight: bold; }
"""


class ExportDialog(PreviewDialog):
    def __init__(self, prompts: Prompts, composition: Composition, kind: str) -> None:
        # It takes nearly the whole window, so that a large screen gives a large preview.
        window = prompts.window
        size_px = max(round(0.8 * window.width()), 1100), max(round(0.86 * window.height()), 660)
        super().__init__(window, prompts.runner, "Export", "Export…", size_px)
        self._prompts, self._composition = prompts, composition
        self._previewer = Previewer(composition)
        self.finished.connect(self._previewer.close)
        self.destroyed.connect(self._previewer.close)
        if (application := QCoreApplication.instance()) is not None:
            application.aboutToQuit.connect(self.reject)
        self.check = self._ask_for_name

        self.tabs = QTabBar(drawBase=False, expanding=True)
        self.tabs.setStyleSheet(_TAB_STYLE)
        for name in KINDS:
            self.tabs.addTab(name.capitalize())
        self.form, self.picture = ExportForm(composition), Picture(may_enlarge=True)
        self.table, self.preview = ValueTable(), QStackedWidget()
        self.table.setSelectionMode(ValueTable.SelectionMode.NoSelection)
        self.position = QSlider(Qt.Orientation.Horizontal)
        self.position.setMaximum(_SLIDER_STEPS)
        start_ms, end_ms = composition.display.span_ms
        share = (shown_ms(composition) - start_ms) / (end_ms - start_ms)
        self.position.setValue(round(_SLIDER_STEPS * share))
        self._lay_out()

        self.tabs.setCurrentIndex(KINDS.index(kind))
        self.tabs.currentChanged.connect(self._take_kind)
        self.form.changed.connect(self.update_soon)
        self.position.valueChanged.connect(self.update_soon)
        self._take_kind()

    def preview_work(self) -> Callable[[Progress], Preview]:
        self.picture.resize(self.preview.size())
        room, at = self.picture.room_px, self.position.value() / _SLIDER_STEPS
        path, options = Path(self._name()), self.form.options()
        return partial(self._previewer.preview, path, options, (room.width(), room.height()), at)

    def show_preview(self, outcome: Preview) -> None:
        if outcome.pixels is None:
            self.table.fill(outcome.table[0], outcome.table[1:])
            self.preview.setCurrentWidget(self.table)
        else:
            rows, columns, _ = outcome.pixels.shape
            image = QImage(outcome.pixels.data, columns, rows, QImage.Format.Format_RGBX8888)
            self._show_image(image.copy())
        self.settle(True, outcome.summary)

    def show_failure(self, error: Exception) -> None:
        self._show_image(QImage(), "No preview")
        super().show_failure(error)

    def _show_image(self, image: QImage, otherwise: str = "") -> None:
        self.picture.show_image(image, otherwise)
        self.preview.setCurrentWidget(self.picture)

    def _lay_out(self) -> None:
        self.preview.addWidget(self.picture)
        self.preview.addWidget(self.table)
        side = vbox(self.tabs, self.form, Grow(), spacing_px=14)
        self._scrubber = boxed(hbox(label("Frame", "muted"), self.position))
        set_tip(self.position, "Which frame of the movie the preview shows.")
        self.body.addWidget(boxed(side, _FORM_PX))
        self.body.addLayout(vbox(Grow(self.preview), self._scrubber), stretch=1)

    def _take_kind(self) -> None:
        kind = KINDS[self.tabs.currentIndex()]
        self._scrubber.setVisible(kind == "movie")
        self._show_image(QImage(), "Drawing the preview…")
        self.form.set_kind(kind)

    def _name(self) -> str:
        stem = self._prompts.session.export_stem(self._composition.display.case)
        if (plan := self._composition.plan) is not None:
            stem += f"-{job_name(plan)}"
        # With the recording's own name, a CSV or MATLAB file would replace the recording.
        part = {"report": "-report", "data": f"-{self.form['data'].read()}"}
        return f"{stem}{part.get(self.form.kind, '')}{self.form.suffix}"

    def _ask_for_name(self, close: Callable[[], None]) -> None:
        options, formats = self.form.options(), FORMATS[self.form.kind]

        def chosen(path: Path) -> None:
            work = partial(export_in_process, self._composition, path, options)
            self._prompts.commands.export(path, work)
            close()

        others = tuple(suffix for suffix in formats if suffix != self.form.suffix)
        title, kind = "Export", formats[self.form.suffix]
        self._prompts.files.new(self, title, kind, self._name(), chosen, others)
