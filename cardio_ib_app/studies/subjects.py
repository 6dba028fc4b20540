"""Bodies that no training saw, as the number of training bodies grows."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, portion
from cardio_ib_app.inverse.methods.nearest import Nearest
from cardio_ib_app.inverse.network.model import Training
from cardio_ib_app.learning.general_network.training import Schedule
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.studies.intervals import bootstrap_interval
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
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.catalogue import GENERAL, OWN, STUDIES, TWIN, method_label
from cardio_ib_app.studies.runner.general_trials import ExampleSet, GeneralTrial, run_general_trial
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import FULL, TEST_FRAMES_MS
from cardio_ib_app.studies.runner.trials import Runner, Trial, TrialScores, beat_table
from cardio_ib_app.synthesis.bodies import FORMS, varied_body
from cardio_ib_app.synthesis.library import LibrarySpec
from cardio_ib_app.synthesis.recipe import Recipe


@dataclass(frozen=True)
class Design:
    """The sizes that only this study has. The plan's `Size` gives the rest."""

    body_counts: tuple[int, ...]
    """These rise, and each divides the last."""
    beats_per_set: int
    test_bodies: int
    """As many other bodies calibrate the general network's intervals."""


_FULL = Design(body_counts=(1, 4, 16), beats_per_set=250, test_bodies=3)
_QUICK = Design(body_counts=(1, 2), beats_per_set=128, test_bodies=1)
_SCHEDULE = Schedule(batch_size=96, width=256)

# The shipped network's seeds begin at 2**32. A seed's remainder decides its body's form.
_FIRST_TEST_SEED, _FIRST_CALIBRATION_SEED, _FIRST_TRAINING_SEED = 2**20, 2**21, 2**22
_SEEDS_PER_RUN = 2**10
_GENERAL_SHARE = 0.6

_KEYS = ["method", "bodies", "seed"]
_JUDGED = ("mse", "at_r_healthy", "at_error_ms", "origin_error_mm")
_SHOWN = (*_JUDGED, "dice", "interval_coverage")


def run(plan: Plan, runner: Runner, progress: Progress) -> Findings:
    if plan.scar_kind != "resting":
        raise InputError("The subjects study uses both kinds of scar. Name no kind (--scar-kind).")
    methods = plan.chosen(STUDIES["subjects"].methods)
    design = _FULL if plan.size == FULL else _QUICK
    tests = []
    for number in range(design.test_bodies):
        progress(Update("Generating the test bodies", 0.0))
        tests.append(_beat_sets(plan, _test_body(number), number))
    general = _general_trials(plan, design, methods, sum(tests, ()))
    own = [trial for beat_sets in tests for trial in _own_trials(plan, methods, beat_sets)]

    runner.orders.extend(order for trial in general for order in trial.orders)
    share = _GENERAL_SHARE if general and own else float(not own)
    stage, report = "Training on other bodies", portion(progress, 0, share)
    scores = runner.map(run_general_trial, TrialScores, general, stage, report) if general else []
    stage, report = "Training on each test body", portion(progress, share, 1)
    scores += runner.run(own, stage, report) if own else []
    return _findings([*general, *own], scores)


def _test_body(number: int) -> Anatomy:
    """Returns a body that is taken as the patient's own, as imaged meshes are."""
    seed = _FIRST_TEST_SEED + number
    name = f"Body {number + 1}, {FORMS[seed % len(FORMS)]}"
    return replace(varied_body(seed), name=name, is_template=False)


