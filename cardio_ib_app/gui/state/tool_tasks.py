"""The bodies of the tools' jobs. Each imports its workflow itself, and touches no widget."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.benchmarks.run import BenchmarkOptions, measure
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress, Update, portion, silent
from cardio_ib_app.core.workers import run_in_process
from cardio_ib_app.gui.state.requests import BatchRequest, ReadingOptions
from cardio_ib_app.gui.state.tasks import anatomy_of


@dataclass(frozen=True)
class BatchResults:
    folder: Path
    rows: list[dict[str, str]]


def batch(source: Anatomy | str, request: BatchRequest, progress: Progress) -> BatchResults:
    """Runs a batch in a process, which can be stopped at once even while it waits for a worker."""
    died = (
        "The batch stopped, perhaps for lack of memory. What was finished is in "
        f"{request.folder}. Try fewer workers."
    )
    run_in_process(partial(_run_batch, source, request), progress, "Starting the batch", died)
    return read_batch(request.folder, progress)


def read_batch(folder: Path, progress: Progress) -> BatchResults:
    from cardio_ib_app.files.export.summary_table import read_summaries

    return BatchResults(folder, read_summaries(folder))


def write_folder(
    case: Case, result: Reconstruction | Truth, folder: Path, progress: Progress
) -> None:
    """Writes a folder of results. The user has already agreed to replace any earlier files."""
    from cardio_ib_app.files.export.outputs import Output
    from cardio_ib_app.workflows.result_folders import (
        FILES_WITH_ECG,
        source_of,
        write_results_with_ecg,
    )

    progress(Update("Writing the files", 0.0))
    output = Output.of_folder(folder, FILES_WITH_ECG, source_of(case), overwrite=True)
    write_results_with_ecg(case, result, output)


def write_transfer(case: Case, leads: str | None, path: Path, progress: Progress) -> None:
    from cardio_ib_app.workflows.anatomy_transfer import write_transfer

    write_transfer(case.anatomy, path, leads=leads or case.beat.leads, overwrite=True)


def describe(path: Path, options: ReadingOptions, progress: Progress) -> dict[str, Any]:
    from cardio_ib_app.workflows.describe import describe

    return describe(path, **vars(options))


def assess(options: dict[str, Any], progress: Progress) -> dict[str, object]:
    from cardio_ib_app.workflows.assess import assess

    found = assess(**options, progress=progress)
    return {
        "Specificity, S": found.specificity,
        "Standard error of S": found.specificity_se,
        "Generalisation, G": found.generalisation,
        "Standard error of G": found.generalisation_se,
        "Training images": found.distances.shape[0],
        "Syntheses": found.distances.shape[1],
    }


def benchmark(
    name: str, source: Anatomy | str, choices: BenchmarkOptions, progress: Progress
) -> Mapping[str, object]:
    """Runs a benchmark in a new process, so that the window's caches and memory do not count."""
    died = f"The benchmark {name} stopped, perhaps for lack of memory."
    work = partial(_measure, name, source, choices)
    return run_in_process(work, progress, "Starting the benchmark", died)


def _run_batch(source: Anatomy | str, request: BatchRequest, progress: Progress) -> None:
    from cardio_ib_app.core.device import check_device
    from cardio_ib_app.inverse.methods import find_method
    from cardio_ib_app.workflows.batch import Job, run_batch

    choices = {"strength": request.strength, "order": request.order}
    find_method(request.method, **choices)
    check_device(request.device)
    job = Job(
        anatomy_of(source, None, portion(progress, 0.0, 0.0)),
        request.method,
        request.model,
        vars(request.reading),
        replace(request.preparation, window_ms=request.reading.window_ms),
        request.truth,
        request.device,
        choices,
    )
    done = 0

    def report(update: Update) -> None:
        # The first may train a network. After it, one stage lets the time left be reckoned.
        stage = f"Reconstructing the other {len(request.ecgs) - 1}" if done else update.stage
        progress(replace(update, stage=stage, provisional=None))

    for _ in run_batch(
        request.ecgs, job, request.folder, request.scheduler, request.workers, report
    ):
        done += 1


def _measure(
    name: str, source: Anatomy | str, choices: BenchmarkOptions, progress: Progress
) -> Mapping[str, object]:
    progress(Update("Measuring", 0.0))
    if name == "window":
        from cardio_ib_app.gui.bench import measure_window

        return measure_window()
    if isinstance(source, str):
        return measure(name, partial(anatomy_of, source, progress=silent), True, choices, progress)
    from cardio_ib_app.workflows.regrid import regridded

    return measure(name, partial(regridded, source), source.is_template, choices, progress)
