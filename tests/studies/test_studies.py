import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cardio_ib_app import InputError
from cardio_ib_app.anatomy.model import GivenTransfer
from cardio_ib_app.core.progress import Cancelled
from cardio_ib_app.core.workers import open_executor, run_tasks
from cardio_ib_app.studies import flatness, geometry
from cardio_ib_app.studies.reports.findings import verdicts
from cardio_ib_app.studies.reports.folder import read_study
from cardio_ib_app.studies.runner import tuning
from cardio_ib_app.studies.runner.beat_sets import Change
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import LEVELS, Size
from cardio_ib_app.studies.runner.run import run_study
from cardio_ib_app.studies.runner.trials import Trial, TrialScores, run_trial

TINY = Size(beats=64, steps=10, tests=3, few_tests=2)
METHODS = ("svs-deterministic-plain", "nearest", "mean")


@pytest.fixture(autouse=True)
def _short_grids(monkeypatch):
    monkeypatch.setattr(tuning, "_NETWORK_GRID", {"learning_rate": (0.004,)})
    monkeypatch.setattr(tuning, "_SHORTER", 1)
    monkeypatch.setitem(tuning._GRIDS, "nearest", {"neighbours": (2, 64)})
    monkeypatch.setattr("cardio_ib_app.studies.reports.report._DPI", 30)


@pytest.mark.long
def test_pathology_resumes_and_a_cluster_that_loses_a_worker_agrees(standard, tmp_path, cluster):
    plan, local, remote = Plan((standard,), METHODS, size=TINY), tmp_path / "a", tmp_path / "b"

    def stop(update):
        if update.stage.startswith("Training and testing: 2"):
            raise Cancelled

    with pytest.raises(Cancelled):
        run_study("pathology", plan, local, workers=2, progress=stop)
    finished = {path: path.stat().st_mtime_ns for path in (local / "trials").iterdir()}
    run_study("pathology", plan, local, workers=1)
    assert len(finished) == len([*(local / "trials").iterdir()]) - 1 == 6
    assert finished == {path: path.stat().st_mtime_ns for path in finished}

    results = pd.read_csv(local / "results.csv")
    assert list(zip(results["method"], results["level"], results["beats"], strict=True)) == [
        (method, level, 3) for method in METHODS for level in LEVELS
    ]
    means = results.groupby("method")[["mse", "at_r_healthy"]].mean()
    assert means.loc["nearest", "at_r_healthy"] > means.loc["mean", "at_r_healthy"]
    page = (local / "report.html").read_text()
    assert page.count('src="data:image/png') == page.count("src=") == 2
    assert f"{means.loc['nearest', 'mse']:.4f} ±" in page
    contents = read_study(local)
    assert (len(contents.plates), len(contents.tables[-1].rows)) == (2, len(results))

    def kill_one(update):
        if update.stage.startswith("Tuning: 1"):
            cluster.kill_a_worker()

    run_study("pathology", plan, remote, cluster.address, progress=kill_one)
    assert cluster.living_workers == 1
    pd.testing.assert_frame_equal(*(pd.read_csv(out / "beats.csv") for out in (local, remote)))


@pytest.mark.usefixtures("quick_trials")
@pytest.mark.long
def test_geometry_tests_each_network_in_each_geometry(standard, tmp_path, monkeypatch):
    changes = {f"Turned {angle}°": Change(turn_deg=angle) for angle in (0, 20)}
    monkeypatch.setattr(geometry, "_CHANGES", changes | {"Low": Change(electrodes_lower_mm=20)})
    monkeypatch.setattr(geometry, "_RANGES_DEG", (4.0,))
    monkeypatch.setattr(geometry, "_BETAS", (0.03,))
    run_study("geometry", Plan((standard,), size=TINY), tmp_path)
    results = pd.read_csv(tmp_path / "results.csv")
    assert list(results["beta"].fillna(0)) == [0.03] * 3 + [0] * 3
    assert results["at_error_ms"].nunique() == 6
    assert "β = 0.03 beats its twin" in (tmp_path / "report.html").read_text("utf-8")


def test_geometry_refuses_a_matrix_that_cannot_be_moved(standard, tmp_path):
    fixed = replace(standard, given_transfer=GivenTransfer("tmp", np.eye(1), ("A",)))
    with pytest.raises(InputError, match="leave the matrix out"):
        run_study("geometry", Plan((fixed,)), tmp_path)


@pytest.mark.usefixtures("quick_trials")
def test_flatness_gives_derivatives_and_a_gap(standard, tmp_path):
    run_study("flatness", Plan((standard,), ("svs-noise-only",), size=TINY), tmp_path, workers=1)
    (row,) = pd.read_csv(tmp_path / "results.csv").to_dict("records")
    assert row["first_derivative"] > 0 < row["mixed_second_derivative"]
    assert row["unseen_mse"] > 0 < row["validation_mse"]


def test_the_gap_is_the_unseen_error_less_the_familiar_one():
    beats = [
        {"beat_set": level, "mse": mse} for level, mse in zip(LEVELS, (1, 2, 4, 9), strict=True)
    ]
    figures = flatness._figures(TrialScores(beats, {}, {}))
    assert figures == {"validation_mse": 1, "unseen_mse": 5, "gap": 4}


def test_a_trial_that_diverges_is_named(standard):
    (protocol,) = Plan((standard,), size=TINY).protocols()
    settings = tuning.settings_for(protocol, "svs-l-plain", {"learning_rate": 1e30})
    assert (settings.network, settings.scar_by_signature) == ("svs-l", False)
    with pytest.raises(InputError, match="diverged for method svs-l-plain"):
        run_trial(Trial({"method": "svs-l-plain"}, settings, protocol.training(), ()), "cpu")


def test_a_lost_scheduler_is_reported(cluster):
    def work():
        with open_executor(cluster.address) as executor:
            for _ in run_tasks(executor, time.sleep, [0, 0, 5, 5, 5]):
                cluster.stop_scheduler()

    with pytest.raises(InputError, match="was lost"):
        work()


def test_a_method_that_the_study_lacks_is_refused(standard, tmp_path):
    with pytest.raises(InputError, match="no method 'greensite'"):
        run_study("flatness", Plan((standard,), ("greensite",)), tmp_path)


@pytest.mark.parametrize(
    ("ours", "verdict"), [([1, 1], "Held"), ([1, 3], "Mixed"), ([2, 3], "Did not hold")]
)
def test_a_claim_holds_only_if_it_does_in_every_run(ours, verdict):
    (row,) = verdicts("", pd.DataFrame({"mse": ours}), pd.DataFrame({"mse": [2, 2]}), ["mse"])
    assert row["Verdict"] == verdict
