"""Running studies, and reading what they found."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.pages.training.study_form import StudyForm
from cardio_ib_app.gui.pages.training.study_view import StudyView
from cardio_ib_app.gui.state import training_tasks as tasks
from cardio_ib_app.gui.state.jobs import Lane, LatestJob
from cardio_ib_app.gui.widgets.layouts import Grow, hbox
from cardio_ib_app.studies.runner.catalogue import STUDIES
from cardio_ib_app.studies.runner.request import run_request_in_process


class StudiesTab(QWidget):
    def __init__(self, prompts: Prompts) -> None:
        super().__init__()
        self._session, self._prompts = prompts.session, prompts
        self._opening = LatestJob(prompts.runner, "Opening the study", Lane.PREVIEW)
        self.form, self.view = StudyForm(prompts.session, prompts.files), StudyView()
        self.setLayout(hbox(self.form, Grow(self.view), spacing_px=0))
        self.form.start.clicked.connect(self._run)
        self.view.open.clicked.connect(self._ask_for_folder)

    def open_folder(self, folder: Path) -> None:
        work = partial(tasks.open_study, folder)
        self._opening.submit(work, self.view.show_study, self._prompts.commands.report)

    def _ask_for_folder(self) -> None:
        self._prompts.files.directory(self, "Open a study's folder", self.open_folder)

    def _run(self) -> None:
        commands = self._prompts.commands
        try:
            request = self.form.request()
        except InputError as error:
            commands.report(error)
            return

        def done(_: None) -> None:
            self._session.show_success(f"The study is in {request.out}.")
            self.open_folder(request.out)

        title = f"{STUDIES[request.name].label} study into {request.out.name}"
        work = partial(run_request_in_process, request, self._session.device)
        commands.start(title, Lane.LONG, work, done)
