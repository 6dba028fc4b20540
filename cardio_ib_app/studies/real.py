"""Every method on real recordings, against whatever is known of them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cardio_ib_app.analysis.metrics import auc
from cardio_ib_app.analysis.summary import NOT_ASSESSED
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.render.palette import PAPER
from cardio_ib_app.render.wording import ABSENT
from cardio_ib_app.signals.lead_names import listed
from cardio_ib_app.studies.cohort.judging import judge_cohort
from cardio_ib_app.studies.cohort.records import is_cohort
from cardio_ib_app.studies.intervals import bootstrap_interval
from cardio_ib_app.studies.labels import LABELS_FILE, read_labels
from cardio_ib_app.studies.qrs_marks import has_marks, judge_qrs_marks
from cardio_ib_app.studies.real_cases import (
    FROM_VEST,
    Outcome,
    Task,
    find_tasks,
    folders_in,
    run_task,
)
from cardio_ib_app.studies.reports.charts import make_panels
from cardio_ib_app.studies.reports.findings import Findings, Measure, Picture, Section
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.catalogue import STUDIES, method_label
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.trials import Runner

_AGAINST_TRUTH = {
    "origin_error_mm": Measure("Origin error, mm", 1, better=-1),
    "at_r_healthy": Measure("AT r", 3),
    "at_error_ms": Measure("AT error, ms", 1, better=-1),
    "potential_r": Measure("Potential r", 2),
    "dice": Measure("Dice", 2),
}
_MEASURES = _AGAINST_TRUTH | {
    "ecg_r": Measure("QRS r", 3),
    "left_out_r": Measure("QRS r, leads left out", 3),
}
_AUC = Measure("AUC", 2)
_QUESTION = (
    "Every method has the same settings for all cases. A QRS correlation is weak evidence, and "
    "none at all for a linear method. A label is a reading of the same ECG, and agreeing with it "
    "is not validation against imaging."
)


def run(plan: Plan, runner: Runner, progress: Progress) -> Findings:
    if plan.data is None:
        raise InputError("The real study needs a folder of cases. Give one (--data).")
    if not (template := plan.anatomies[0]).is_template:
        raise InputError("Each case brings its own meshes. Leave yours out, or name a template.")
    methods = tuple(plan.chosen(STUDIES["real"].methods))
    folders = folders_in(plan.data)
    cohorts, marked = [*filter(is_cohort, folders)], [*filter(has_marks, folders)]
    if plan.part and not cohorts:
        raise InputError(
            f"{plan.data} holds no {LABELS_FILE} with a column part. Name no part (--part)."
        )
    skipped = [*cohorts, *marked]
    tasks = find_tasks(plan.data, template.name, methods, plan.reading, plan.rates_hz, skipped)
    sections = [judge_cohort(folder, methods, plan, runner, progress) for folder in cohorts]
    sections += [judge_qrs_marks(folder, plan, runner, progress) for folder in marked]
    if tasks:
        sections.append(_judge_cases(tasks, plan, runner, progress))
    return _joined(sections)


def _joined(sections: list[Section]) -> Findings:
    """Joins the tables of one name. Without cases, the cohorts' figures are the results."""
    names = dict.fromkeys(name for section in sections for name in section.files)
    files = {
        name: pd.concat([section.files[name] for section in sections if name in section.files])
        for name in names
    }
    if "figures" in files:
        files["figures"] = files["figures"].astype({"hits": "Int64"})
        files.setdefault("results", files["figures"])
    parts = [part for section in sections for part in section.parts]
    return Findings("Real recordings", _QUESTION, files, parts, [])


def _judge_cases(tasks: list[Task], plan: Plan, runner: Runner, progress: Progress) -> Section:
    labels, unmatched = _labels(tasks)
    outcomes = runner.map(run_task, Outcome, tasks, "Reconstructing the cases", progress)
    left_out = [{"File": name, "Why": why} for each in outcomes for name, why in each.left_out]
    if not (rows := [row for outcome in outcomes for row in outcome.rows]):
        raise InputError(f"No recording in {plan.data} could be used. {left_out[0]['Why']}")
    beats = pd.DataFrame(rows)
    beats = beats.reindex(columns=[*dict.fromkeys([*beats, *_MEASURES, "leads"])])
    beats = beats.astype(dict.fromkeys([*_MEASURES, "scar_fraction"], float))
    beats["label"] = [
        labels.get(key) for key in zip(beats["case"], beats["recording"], strict=True)
    ]

    known = beats[list(_AGAINST_TRUTH)].notna().any(axis=1)
    # A case's recordings with and without truth are not one sample.
    mixed = known.groupby(beats["case"]).transform("nunique") > 1
    beats["group"] = beats["case"].where(~mixed | known, beats["case"] + ", no truth")
    from_vest = beats["leads"] == FROM_VEST
    beats["group"] = beats["group"].where(~from_vest, beats["group"] + f", {FROM_VEST}")
    groups = beats.groupby(["group", "method"], sort=False)
    results = groups[list(_MEASURES)].median().join(groups.size().rename("recordings"))
    parts: list[Table | Picture] = [
        Table(
            "Every case and method",
            "Medians over a case's recordings, with a 95% bootstrap interval from five recordings "
            "up, and the worst. Recordings of one heart are not independent, so an interval says "
            "nothing of other hearts. What a method withholds is not scored, but is counted. Where "
            "a vest has a truth, the fit is also given only the 12 leads of the vest's electrodes "
            "that lie nearest to the standard places.",
            [_case_row(str(case), str(method), own) for (case, method), own in groups],
        ),
        *_label_tables(beats.dropna(subset="label")),
    ]
    if len(with_origin := beats[~from_vest].dropna(subset=["origin_error_mm", "at_r_healthy"])):
        note = "A point for each recording with a known origin, and a bar at the median."
        parts.insert(
            1, Picture("origins", "Origins and activation", note, _strip_plots(with_origin))
        )
    return Section(
        {
            "results": results.reset_index().rename(columns={"group": "case"}),
            "beats": beats.drop(columns="group"),
        },
        [*parts, Table("Left out", "", left_out + unmatched)],
    )


