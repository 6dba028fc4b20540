"""Several beats of one heart, taken through several methods and scored alike."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.files.store.case_file import CASE_SUFFIX
from cardio_ib_app.files.truth.reading import read_truth
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.workflows.background import ReconstructionWorker
from cardio_ib_app.workflows.truth import add_truth

_NO_ECG = "\0"
"""No file has this name, and no column has its stem, not even an unnamed one."""


def reconstruct_each(
    worker: ReconstructionWorker,
    wanted: Sequence[tuple[Case, str]],
    model: Path | None,
    device: str,
    progress: Progress,
) -> Iterator[Case | InputError]:
    """Yields each case with its method's result, or else the error with which it was refused.

    `model` serves the methods that use its kind of network.
    """
    from cardio_ib_app.files.store.model_file import open_model

    network = None if model is None else open_model(model).method
    for index, (case, method) in enumerate(wanted):

        def report(update: Update, done: int = index, label: str = METHODS[method].label) -> None:
            stage = f"{label}, {done + 1} of {len(wanted)}: {update.stage}"
            progress(Update(stage, (done + update.fraction) / len(wanted), update.loss))

        own_model = model if METHODS[method].network == network else None
        try:
            yield worker.reconstruct(case, method, own_model, device, report)
        except InputError as error:
            yield error


def names_its_ecgs(path: Path, case: Case) -> bool:
    """Returns whether a truth file has a row or a column for each ECG, and so can serve several."""
    if path.suffix.lower() == CASE_SUFFIX:
        return False
    try:
        read_truth(path, _NO_ECG, case.anatomy.heart.vertices_mm)
    except InputError:
        return True
    return False


def add_truth_to_each(
    cases: Sequence[Case], paths: Sequence[Path], progress: Progress
) -> list[Case | InputError]:
    """Adds every file to the first case, and to the others only those that name their ECGs.

    Of one recording's shapes only the first takes any, since they cannot share an origin.
    """
    by_name = [path for path in paths if names_its_ecgs(path, cases[0])]
    outcomes: list[Case | InputError] = []
    for index, case in enumerate(cases):
        progress(Update("Reading the truth", index / len(cases)))
        is_repeat = any(case.recording is earlier.recording for earlier in cases[:index])
        try:
            outcomes.append(case if is_repeat else add_truth(case, *(by_name if index else paths)))
        except InputError as error:
            outcomes.append(error)
    return outcomes
