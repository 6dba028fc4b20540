"""The QRS duration against cardiologists' marks, in a folder laid out as LUDB's."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.render.wording import ABSENT, number
from cardio_ib_app.studies.cohort.figures import Score
from cardio_ib_app.studies.cohort.variants import RecordOutcome, file_stamps
from cardio_ib_app.studies.intervals import bootstrap_interval
from cardio_ib_app.studies.reports.findings import Section
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import FULL
from cardio_ib_app.studies.runner.trials import Runner
from cardio_ib_app.workflows.anatomy import template_anatomy
from cardio_ib_app.workflows.case_folders import recordings_in
from cardio_ib_app.workflows.cases import make_case

MARKS_FILE = "qrs_limits.csv"
_ONSET, _END = "onset_ms", "end_ms"
_QUICK_RECORDS = 10
_STATISTICS: dict[str, Callable[[Array], float]] = {
    "QRS duration: mean error, ms": lambda errors_ms: float(errors_ms.mean()),
    "QRS duration: SD of the error, ms": lambda errors_ms: float(errors_ms.std(ddof=1)),
}
_NOTE = (
    "The error is qrs_ms less the median duration of a record's marked beats. It needs no "
    "reconstruction. Intervals are from a bootstrap over records. The calibration of qrs_ms saw "
    "LUDB's marks, so on LUDB this is no blind test: cardio-ib learn prints the cross-validated "
    "figure."
)


@dataclass(frozen=True)
class QrsTask:
    path: str
    template: str
    reading: dict[str, Any]
    stamps: tuple[tuple[int, int], ...] = field(repr=False)


def has_marks(folder: Path) -> bool:
    return (folder / MARKS_FILE).is_file()


def measure_qrs(task: QrsTask, device: str) -> RecordOutcome:
    try:
        recording = read_recording(Path(task.path), **task.reading)
        beat = make_case(recording, template_anatomy(task.template)).beat
    except InputError as error:
        return RecordOutcome({"error": str(error)})
    return RecordOutcome({"qrs_ms": beat.qrs_ms})


def judge_qrs_marks(folder: Path, plan: Plan, runner: Runner, progress: Progress) -> Section:
    paths = {path.stem: path for path in recordings_in(folder)}
    marked_ms = _marked_ms(folder / MARKS_FILE)
    marked_ms = marked_ms[marked_ms.index.isin(paths)]
    if marked_ms.empty:
        raise InputError(f"{folder} holds none of the ECGs that its {MARKS_FILE} names.")
    if plan.size != FULL:
        marked_ms = marked_ms.head(_QUICK_RECORDS)
    template = plan.anatomies[0].name
    tasks = [
        QrsTask(str(paths[name]), template, plan.reading, file_stamps(paths[name]))
        for name in marked_ms.index
    ]
    outcomes = runner.map(measure_qrs, RecordOutcome, tasks, "Measuring the QRS", progress)
    rows = pd.DataFrame([each.figures for each in outcomes], marked_ms.index, ["qrs_ms", "error"])
    rows = rows.assign(case=folder.name, marked_ms=marked_ms).reset_index()
    errors_ms = (rows["qrs_ms"].astype(float) - rows["marked_ms"]).dropna().to_numpy()
    if len(errors_ms) < 2:
        raise InputError(f"Fewer than two marked ECGs in {folder} could be used. Check them.")
    remark = f"{failed} with no result" if (failed := len(rows) - len(errors_ms)) else ""
    found = []
    for name, statistic in _STATISTICS.items():
        interval = bootstrap_interval(statistic, errors_ms)
        found.append(Score(name, statistic(errors_ms), *interval, None, len(errors_ms), remark))
    files = {
        "qrs": rows[["case", "record", "marked_ms", "qrs_ms", "error"]],
        "figures": pd.DataFrame({"case": folder.name} | asdict(score) for score in found),
    }
    title = f"{folder.name}: QRS duration against the marks"
    return Section(files, [Table(title, _NOTE, [*map(_written, found)])])


def _marked_ms(path: Path) -> pd.Series:
    """Returns each record's median QRS duration."""
    try:
        marks = pd.read_csv(path, dtype={"record": str, _ONSET: float, _END: float})
        return (marks[_END] - marks[_ONSET]).groupby(marks["record"]).median().dropna()
    except (OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{path} could not be read. Give it a row for each beat, with the columns record, "
            f"{_ONSET} and {_END} between commas."
        ) from error


def _written(score: Score) -> dict[str, str]:
    interval = f"{number(score.low, 1)} to {number(score.high, 1)}"
    return {
        "Figure": score.figure,
        "Value": number(score.value, 1),
        "95% interval": ABSENT if np.isnan(score.low) else interval,
        "Count": str(score.count),
        "Remark": score.remark,
    }
