"""Many recordings to a folder of results."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Cancelled, Progress, Update, silent
from cardio_ib_app.core.tasks import open_executor, run_tasks
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.cache import digest
from cardio_ib_app.files.case_file import open_case, save_case
from cardio_ib_app.files.recordings import read_recording
from cardio_ib_app.files.results import write_maps, write_summary, write_table
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.cases import make_case, summarise_case
from cardio_ib_app.workflows.reconstruct import Prepared, models_for, offer_models, reconstruct_case

_FIGURES = ("method", "ecg_correlation", "total_activation_ms", "scar_fraction", "scar_found")
_WORTH_WORKERS = 32
"""Fewer ECGs than this are done sooner than worker processes would start."""

_Task = tuple[Path, Path]
"""An ECG, and the folder for its results."""

_workers_anatomy: dict[str, Anatomy] = {}


@dataclass(frozen=True, eq=False)
class Job:
    """What is done with each ECG."""

    anatomy: Anatomy
    method: str
    model: Path | None
    reading: dict[str, Any]
    """The options of `read_recording`."""
    preparation: Preparation
    truth: Path | None
    device: str


@dataclass(frozen=True)
class Outcome:
    ecg: Path
    folder: Path
    summary: Summary | None = None
    error: str | None = None


def write_results(case: Case, folder: Path) -> Summary:
    """Writes case.cib, maps.vtp and summary.json for the case's latest result."""
    summary = summarise_case(case)
    assert case.result is not None
    save_case(case, folder / "case.cib")
    write_maps(case.anatomy, case.result, folder / "maps.vtp")
    write_summary(summary, folder / "summary.json")
    return summary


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
    if not scheduler and (workers == 1 or (not workers and len(tasks) < _WORTH_WORKERS)):
        yield from enumerate(_solve(job, task, progress) for task in tasks)
        return
    with open_executor(scheduler, workers) as executor:
        # The first good ECG is solved here, so that its network is trained once, on every core.
        done = 0
        for done, task in enumerate(tasks, 1):
            outcome = _solve(job, task, progress)
            yield done - 1, outcome
            if outcome.summary:
                break
        model, truth = (path and path.absolute() for path in (job.model, job.truth))
        sent = replace(job, model=model, truth=truth)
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
        case = with_truth(case, job.truth) if job.truth else case
        case = reconstruct_case(case, job.method, job.model, job.device, progress)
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


def with_truth(case: Case, path: Path) -> Case:
    """The case with the truth of a simulated one on the same heart."""
    known = open_case(path)
    if known.truth is None:
        raise InputError(f"{path.name} holds no truth. Give a case.cib that `simulate` wrote.")
    ours, theirs = case.anatomy.grid.positions_mm, known.anatomy.grid.positions_mm
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, atol=0.5):
        raise InputError(
            f"{path.name} is of another heart, that of '{known.anatomy.name}'. Use that anatomy."
        )
    truth_ms = known.truth.time_ms
    if case.beat.qrs_onset_ms < truth_ms[0] or case.beat.qrs_end_ms > truth_ms[-1]:
        raise InputError(
            f"{path.name} covers {truth_ms[0]:.0f} to {truth_ms[-1]:.0f} ms, but the QRS of "
            f"{case.recording.name} starts at {case.beat.qrs_onset_ms:.0f} ms. Give its own truth."
        )
    return replace(case, truth=known.truth)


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
        **{f"origin_{axis}_mm": value for axis, value in zip("xyz", origin_mm, strict=True)},
        "message": " ".join(summary.warnings) if summary else outcome.error,
    }
