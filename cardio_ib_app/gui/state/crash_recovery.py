"""Keeping a copy of the session's case for as long as it is unsaved."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING, Any

from cardio_ib_app.case.case import Case
from cardio_ib_app.gui.state.jobs import Job, JobRunner, Lane
from cardio_ib_app.gui.state.session import Session

if TYPE_CHECKING:
    from cardio_ib_app.files.store.recovery import Copy


_SETTLE_S = 0.7
"""Writing holds the interpreter's lock, so it waits this long for the window to draw."""


class CrashRecovery:
    """Writes and removes the copy. Its jobs share a lane, so a removal never overtakes a write."""

    def __init__(self, session: Session, runner: JobRunner) -> None:
        self._session, self._runner = session, runner
        self._kept: Case | None = None
        self._offered: Copy | None = None
        self._superseded = Event()
        session.details_changed.connect(self._follow)

    @cached_property
    def _own(self) -> "Copy":
        from cardio_ib_app.files.store.recovery import Copy

        return Copy()

    def find_abandoned(self, then: Callable[["Copy", datetime], None]) -> None:
        def find() -> datetime | None:
            from cardio_ib_app.files.store.recovery import claim_abandoned

            self._offered = claim_abandoned()
            return None if self._offered is None else self._offered.written

        def found(written: datetime | None) -> None:
            if self._offered is not None and written is not None:
                then(self._offered, written)

        self._submit(find, found)

    def take_over(self, copy: "Copy", case: Case) -> None:
        """Adopts the copy of a recovered case, which is thus never without one."""
        self._kept = case
        self._submit(lambda: self._own.take_over(copy))

    def discard(self, copy: "Copy") -> None:
        self._submit(copy.discard)

    def close(self, keep: bool) -> None:
        """Keeps or discards the copy on quitting, once the runner has shut down."""
        if keep:
            self._own.release()
        else:
            self._own.discard()
        if self._offered is not None:
            self._offered.release()

    def _follow(self) -> None:
        case = self._session.case if self._session.unsaved else None
        if case is self._kept:
            return
        self._kept = case
        self._superseded.set()
        superseded = self._superseded = Event()

        def write() -> None:
            if case is None:
                self._own.discard()
            elif not superseded.wait(_SETTLE_S):
                self._own.keep(case)

        self._submit(write)

    def _submit(
        self, work: Callable[[], Any], done: Callable[[Any], None] = lambda _: None
    ) -> None:
        job = Job("Keeping a copy", Lane.RECOVERY, lambda _: work(), done, self._warn)
        self._runner.submit(job)

    def _warn(self, error: Exception) -> None:
        if self._session.unsaved:
            reason = (
                getattr(error.__cause__ or error, "strerror", None) or "it could not be written"
            )
            text = f"No copy of this case is kept against a crash: {reason}. Save it soon."
            self._session.show_error(text)
