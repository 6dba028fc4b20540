"""Reconstructing many recordings into a folder of results."""

import logging
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.results import Measured
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.device import DeviceError
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Cancelled, Progress, Update, silent
from cardio_ib_app.files.atomic import scratch_folder
from cardio_ib_app.files.ecg.opening import ecg_privacy
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.files.export.summary_table import Row, add_rows, append_rows, earlier_rows
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.workflows.batch_folders import BatchEcg, choose_output, folder_lock, name_ecgs
from cardio_ib_app.workflows.batch_job import Job, Notice, Outcome
from cardio_ib_app.workflows.batch_workers import solve_patients
from cardio_ib_app.workflows.beat_facts import check_facts_name_their_ecg
from cardio_ib_app.workflows.case_folders import CaseFiles
from cardio_ib_app.workflows.cases import join_cases, make_case
from cardio_ib_app.workflows.reconstruct import reconstruct_beats
from cardio_ib_app.workflows.result_folders import stage_results
from cardio_ib_app.workflows.truth import add_truth


@dataclass(frozen=True, eq=False)
class _ReadEcg:
    """One of the batch's ECGs, with the case that its file gives."""

    task: BatchEcg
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
    finished: Container[Path] = (),
) -> Iterator[list[Outcome]]:
    """Yields each patient's outcomes as they finish. An ECG that fails gets its row too.

    To go on with a run that was stopped, give all its ECGs again, and those that it `finished`.
    """
    if job.one_patient:
        check_facts_name_their_ecg(job.known, len(ecgs))
    earlier_rows(out, job.overwrite)
    tasks = [task for task in name_ecgs(ecgs, out) if task.ecg not in finished]
    patients = [tasks] if job.one_patient else [[task] for task in tasks]
    rows: dict[tuple[int, int], Row] = {}

    def rewrite_table() -> None:
        add_rows(out, [rows[key] for key in sorted(rows)], job.overwrite)

    arriving = solve_patients(_solve, patients, job, scheduler, workers, progress)
    try:
        with closing(arriving):
            for outcomes in arriving:
                new = {(each.number, each.shape or 0): each.row for each in outcomes}
                rows |= new
                with folder_lock(out):
                    if not append_rows(out, [*new.values()]):
                        rewrite_table()
                yield outcomes
    finally:
        # This puts the rows in order, and drops those that they outdate.
        if rows:
            with folder_lock(out):
                rewrite_table()


def refuse_batch(
    files: CaseFiles, reading: dict[str, Any], out: Path, cause: str, finished: Container[Path]
) -> Iterator[list[Outcome]]:
    """Does what `run_batch` would if every ECG failed for this fault of the files' anatomy."""
    single = filter(None, (files.torso, files.electrodes, files.transfer))
    meshes = [*files.heart, *files.lungs, *single]
    for task in (task for task in name_ecgs(files.recordings, out) if task.ecg not in finished):
        # The meshes may be named after the patient, and the cause goes into summary.csv.
        message = ecg_privacy(task.path, reading.get("variable")).message(cause, *meshes)
        outcome = Outcome.failure(task.with_public_name(reading), message)
        with folder_lock(out):
            add_rows(out, [outcome.row], overwrite=False)
        yield [outcome]


def _solve(job: Job, tasks: list[BatchEcg], progress: Progress) -> list[Outcome]:
    """Reconstructs one patient's ECGs, and returns the outcomes in the order of the tasks."""
    ecgs, outcomes = [], list[Outcome]()
    for task in (task.with_public_name(job.reading) for task in tasks):
        with _failing_into(outcomes, task):
            ecgs.append(_read(job, task))
    outcomes += _reconstruct_and_write(job, ecgs, progress)
    return sorted(outcomes, key=lambda outcome: outcome.number)


@contextmanager
def _failing_into(outcomes: list[Outcome], *tasks: BatchEcg) -> Iterator[None]:
    """Adds a failed outcome for each of these tasks, if the block fails."""
    try:
        yield
    except (Cancelled, DeviceError):
        raise
    except InputError as error:
        outcomes += [Outcome.failure(task, str(error)) for task in tasks]
    except Exception as error:
        # One ECG that meets a fault in CardioIB must not cost the others their results.
        logging.getLogger(__name__).debug("An ECG failed", exc_info=error)
        cause = f"{type(error).__name__}: {error}"
        for task in tasks:
            cause = cause.replace(str(task.path), str(task.shown))
        for task in tasks:
            message = f"{task.shown.name} met a fault in CardioIB ({cause})."
            outcomes.append(Outcome.failure(task, message))


def _read(job: Job, task: BatchEcg) -> _ReadEcg:
    case = make_case(read_recording(task.path, **job.reading), job.anatomy, job.preparation)
    case = add_truth(case, *job.truth, landmarks=job.landmarks, surface=job.surface)
    # The truth is that of the first shape, and only its scar and voltages hold for the others.
    known = case.measured or Measured()
    shared = Measured(scar=known.scar, scar_segments=known.scar_segments, catheter=known.catheter)
    others = (replace(entry, measured=shared.or_none()) for entry in case.beats[1:])
    case = replace(case, beats=(case.beats[0], *others))
    return _ReadEcg(task, case, job.named.of_beats(case, task.number - 1, job.known))


def _reconstruct_and_write(job: Job, ecgs: list[_ReadEcg], progress: Progress) -> list[Outcome]:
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


def _without_culprits(job: Job, ecgs: list[_ReadEcg], progress: Progress) -> list[Outcome] | None:
    """Finds the ECGs that fail even alone and, if there are any, reconstructs the others."""
    failures: list[Outcome] = []
    for ecg in ecgs:
        with _failing_into(failures, ecg.task):
            _reconstruct(job, [ecg], progress)
    failed = {outcome.number for outcome in failures}
    rest = [ecg for ecg in ecgs if ecg.task.number not in failed]
    return [*failures, *_reconstruct_and_write(job, rest, progress)] if failures else None


def _reconstruct(job: Job, ecgs: list[_ReadEcg], progress: Progress) -> Case:
    case, known = join_cases([ecg.case for ecg in ecgs]), [it for ecg in ecgs for it in ecg.known]
    return reconstruct_beats(
        case, known, job.method, job.model, job.device, progress, **job.choices
    )


def _write(case: Case, job: Job, task: BatchEcg, dominant: Path | None = None) -> Outcome:
    """Writes the selected beat's folder. A further shape is given its dominant beat's folder."""
    with scratch_folder(task.working_folder / task.out / task.folder_name) as staged:
        summary = stage_results(case, staged)
        with folder_lock(staged.parent):
            output = choose_output(case, task, job.overwrite, dominant)
            output.publish(staged)
    beat = case.beat
    return Outcome(
        task.number,
        task.shown,
        task.out / output.folder.name,
        summary,
        shape=beat.group,
        is_further_shape=dominant is not None,
        beat_count=len(beat.groups[beat.group - 1].times_ms) if beat.groups else None,
        sha256=task.sha256,
    )


def _writing_first_answer(progress: Progress, job: Job, task: BatchEcg) -> Progress:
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


def _write_provisional(case: Case, job: Job, task: BatchEcg) -> Path | None:
    """Writes a first answer, but never over an earlier result, which must outlive a killed run."""
    with folder_lock(task.out):
        output = choose_output(case, task, job.overwrite)
        if any((output.folder / name).exists() for name in output.names):
            return None
        with output.writing() as staged:
            stage_results(case, staged)
    return output.folder
