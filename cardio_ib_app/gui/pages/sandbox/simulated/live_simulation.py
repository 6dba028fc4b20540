"""The jobs that keep an ECG, and then a reconstruction, up with the sandbox's setup."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.gui.state import sandbox_tasks as tasks
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.sandbox_tasks import SandboxResult
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.widgets.basic import MainThreadPoster
from cardio_ib_app.workflows.sandbox_setup import Setup

if TYPE_CHECKING:
    from cardio_ib_app.workflows.sandbox import Sandbox, Simulated

PAUSE_MS = 200
"""A slider must pause this long before the maps follow it, which leaves the cores to the ECG."""


class LiveSimulation(QObject):
    prepared = Signal()
    simulated_changed = Signal()
    result_changed = Signal()
    failed = Signal()

    def __init__(self, parent: QObject, runner: JobRunner) -> None:
        super().__init__(parent)
        self.sandbox: Sandbox | None = None
        self.simulated: Simulated | None = None
        self.result: SandboxResult | None = None
        self.problem = ""
        self._setup: Setup | None = None
        self._pause_ms: int | None = 0
        # In a thread of its own, a reconstruction waits for no training and holds up no ECG.
        self._own_runner = JobRunner(MainThreadPoster(self).post.emit)
        self._simulations = LatestJob(runner, "Simulating", Lane.PREVIEW, shows_each=True)
        self._reconstructions = LatestJob(self._own_runner, "Reconstructing", Lane.PREVIEW)
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._reconstruct)

    @property
    def is_settled(self) -> bool:
        result = self.result
        is_reconstructed = result is not None and result.reconstruction is not None
        return bool(self.problem) or bool(
            result and is_reconstructed and self._is_latest(result.simulated)
        )

    def prepare(self, source: Anatomy | str) -> None:
        self.forget()
        self._simulations.submit(partial(tasks.prepare, source), self._take_sandbox, self._fail)

    def follow(self, setup: Setup, in_gesture: bool = False, maps: bool = True) -> None:
        """Simulates a setup. In a gesture each finished ECG is shown, or none would be."""
        if self.sandbox is None:
            return
        is_new, self._setup = setup != self._setup, setup
        self._pause_ms = PAUSE_MS * in_gesture if maps else None
        if is_new:
            self.problem = ""
            self._pause.stop()
            self._reconstructions.cancel()
            if not in_gesture:
                self._simulations.cancel()
            work, failed = (
                partial(self.sandbox.simulate, setup),
                partial(self._fail_to_simulate, setup),
            )
            self._simulations.submit(work, self._take_simulated, failed)
        elif not self.is_settled:
            self._schedule()

    def stop(self) -> None:
        """Cancels the jobs, so that the next `follow` starts afresh."""
        self._setup = None
        self._pause.stop()
        self._simulations.cancel()
        self._reconstructions.cancel()

    def forget(self) -> None:
        self.stop()
        self.sandbox = self.simulated = self.result = None
        self.problem = ""

    def release(self) -> None:
        self.forget()
        self._own_runner.shut_down()

    def _is_latest(self, simulated: "Simulated") -> bool:
        return simulated is self.simulated and simulated.setup == self._setup

    def _take_sandbox(self, sandbox: "Sandbox") -> None:
        self.sandbox = sandbox
        self.prepared.emit()

    def _take_simulated(self, simulated: "Simulated") -> None:
        self.simulated = simulated
        self.simulated_changed.emit()
        self._schedule()

    def _schedule(self) -> None:
        if self.simulated and self._is_latest(self.simulated) and self._pause_ms is not None:
            self._pause.start(self._pause_ms)

    def _reconstruct(self) -> None:
        if self.sandbox is None or (simulated := self.simulated) is None:
            return
        # A method's first use takes seconds, which the true maps need not wait for.
        last, now = self.result.simulated.setup if self.result else None, simulated.setup
        is_ready = last is not None and (last.method, last.leads) == (now.method, now.leads)
        work = tasks.reconstruct if is_ready else tasks.show_truth
        self._reconstructions.submit(
            partial(work, self.sandbox, simulated), self._take_result, self._fail
        )

    def _take_result(self, result: SandboxResult) -> None:
        self.result = result
        if result.reconstruction is None:
            self._reconstruct()
        self.result_changed.emit()

    def _fail_to_simulate(self, setup: Setup, error: Exception) -> None:
        if setup == self._setup:
            self.simulated = None
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.problem = explain(error)
        self.failed.emit()