def _beat_sets(plan: Plan, body: Anatomy, number: int) -> tuple[BeatSet, ...]:
    """Returns fresh beats of the usual recipe, of which two in three are paced as in training."""
    leads, count = named_lead_set(body.electrodes, plan.leads), plan.size.few_tests
    kinds = (
        ("paced", Recipe(paced_share=1.0), count),
        ("conducted", Recipe(paced_share=0.0), count // 2),
    )
    return tuple(
        BeatSet(name, LibrarySpec(body, leads, recipe, beats, seed, TEST_FRAMES_MS))
        for seed, (name, recipe, beats) in enumerate(kinds, _FIRST_TEST_SEED + len(kinds) * number)
    )


def _general_trials(
    plan: Plan, design: Design, methods: list[str], beat_sets: tuple[BeatSet, ...]
) -> list[GeneralTrial]:
    betas = {GENERAL: _SCHEDULE.beta, TWIN: None}
    held_out = range(_FIRST_CALIBRATION_SEED, _FIRST_CALIBRATION_SEED + design.test_bodies)
    calibration = tuple(ExampleSet(seed, seed, design.beats_per_set) for seed in held_out)
    # Twins lie far apart in this order, so that a worker seldom waits for another's examples.
    return [
        GeneralTrial(
            {"method": method, "bodies": bodies, "seed": seed},
            replace(_SCHEDULE, steps=plan.size.steps, beta=betas[method], seed=seed),
            _training_sets(design, bodies, seed),
            calibration,
            beat_sets,
        )
        for method, seed, bodies in product(betas, range(plan.seeds), design.body_counts)
        if method in methods
    ]


def _training_sets(design: Design, bodies: int, seed: int) -> tuple[ExampleSet, ...]:
    """Shares a fixed number of sets among the bodies.

    Each set draws its own leads and errors of geometry, so only the bodies become more varied.
    """
    first, sets = _FIRST_TRAINING_SEED + seed * _SEEDS_PER_RUN, design.body_counts[-1]
    return tuple(
        ExampleSet(first + body, first + number, design.beats_per_set)
        for body in range(bodies)
        for number in range(body, sets, bodies)
    )


def _own_trials(plan: Plan, methods: list[str], beat_sets: tuple[BeatSet, ...]) -> list[Trial]:
    """Returns the trials that learn in the test body. The nearest simulation has no seed."""
    body, leads, size = beat_sets[0].order.anatomy, beat_sets[0].order.leads, plan.size
    library = LibrarySpec.for_training(body, leads, Recipe(), size.beats, 0)
    learners: list[tuple[str, int, Training | Nearest]] = [
        (OWN, seed, Training(beats=size.beats, steps=size.steps, seed=seed))
        for seed in range(plan.seeds)
    ]
    learners.append((Nearest.name, 0, Nearest(beats=size.beats)))
    return [
        Trial({"method": method, "seed": seed, "anatomy": body.name}, settings, library, beat_sets)
        for method, seed, settings in learners
        if method in methods
    ]


def _findings(trials: list[GeneralTrial | Trial], scores: list[TrialScores]) -> Findings:
    beats = beat_table(trials, scores)
    keys = [*_KEYS, "anatomy", "beat_set"]
    beats = beats.reindex(columns=list(dict.fromkeys([*keys, *beats])))
    beats = beats.astype({"bodies": "Int64"} | dict.fromkeys(_SHOWN, float))
    beats.insert(len(keys), "beat", beats.groupby(keys, dropna=False).cumcount())
    # A conducted beat starts in several places at once.
    scored = beats.assign(
        origin_error_mm=beats["origin_error_mm"].where(beats["beat_set"] == "paced")
    )
    runs = group_statistics(scored, _KEYS)
    counts = scored.drop_duplicates(["anatomy", "beat_set", "beat"])["beat_set"].value_counts()
    return Findings(
        "Subjects",
        "The general network learns from the same number of beats, for the same number of steps, "
        "in more and more generated bodies. It is tested in "
        f"{_bodies(beats['anatomy'].nunique())} that it never saw, beside methods that learn "
        "in the test body itself. "
        f"Every method gets the same {counts['paced']} paced and "
        f"{counts['conducted']} conducted beats, which are fresh ones from the recipe that those "
        "methods learn from.",
        {"results": group_statistics(beats, keys), "beats": beats},
        [
            Picture(
                "bodies",
                "Error against the number of training bodies",
                "Lines are means over runs. The level ones are of methods that learn in the test "
                "body.",
                charts.by_bodies(runs, _SHOWN),
            ),
            _summary(runs),
            _by_body(scored),
            _twin_differences(scored),
            _claims(runs),
            _training(trials, scores),
        ],
        [trial for trial in trials if isinstance(trial, Trial)],
    )


def _named(method: object, bodies: object) -> dict[str, str]:
    learnt_in = "The test body" if bodies is None or pd.isna(bodies) else _bodies(bodies)
    return {"Method": method_label(str(method)), "Learnt in": learnt_in}


def _summary(runs: pd.DataFrame) -> Table:
    rows = [
        _named(*key)
        | {
            MEASURES[name].label: MEASURES[name].written(own[name].mean(), own[name].std())
            for name in _SHOWN
        }
        for key, own in runs.groupby(["method", "bodies"], sort=False, dropna=False)
    ]
    note = (
        "Means over all test beats, ± the standard deviation over runs if there are several. The "
        "origin is of paced beats alone. Dice counts a beat if it has a scar or is given one, and "
        "the method gives a scar map. The intervals are meant to hold 90% of the times."
    )
    return Table("On unseen bodies", note, rows)


def _by_body(beats: pd.DataFrame) -> Table:
    measure = MEASURES["at_error_ms"]
    rows = [
        _named(*key)
        | {
            str(body): measure.written(errors_ms.mean())
            for body, errors_ms in own.groupby("anatomy", sort=False)["at_error_ms"]
        }
        for key, own in beats.groupby(["method", "bodies"], sort=False, dropna=False)
    ]
    note = (
        f"Training bodies take these forms in turn: {', '.join(FORMS)}. A single one is therefore "
        "a whole heart."
    )
    return Table(f"{measure.label}, by test body", note, rows)


def _twin_differences(beats: pd.DataFrame) -> Table:
    ours, twins = (
        beats[beats["method"] == method]
        .groupby(["bodies", "anatomy", "beat_set", "beat"])[list(_JUDGED)]
        .mean()
        for method in (GENERAL, TWIN)
    )

    def written(name: str, differences: pd.Series) -> str:
        limits = bootstrap_interval(np.mean, differences.dropna().to_numpy())
        values = differences.mean(), *limits
        return "{} ({} to {})".format(*(MEASURES[name].written(one, sign="+") for one in values))

    rows = [
        {"Training bodies": str(bodies)}
        | {MEASURES[name].label: written(name, own[name]) for name in _JUDGED}
        for bodies, own in (ours - twins).dropna(how="all").groupby("bodies")
    ]
    note = (
        "The mean difference on the same beats, with its 95% bootstrap interval over those beats. "
        "The interval leaves out how much another seed, or other test bodies, would change it."
    )
    return Table("The stochastic network less its twin", note, rows)


def _claims(runs: pd.DataFrame) -> Table:
    by_bodies = dict(list(runs[runs["method"] == GENERAL].groupby("bodies")))
    twins, rows = runs[runs["method"] == TWIN], []
    for bodies, ours in by_bodies.items():
        claim = f"Stochastic beats deterministic, from {_bodies(bodies)}"
        rows += verdicts(claim, ours, twins[twins["bodies"] == bodies], _JUDGED)
    if by_bodies:
        fewest, most = runs["bodies"].agg(["min", "max"])
        rivals = {
            f"the one from {_bodies(fewest)}": by_bodies[fewest],
            "the body's own": runs[runs["method"] == OWN],
            "the nearest simulation": runs[runs["method"] == Nearest.name],
        }
        for name, rival in rivals.items():
            claim = f"The network from {_bodies(most)} beats {name}"
            rows += verdicts(claim, by_bodies[most], rival, _JUDGED)
    return claims_table(rows, "one seed, which draws the training bodies and the first weights")


def _bodies(count: object) -> str:
    return f"{count} {'body' if count == 1 else 'bodies'}"


def _training(trials: list[GeneralTrial | Trial], scores: list[TrialScores]) -> Table:
    def sizes(trial: GeneralTrial | Trial, found: TrialScores) -> dict[str, str]:
        settings = trial.schedule if isinstance(trial, GeneralTrial) else trial.settings
        beats = (
            found.figures["training_beats"] if isinstance(settings, Schedule) else settings.beats
        )
        if isinstance(settings, Nearest):
            return {"Beats": f"{beats:,}", "Steps": "None", "Batch": "None", "β": "None"}
        return {
            "Beats": f"{beats:,}",
            "Steps": f"{settings.steps:,}",
            "Batch": str(settings.batch_size),
            "β": f"{settings.beta:g}" if settings.beta else "None",
        }

    rows = {
        key: _named(*key) | sizes(trial, found)
        for trial, found in zip(trials, scores, strict=True)
        if trial.labels["seed"] == 0
        for key in [(trial.labels["method"], trial.labels.get("bodies"))]
    }
    shipped, usual = Schedule(), Training()
    note = (
        "These are of the first seed, and nothing is tuned. A beat whose wave dies out is dropped "
        f"from the general network's beats. That network is {_SCHEDULE.width} wide here and learns "
        f"from simulations alone, while the shipped one is {shipped.width} wide and has "
        f"{shipped.steps:,} steps of {shipped.batch_size} beats. Its intervals are calibrated on "
        "further bodies, which are neither learnt from nor tested. A body's own network usually "
        f"has {usual.beats:,} beats and {usual.steps:,} steps."
    )
    return Table("How much training each had", note, [*rows.values()])
