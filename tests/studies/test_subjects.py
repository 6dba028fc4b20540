from dataclasses import asdict, replace

import pandas as pd
import pytest

from cardio_ib_app import InputError
from cardio_ib_app.core.progress import silent
from cardio_ib_app.learning.general_network import calibration
from cardio_ib_app.studies import subjects
from cardio_ib_app.studies.runner import general_trials
from cardio_ib_app.studies.runner.general_trials import GeneralTrial
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import Size
from cardio_ib_app.studies.runner.request import StudyRequest
from cardio_ib_app.studies.runner.run import run_study
from cardio_ib_app.studies.runner.trials import TrialScores


@pytest.fixture(autouse=True)
def _ready_made_bodies(standard, monkeypatch):
    monkeypatch.setattr(subjects, "varied_body", lambda seed: standard)
    monkeypatch.setattr(general_trials, "_latest_body", lambda seed: standard)


class StandInRunner:
    """Gives each beat one value for every measure, which the trial's labels decide."""

    def __init__(self):
        self.orders, self.trials = [], []

    def map(self, work, kind, trials, stage, progress):
        return self.run(trials, stage, progress)

    def run(self, trials, stage, progress):
        self.trials += trials
        return [self._scores(**trial.labels, sets=trial.beat_sets) for trial in trials]

    def _scores(self, method, seed, sets, bodies=1, anatomy=None):
        error = {"general": 16, "general-deterministic": 32, "own": 0.5, "nearest": 9}[method]
        beats = [
            {"anatomy": each.order.anatomy.name, "beat_set": each.name}
            | dict.fromkeys(subjects._SHOWN, error / bodies + seed + 3 * (each.name == "conducted"))
            for each in sets
            for _ in range(each.order.count)
        ]
        return TrialScores(beats, {}, {"training_beats": 4000})


def run_with_stand_ins(monkeypatch, **options):
    monkeypatch.setattr("cardio_ib_app.studies.intervals._RESAMPLES", 10)
    findings = subjects.run(Plan((), **options), runner := StandInRunner(), silent)
    tables = {part.title: part.rows for part in findings.parts[1:]}
    return runner.trials, tables


def test_only_the_bodies_vary_and_the_tables_compare_like_with_like(monkeypatch):
    trials, tables = run_with_stand_ins(monkeypatch, seeds=2)
    general = [trial for trial in trials if isinstance(trial, GeneralTrial)]
    for ours, twin in zip(general[:6], general[6:], strict=True):
        assert ours.schedule.beta > 0
        assert (twin.schedule, twin.training) == (replace(ours.schedule, beta=None), ours.training)
        assert len({each.body_seed for each in ours.training}) == ours.labels["bodies"]
        assert sum({each.seed: each.count for each in ours.training}.values()) == 4000
    assert len({trial.schedule.steps for trial in general}) == 1

    learnt = {each.body_seed for trial in general for each in trial.training}
    calibrating = {each.body_seed for each in general[0].calibration}
    tested = {subjects._FIRST_TEST_SEED + number for number in range(3)}
    assert len(learnt | calibrating | tested) == 2 * 16 + 3 + 3
    assert max(learnt | calibrating | tested) < 2**32
    for own in trials[len(general) :]:
        for beat_set in own.beat_sets:
            assert beat_set in general[0].beat_sets
            assert beat_set.order.seed != own.training.seed
            assert asdict(beat_set.order.recipe) | {"paced_share": 0.68} == asdict(
                own.training.recipe
            )

    summary = [
        (row["Learnt in"], row["AT error, ms"], row["Origin error, mm"])
        for row in tables["On unseen bodies"]
    ]
    assert summary[2] == ("16 bodies", "2.5 ± 0.7", "1.5 ± 0.7")
    assert summary[6:] == [
        ("The test body", "2.0 ± 0.7", "1.0 ± 0.7"),
        ("The test body", "10.0", "9.0"),
    ]
    differences = [row["AT error, ms"] for row in tables["The stochastic network less its twin"]]
    assert differences == [f"−{ms}.0 (−{ms}.0 to −{ms}.0)" for ms in (16, 4, 1)]
    verdicts = [row["Verdict"] for row in tables["The claims"] if row["Measure"] == "MSE"]
    assert verdicts == ["Held"] * 4 + ["Did not hold", "Held"]
    assert [row["Beats"] for row in tables["How much training each had"]] == ["4,000"] * 6 + [
        "2,500"
    ] * 2


def test_a_method_that_needs_no_other_bodies_can_be_studied_alone(monkeypatch):
    _, tables = run_with_stand_ins(monkeypatch, methods=("nearest",))
    assert [row["Method"] for row in tables["On unseen bodies"]] == ["Nearest simulation"]
    assert tables["The claims"] == []


@pytest.mark.usefixtures("quick_trials")
@pytest.mark.long
def test_general_networks_are_trained_scored_and_their_beats_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(subjects, "_QUICK", subjects.Design((1,), 2, test_bodies=1))
    monkeypatch.setattr(subjects, "_SCHEDULE", replace(subjects._SCHEDULE, batch_size=4, width=64))
    monkeypatch.setattr(subjects, "_FIRST_CALIBRATION_SEED", subjects._FIRST_TRAINING_SEED)
    monkeypatch.setattr("cardio_ib_app.learning.general_network.recorder._GEOMETRIES", 1)
    monkeypatch.setattr("cardio_ib_app.synthesis.beat_sets._GEOMETRIES", 2)
    monkeypatch.setattr(calibration, "_BEATS", 32)
    monkeypatch.setattr("cardio_ib_app.studies.reports.report._DPI", 30)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    plan = Plan((), ("general", "general-deterministic"), size=Size(64, 10, 2, 2))
    run_study("subjects", plan, tmp_path / "out", device="cpu")
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    assert list(zip(results["method"], results["beat_set"], results["beats"], strict=True)) == [
        (method, *kind) for method in plan.methods for kind in (("paced", 2), ("conducted", 1))
    ]
    assert results["at_error_ms"].nunique() == 4
    assert not [*(tmp_path / "cardio-ib" / "study-beats").glob("*/*")]


def test_an_anatomy_or_a_kind_of_scar_is_refused(tmp_path):
    with pytest.raises(InputError, match="generates its own bodies"):
        StudyRequest("subjects", tmp_path, "dilated")
    with pytest.raises(InputError, match="both kinds of scar"):
        subjects.run(Plan((), scar_kind="healed"), StandInRunner(), silent)
