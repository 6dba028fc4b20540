"""The bodies of the comparison's jobs. They run in worker threads and touch nothing of the window.

Each imports its workflow itself, so that the page appears without numba or torch.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, portion, silent
from cardio_ib_app.gui.state.requests import EcgFile
from cardio_ib_app.gui.state.tasks import OpenCase, with_views
from cardio_ib_app.inverse.linear.regularisation import LCurve
from cardio_ib_app.render.display import Display, make_display
from cardio_ib_app.workflows.background import ReconstructionWorker


@dataclass(frozen=True, eq=False)
class AddedTruth:
    outcomes: list[OpenCase | InputError | None]
    """The outcome for each beat, which is None if the files leave it as it was."""
    by_name: tuple[Path, ...]


def run_methods(
    worker: ReconstructionWorker,
    wanted: Sequence[tuple[Case, str]],
    model: Path | None,
    device: str,
    progress: Progress,
) -> dict[int, InputError]:
    """Reports each result as it comes, as (index, display), and returns the failures."""
    from cardio_ib_app.workflows.compare import reconstruct_each

    failures = {}
    for index, outcome in enumerate(reconstruct_each(worker, wanted, model, device, progress)):
        if isinstance(outcome, InputError):
            failures[index] = outcome
        else:
            found = index, make_display(outcome, outcome.result)
            progress(Update("Preparing the views", (index + 1) / len(wanted), provisional=found))
    return failures


def read_beats(
    files: Sequence[EcgFile], anatomy: Anatomy, truth: Sequence[Path], progress: Progress
) -> dict[EcgFile, InputError]:
    """Reports each beat as it comes, as (file, case), and returns the failures."""
    from cardio_ib_app.files.ecg.recordings import read_recording
    from cardio_ib_app.workflows.cases import make_case
    from cardio_ib_app.workflows.truth import add_truth

    failures = {}
    for index, file in enumerate(files):
        progress(Update("Reading the ECGs", index / len(files)))
        try:
            case = make_case(read_recording(**vars(file)), anatomy)
        except InputError as error:
            failures[file] = error
            continue
        for path in truth:
            # A table of sites need not list every beat.
            with suppress(InputError):
                case = add_truth(case, path)
        found = file, with_views(case, silent)
        progress(Update("Reading the ECGs", (index + 1) / len(files), provisional=found))
    return failures


def other_shapes(case: Case, groups: Sequence[int], progress: Progress) -> list[OpenCase]:
    from cardio_ib_app.workflows.revise import with_shape

    return [with_views(with_shape(case, group), progress) for group in groups]


def add_truth(cases: Sequence[Case], paths: Sequence[Path], progress: Progress) -> AddedTruth:
    from cardio_ib_app.workflows.compare import add_truth_to_each, names_its_ecgs

    outcomes: list[OpenCase | InputError | None] = []
    scored = add_truth_to_each(cases, paths, portion(progress, 0, 0.5))
    for index, (before, after) in enumerate(zip(cases, scored, strict=True)):
        progress(Update("Scoring the results", 0.5 + index / len(cases) / 2))
        if isinstance(after, InputError):
            outcomes.append(after)
        else:
            outcomes.append(None if after is before else with_views(after, silent))
    return AddedTruth(outcomes, tuple(path for path in paths if names_its_ecgs(path, cases[0])))


def curve(case: Case, method: str, order: int | None, progress: Progress) -> LCurve:
    from cardio_ib_app.workflows.l_curve import l_curve

    return l_curve(case, method, order, progress)


def tuned(
    case: Case, method: str, strength: float | None, order: int | None, progress: Progress
) -> Display:
    from cardio_ib_app.workflows.l_curve import with_strength

    found = with_strength(case, method, strength, order, progress)
    return make_display(case.replace_selected(reconstructions=(found,)), found)


def export_table(records: list[dict[str, Any]], path: Path, progress: Progress) -> None:
    from cardio_ib_app.files.export.results import write_table

    write_table(records, path)
