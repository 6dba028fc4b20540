"""The panel of jobs: running, waiting and lately ended."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from cardio_ib_app.gui.state.job_history import FAILED, EndedJob, JobHistory
from cardio_ib_app.gui.state.jobs import Job, JobRunner
from cardio_ib_app.gui.widgets.basic import (
    ElidedLabel,
    SidePanel,
    clear_layout,
    discard,
    label,
    single_shot,
    tool_button,
)
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox
from cardio_ib_app.gui.widgets.status import BAR_STEPS, REFRESH_MS, describe

QUEUE_PX = 270


class JobCard(QWidget):
    def __init__(self, job: Job, runner: JobRunner) -> None:
        super().__init__()
        self.job = job
        self.state = label(role="note", wrap=True)
        self.bar = QProgressBar(textVisible=False, maximum=BAR_STEPS)
        self.cancel = tool_button(tip="Cancel this job", icon_name="close")
        self.cancel.clicked.connect(lambda: runner.cancel(job))
        heading = hbox(Grow(ElidedLabel(text=job.title)), self.cancel)
        self.setLayout(vbox(heading, self.bar, self.state, spacing_px=2, margins_px=(0, 0, 0, 4)))

    def refresh(self, is_running: bool) -> None:
        job = self.job
        state = describe(job).removeprefix(job.title).strip(" ·") or "Starting"
        self.state.setText(state[0].upper() + state[1:] if is_running else "Waiting")
        self.bar.setVisible(is_running)
        self.bar.setValue(round(BAR_STEPS * job.update.fraction) if job.update else 0)
        self.cancel.setEnabled(not job.cancelled.is_set())


class JobQueue(SidePanel):
    def __init__(self, runner: JobRunner) -> None:
        super().__init__(QUEUE_PX)
        self._runner = runner
        self.history = JobHistory(runner)
        self.cards: dict[Job, JobCard] = {}
        self._ended_jobs: list[EndedJob] | None = None
        self._idle = label(
            "None is running. Trainings and studies wait their turn here.", "muted", True
        )
        self._jobs, self._recent = vbox(), vbox(spacing_px=8)
        self.add_section("Jobs", self._idle, self._jobs)
        self.add_section("Recent", self._recent, Grow())
        self._poll = single_shot(self, self._refresh, REFRESH_MS)
        self.history.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        jobs = self.history.queue
        # Cards go even while hidden, since a job holds its case.
        for job in [job for job in self.cards if job not in jobs]:
            discard(self.cards.pop(job))
        if not self.isVisible():
            return
        for job in jobs:
            if job not in self.cards:
                self.cards[job] = JobCard(job, self._runner)
                self._jobs.addWidget(self.cards[job])
            self.cards[job].refresh(self.history.is_running(job))
        self._idle.setVisible(not jobs)
        if (ended_jobs := [*self.history.ended_jobs]) != self._ended_jobs:
            self._ended_jobs = ended_jobs
            clear_layout(self._recent)
            for part in [*map(_ended_card, ended_jobs)] or [label("None has ended yet.", "muted")]:
                self._recent.addWidget(part)
        if jobs:
            self._poll.start()


def _ended_card(job: EndedJob) -> QWidget:
    text = f"{job.outcome} at {job.time:%H:%M}. {job.reason}".strip()
    outcome = label(text, "warning" if job.outcome == FAILED else "note", wrap=True)
    return boxed(vbox(ElidedLabel(text=job.title), outcome, spacing_px=1))
