from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from cardio_ib_app import simulate, summarise_case
from cardio_ib_app.analysis.trust import judge_trust
from cardio_ib_app.benchmarks import trust as benchmark
from cardio_ib_app.files.store.model_file import open_model
from cardio_ib_app.inverse.methods.general import GeneralOrOwnNetwork
from cardio_ib_app.inverse.network.syntheses import draw_codes
from cardio_ib_app.signals.leads import standard_leads
from cardio_ib_app.workflows.reconstruct import reconstruct as by_any_method

reconstruct = partial(by_any_method, method="svs")
SPOILT = ("noise", "shuffled_leads", "sinus_inverted", "sinus_half_rate", "sinus_double_rate")


@pytest.fixture(scope="module")
def sinus(standard):
    return simulate(standard, snr_db=40).recording


@pytest.mark.parametrize("leads", [pytest.param("vest", marks=pytest.mark.long), "12-lead"])
def test_spoilt_recordings_are_flagged_and_sound_ones_are_not(standard, leads, monkeypatch):
    faults = benchmark._faults
    monkeypatch.setattr(
        benchmark, "_faults", lambda leads: {it: faults(leads)[it] for it in ("held_out", *SPOILT)}
    )
    # The benchmark makes the maps a second time, only to time them.
    monkeypatch.setattr(GeneralOrOwnNetwork, "estimate", lambda *_: None)
    flagged = benchmark.measure_trust(standard, leads, "svs", count=20)
    assert flagged["held_out"] <= 0.1
    assert np.mean([flagged[name] for name in SPOILT]) >= 0.95
    assert min(flagged[f"{name}_named"] for name in SPOILT) >= 0.75


def test_the_benchmarks_swapped_arms_are_the_leads_of_swapped_electrodes(standard):
    weights, names = standard_leads(standard.electrodes), standard.electrodes.names
    potentials_mv = np.random.default_rng(0).normal(size=(len(names), 5))
    arms, swapped_mv = [names.index("RA"), names.index("LA")], potentials_mv.copy()
    swapped_mv[arms] = potentials_mv[arms[::-1]]
    found_mv = benchmark._arms_swapped(weights @ potentials_mv, None)
    np.testing.assert_allclose(found_mv, weights @ swapped_mv, atol=1e-12)


@pytest.mark.parametrize("adjacent", [True, False])
def test_the_benchmark_swaps_two_whole_strips(adjacent):
    random, steps = np.random.default_rng(0), set()
    for _ in range(50):
        order = benchmark._strips_swapped(np.arange(43), random, adjacent)
        first, second = np.flatnonzero(order != np.arange(43)).reshape(2, 8)
        assert (order[first] == second).all()
        assert (order[second] == first).all()
        steps.add(int(second[0] - first[0]) // 8)
    assert steps == ({1, 4} if adjacent else {1, 2, 3, 4})


@pytest.mark.parametrize(
    "change",
    [
        lambda r: replace(
            r, signals_mv=5 * r.signals_mv[:120] - r.signals_mv[7], leads=r.leads[:120]
        ),
        lambda r: replace(r, signals_mv=r.signals_mv[10:], leads=r.leads[10:]),
        lambda r: replace(r, signals_mv=r.signals_mv[120:-1], leads=r.leads[120:-1]),
        lambda r: replace(r, signals_mv=r.signals_mv[:, :130]),
    ],
    ids=["gain and reference", "missing leads", "no V6", "QRS alone"],
)
def test_how_a_sound_beat_was_recorded_raises_no_flag(sinus, change):
    assert summarise_case(reconstruct(change(sinus))).trust.verdict == "plausible"


def test_a_recording_that_ends_within_its_qrs_is_flagged(sinus):
    trust = summarise_case(reconstruct(replace(sinus, signals_mv=sinus.signals_mv[:, :45]))).trust
    assert "middle of the QRS" in trust.reason
    assert trust.cause == "cut_qrs"


def test_a_flag_leads_the_warnings(sinus):
    summary = summarise_case(reconstruct(replace(sinus, signals_mv=-sinus.signals_mv)))
    assert (summary.trust.verdict, summary.trust.cause) == ("unreliable", "inverted_polarity")
    assert "upside down" in summary.trust.reason == summary.warnings[0]


def test_an_unusual_ecg_is_flagged_for_a_network_but_not_for_a_fit_that_explains_it(example_case):
    unusual = replace(example_case.result, novelty_percentile=100.0)
    trust = judge_trust(unusual, example_case.beat, ecg_r=0.89)
    assert (trust.verdict, trust.percentile, trust.cause) == ("plausible", 100, None)
    trust = judge_trust(replace(unusual, fitted=None), example_case.beat)
    assert trust.flagged
    assert "unlike those" in trust.reason


def test_a_linear_methods_fit_never_raises_trust(sinus):
    trust = summarise_case(reconstruct(sinus, method="tikhonov")).trust
    assert (trust.verdict, trust.percentile) == ("unchecked", None)
    assert trust.ecg_correlation > 0.95


@pytest.mark.parametrize("percentile", [10, None])
@pytest.mark.parametrize("factor", [-1, np.nan])
def test_a_poor_fit_is_flagged_however_usual_the_ecg(example_case, percentile, factor):
    found = example_case.result
    poor = replace(
        found, novelty_percentile=percentile, reprojected_mv=factor * found.reprojected_mv
    )
    assert judge_trust(poor, example_case.beat).flagged


def test_codes_come_from_the_prior_or_else_from_the_training_codes(release_model):
    model = open_model(release_model)
    twin = replace(model, settings=replace(model.settings, network="svs-deterministic"))
    prior, fitted = (draw_codes(each, 50_000, 0) for each in (model, twin))
    np.testing.assert_allclose(np.cov(prior.T), np.eye(40), atol=0.03)
    np.testing.assert_allclose(np.cov(fitted.T), model.code_covariance, atol=0.1)
    np.testing.assert_allclose(fitted.mean(axis=0), model.code_mean, atol=0.05)
