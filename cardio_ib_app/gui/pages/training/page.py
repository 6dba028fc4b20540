"""Training and studies, beside the queue of jobs."""

from PySide6.QtWidgets import QTabWidget

from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.pages.base import Page
from cardio_ib_app.gui.pages.training.models_tab import ModelsTab
from cardio_ib_app.gui.pages.training.queue import JobQueue
from cardio_ib_app.gui.pages.training.studies_tab import StudiesTab
from cardio_ib_app.gui.widgets.layouts import Grow, hbox


class TrainingPage(Page):
    def __init__(self, prompts: Prompts) -> None:
        super().__init__(prompts)
        self.networks = ModelsTab(prompts)
        self.studies = StudiesTab(prompts)
        self.queue = JobQueue(self.runner)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.networks, "Networks")
        self.tabs.addTab(self.studies, "Studies")
        self.setLayout(hbox(Grow(self.tabs), self.queue, spacing_px=0))
