"""The bodies of the tools' jobs. Each imports its workflow itself, and touches no widget."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.benchmarks.run import BenchmarkOptions, measure
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.core.workers import run_in_process
from cardio_ib_app.gui.state.requests import ReadingOptions
from cardio_ib_app.gui.state.tasks import anatomy_of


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
