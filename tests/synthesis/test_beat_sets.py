from dataclasses import replace

import numpy as np

from cardio_ib_app.core import threads
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.heart_model.blocks.scar import known_scar
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS, stream_beats
from cardio_ib_app.synthesis.recipe import Recipe, draw_parameters

EXACT = replace(Recipe(), heart_shift_mm=0, heart_turn_deg=0, electrode_shift_mm=0, sharp_share=0)


def stream(anatomy, count, seed=0):
    leads = named_lead_set(anatomy.electrodes, "12-lead")
    return stream_beats(anatomy, leads, EXACT, count, FRAMES_MS, seed)


def test_a_seed_fixes_the_beats(standard):
    first, again, other = (next(stream(standard, 4, seed)).ecg_mv for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other, atol=0.1)


def test_each_ecg_is_that_of_its_own_tmp_and_scar(standard):
    transfer = torso_model(standard).transfer(named_lead_set(standard.electrodes, "12-lead"))
    batches = list(stream(standard, 20))
    assert sum(len(beats.plans) for beats in batches) == 20
    for beats in batches:
        for plan, tmp, ecg_mv in zip(beats.plans, beats.tmp, beats.ecg_mv[:, 0], strict=True):
            np.testing.assert_allclose(
                transfer.ecg_mv(tmp / 2.55, known_scar(plan)), ecg_mv, atol=0.02
            )
            excited = tmp.max(axis=1) > 200
            dead = known_scar(plan).nodes if known_scar(plan) else np.zeros_like(excited)
            assert not excited[dead].any()
            assert excited[~dead].mean() > 0.95


def test_sharp_sinus_beats_have_a_textbook_qrs_and_an_upright_t_wave(standard):
    leads = named_lead_set(standard.electrodes, "12-lead")
    normal = Recipe(paced_share=0, block_share=0, scar_share=0, sharp_share=1)
    beats = next(stream_beats(standard, leads, normal, 48, FRAMES_MS, 0))
    assert (beats.tmp.max(axis=2) > 220).all()
    assert (beats.tmp[..., -1] < 12).all()
    ecg_mv = dict(zip(leads.names, np.median(beats.ecg_mv[:, 0], axis=0), strict=True))
    qrs, t_wave = FRAMES_MS < 100, (FRAMES_MS > 200) & (FRAMES_MS < 350)
    for upright in ("I", "II", "V5", "V6"):
        assert ecg_mv[upright][qrs].max() > -2 * ecg_mv[upright][qrs].min()
        assert ecg_mv[upright][t_wave].mean() > 0.03
    assert ecg_mv["V1"][qrs].min() < -2 * ecg_mv["V1"][qrs].max()


def test_the_recipe_draws_its_stated_mixture(standard):
    recipe, random = Recipe(), np.random.default_rng(0)
    plans = [draw_parameters(standard, recipe, random) for _ in range(400)]
    kinds = [known_scar(plan) and known_scar(plan).kind for plan in plans]
    found = [np.mean([plan.rhythm == "ectopic" for plan in plans])]
    found += [1 - kinds.count(None) / len(plans), kinds.count("resting") / sum(map(bool, kinds))]
    wanted = recipe.paced_share, recipe.scar_share, recipe.resting_share
    np.testing.assert_allclose(found, wanted, atol=0.07)


def test_a_stream_works_only_a_little_ahead_of_its_reader():
    started = []
    for done, _ in enumerate(threads.map_in_threads(started.append, range(100), threads=2)):
        assert len(started) <= done + 3
    assert len(started) == 100
