"""Training and studies, beside the queue of jobs."""

from PySide6.QtWidgets import QTabWidget

from cardio_ib_app.gui.jobs import JobRunner
from cardio_ib_app.gui.layouts import Grow, across
from cardio_ib_app.gui.page import Page
from cardio_ib_app.gui.prompts import Prompts
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.training.models_tab import ModelsTab
from cardio_ib_app.gui.training.queue import JobQueue
from cardio_ib_app.gui.training.studies_tab import StudiesTab


class TrainingPage(Page):
    def __init__(self, session: Session, runner: JobRunner, prompts: Prompts) -> None:
        super().__init__(session, runner, prompts)
        self.networks = ModelsTab(session, runner, prompts)
        self.studies = StudiesTab(session, runner, prompts)
        self.queue = JobQueue(runner)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.networks, "Networks")
        self.tabs.addTab(self.studies, "Studies")
        self.setLayout(across(Grow(self.tabs), self.queue, spacing_px=0))
