"""Many recordings to a folder of results."""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.core.progress import Cancelled, Progress, Update, portion, silent
from cardio_ib_app.core.tasks import open_executor, run_tasks
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.cache import digest
from cardio_ib_app.files.case_file import save_case
from cardio_ib_app.files.ecg_text import write_ecg_csv
from cardio_ib_app.files.recordings import read_recording
from cardio_ib_app.files.results import write_epicardial, write_maps, write_summary, write_table
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.cases import make_case, summarise_case
from cardio_ib_app.workflows.reconstruct import Prepared, models_for, offer_models, reconstruct_case
from cardio_ib_app.workflows.truth import add_truth

_FIGURES = ("method", "ecg_correlation", "total_activation_ms", "scar_fraction", "scar_found")
_ERRORS = ("origin_error_mm", "at_r_healthy", "at_error_ms", "dice")
_WORTH_WORKERS = 32
"""Fewer ECGs than this are done sooner than worker processes would start."""

_Task = tuple[Path, Path]
"""An ECG, and the folder for its results."""

_workers_anatomy: dict[str, Anatomy] = {}


@dataclass(frozen=True, eq=False)
class Job:
    """What is done with each ECG."""

    anatomy: Anatomy
    method: str | None
    model: Path | None
    reading: dict[str, Any]
    """The options of `read_recording`."""
    preparation: Preparation
    truth: tuple[Path, ...]
    device: str
    choices: dict[str, Any] = field(default_factory=dict)
    """Fields of the method's settings."""


@dataclass(frozen=True)
class Notice(Update):
    """An update whose stage the user must see, even if the next follows at once."""


@dataclass(frozen=True)
class Outcome:
    ecg: Path
    folder: Path
    summary: Summary | None = None
    error: str | None = None


def write_results(case: Case, folder: str | Path) -> Summary:
    """Writes case.cib, maps.vtp, summary.json and any epicardial.csv for the latest result."""
    summary, folder = summarise_case(case), Path(folder)
    assert case.result is not None
    save_case(case, folder / "case.cib")
    write_maps(case.anatomy, case.result, folder / "maps.vtp")
    if isinstance(case.result, Reconstruction) and case.result.epicardial:
        write_epicardial(case.result.epicardial, case.result.time_ms, folder / "epicardial.csv")
    else:
        # One from an earlier run would pass for this result's.
        with suppress(OSError):
            (folder / "epicardial.csv").unlink()
    write_summary(summary, folder / "summary.json")
    return summary


def write_results_with_ecg(case: Case, result: Reconstruction | Truth, folder: Path) -> None:
    """For any one of the case's results, and with ecg.csv as `simulate` writes it."""
    if isinstance(result, Reconstruction):
        write_results(case.with_reconstruction(result), folder)
    else:
        write_results(replace(case, reconstructions=()), folder)
    write_ecg_csv(case.recording, folder / "ecg.csv")


def read_summaries(folder: Path) -> list[dict[str, str]]:
    """The rows of a batch's summary.csv, as they were before being guarded for spreadsheets."""
    path = folder / "summary.csv"
    require_file(path)
    problem = f"{path} is not the summary of a batch. Choose a folder that a batch wrote."
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file, restval=""))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(problem) from error
    if not rows or not {"ecg", "status", "folder"} <= rows[0].keys():
        raise InputError(problem)
    return [
        {key: re.sub(r"^'(?=[=+\-@])", "", text) for key, text in row.items() if key}
        for row in rows
    ]


