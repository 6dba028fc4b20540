"""The networks as generative models, the measures' own validation, and the trust check's worth."""

import numpy as np
import pandas as pd

from cardio_ib_app.analysis.trust import UNUSUAL_PERCENTILE
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, portion
from cardio_ib_app.inverse.network.model import VARIANTS, Training
from cardio_ib_app.studies import warps
from cardio_ib_app.studies.reports import specificity_charts as charts
from cardio_ib_app.studies.reports.findings import MEASURES, Findings, Measure, Picture
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.catalogue import STUDIES, method_label
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.probes import comparison_sizes
from cardio_ib_app.studies.runner.protocol import FAMILIAR, LEVELS, Protocol, level_label
from cardio_ib_app.studies.runner.store import stored_library
from cardio_ib_app.studies.runner.trials import Runner, Trial, beat_table
from cardio_ib_app.studies.runner.tuning import TUNING_SHARE, settings_for, tune
from cardio_ib_app.synthesis.library import VALIDATION_BEATS

_BETAS = (0.0003, Training.beta, 0.03, 0.3, 3.0)
_MEASURED = ("specificity", "generalisation")
_IMAGES = 150
_IMAGED_MS = 200.0


def run(plan: Plan, runner: Runner, progress: Progress) -> Findings:
    methods, first = plan.chosen(STUDIES["specificity"].methods), plan.protocols()[0]
    choices, tuning = tune(first, methods, runner, progress)
    trials = []
    for protocol, seed in plan.runs():
        for method in methods:
            swept = _BETAS if method == "svs" else (Training.beta,)
            for beta in swept if VARIANTS[method].stochastic else (None,):
                choice = choices[method] | ({} if beta is None else {"beta": beta})
                judged = method == methods[0] and beta in (None, Training.beta)
                trials.append(
                    Trial(
                        {
                            "anatomy": protocol.anatomy.name,
                            "method": method,
                            "beta": beta,
                            "seed": seed,
                        },
                        settings_for(protocol, method, choice, seed),
                        protocol.training(),
                        _beat_sets(protocol, judged),
                        probe="specificity",
                        with_trust=judged,
                    )
                )
    marks = runner.run(trials, "Training and sampling", portion(progress, TUNING_SHARE, 0.95))
    beats = beat_table(trials, marks).rename(columns={"beat_set": "level"})
    results = pd.DataFrame(
        trial.labels
        | found.figures
        | {"validation_mse": np.mean([b["mse"] for b in found.beats if b["beat_set"] == FAMILIAR])}
        for trial, found in zip(trials, marks, strict=True)
    )
    checked = beats.dropna(subset="percentile")

    images = runner.on_device(lambda device: _images(first, device), progress)
    curves = warps.validate(images, 4 * len(images), portion(progress, 0.95, 1))
    slopes = warps.sensitivities(curves)
    training, syntheses = comparison_sizes(first.training())
    return Findings(
        "Specificity and generalisation",
        "Specificity (S) is the mean distance from a synthesis to the nearest training item, and "
        "generalisation (G) from a training item to the nearest synthesis. Lower is better.",
        {"results": results, "warps": curves, "sensitivity": slopes, "trust": checked},
        [
            Table(
                "The networks",
                f"The symmetric shuffle distance between TMP sequences, for {training} training "
                f"beats and {syntheses} syntheses. Means over runs, ± their mean standard error. "
                "The simulator's fresh beats show what a perfect model would score.",
                _networks(results),
            ),
            Picture("networks", "Across β", "Bars are standard errors.", charts.by_beta(results)),
            *_validation(images, curves, slopes),
            _trust_table(checked),
            Picture(
                "trust",
                "Error against the ECG's percentile",
                f"A point for each test beat. Those beyond {UNUSUAL_PERCENTILE:g} are flagged.",
                charts.error_by_percentile(checked),
            ),
            tuning,
        ],
        trials,
    )


def _beat_sets(protocol: Protocol, every_level: bool) -> tuple[BeatSet, ...]:
    if every_level:
        return tuple(BeatSet(level, protocol.test(level)) for level in LEVELS)
    return (BeatSet(FAMILIAR, protocol.test(FAMILIAR)),)


def _images(protocol: Protocol, device: str) -> Array:
    order = protocol.training()
    tmp = stored_library(order, device).tmp[VALIDATION_BEATS:][:_IMAGES]
    excited = tmp[..., order.frames_ms < _IMAGED_MS].mean(axis=2) / 255
    return warps.short_axis_images(protocol.anatomy.grid, excited)


def _networks(results: pd.DataFrame) -> list[dict[str, str]]:
    def cells(own: pd.DataFrame, prefix: str = "") -> dict[str, str]:
        return {
            MEASURES[name].label: MEASURES[name].written(
                *own[[prefix + name, f"{prefix}{name}_se"]].mean()
            )
            for name in _MEASURED
        }

    mse = MEASURES["validation_mse"]
    rows = [
        {"Model": method_label(str(method)), "β": "" if np.isnan(beta) else f"{beta:g}"}
        | cells(own)
        | {mse.label: mse.written(own["validation_mse"].mean())}
        for (method, beta), own in results.astype({"beta": float}).groupby(
            ["method", "beta"], sort=False, dropna=False
        )
    ]
    return [*rows, {"Model": "The simulator", "β": ""} | cells(results, "fresh_") | {mse.label: ""}]


def _validation(images: Array, curves: pd.DataFrame, slopes: pd.DataFrame) -> list[Picture | Table]:
    counts = warps.WARP_COUNTS[::3]
    return [
        Picture(
            "warped",
            "The validation's images",
            f"{len(images)} short-axis slices, of the mean TMP over activation. Each warp pushes a "
            f"patch aside by up to {warps.WARP_SHIFT_PX:g} of the {warps.SIDE_PX} pixels. A linear "
            f"model keeps {warps.EXPLAINED:.0%} of the warped images' variance.",
            charts.warp_examples(
                {
                    count: (stack, warps.linear_syntheses(stack, 3))
                    for count, stack in zip(counts, warps.warped(images, counts), strict=True)
                }
            ),
        ),
        Picture(
            "warps",
            "S and G against warps",
            "The linear model's syntheses against the unwarped images, with standard errors. "
            "Euclidean distance is the root mean square difference.",
            charts.by_warps(curves, slopes),
        ),
        Table(
            "Sensitivity",
            "The slope of each curve, in standard errors per warp.",
            [
                {"Distance": distance, "S": f"{specificity:.2f}", "G": f"{generalisation:.2f}"}
                for distance, specificity, generalisation in slopes.to_numpy()
            ],
        ),
    ]


def _trust_table(beats: pd.DataFrame) -> Table:
    mse, rank_r = MEASURES["mse"], Measure("Rank correlation with MSE")
    levels = {level_label(str(level)): own for level, own in beats.groupby("level", sort=False)}
    rows = []
    for name, own in (levels | {"All": beats}).items():
        flagged = own["flagged"].astype(bool)
        rows.append(
            {
                "Level": name,
                "Flagged": f"{flagged.mean():.0%}",
                "Median percentile": f"{own['percentile'].median():.0f}",
                "MSE if passed": mse.written(own["mse"][~flagged].mean()),
                "MSE if flagged": mse.written(own["mse"][flagged].mean()),
                rank_r.label: rank_r.written(own["percentile"].rank().corr(own["mse"].rank())),
            }
        )
    method = method_label(beats["method"].iloc[0])
    return Table("The trust check against the true error", f"For {method}.", rows)
