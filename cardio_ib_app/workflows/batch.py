"""Reconstructing many recordings into a folder of results."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.summary import ORIGIN_COLUMNS, STATUS_COLUMNS, Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Cancelled, Progress, Update, portion, silent
from cardio_ib_app.core.workers import open_executor, run_tasks
from cardio_ib_app.files.atomic import scratch_folder
from cardio_ib_app.files.ecg.recordings import public_path, read_recording
from cardio_ib_app.files.export.outputs import Output, checksum
from cardio_ib_app.files.export.summary_table import add_rows, earlier_rows
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.inverse.network.model import Model
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.reconstruct import reconstruct_case
from cardio_ib_app.workflows.resources import CACHE
from cardio_ib_app.workflows.result_folders import (
    RESULT_FILES,
    choose_folder,
    folder_lock,
    source_of,
    stage_results,
)
from cardio_ib_app.workflows.truth import add_truth

_FIGURES = (
    "method",
    "ecg_correlation",
    "total_activation_ms",
    "scar_fraction",
    "scar_found",
    "qrs_ms",
)
_ERRORS = ("origin_error_mm", "at_r_healthy", "at_error_ms", "dice")
_WORTH_WORKERS = 32
"""Fewer ECGs than this are done sooner than worker processes would start."""


@dataclass(frozen=True, eq=False)
class Job:
    """What is done with each ECG."""

    anatomy: Anatomy
    method: str | None
    model: Path | None
    reading: dict[str, Any]
    """These are the options of `read_recording`."""
    preparation: Preparation
    truth: tuple[Path, ...]
    device: str
    choices: dict[str, Any] = field(default_factory=dict)
    """These are the method's settings."""
    overwrite: bool = False


@dataclass(frozen=True)
class _Task:
    number: int
    ecg: Path
    """This is the path as the user gave it, from `working_folder`."""
    out: Path
    folder_name: str
    """This is the file's stem, numbered where an earlier file of the run has it too."""
    sha256: str | None
    copy: int
    """This many earlier files of the run have the same stem and content."""
    working_folder: Path = Path()


@dataclass(frozen=True)
class Notice(Update):
    """An update whose stage the user must see, even if the next follows at once."""


@dataclass(frozen=True)
class Outcome:
    """What became of one ECG: a folder and a summary, or else an error."""

    number: int
    """This is its place among the ECGs that were given, from 1."""
    ecg: Path
    """Outputs may show this path, which holds nothing that identifies the patient."""
    folder: Path | None = None
    summary: Summary | None = None
    error: str | None = None