def run_batch(
    ecgs: Sequence[Path],
    job: Job,
    out: Path,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Iterator[Outcome]:
    """Outcomes as they finish. An ECG that fails gets its row in summary.csv; the rest go on."""
    check_writable(out / "summary.csv")
    tasks = [(ecg, out / name) for ecg, name in zip(ecgs, _folder_names(ecgs), strict=True)]
    rows = {}
    for index, outcome in _outcomes(tasks, job, scheduler, workers, progress):
        outcome = replace(outcome, ecg=tasks[index][0], folder=tasks[index][1])
        rows[index] = _row(outcome)
        write_table([rows[number] for number in sorted(rows)], out / "summary.csv")
        yield outcome


def _outcomes(
    tasks: list[_Task], job: Job, scheduler: str | None, workers: int | None, progress: Progress
) -> Iterator[tuple[int, Outcome]]:
    def solve_here(index: int) -> Outcome:
        share = portion(progress, index / len(tasks), (index + 1) / len(tasks))
        return _solve(job, tasks[index], share)

    if not scheduler and (workers == 1 or (not workers and len(tasks) < _WORTH_WORKERS)):
        yield from enumerate(map(solve_here, range(len(tasks))))
        return
    with open_executor(scheduler, workers) as executor:
        # The first good ECG is solved here, so that its network is trained once, on every core.
        done = 0
        for done in range(1, len(tasks) + 1):
            outcome = solve_here(done - 1)
            yield done - 1, outcome
            if outcome.summary:
                break
        truth = tuple(path.absolute() for path in job.truth)
        sent = replace(job, model=job.model and job.model.absolute(), truth=truth)
        solve = partial(_solve_on_worker, sent, digest(job.anatomy), models_for(job.anatomy))
        rest = [(ecg.absolute(), folder.absolute()) for ecg, folder in tasks[done:]]
        for count, (index, outcome) in enumerate(run_tasks(executor, solve, rest), done + 1):
            progress(Update(f"{count} of {len(tasks)} ECGs done", count / len(tasks)))
            yield done + index, outcome


def _solve_on_worker(job: Job, anatomy_key: str, models: Prepared, task: _Task) -> Outcome:
    # Every task brings a copy of the anatomy, but the torso model is kept with the first.
    if anatomy_key not in _workers_anatomy:
        _workers_anatomy.clear()
        _workers_anatomy[anatomy_key] = job.anatomy
    anatomy = _workers_anatomy[anatomy_key]
    offer_models(anatomy, models)
    return _solve(replace(job, anatomy=anatomy), task, silent)


def _solve(job: Job, task: _Task, progress: Progress) -> Outcome:
    ecg, folder = task
    try:
        recording = read_recording(ecg, **job.reading)
        case = make_case(recording, job.anatomy, job.preparation)
        case, progress = add_truth(case, *job.truth), _keeping_first(progress, folder)
        case = reconstruct_case(case, job.method, job.model, job.device, progress, **job.choices)
        return Outcome(ecg, folder, summary=write_results(case, folder))
    except InputError as error:
        return Outcome(ecg, folder, error=str(error))
    except Cancelled:
        raise
    except Exception as error:
        # One ECG that meets a fault of ours must not cost the others their results.
        logging.getLogger(__name__).debug("An ECG failed", exc_info=error)
        fault = f"{ecg.name} met a fault in CardioIB ({type(error).__name__}: {error})."
        return Outcome(ecg, folder, error=fault)


def _keeping_first(progress: Progress, folder: Path) -> Progress:
    """Writes the first provisional case at once. The later ones come too fast to be worth it."""
    written = False

    def report(update: Update) -> None:
        nonlocal written
        case = update.provisional
        if not written and isinstance(case, Case) and case.reconstructions:
            write_results(case, folder)
            written = True
            stage = f"A first answer is in {folder}; the final one will replace it"
            progress(Notice(stage, update.fraction))
        progress(update)

    return silent if progress is silent else report


def _folder_names(ecgs: Sequence[Path]) -> list[str]:
    """Each file's stem, numbered where two would share a folder."""
    names: dict[str, str] = {}
    for ecg in ecgs:
        name, copy = ecg.stem, 1
        while name.casefold() in names:
            copy += 1
            name = f"{ecg.stem}-{copy}"
        names[name.casefold()] = name
    return list(names.values())


def _row(outcome: Outcome) -> dict[str, Any]:
    summary = outcome.summary
    origin_mm = (summary and summary.origin_mm) or (None, None, None)
    return {
        "ecg": str(outcome.ecg),
        "status": "ok" if summary else "failed",
        "folder": outcome.folder.name if summary else None,
        "trust": summary.trust.verdict if summary and summary.trust else None,
        **{figure: getattr(summary, figure, None) for figure in _FIGURES},
        "origin_segment": summary and summary.origin_segment,
        **{f"origin_{axis}_mm": value for axis, value in zip("xyz", origin_mm, strict=True)},
        **{name: getattr(summary and summary.errors, name, None) for name in _ERRORS},
        "message": " ".join(summary.warnings) if summary else outcome.error,
    }
