"""How long work reports on itself, and how it is cancelled."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


class Cancelled(Exception):  # noqa: N818 - the user's choice, not an error
    """The exception with which the application's own progress callbacks stop the work.

    It is not public. A user's callback may raise any exception, which reaches the caller.
    """


@dataclass(frozen=True)
class Update:
    """A report from long work to its progress callback."""

    stage: str
    fraction: float
    """This share of the whole job is done, from 0 to 1."""
    loss: float | None = None
    provisional: Any = None
    """This is the job's result as it stands, where it has one before it ends."""


@dataclass(frozen=True)
class WarningUpdate(Update):
    """An update whose stage is a warning that the user must see, though another may follow."""


Progress = Callable[[Update], None]


def silent(update: Update) -> None:
    """Ignores the update. Work may skip what it would only have reported to this callback."""


def notify(progress: Progress, message: str) -> None:
    """Gives a warning that no result can carry, as Python's own if nothing watches the work."""
    if progress is silent:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    progress(WarningUpdate(message, 0.0))


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Returns the callback for a step that takes a job from `start` to `end`."""

    def report(update: Update) -> None:
        progress(replace(update, fraction=start + (end - start) * update.fraction))

    return silent if progress is silent else report


def map_provisional(progress: Progress, convert: Callable[[Any], Any]) -> Progress:
    """Returns a callback that converts each provisional result before it passes the update on."""

    def report(update: Update) -> None:
        progress(replace(update, provisional=update.provisional and convert(update.provisional)))

    return silent if progress is silent else report
