"""Which jobs run and which wait, and how the recent ones ended."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakSet

from psygnal import Signal

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.gui.state.jobs import Job, JobRunner, Lane
from cardio_ib_app.render.flags import strip_flags

FINISHED, FAILED, CANCELLED = "Finished", "Failed", "Cancelled"
_KEPT = 12


@dataclass(frozen=True)
class EndedJob:
    title: str
    outcome: str
    time: datetime
    reason: str = ""


class JobHistory:
    changed = Signal()

    def __init__(self, runner: JobRunner) -> None:
        self._runner = runner
        self._ended: WeakSet[Job] = WeakSet()
        self.ended_jobs: deque[EndedJob] = deque(maxlen=_KEPT)
        """The jobs that have ended lately, the latest first."""
        runner.changed.connect(self._follow)
        runner.ended.connect(self._end)
        self._follow()

    @property
    def queue(self) -> list[Job]:
        """The running and waiting jobs. One that is cancelled before its turn leaves at once."""
        jobs = self._runner.shown
        return [job for job in jobs if self.is_running(job) or not job.cancelled.is_set()]

    def is_running(self, job: Job) -> bool:
        return job is next((other for other in self._runner.jobs if other.lane is job.lane), None)

    def _follow(self) -> None:
        for job in self._runner.shown:
            if job.cancelled.is_set() and job.lane is Lane.LONG and job not in self._ended:
                self._ended.add(job)
                self._note(job.title, CANCELLED)
        self.changed.emit()

    def _end(self, job: Job, error: Exception | None) -> None:
        if error is not None and job.is_shown:
            reason = strip_flags(str(error)) if isinstance(error, InputError) else repr(error)
            self._note(job.title, FAILED, reason)
        # Each opening and saving would soon push the trainings out.
        elif job.lane is Lane.LONG:
            self._note(job.title, FINISHED)

    def _note(self, title: str, outcome: str, reason: str = "") -> None:
        self.ended_jobs.appendleft(EndedJob(title, outcome, datetime.now(), reason))
        self.changed.emit()