def _labels(tasks: list[Task]) -> tuple[dict[tuple[str, str], str], list[dict[str, str]]]:
    """Returns the labels by case and recording, and report rows for those that name no ECG."""
    labels: dict[tuple[str, str], str] = {}
    unmatched = []
    for case, folder in {task.case: task.folder for task in tasks if task.template}.items():
        stems = {Path(path).stem for task in tasks if task.case == case for path in task.recordings}
        own = read_labels(Path(folder), stems)
        labels |= {(case, stem): label for stem, label in own.items()}
        if unknown := [stem for stem in own if stem not in stems]:
            why = f"No ECG is named {listed(unknown)}."
            unmatched.append({"File": f"{case}/{LABELS_FILE}", "Why": why})
    return labels, unmatched


def _with_interval(measure: Measure, statistic: Callable[..., float], *samples: Array) -> str:
    text = measure.written(statistic(*samples))
    low, high = bootstrap_interval(statistic, *samples)
    return text if np.isnan(low) else f"{text} ({measure.written(low)} to {measure.written(high)})"


def _count(flags: pd.Series) -> str:
    known = flags.dropna()
    return f"{int(known.sum())} of {len(known)}" if len(known) else ABSENT


def _scar_count(beats: pd.DataFrame) -> str:
    """Counts the beats with scar among all that were looked at, and says how many could not be."""
    unassessed = beats["scar_status"] == NOT_ASSESSED
    text = _count(beats["scar_found"].mask(unassessed, False))
    return f"{text}; {unassessed.sum()} {NOT_ASSESSED}" if unassessed.any() else text


def _case_row(case: str, method: str, own: pd.DataFrame) -> dict[str, str]:
    row = {"Case": case, "Method": method_label(method), "n": str(len(own))}
    for name, measure in _MEASURES.items():
        values, row[measure.label] = own[name].dropna().to_numpy(), ABSENT
        if len(values):
            row[measure.label] = _with_interval(measure, np.median, values)
        if len(values) > 1:
            worst = values.min() if measure.better > 0 else values.max()
            row[measure.label] += f"; worst {measure.written(worst)}"
    return row | {
        "Origin or times withheld": _count(own["withheld"].notna()),
        "Scar found": _scar_count(own),
        "Flagged": _count(own["flagged"]),
    }


def _label_tables(beats: pd.DataFrame) -> list[Table]:
    rows = []
    for (case, method), own in beats.groupby(["case", "method"], sort=False):
        label, lag_ms = own["label"], own["lv_after_rv_ms"]
        scar = own["scar_fraction"].mask(own["scar_status"] == NOT_ASSESSED, 0.0)
        normal, infarct = label == "normal", label.str.endswith("infarct")
        with_wall = own[label.isin(["anterior_infarct", "inferior_infarct"]) & scar.notna()]
        excess = with_wall["anterior_scar"] - with_wall["inferior_scar"]
        samples = [scar[which].dropna().to_numpy() for which in (infarct, normal)]
        rows.append(
            {
                "Case": str(case),
                "Method": method_label(str(method)),
                "LV later, in left block": _count(lag_ms[label == "lbbb"] > 0),
                "RV later, in right block": _count(lag_ms[label == "rbbb"] < 0),
                "AUC of scar fraction": _with_interval(_AUC, auc, *samples)
                if all(map(len, samples))
                else ABSENT,
                "Normals with scar found": _scar_count(own[normal]),
                "Infarcts with scar found": _scar_count(own[infarct]),
                "More scar in the labelled wall": _count(
                    excess.where(with_wall["label"] == "anterior_infarct", -excess) > 0
                ),
                "Normals flagged": _count(own["flagged"][normal]),
            }
        )
    note = (
        "The LV is its lateral wall. The AUC is of infarcts against normals. Scar from 12 leads is "
        "inferred on a template, and is not validated against imaging."
    )
    return [Table("Against the labels", note, rows)]


def _strip_plots(beats: pd.DataFrame) -> Figure:
    methods = beats.groupby("method", sort=False)
    figure, panels = make_panels(1, 2, 1.0 + 0.35 * len(methods), share="row")
    for axes, name in zip(panels.flat, ("origin_error_mm", "at_r_healthy"), strict=True):
        for row, (_, own) in enumerate(methods):
            axes.plot(own[name], np.full(len(own), row), "o", ms=4, alpha=0.6, color=PAPER.cursor)
            axes.plot(own[name].median(), row, "|", ms=16, mew=2, color=PAPER.text)
        axes.set_yticks(range(len(methods)), [method_label(str(method)) for method, _ in methods])
        axes.set(xlabel=_MEASURES[name].label, ylim=(len(methods) - 0.5, -0.5))
    return figure
