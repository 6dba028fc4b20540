"""Whether a stochastic latent space flattens the loss, and so narrows the generalisation gap."""

import numpy as np
import pandas as pd

from cardio_ib_app.core.progress import Progress, portion
from cardio_ib_app.studies.reports import charts
from cardio_ib_app.studies.reports.findings import (
    Findings,
    Picture,
    by_method,
    claims_table,
    verdicts,
)
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.catalogue import STUDIES, method_label
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import FAMILIAR, LEVELS
from cardio_ib_app.studies.runner.trials import Runner, Trial, TrialScores
from cardio_ib_app.studies.runner.tuning import TUNING_SHARE, settings_for, tune

_TWIN = "svs-deterministic"
_DERIVATIVES = ("first_derivative", "mixed_second_derivative")


def run(plan: Plan, runner: Runner, progress: Progress) -> Findings:
    methods = plan.chosen(STUDIES["flatness"].methods)
    choices, tuning = tune(plan.protocols()[0], methods, runner, progress)
    trials = [
        Trial(
            {"anatomy": protocol.anatomy.name, "method": method, "seed": seed},
            settings_for(protocol, method, choices[method], seed),
            protocol.training(),
            tuple(
                BeatSet(level, protocol.test(level, 2 * plan.size.few_tests)) for level in LEVELS
            ),
            probe="derivatives",
        )
        for protocol, seed in plan.runs()
        for method in methods
    ]
    marks = runner.run(trials, "Training and measuring", portion(progress, TUNING_SHARE, 1))
    results = pd.DataFrame(
        trial.labels | _figures(found) for trial, found in zip(trials, marks, strict=True)
    )
    claims = [
        row
        for method in ("svs", "svs-noise-only")
        for row in verdicts(
            f"Lower for {method_label(method)} than for the deterministic twin",
            results[results["method"] == method],
            results[results["method"] == _TWIN],
            (*_DERIVATIVES, "gap"),
        )
    ]
    return Findings(
        "Flatness",
        "The derivatives are those of the squared error over w, standardised by its spread in "
        "training, on fresh beats from the training range. The gap is the MSE at the three unseen "
        "levels less the MSE on those beats. “Noise only” has fixed latent noise and no KL term.",
        {"results": results},
        [
            Table(
                "Derivatives and gap",
                "Mean ± standard deviation over runs. Derivatives are the norms of the gradient, "
                "and of the Hessian without its diagonal.",
                by_method(results, (*_DERIVATIVES, "validation_mse", "unseen_mse", "gap")),
            ),
            claims_table(claims),
            Picture(
                "flatness",
                "Gap against derivatives",
                "A point for each run.",
                charts.gap_against(results, _DERIVATIVES),
            ),
            tuning,
        ],
        trials,
    )


def _figures(marks: TrialScores) -> dict[str, float]:
    familiar, unseen = (
        float(
            np.mean(
                [beat["mse"] for beat in marks.beats if (beat["beat_set"] == FAMILIAR) == wanted]
            )
        )
        for wanted in (True, False)
    )
    errors = {"validation_mse": familiar, "unseen_mse": unseen, "gap": unseen - familiar}
    return marks.figures | errors
