"""Running a study by name."""

from dataclasses import replace
from pathlib import Path

import matplotlib

from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.core.workers import open_executor
from cardio_ib_app.files.atomic import scratch_folder
from cardio_ib_app.files.export.outputs import Output
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.studies import (
    flatness,
    geometry,
    pathology,
    real,
    realism,
    specificity,
    subjects,
)
from cardio_ib_app.studies.reports.folder import REPORT, RESULTS, TRIALS
from cardio_ib_app.studies.reports.report import write_report
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.store import forget_libraries
from cardio_ib_app.studies.runner.trials import Runner

_STUDIES = {
    "pathology": pathology.run,
    "geometry": geometry.run,
    "flatness": flatness.run,
    "subjects": subjects.run,
    "specificity": specificity.run,
    "realism": realism.run,
    "real": real.run,
}
_WORKER_GB = {"real": 4.3, "subjects": 2.4, "geometry": 2.0, "realism": 0.7}
"""This is each worker's share of a study's measured peak. The others need the usual amount."""


def run_study(
    name: str,
    plan: Plan,
    out: Path,
    scheduler: str | None = None,
    workers: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
    overwrite: bool = False,
) -> None:
    """Runs a study, going on from where an earlier run into the same folder stopped."""
    data = plan.data and str(plan.data.resolve())
    part = [plan.part] if plan.part else []
    source = digest(name, *plan.anatomies[:1], plan.leads, plan.scar_kind, data, *part)
    output = Output.of_folder(out, (RESULTS, REPORT), source, overwrite)
    output.check()
    with matplotlib.rc_context({"font.size": 8.5}):
        with open_executor(scheduler, workers, _WORKER_GB.get(name)) as executor:
            runner = Runner(executor, out / TRIALS, device)
            findings = _STUDIES[name](plan, runner, progress)
        progress(Update("Writing the report", 1.0))
        with scratch_folder(output.path) as staged:
            write_report(findings, plan, staged)
            others = sorted({path.name for path in staged.iterdir()} - {REPORT})
            replace(output, names=(*others, REPORT)).publish(staged)
    forget_libraries(runner.orders)
