"""Running methods on a cohort, and reporting their figures."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.render.wording import ABSENT, number
from cardio_ib_app.studies.cohort import calibration
from cardio_ib_app.studies.cohort.figures import Score, scores
from cardio_ib_app.studies.cohort.records import (
    CHECK,
    FEW,
    LEARN,
    balanced_sample,
    choose_records,
    read_cohort,
)
from cardio_ib_app.studies.cohort.variants import (
    LOW_RATE_HZ,
    NUMBERS,
    WORDS,
    RecordOutcome,
    RecordTask,
    file_stamps,
    run_record,
)
from cardio_ib_app.studies.labels import LABELS_FILE, as_label
from cardio_ib_app.studies.reports.findings import Picture, Section
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.catalogue import method_label
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import FULL
from cardio_ib_app.studies.runner.trials import Runner

_SAMPLE, _QUICK_SAMPLE = 50, 2
"""Each change to the recordings is tried on this many."""
_NOTE = (
    "From 12 leads on a template, with default settings. The labels are readings of the same ECG: "
    "agreeing with them is not validation against imaging. Intervals are Wilson's, or for an AUC "
    "or a median from a bootstrap. Scar that is not assessed counts as not found, and scores 0 in "
    "an AUC. A record with no result, as when no ectopic beat is found, counts as wrong or not "
    "found. The halves, the rate and the swapped arms are tried on a fixed sample, which is half "
    "infarcts if there are enough."
)
_OF_LEARN = (
    "On the part learn the fit is cross-validated: each record is read by the one network that was "
    "trained without its patient. The priors of conducted beats have still seen those records, and "
    "so has the general network, from which the fit starts."
)


def judge_cohort(
    folder: Path, methods: tuple[str, ...], plan: Plan, runner: Runner, progress: Progress
) -> Section:
    part, is_quick = as_label(plan.part or CHECK), plan.size != FULL
    records = choose_records(read_cohort(folder), part, is_quick)
    lost, records = records[records["path"] == ""], records[records["path"] != ""]
    if records.empty:
        raise InputError(f"{folder} holds none of the ECGs that its {LABELS_FILE} names.")

    def run(chosen: pd.DataFrame, stage: str) -> pd.DataFrame:
        return _reconstruct(chosen, methods, plan, runner, f"{stage} of {folder.name}", progress)

    rows = run(records, "Reconstructing the records")
    if rows["error"].notna().all():
        raise InputError(f"No recording in {folder} could be used. {rows['error'].iloc[0]}")
    rates_hz = rows.groupby("record")["rate_hz"].max()
    own = records[(records["part"] == part) & (records["variant"] == "dominant")]
    changed = _changed(own, rates_hz, _QUICK_SAMPLE if is_quick else _SAMPLE)
    if len(changed):
        rows = pd.concat([rows, run(changed, "Changing the records")], ignore_index=True)
    rows = rows.drop(columns="path")
    rows.insert(0, "case", folder.name)
    section = _section(rows, folder.name, part)
    missing = [{"Record": name, "Why": "It has no file."} for name in lost["record"].unique()]
    section.parts.append(Table(f"{folder.name}: left out", "", missing))
    return section


def _changed(records: pd.DataFrame, rates_hz: pd.Series, count: int) -> pd.DataFrame:
    """Returns a row for each change to each record of the samples."""
    sample = balanced_sample(records, count)
    at_high_rate = records[records["record"].map(rates_hz) > LOW_RATE_HZ]
    samples = dict.fromkeys(["first_half", "second_half", "swapped_arms"], sample)
    samples["low_rate"] = balanced_sample(at_high_rate, count)
    return pd.concat([own.assign(variant=variant) for variant, own in samples.items()])


def _reconstruct(
    records: pd.DataFrame,
    methods: tuple[str, ...],
    plan: Plan,
    runner: Runner,
    stage: str,
    progress: Progress,
) -> pd.DataFrame:
    """Returns the records' rows for each method, with the figures of its result."""
    rows = [row | {"method": method} for method in methods for row in records.to_dict("records")]
    template = plan.anatomies[0].name
    tasks = [
        RecordTask(
            row["path"],
            row["variant"],
            row["patient"] if row["part"] == LEARN else None,
            row["method"],
            template,
            plan.reading,
            file_stamps(Path(row["path"])),
            seeks_site=row["group"] == "lbbb" and row["variant"] == "dominant",
        )
        for row in rows
    ]
    outcomes = runner.map(run_record, RecordOutcome, tasks, stage, progress)
    table = pd.DataFrame(row | found.figures for row, found in zip(rows, outcomes, strict=True))
    table = table.reindex(columns=[*dict.fromkeys([*table, *NUMBERS, *WORDS])])
    return table.astype(dict.fromkeys(NUMBERS, float) | dict.fromkeys(WORDS, object))


def _section(rows: pd.DataFrame, name: str, part: str) -> Section:
    figures, bins, section = [], [], Section({"records": rows}, [])
    added = f"A group with fewer than {FEW} records is also given with {LEARN} added. {_OF_LEARN}"
    note = f"{_NOTE} {_OF_LEARN if part == LEARN else added}"
    for method, own in rows.groupby("method", sort=False):
        labels = {"case": name, "part": part, "method": method}
        title, found = f"{name}, part {part}: {method_label(str(method))}", scores(own, part)
        figures += [labels | asdict(score) for score in found]
        section.parts.append(Table(title, note, [*map(_written, found)]))
        dominant = own[(own["part"] == part) & (own["variant"] == "dominant")]
        if len(binned := calibration.calibration_bins(dominant)):
            bins += [labels | row for row in binned.to_dict("records")]
            figure = calibration.calibration_figure(binned)
            file = f"calibration-{name}-{method}"
            section.parts.append(Picture(file, f"{title}, calibration", calibration.NOTE, figure))
    tables = {"figures": figures, "calibration": bins}
    section.files.update({stem: pd.DataFrame(table) for stem, table in tables.items() if table})
    refused = rows.dropna(subset="error")[["record", "variant", "method", "error"]]
    refused.columns = ["Record", "Variant", "Method", "Why"]
    section.parts.append(Table(f"{name}: no result", "", refused.to_dict("records")))
    return section


def _written(score: Score) -> dict[str, str]:
    def text(value: float) -> str:
        return number(value, 3) if score.hits is None else number(100 * value, 0, "%")

    interval = ABSENT if np.isnan(score.low) else f"{text(score.low)} to {text(score.high)}"
    return {
        "Figure": score.figure,
        "Value": text(score.value),
        "95% interval": interval,
        "Count": str(score.count) if score.hits is None else f"{score.hits} of {score.count}",
        "Remark": score.remark,
    }