def run_batch(
    ecgs: Sequence[Path],
    job: Job,
    out: Path,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Iterator[Outcome]:
    """Yields the outcomes as they finish. An ECG that fails gets its row, and the rest go on."""
    earlier_rows(out, job.overwrite)
    tasks, rows = _tasks(ecgs, out), {}
    for index, outcome in _outcomes(tasks, job, scheduler, workers, progress):
        rows[index] = _row(outcome) | {"ecg_sha256": tasks[index].sha256}
        with folder_lock(out):
            add_rows(out, [rows[number] for number in sorted(rows)], job.overwrite)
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
        # The first good ECG is solved here, so that what is cached is made once, on every core.
        done = 0
        for done in range(1, len(tasks) + 1):
            outcome = solve_here(done - 1)
            yield done - 1, outcome
            if outcome.summary:
                break
        truth = tuple(path.absolute() for path in job.truth)
        sent = replace(job, model=job.model and job.model.absolute(), truth=truth)
        solve = partial(_solve_on_worker, sent, CACHE.models(job.anatomy))
        rest = [replace(task, working_folder=Path.cwd()) for task in tasks[done:]]
        for count, (index, outcome) in enumerate(run_tasks(executor, solve, rest), done + 1):
            progress(Update(f"{count} of {len(tasks)} ECGs done", count / len(tasks)))
            yield done + index, outcome


def _solve_on_worker(job: Job, models: list[Model], task: _Task) -> Outcome:
    return _solve(replace(job, anatomy=CACHE.receive(job.anatomy, models)), task, silent)


def _solve(job: Job, task: _Task, progress: Progress) -> Outcome:
    path = task.working_folder / task.ecg
    shown = Path(*public_path(path, **job.reading).parts[-len(task.ecg.parts) :])
    outcome = Outcome(task.number, shown)
    if shown.name != task.ecg.name:
        name = f"{shown.stem}-{task.copy + 1}" if task.copy else shown.stem
        task = replace(task, ecg=shown, folder_name=name)
    try:
        case = make_case(read_recording(path, **job.reading), job.anatomy, job.preparation)
        case, progress = add_truth(case, *job.truth), _writing_first_answer(progress, job, task)
        case = reconstruct_case(case, job.method, job.model, job.device, progress, **job.choices)
        with scratch_folder(task.working_folder / task.out / task.folder_name) as staged:
            summary = stage_results(case, staged)
            with folder_lock(staged.parent):
                output = _output(case, job, task)
                output.publish(staged)
        return replace(outcome, folder=task.out / output.folder.name, summary=summary)
    except InputError as error:
        return replace(outcome, error=str(error))
    except Cancelled:
        raise
    except Exception as error:
        # One ECG that meets a fault in CardioIB must not cost the others their results.
        logging.getLogger(__name__).debug("An ECG failed", exc_info=error)
        cause = f"{type(error).__name__}: {error}".replace(str(path), str(shown))
        return replace(outcome, error=f"{shown.name} met a fault in CardioIB ({cause}).")


def _output(case: Case, job: Job, task: _Task) -> Output:
    """Chooses the result's folder. The caller holds the lock."""
    out = task.working_folder / task.out
    source = digest(source_of(case), task.copy) if task.copy else source_of(case)
    if job.overwrite:
        return Output.of_folder(out / task.folder_name, RESULT_FILES, source, overwrite=True)
    return choose_folder(out, task.ecg.stem, task.folder_name, source)


def _writing_first_answer(progress: Progress, job: Job, task: _Task) -> Progress:
    """Writes the first provisional case at once. The later ones come too fast to be worth it."""
    is_first = True

    def report(update: Update) -> None:
        nonlocal is_first
        case = update.provisional
        if is_first and isinstance(case, Case) and case.reconstructions:
            is_first = False
            if folder := _write_provisional(case, job, task):
                stage = f"A first answer is in {folder}; the final one will replace it"
                progress(Notice(stage, update.fraction))
        progress(update)

    return silent if progress is silent else report


def _write_provisional(case: Case, job: Job, task: _Task) -> Path | None:
    """Writes a first answer, but never over an earlier result, which must outlive a killed run."""
    with folder_lock(task.out):
        output = _output(case, job, task)
        if any((output.folder / name).exists() for name in output.names):
            return None
        with output.writing() as staged:
            stage_results(case, staged)
    return output.folder


def _tasks(ecgs: Sequence[Path], out: Path) -> list[_Task]:
    tasks, names, copies = [], set(), Counter[tuple[str, str | None]]()
    for number, ecg in enumerate(ecgs, 1):
        name, suffix = ecg.stem, 1
        while name.casefold() in names:
            suffix += 1
            name = f"{ecg.stem}-{suffix}"
        names.add(name.casefold())
        sha256 = checksum(ecg) if ecg.is_file() and os.access(ecg, os.R_OK) else None
        tasks.append(_Task(number, ecg, out, name, sha256, copies[ecg.stem, sha256]))
        copies[ecg.stem, sha256] += 1
    return tasks


def _row(outcome: Outcome) -> dict[str, Any]:
    summary = outcome.summary
    origin_mm = (summary and summary.origin_mm) or (None, None, None)
    return {
        "ecg": str(outcome.ecg),
        "status": "ok" if summary else "failed",
        "folder": outcome.folder and outcome.folder.name,
        "trust": summary.trust.verdict if summary and summary.trust else None,
        **{figure: getattr(summary, figure, None) for figure in _FIGURES},
        **(summary.origin_columns() if summary else dict.fromkeys(ORIGIN_COLUMNS)),
        "origin_segment": summary and summary.origin_segment,
        **{f"origin_{axis}_mm": value for axis, value in zip("xyz", origin_mm, strict=True)},
        **{name: getattr(summary and summary.errors, name, None) for name in _ERRORS},
        **(summary.status_columns() if summary else dict.fromkeys(STATUS_COLUMNS)),
        "message": " ".join(summary.warnings) if summary else outcome.error,
    }
