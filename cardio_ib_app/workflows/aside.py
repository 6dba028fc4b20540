"""Slow reconstructions in a standing process, for a program with a window.

In a thread, a fit would hold the interpreter's lock against the window, and wait for it in turn.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.device import choose_device
from cardio_ib_app.core.process import StandingProcess
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.inverse.methods import METHODS

if TYPE_CHECKING:
    from cardio_ib_app.analysis.results import Reconstruction

_STARTING = "Starting"
_DIED = "The reconstruction stopped, perhaps for lack of memory. Run it again to go on."


class Aside:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._process = StandingProcess(daemon=True)
        self._anatomy: Anatomy | None = None

    def reconstruct(
        self, case: Case, method: str, model: Path | None, device: str, progress: Progress
    ) -> Case:
        """As `reconstruct_case`, which it calls here for a method that answers at once."""
        from cardio_ib_app.workflows.reconstruct import needs_training, reconstruct_case

        chosen = METHODS[method]
        trains = model is None and needs_training(case, method)
        if not (trains or chosen.simulates or chosen.network not in (None, method)):
            return reconstruct_case(case, method, model, device, progress)

        def with_cases(update: Update) -> None:
            found = update.provisional
            progress(replace(update, provisional=found and case.with_reconstruction(found)))

        is_new, self._anatomy = case.anatomy is not self._anatomy, case.anatomy
        bare = Case.from_beat(case.anatomy, case.recording, case.beat)
        work = partial(_reconstruct, bare, is_new, method, model, device)
        return case.with_reconstruction(self._process.run(work, with_cases, _STARTING, _DIED))

    def choose_device(self, requested: str, progress: Progress) -> str:
        """There, since it imports torch."""
        return self._process.run(partial(_choose_device, requested), progress, _STARTING, _DIED)

    def close(self) -> None:
        self._process.close()


@dataclass
class _Kept:
    """In the process. What a method has prepared is found by its anatomy's identity."""

    anatomy: Anatomy | None = None
    models: list[Path] | None = None


_kept = _Kept()


def _reconstruct(
    case: Case, is_new: bool, method: str, model: Path | None, device: str, progress: Progress
) -> "Reconstruction":
    from cardio_ib_app.files.store.model_cache import cached_models
    from cardio_ib_app.workflows.reconstruct import forget_models, reconstruct_case

    def without_cases(update: Update) -> None:
        found = update.provisional
        progress(replace(update, provisional=found and found.reconstructions[-1]))

    if is_new or _kept.anatomy is None:
        _kept.anatomy = case.anatomy
    if (models := cached_models()) != _kept.models:
        _kept.models = models
        forget_models()
    case = replace(case, anatomy=_kept.anatomy)
    return reconstruct_case(case, method, model, device, without_cases).reconstructions[-1]


def _choose_device(requested: str, progress: Progress) -> str:
    return choose_device(requested)
