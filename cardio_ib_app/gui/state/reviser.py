"""Switching a lead, choosing a beat or moving its QRS limits, and reconstructing again at once."""

from collections.abc import Callable
from functools import partial

from psygnal import Signal

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.state import tasks
from cardio_ib_app.gui.state.commands import Commands
from cardio_ib_app.gui.state.jobs import CancelScope, Job, Lane
from cardio_ib_app.gui.state.tasks import OpenCase
from cardio_ib_app.inverse.methods import METHODS


def _with_lead(lead: str, is_on: bool, case: Case, progress: Progress) -> OpenCase:
    from cardio_ib_app.workflows.revise import with_lead

    return tasks.with_views(with_lead(case, lead, is_on), progress)


def _with_qrs(limits_ms: tuple[float, float] | None, case: Case, progress: Progress) -> OpenCase:
    from cardio_ib_app.workflows.revise import with_qrs

    return tasks.with_views(with_qrs(case, limits_ms), progress)


class Reviser:
    not_applied = Signal()
    """A revision has failed, or awaits an answer, so the case on screen is as it was."""

    def __init__(self, commands: Commands, confirm: Callable[[Callable[[], None]], None]) -> None:
        """`confirm` asks whether work may be lost, and calls its argument if it may."""
        self._commands, self._confirm = commands, confirm
        self._session, self._runner = commands.session, commands.runner
        self._revision: Job | None = None
        self._rerun: tuple[str, Job] | None = None

    def switch(self, lead: str, is_on: bool) -> None:
        title = f"Switching {lead} {'on' if is_on else 'off'}"
        self._revise(title, partial(_with_lead, lead, is_on))

    def set_qrs(self, limits_ms: tuple[float, float] | None) -> None:
        """Sets the QRS limits, on the recording's clock. Without any, they are found again."""
        self._revise("Changing the QRS limits", partial(_with_qrs, limits_ms))

    def choose_shape(self, group: int) -> None:
        self._commands.choose_shape(group)

    def _revise(self, title: str, work: Callable[[Case, Progress], OpenCase]) -> None:
        if (case := self._session.case) is None:
            return
        if self._revision is not None:
            self._runner.cancel(self._revision)
        self._revision = self._commands.start(
            title,
            Lane.INTERACTIVE,
            partial(work, case),
            self._take_revision,
            CancelScope.OPEN_CASE,
            self._fail,
        )

    def _fail(self, error: Exception) -> None:
        self.not_applied.emit()
        self._commands.report(error)

    def _take_revision(self, revised: OpenCase) -> None:
        """Opens a revision, asking first if the rerun would not bring back all that is lost."""
        session, case, self._revision = self._session, self._session.case, None
        assert case is not None
        assert session.display is not None
        jobs = self._runner.active(Lane.LONG)
        running = [
            job for job in jobs if job.scope is not CancelScope.NONE and not job.is_automatic
        ]
        result = session.display.result
        method = result.method if isinstance(result, Reconstruction) else None
        if self._rerun is not None and self._rerun[1] in running:
            running.remove(self._rerun[1])
            method = self._rerun[0]
        has_model = session.model is not None and method == session.method
        can_rerun = method in METHODS and (has_model or method not in revised.untrained)
        lost = [
            result for result in case.reconstructions if not (can_rerun and result.method == method)
        ]

        def go_on() -> None:
            # Another case may have been opened while the question was on screen.
            if session.case is not None and session.case.beat is case.beat:
                self._open(revised, method, can_rerun, has_model)

        if running or (lost and session.unsaved):
            self.not_applied.emit()
            self._confirm(go_on)
        else:
            go_on()

    def _open(
        self, revised: OpenCase, method: str | None, can_rerun: bool, has_model: bool
    ) -> None:
        from cardio_ib_app.workflows.revise import dropped_truth

        session, commands, self._rerun = self._session, self._commands, None
        commands.open_revised(revised)
        notes = dropped_truth(revised.case)
        if method in METHODS:
            session.choose_method(method)
            if can_rerun:
                session.choose_model(session.model if has_model else None)
                commands.reconstruct()
                self._rerun = method, self._runner.jobs[-1]
            else:
                notes.append(f"{METHODS[method].label} must train for these leads. Run starts it.")
        else:
            commands.start_unless_vest()
        if notes:
            session.show_success(" ".join(notes))
