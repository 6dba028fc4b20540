"""How long work reports on itself, and how it is cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


class Cancelled(Exception):  # noqa: N818 - the user's choice, not an error
    """Raised by a progress callback to stop the work that called it."""


@dataclass(frozen=True)
class Update:
    stage: str
    fraction: float
    """Share of the whole job that is done, from 0 to 1."""
    loss: float | None = None
    provisional: Any = None
    """The job's result as it stands, where it has one before it ends."""


Progress = Callable[[Update], None]


def silent(update: Update) -> None:
    """The default progress callback."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that takes a job from `start` to `end`."""

    def report(update: Update) -> None:
        progress(replace(update, fraction=start + (end - start) * update.fraction))

    return silent if progress is silent else report
