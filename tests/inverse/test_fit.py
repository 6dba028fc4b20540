import copy
from dataclasses import replace

import numpy as np
import pytest

from cardio_ib_app import reconstruct, simulate, summarise_case
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.core.arrays import normalised
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.inverse.fit.heart import Heart
from cardio_ib_app.inverse.fit.problem import Problem
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.simulation.eikonal.action_potential import ActionPotentials
from cardio_ib_app.simulation.eikonal.activation_prior import KINDS, ActivationPrior
from cardio_ib_app.simulation.eikonal.solver import Eikonal, Velocities
from cardio_ib_app.simulation.monodomain.stepper import NEVER_MS
from cardio_ib_app.simulation.tissue import fibre_directions


@pytest.fixture(scope="module")
def problem(example_case):
    heart = Heart(example_case.anatomy, example_case.beat.leads)
    return Problem(heart, heart.usual_view, example_case.beat)


def fitted(beat, leads=slice(None), gain=1.0):
    recording = beat.recording
    recording = replace(
        recording, leads=recording.leads[leads], signals_mv=gain * recording.signals_mv[leads]
    )
    return summarise_case(replace(reconstruct(recording, beat.anatomy), truth=beat.truth))


def test_near_its_source_a_wave_takes_the_distance_over_the_velocity(standard):
    nodes_mm = standard.grid.positions_mm
    gaps_mm = np.linalg.norm(nodes_mm - segment_centre_mm(standard, 11), axis=1)
    eikonal = Eikonal(standard, fibre_directions(standard, 60))
    source_ms = np.where(gaps_mm == 0, 0, NEVER_MS)
    times_ms = eikonal.spread(
        source_ms, Velocities(0.5, 0.5, (0.5, 0.5)), np.ones(len(nodes_mm))
    ).arrival_ms
    near = (gaps_mm > 0) & (gaps_mm < 20)
    assert (times_ms >= gaps_mm / 0.5 - 1e-6).all()
    assert np.mean(times_ms[near] / (gaps_mm[near] / 0.5)) < 1.1


@pytest.mark.parametrize(
    ("kind", "scar_kind"), [("ectopic", "resting"), ("rbbb", "healed"), ("sinus", None)]
)
def test_the_jacobian_is_the_ecgs_derivative(problem, kind, scar_kind):
    heart, random = problem.heart, np.random.default_rng(0)
    places_mm = (segment_centre_mm(heart.anatomy, n) + np.array([1.3, -0.4, 0.7]) for n in (5, 7))
    guess = replace(
        heart.usual_guess(KINDS[kind]),
        origin_mm=next(places_mm),
        scar_kind=scar_kind,
        scar_centre_mm=next(places_mm),
    )
    trial = problem.try_out(guess)
    if trial.error > 0.99:
        problem = copy.copy(problem)
        problem.measured = -problem.measured
        trial = problem.try_out(guess)
    jacobian = problem.jacobian(trial) / np.linalg.norm(trial.ecg)
    for part in np.array_split(np.arange(jacobian.shape[1]), 6):
        step = np.zeros(jacobian.shape[1])
        step[part] = 0.004 * random.normal(size=len(part))
        after, before = (
            normalised(problem.try_out(guess.moved(way * step)).ecg) for way in (1, -1)
        )
        assert np.linalg.norm((after - before) / 2 - jacobian @ step) < 0.15 * np.linalg.norm(
            after - before
        )


def test_recovery_has_the_derivatives_that_it_states(standard):
    potentials, kind = ActionPotentials(ActivationPrior(standard)), KINDS["sinus"]
    times_ms, frames_ms = 60 * standard.coordinates.height, np.arange(150.0, 450, 30)
    code, step = np.random.default_rng(0).normal(0, [[0.5], [0.01]], (2, potentials.recovery_size))
    by_time, times, by_width = potentials.remaining_changes(kind, times_ms, code, frames_ms)
    after, before = (
        potentials.remaining(kind, times_ms, code + way * step, frames_ms) for way in (1, -1)
    )
    np.testing.assert_allclose(
        (after - before) / 2,
        by_time * (times @ step[:-1])[:, None] + by_width * step[-1],
        atol=1e-5,
    )


def test_a_small_misplacement_changes_the_ecg_as_its_derivatives_say(standard):
    misplacement = Misplacement(standard, named_lead_set(standard.electrodes, "12-lead"))
    code = np.random.default_rng(0).normal(0, 0.2, misplacement.code_size)
    here, changes = misplacement.linearised(0 * code)
    true = misplacement.transfer(code).matrix() - here.matrix()
    linear = replace(here, lead_field=np.tensordot(code, changes, 1)).matrix()
    assert np.linalg.norm(linear - true) < 0.25 * np.linalg.norm(true)


def test_an_ectopic_beat_is_found_from_twelve_leads_at_any_gain_and_gets_no_scar(standard):
    summary = fitted(
        simulate(standard, origin_mm=segment_centre_mm(standard, 4), snr_db=25),
        slice(120, None),
        gain=0.4,
    )
    assert summary.errors.origin_error_mm < 12
    assert summary.errors.at_r_healthy > 0.95
    assert summary.errors.tmp_r > 0.95
    assert summary.ecg_correlation > 0.98
    assert not summary.scar_found


def test_a_healed_infarct_earns_its_place_in_a_sinus_beat(standard):
    summary = fitted(simulate(standard, scar=(*segment_centre_mm(standard, 13), 26), snr_db=40))
    assert summary.fitted.scar_kind == "healed"
    assert summary.errors.dice > 0.5
    assert not fitted(simulate(standard, snr_db=40)).scar_found
