"""Work off the window's thread, with progress and cancelling."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from threading import Event
from typing import Any

from psygnal import Signal

from cardio_ib_app.core.progress import Cancelled, Progress, Update, WarningUpdate

STEADY_AFTER_S = 3.0


class Lane(Enum):
    """Each lane runs its jobs in turn, so that opening a file never waits for a training."""

    INTERACTIVE = auto()
    LONG = auto()
    COHORT = auto()
    PREVIEW = auto()
    RECOVERY = auto()


_BACKGROUND_LANES = (Lane.PREVIEW, Lane.RECOVERY)


class CancelScope(Enum):
    """The event that makes a job pointless, and so cancels it."""

    NONE = auto()
    OPEN_CASE = auto()
    """The job is cancelled when another case has been opened."""
    LATEST_REQUEST = auto()
    """The job is cancelled when another case has been asked for."""


@dataclass(eq=False)
class Job:
    title: str
    lane: Lane
    work: Callable[[Progress], Any]
    """This runs in a worker. Unless cancelled, `done` or `failed` follows in the main thread."""
    done: Callable[[Any], None]
    failed: Callable[[Exception], None]
    scope: CancelScope = CancelScope.NONE
    on_provisional: Callable[[Any], None] | None = None
    """This is called with each provisional result, in the main thread."""
    offers_cancel: bool = True
    """Whether the user may cancel it, which would leave a view that needs it waiting."""
    subject: object = None
    """What it works on, for those who must know whether that is under way."""
    is_automatic: bool = False
    """Whether it started by itself and would do so again, so that stopping it loses nothing."""
    cancelled: Event = field(default_factory=Event)
    update: Update | None = None
    _stage_start: tuple[float, float] = (0.0, 0.0)
    _reported_s: float = 0.0

    def report(self, update: Update) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        self._reported_s = time.monotonic()
        if self.update is None or update.stage != self.update.stage:
            self._stage_start = self._reported_s, update.fraction
        # The provisional result is dropped, or it would outlive its case.
        self.update = replace(update, provisional=None)

    @property
    def is_shown(self) -> bool:
        """Whether the user is told of it."""
        return self.lane not in _BACKGROUND_LANES

    @property
    def time_left_s(self) -> float | None:
        """The time left at the present stage's pace, once that is known."""
        started_s, start = self._stage_start
        elapsed_s = self._reported_s - started_s
        if self.update is None or elapsed_s < STEADY_AFTER_S or self.update.fraction <= start:
            return None
        return elapsed_s * (1 - self.update.fraction) / (self.update.fraction - start)


class JobRunner:
    changed = Signal()
    """A job has been added, cancelled or has ended."""
    ended = Signal(Job, object)
    """Gives a job that has ended without being cancelled, and its error or None."""
    warned = Signal(str)
    """Gives a warning of a running job, which no result will carry."""

    def __init__(self, post: Callable[[Callable[[], None]], None]) -> None:
        """`post` takes a function from any thread, and calls it later in the window's."""
        self._post = post
        self._pools = {lane: ThreadPoolExecutor(1, f"{lane.name.lower()}-job") for lane in Lane}
        self.jobs: list[Job] = []

    def submit(self, job: Job) -> None:
        if job.scope is CancelScope.LATEST_REQUEST:
            self.cancel_scope(CancelScope.LATEST_REQUEST)
        self.jobs.append(job)
        future = self._pools[job.lane].submit(self._run, job)
        # A callback that named `future` would make a cycle, and keep a closed case in memory.
        future.add_done_callback(lambda ended: self._post(partial(self._finish, job, ended)))
        self.changed.emit()

    @property
    def shown(self) -> list[Job]:
        return [job for job in self.jobs if job.is_shown]

    def active(self, lane: Lane) -> list[Job]:
        return [job for job in self.jobs if job.lane is lane and not job.cancelled.is_set()]

    def cancel(self, job: Job) -> None:
        job.cancelled.set()
        self.changed.emit()

    def cancel_scope(self, scope: CancelScope) -> None:
        for job in self.jobs:
            if job.scope is scope:
                self.cancel(job)

    def shut_down(self) -> None:
        """Cancels every job and waits for the threads."""
        for job in self.jobs:
            job.cancelled.set()
        for pool in self._pools.values():
            pool.shutdown()

    def _run(self, job: Job) -> Any:
        if job.cancelled.is_set():
            raise Cancelled

        def show(provisional: Any) -> None:
            if job.on_provisional is not None and not job.cancelled.is_set():
                job.on_provisional(provisional)

        def report(update: Update) -> None:
            job.report(update)
            if isinstance(update, WarningUpdate):
                self._post(partial(self.warned.emit, update.stage))
            if update.provisional is not None:
                self._post(partial(show, update.provisional))

        return job.work(report)

    def _finish(self, job: Job, future: Future[Any]) -> None:
        self.jobs.remove(job)
        self.changed.emit()
        if job.cancelled.is_set():
            return
        self.ended.emit(job, future.exception())
        try:
            result = future.result()
        except Exception as error:
            job.failed(error)
        else:
            job.done(result)


class LatestJob:
    """Runs one job at a time, and then only the newest of those that were asked for meanwhile."""

    def __init__(self, runner: JobRunner, title: str, lane: Lane, shows_each: bool = False) -> None:
        """With `shows_each`, an outcome is delivered even if newer work is waiting."""
        self._runner, self._title, self._lane, self._shows_each = runner, title, lane, shows_each
        self._running: Job | None = None
        self._waiting: Job | None = None

    def submit(
        self,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        failed: Callable[[Exception], None],
    ) -> None:
        if not self._shows_each:
            self.cancel()
        ends = partial(self._end, done), partial(self._end, failed)
        self._waiting = Job(self._title, self._lane, work, *ends, offers_cancel=False)
        if self._running is None:
            self._advance()

    def cancel(self) -> None:
        if self._running is not None:
            self._runner.cancel(self._running)
        self._running = self._waiting = None

    def _advance(self) -> None:
        self._running, self._waiting = self._waiting, None
        if self._running is not None:
            self._runner.submit(self._running)

    def _end(self, deliver: Callable[[Any], None], outcome: Any) -> None:
        self._advance()
        deliver(outcome)
