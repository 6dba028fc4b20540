"""Scars and origins that training never saw."""

import pandas as pd

from cardio_ib_app.core.progress import Progress, portion
from cardio_ib_app.studies.reports import charts
from cardio_ib_app.studies.reports.findings import (
    MEASURES,
    Findings,
    Picture,
    by_method,
    claims_table,
    group_statistics,
    verdicts,
)
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.reports.gallery import draw_gallery
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.catalogue import NETWORKS, PLAIN, STUDIES, method_label
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import LEFT_OUT_MM, LEVELS, TESTED_MM, level_label
from cardio_ib_app.studies.runner.trials import Runner, Trial, beat_table
from cardio_ib_app.studies.runner.tuning import TUNING_SHARE, is_network, settings_for, tune

_TABLED = ("mse", "tmp_r", "at_r", "at_r_healthy", "dice", "origin_error_mm")
_JUDGED = ("mse", "tmp_r", "at_r_healthy", "dice")
_CLAIMS = {
    "Stochastic svs beats deterministic": ("svs", "svs-deterministic"),
    "Stochastic svs-L beats deterministic": ("svs-l", "svs-l-deterministic"),
    "svs beats svs-L": ("svs", "svs-l"),
    "svs beats nearest simulation": ("svs", "nearest"),
}
_PLAIN_NAMES = {name: name + PLAIN for name in NETWORKS}
_PLAIN_CLAIMS = {
    f"{claim} (plain)": (_PLAIN_NAMES[favourite], _PLAIN_NAMES.get(rival, rival))
    for claim, (favourite, rival) in _CLAIMS.items()
}
_SIGNATURE_NOTE = (
    " “Plain” networks are the paper's. The others add a head that finds scar from its ST map, and "
    "a linear path to that head past the LSTMs, so that it can find scar where training had none."
)
_PAPER = {
    "svs": ("0.037", "0.885", "0.885", "0.645"),
    "svs-deterministic": ("0.075", "0.77", "0.12", "0.01"),
    "svs-l": ("0.068", "0.838", "0.601", "0.28"),
    "svs-l-deterministic": ("0.067", "0.84", "0.57", "0.165"),
    "greensite": ("–", "–", "0.514", "0.138"),
}


def run(plan: Plan, runner: Runner, progress: Progress) -> Findings:
    ablations = list(_PLAIN_NAMES.values()) if plan.scar_kind == "resting" else []
    methods = plan.chosen(STUDIES["pathology"].methods_for(plan.scar_kind))
    choices, tuning = tune(plan.protocols()[0], methods, runner, progress)
    trials = [
        Trial(
            {"anatomy": protocol.anatomy.name, "method": method, "seed": seed},
            settings_for(protocol, method, choices[method], seed),
            protocol.training(),
            tuple(BeatSet(level, protocol.test(level)) for level in LEVELS),
        )
        for protocol, seed in plan.runs()
        for method in methods
        if seed == 0 or is_network(method)
    ]
    marks = runner.run(trials, "Training and testing", portion(progress, TUNING_SHARE, 1))
    beats = beat_table(trials, marks).rename(columns={"beat_set": "level"})
    first = beats[beats["seed"] == 0]
    runs = group_statistics(beats, ["anatomy", "method", "seed"])
    levels = group_statistics(first, ["method", "level"])
    examples = dict(zip(methods, (found.first_maps for found in marks), strict=False))
    # One plain network is enough to show what the signature head adds.
    pictured = [each for each in methods if each not in ablations[1:]] or methods
    name = plan.anatomies[0].name
    parts: list[Table | Picture] = [
        Table(
            "All anatomies and levels",
            "Mean ± standard deviation over test beats." + (_SIGNATURE_NOTE if ablations else ""),
            by_method(first, _TABLED),
        ),
        _papers_table(),
        _claims(runs),
        Picture(
            "levels",
            "By level",
            "Means over anatomies.",
            charts.by_level(levels[levels["method"].isin(pictured)]),
        ),
        Picture(
            "examples",
            "Example reconstructions",
            f"The first test beat of each level in {name}, seen from where its scar and origin "
            "show best. Grey is scar.",
            draw_gallery(plan.anatomies[0], {each: examples[each] for each in pictured}),
        ),
        _by_level(levels),
    ]
    if plan.seeds > 1:
        seeded = runs[(runs["anatomy"] == name) & runs["method"].map(is_network)]
        note = f"Mean ± standard deviation over {plan.seeds} seeds, in {name}."
        parts.append(Table("Spread over seeds", note, by_method(seeded, _TABLED)))
    return Findings(
        f"Pathology, with {plan.scar_kind} scar",
        f"Training leaves out origins within {LEFT_OUT_MM:g} mm of one point, and scar centres "
        f"within {LEFT_OUT_MM:g} mm of another. A “high” level tests within {TESTED_MM:g} mm of "
        "that point, and a “low” one on fresh beats from the training range. These distances "
        "shrink with a heart that is smaller than an adult's.",
        {
            "results": group_statistics(first, ["anatomy", "method", "level"]),
            "runs": runs,
            "beats": beats,
        },
        [*parts, tuning],
        trials,
    )


def _papers_table() -> Table:
    labels = [MEASURES[name].label for name in ("mse", "tmp_r", "at_r", "dice")]
    return Table(
        "The paper's Table 1",
        "Ghimire et al., IPMI 2019. Its hearts are not public, so the tables are not a contest.",
        [
            {"Method": method_label(method)} | dict(zip(labels, figures, strict=True))
            for method, figures in _PAPER.items()
        ],
    )


def _claims(runs: pd.DataFrame) -> Table:
    rows = []
    for claim, (favourite, rival) in (_CLAIMS | _PLAIN_CLAIMS).items():
        ours = runs[runs["method"] == favourite]
        keys = ["anatomy", "seed"] if is_network(rival) else ["anatomy"]
        theirs = ours[keys].merge(runs[runs["method"] == rival], on=keys)
        rows += verdicts(claim, ours, theirs, _JUDGED)
    return claims_table(rows)


def _by_level(levels: pd.DataFrame) -> Table:
    names = (*_JUDGED, "origin_error_mm", "interval_coverage", "origin_in_region")
    return Table(
        "Each level",
        "Means over anatomies. Intervals and regions are meant to hold 0.9 in the training range.",
        [
            {"Method": method_label(row["method"]), "Level": level_label(row["level"])}
            | {MEASURES[name].label: MEASURES[name].written(row[name]) for name in names}
            for row in levels.to_dict("records")
        ],
    )
