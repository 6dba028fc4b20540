import numpy as np
import pandas as pd
import pytest

from cardio_ib_app import InputError, assess
from cardio_ib_app.benchmarks.accuracy import fresh_recordings
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.studies import specificity, warps
from cardio_ib_app.studies.runner import tuning
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import Size
from cardio_ib_app.studies.runner.run import run_study
from cardio_ib_app.synthesis.recipe import Recipe

TINY = Size(beats=64, steps=10, tests=3, few_tests=2)


@pytest.fixture(scope="module")
def rings():
    """Aligned rings, each shaded across in its own way."""
    down, across = np.indices((64, 64)) / 32 - 1
    slopes = np.random.default_rng(0).normal(0, 0.3, (2, 60, 1, 1))
    return (np.abs(np.hypot(down, across) - 0.55) < 0.15) * (
        1 + slopes[0] * down + slopes[1] * across
    )


def test_both_measures_rise_with_the_number_of_warps(rings, monkeypatch):
    monkeypatch.setattr(warps, "WARP_COUNTS", (0, 3, 8, 16))
    curves = warps.validate(rings, 120)
    for _, own in curves.groupby("distance"):
        assert own["specificity"].is_monotonic_increasing
        assert own["generalisation"].is_monotonic_increasing
    assert (warps.sensitivities(curves)[["specificity", "generalisation"]] > 1).all(axis=None)


def test_repeating_scores_a_good_s_and_a_poor_g_and_over_dispersing_a_poor_s(rings):
    made, mean = warps.linear_syntheses(rings, 120), rings.mean(axis=0)
    fair = assess(rings, made, 1.5)
    repeating = assess(rings, np.repeat(rings[:3], 40, axis=0), 1.5)
    dispersed = assess(rings, mean + 3 * (made - mean), 1.5)
    assert repeating.specificity == 0 < fair.specificity < dispersed.specificity / 3
    assert repeating.generalisation > 3 * fair.generalisation


@pytest.mark.usefixtures("quick_trials")
@pytest.mark.long
def test_the_specificity_study_scores_a_network_and_its_trust_check(
    standard, tmp_path, monkeypatch
):
    monkeypatch.setattr(tuning, "_NETWORK_GRID", {"learning_rate": (0.004,)})
    monkeypatch.setattr(tuning, "_SHORTER", 1)
    monkeypatch.setattr(warps, "WARP_COUNTS", (0, 8))
    monkeypatch.setattr(warps, "RADII_PX", (1.0,))
    monkeypatch.setattr(specificity, "_BETAS", (0.003,))
    run_study("specificity", Plan((standard,), ("svs",), size=TINY), tmp_path, workers=1)
    (row,) = pd.read_csv(tmp_path / "results.csv").to_dict("records")
    assert row["specificity"] > row["fresh_specificity"] > 0
    assert f"{row['generalisation']:.2f} ±" in (tmp_path / "report.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "trust.csv")["percentile"].between(0, 100).sum() == 12
    assert (pd.read_csv(tmp_path / "sensitivity.csv")["generalisation"] > 0).all()


@pytest.mark.usefixtures("quick_trials")
@pytest.mark.long
def test_simulated_ecgs_score_as_realistic_and_inverted_ones_do_not(standard, tmp_path):
    leads, realism = named_lead_set(standard.electrodes, "12-lead"), {}
    sinus = [ecg for ecg, _ in fresh_recordings(standard, leads, Recipe(paced_share=0), 16)]
    for name, sign in (("upright", 1), ("inverted", -1)):
        for index, ecg in enumerate(sinus):
            ecg.signals_mv[:] *= sign
            write_ecg_csv(ecg, tmp_path / name / f"{index}.csv")
        (tmp_path / name / "notes.txt").write_text("Nothing but words")
        out = tmp_path / f"{name}-results"
        run_study("realism", Plan((standard,), size=TINY, data=tmp_path / name), out)
        realism[name] = pd.read_csv(out / "results.csv")["realism"].iloc[-1]
    assert realism["upright"] > 0.8 > realism["inverted"]
    assert "notes.txt" in (out / "report.html").read_text("utf-8")
    with pytest.raises(InputError, match="--data"):
        run_study("realism", Plan((standard,)), tmp_path / "out")
