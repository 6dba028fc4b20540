"""A patient whose heart, electrodes or torso are not where the model has them."""

from dataclasses import replace
from itertools import product

import pandas as pd

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, portion
from cardio_ib_app.inverse.network.model import VARIANTS
from cardio_ib_app.studies.reports import charts
from cardio_ib_app.studies.reports.findings import (
    MEASURES,
    Findings,
    Picture,
    claims_table,
    group_statistics,
    verdicts,
)
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.beat_sets import BeatSet, Change
from cardio_ib_app.studies.runner.catalogue import STUDIES, method_label
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import FAMILIAR
from cardio_ib_app.studies.runner.trials import Runner, Trial, beat_table
from cardio_ib_app.studies.runner.tuning import TUNING_SHARE, settings_for, tune

_STUDY = STUDIES["geometry"]
_RANGES_DEG = (4.0, 10.0)
_BETAS = (0.0003, 0.003, 0.03, 0.3)
_ANGLES_DEG = range(-20, 21, 5)
_CHANGES = {f"Turned {angle}°": Change(turn_deg=angle) for angle in _ANGLES_DEG} | {
    "Vest 20 mm low": Change(electrodes_lower_mm=20),
    "Electrodes ± 10 mm": Change(electrode_scatter_mm=10),
    "Unseen torso": Change(torso_scale=(1.1, 1.2, 1.0)),
}
_FARTHEST = "Turned ±20°"
_JUDGED = ("mse", "at_r_healthy", "dice")


def run(plan: Plan, runner: Runner, progress: Progress) -> Findings:
    if plan.scar_kind != "resting":
        raise InputError("The geometry study uses resting scar. Choose that kind (--scar-kind).")
    if any(anatomy.given_transfer for anatomy in plan.anatomies):
        raise InputError(
            "The geometry study moves the heart and the electrodes, which a ready-made transfer "
            "matrix fixes. Give a torso and leave the matrix out."
        )
    networks = plan.chosen(_STUDY.methods) if plan.methods else _STUDY.usual
    methods = [name + twin for name in networks for twin in ("", "-deterministic")]
    choices, tuning = tune(plan.protocols()[0], methods, runner, progress)
    trials = []
    for (protocol, seed), range_deg, method in product(plan.runs(), _RANGES_DEG, methods):
        turned = replace(protocol, recipe=replace(protocol.recipe, upright_turn_deg=range_deg))
        order = protocol.test(FAMILIAR, plan.size.few_tests)
        beat_sets = tuple(BeatSet(name, order, change) for name, change in _CHANGES.items())
        for beta in _BETAS if VARIANTS[method].stochastic else (None,):
            choice = choices[method] | ({"beta": beta} if beta else {})
            labels = {"anatomy": protocol.anatomy.name, "method": method, "beta": beta}
            labels |= {"range_deg": range_deg, "seed": seed}
            settings = settings_for(turned, method, choice, seed)
            trials.append(Trial(labels, settings, turned.training(), beat_sets))
    marks = runner.run(trials, "Training and testing", portion(progress, TUNING_SHARE, 1))

    beats = beat_table(trials, marks).rename(columns={"beat_set": "change"})
    beats["turn_deg"] = [_CHANGES[name].turn_deg for name in beats["change"]]
    keys = ["anatomy", "method", "beta", "range_deg", "seed", "change"]
    results = group_statistics(beats, [*keys, "turn_deg"])
    named = results.assign(network=list(map(_name, results["method"], results["beta"])))
    is_turn = named["change"].str.startswith("Turned")
    farthest = named[named["turn_deg"].abs() == max(_ANGLES_DEG)].assign(change=_FARTHEST)
    shown = pd.concat([named[named["change"] == "Turned 0°"], farthest, named[~is_turn]])
    runs = group_statistics(shown[["network", *keys, *_JUDGED]], ["network", *keys])
    ranges = " or ".join(f"{range_deg:g}°" for range_deg in _RANGES_DEG)
    return Findings(
        "Geometry",
        "Networks are trained with the heart turned about the body's long axis, by up to "
        f"{ranges} either way, and tested on fresh beats from the training range in other "
        "geometries. The unseen torso is 10% wider and 20% deeper.",
        {"results": results, "beats": beats},
        [
            Picture(
                "rotation",
                "Error against rotation",
                "The shaded band is the training range. Lines are means over runs.",
                charts.by_rotation(named[is_turn], _JUDGED),
            ),
            *(_table(runs, name) for name in _JUDGED),
            _claims(runs[runs["change"] == _FARTHEST]),
            tuning,
        ],
        trials,
    )


def _name(method: str, beta: float) -> str:
    label = method_label(method)
    return label.replace("stochastic", f"β = {beta:g}") if VARIANTS[method].stochastic else label


def _table(runs: pd.DataFrame, name: str) -> Table:
    rows = [
        {"Network": str(network), "Trained to": f"±{range_deg:g}°"}
        | {
            str(change): MEASURES[name].written(values.mean(), values.std())
            for change, values in own.groupby("change", sort=False)[name]
        }
        for (range_deg, network), own in runs.groupby(["range_deg", "network"], sort=False)
    ]
    return Table(MEASURES[name].label, "Mean ± standard deviation over runs.", rows)


def _claims(runs: pd.DataFrame) -> Table:
    rows = []
    stochastic = runs.dropna(subset="beta").groupby(["range_deg", "network", "method"], sort=False)
    for (range_deg, network, method), ours in stochastic:
        twin = runs[
            (runs["method"] == f"{method}-deterministic") & (runs["range_deg"] == range_deg)
        ]
        claim = f"{network} beats its twin at ±20°, trained to ±{range_deg:g}°"
        rows += verdicts(claim, ours, twin, _JUDGED)
    return claims_table(rows)
