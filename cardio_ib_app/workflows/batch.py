"""Reconstructing many recordings into a folder of results."""

import logging
import os
import secrets
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence, Set
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.results import Measured
from cardio_ib_app.analysis.summary import ORIGIN_COLUMNS, STATUS_COLUMNS, Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.device import DeviceError
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.memory import peak_gb
from cardio_ib_app.core.progress import Cancelled, Progress, Update, portion, silent
from cardio_ib_app.core.workers import open_executor, run_tasks, workers_that_fit
from cardio_ib_app.files.atomic import scratch_folder
from cardio_ib_app.files.ecg.recordings import public_path, read_recording
from cardio_ib_app.files.export.outputs import Output, checksum
from cardio_ib_app.files.export.summary_table import add_rows, append_rows, earlier_rows
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.inverse.network.model import Model
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.beat_facts import BeatFacts, check_facts_name_their_ecg
from cardio_ib_app.workflows.cases import join_cases, make_case
from cardio_ib_app.workflows.reconstruct import reconstruct_beats
from cardio_ib_app.workflows.resources import CACHE
from cardio_ib_app.workflows.result_folders import (
    RESULT_FILES,
    ResultFolders,
    folder_lock,
    source_of,
    stage_results,
    stems_of,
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
_SHAPE = "-beat"
"""A further shape's folder is named as its dominant beat's, with this and its number."""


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
    known: KnownFacts | None = None
    """This holds for every ECG, unless `named` says otherwise."""
    named: BeatFacts = field(default_factory=BeatFacts)
    one_patient: bool = False
    """Whether all the ECGs are reconstructed together."""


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
    run: str
    """This tells the run from any other into the same folder."""
    working_folder: Path = Path()
    shown: Path = Path()
    """Outputs may show this path. It is set where the file is read."""
    like_shapes: frozenset[str] = frozenset()
    """These folders belong to files of the run, though a further shape could be named so too."""

    @property
    def path(self) -> Path:
        return self.working_folder / self.ecg


@dataclass(frozen=True)
class Notice(Update):
    """An update whose stage the user must see, even if the next follows at once."""


@dataclass(frozen=True)
class Outcome:
    """What became of one beat of an ECG: a folder and a summary, or else an error."""

    number: int
    """This is its place among the ECGs that were given, from 1."""
    ecg: Path
    """Outputs may show this path, which holds nothing that identifies the patient."""
    folder: Path | None = None
    summary: Summary | None = None
    error: str | None = None
    shape: int | None = None
    """This is the number of the beat's group."""
    is_further_shape: bool = False
    """Whether the ECG's dominant beat had an outcome before this one."""


@dataclass(frozen=True, eq=False)
class _Ecg:
    """A task whose file has been read."""

    task: _Task
    case: Case
    known: list[KnownFacts]
    """This is what is known of each of the case's beats."""


def run_batch(
    ecgs: Sequence[Path],
    job: Job,
    out: Path,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Iterator[Outcome]:
    """Yields the outcomes as they finish. An ECG that fails gets its row, and the rest go on."""
    if job.one_patient:
        check_facts_name_their_ecg(job.known, len(ecgs))
    earlier_rows(out, job.overwrite)
    tasks, rows = _tasks(ecgs, out), dict[tuple[int, int], dict[str, Any]]()
    patients = [tasks] if job.one_patient else [[task] for task in tasks]

    def rewrite_table() -> None:
        add_rows(out, [rows[key] for key in sorted(rows)], job.overwrite)

    try:
        with closing(_outcomes(patients, job, scheduler, workers, progress)) as finished:
            for outcomes in finished:
                new = {
                    (each.number, each.shape or 0): _row(each, tasks[each.number - 1].sha256)
                    for each in outcomes
                }
                rows |= new
                with folder_lock(out):
                    if not append_rows(out, [*new.values()]):
                        rewrite_table()
                yield from outcomes
    finally:
        # This puts the rows in order, and drops those that they outdate.
        if rows:
            with folder_lock(out):
                rewrite_table()


def _outcomes(
    patients: list[list[_Task]],
    job: Job,
    scheduler: str | None,
    workers: int | None,
    progress: Progress,
) -> Generator[list[Outcome], None, None]:
    total = len(patients)

    def solve_here(index: int) -> list[Outcome]:
        return _solve(job, patients[index], portion(progress, index / total, (index + 1) / total))

    if not scheduler and (workers == 1 or (not workers and total < _WORTH_WORKERS)):
        yield from map(solve_here, range(total))
        return
    with ExitStack() as stack:
        executor = stack.enter_context(open_executor(scheduler)) if scheduler else None
        # The first good ECG is solved here, so that what is cached is made once, on every core.
        done = 0
        for done in range(1, total + 1):
            yield (outcomes := solve_here(done - 1))
            if any(outcome.summary for outcome in outcomes):
                break
        if executor is None:
            # That ECG has shown how much memory this anatomy and method need.
            if (workers := workers or workers_that_fit(peak_gb())) == 1:
                yield from map(solve_here, range(done, total))
                return
            executor = stack.enter_context(open_executor(None, workers))
        truth = tuple(path.absolute() for path in job.truth)
        sent = replace(job, model=job.model and job.model.absolute(), truth=truth)
        solve = partial(_solve_on_worker, sent, CACHE.models(job.anatomy))
        here = Path.cwd()
        rest = ([replace(task, working_folder=here) for task in own] for own in patients[done:])
        for count, (_, outcomes) in enumerate(run_tasks(executor, solve, rest), done + 1):
            progress(Update(f"{count} of {total} ECGs done", count / total))
            yield outcomes


def _solve_on_worker(job: Job, models: list[Model], tasks: list[_Task]) -> list[Outcome]:
    return _solve(replace(job, anatomy=CACHE.receive(job.anatomy, models)), tasks, silent)


def _solve(job: Job, tasks: list[_Task], progress: Progress) -> list[Outcome]:
    """Reconstructs one patient's ECGs, and returns the outcomes in the order of the tasks."""
    ecgs, outcomes = [], list[Outcome]()
    for task in (_with_public_name(job, task) for task in tasks):
        with _failing_into(outcomes, task):
            ecgs.append(_read(job, task))
    outcomes += _reconstruct_and_write(job, ecgs, progress)
    return sorted(outcomes, key=lambda outcome: outcome.number)


def _with_public_name(job: Job, task: _Task) -> _Task:
    shown = Path(*public_path(task.path, **job.reading).parts[-len(task.ecg.parts) :])
    if shown.name == task.ecg.name:
        return replace(task, shown=shown)
    name = f"{shown.stem}-{task.copy + 1}" if task.copy else shown.stem
    return replace(task, shown=shown, folder_name=name)


@contextmanager
def _failing_into(outcomes: list[Outcome], *tasks: _Task) -> Iterator[None]:
    """Adds a failed outcome for each of these tasks, if the block fails."""
    try:
        yield
    except (Cancelled, DeviceError):
        raise
    except InputError as error:
        outcomes += [Outcome(task.number, task.shown, error=str(error)) for task in tasks]
    except Exception as error:
        # One ECG that meets a fault in CardioIB must not cost the others their results.
        logging.getLogger(__name__).debug("An ECG failed", exc_info=error)
        cause = f"{type(error).__name__}: {error}"
        for task in tasks:
            cause = cause.replace(str(task.path), str(task.shown))
        for task in tasks:
            message = f"{task.shown.name} met a fault in CardioIB ({cause})."
            outcomes.append(Outcome(task.number, task.shown, error=message))


def _read(job: Job, task: _Task) -> _Ecg:
    case = make_case(read_recording(task.path, **job.reading), job.anatomy, job.preparation)
    case = add_truth(case, *job.truth)
    # The truth is that of the first shape, and only its scar holds for the others too.
    known = case.measured or Measured()
    has_scar = known.scar is not None or known.scar_segments is not None
    measured = Measured(scar=known.scar, scar_segments=known.scar_segments) if has_scar else None
    others = (replace(entry, measured=measured) for entry in case.beats[1:])
    case = replace(case, beats=(case.beats[0], *others))
    return _Ecg(task, case, job.named.of_beats(case, task.number - 1, job.known))


def _reconstruct_and_write(job: Job, ecgs: list[_Ecg], progress: Progress) -> list[Outcome]:
    if not ecgs:
        return []
    outcomes: list[Outcome] = []
    with _failing_into(outcomes, *(ecg.task for ecg in ecgs)):
        case = _reconstruct(job, ecgs, _writing_first_answer(progress, job, ecgs[0].task))
    if outcomes:
        return (_without_culprits(job, ecgs, progress) if len(ecgs) > 1 else None) or outcomes
    start = 0
    for ecg in ecgs:
        task = ecg.task
        with _failing_into(outcomes, task):
            outcomes.append(dominant := _write(case.select(start), job, task))
            for index in range(start + 1, start + len(ecg.known)):
                outcomes.append(_write(case.select(index), job, task, dominant.folder))
        start += len(ecg.known)
    return outcomes


def _without_culprits(job: Job, ecgs: list[_Ecg], progress: Progress) -> list[Outcome] | None:
    """Finds the ECGs that fail even alone and, if there are any, reconstructs the others."""
    failures: list[Outcome] = []
    for ecg in ecgs:
        with _failing_into(failures, ecg.task):
            _reconstruct(job, [ecg], progress)
    failed = {outcome.number for outcome in failures}
    rest = [ecg for ecg in ecgs if ecg.task.number not in failed]
    return [*failures, *_reconstruct_and_write(job, rest, progress)] if failures else None


def _reconstruct(job: Job, ecgs: list[_Ecg], progress: Progress) -> Case:
    case, known = join_cases([ecg.case for ecg in ecgs]), [it for ecg in ecgs for it in ecg.known]
    return reconstruct_beats(
        case, known, job.method, job.model, job.device, progress, **job.choices
    )


def _write(case: Case, job: Job, task: _Task, dominant: Path | None = None) -> Outcome:
    """Writes the selected beat's folder. A further shape is given its dominant beat's folder."""
    with scratch_folder(task.working_folder / task.out / task.folder_name) as staged:
        summary = stage_results(case, staged)
        with folder_lock(staged.parent):
            output = _output(case, job, task, dominant)
            output.publish(staged)
    folder, shape = task.out / output.folder.name, case.beat.group
    return Outcome(task.number, task.shown, folder, summary, None, shape, dominant is not None)


def _output(case: Case, job: Job, task: _Task, dominant: Path | None = None) -> Output:
    """Chooses the selected beat's folder. The caller holds the lock."""
    out, stem, name = task.working_folder / task.out, task.shown.stem, task.folder_name
    # A folder stays its ECG's own, whichever of the patient's other ECGs were fitted with it.
    source = source_of(Case.from_beat(case.anatomy, case.recording, case.beat))
    source = digest(source, task.copy) if task.copy else source
    if dominant is not None:
        stem, source = (
            f"{dominant.name}{_SHAPE}{case.beat.group}",
            digest(source, _SHAPE, case.beat.group),
        )
        name = _numbered(stem, _unused_number(stem, task.like_shapes))
    if job.overwrite:
        return Output.of_folder(out / name, RESULT_FILES, source, overwrite=True)
    return _result_folders(out, task.run).choose(stem, name, source)


@lru_cache(maxsize=2)
def _result_folders(out: Path, run: str) -> ResultFolders:
    """Returns the same chooser for all the tasks of a run that this process is given."""
    return ResultFolders(out)


def _writing_first_answer(progress: Progress, job: Job, task: _Task) -> Progress:
    """Writes the first ECG's first provisional case. Later ones come too fast to be worth it."""
    is_first = task.number == 1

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
    tasks, names, copies = [], set[str](), Counter[tuple[str, str | None]]()
    run, last_numbers = secrets.token_hex(8), dict[str, int]()
    for number, ecg in enumerate(ecgs, 1):
        last_numbers[ecg.stem] = _unused_number(ecg.stem, names, last_numbers.get(ecg.stem, 1))
        names.add((name := _numbered(ecg.stem, last_numbers[ecg.stem])).casefold())
        sha256 = checksum(ecg) if ecg.is_file() and os.access(ecg, os.R_OK) else None
        tasks.append(_Task(number, ecg, out, name, sha256, copies[ecg.stem, sha256], run))
        copies[ecg.stem, sha256] += 1
    # A task is sent only the names that its own shapes could take.
    like_shapes = defaultdict[str, set[str]](set)
    for name in (name for name in names if _SHAPE in name):
        for stem in stems_of(name.rpartition(_SHAPE)[0]):
            like_shapes[stem].add(name)
    shared = {stem: frozenset(own) for stem, own in like_shapes.items()}
    return [
        replace(task, like_shapes=shared.get(task.ecg.stem.casefold(), frozenset()))
        for task in tasks
    ]


def _unused_number(stem: str, taken: Set[str], number: int = 1) -> int:
    while _numbered(stem, number).casefold() in taken:
        number += 1
    return number


def _numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem}-{number}"


def _row(outcome: Outcome, sha256: str | None) -> dict[str, Any]:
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
        "ecg_sha256": sha256,
        "beat": outcome.shape,
    }
