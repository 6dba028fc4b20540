import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from cardio_ib_app.analysis.maps import origin_mm, scar_probability, tmp_fields, upstroke_ms
from cardio_ib_app.analysis.metrics import compare, ecg_fit
from cardio_ib_app.analysis.results import Estimate
from cardio_ib_app.signals.recording import Beat, LeadSet
from tests.shapes import slab

GRID = slab((20, 20, 4), 4.0)
TIME_MS = np.arange(0.0, 500, 2)


def beat_from(origin, scar=False):
    """u for a wave at 1 m/s."""
    arrival_ms = 30 + np.linalg.norm(GRID.positions_mm - origin, axis=1, keepdims=True)
    u = expit((TIME_MS - arrival_ms) / 3) * expit((arrival_ms + 250 - TIME_MS) / 12)
    return Estimate(TIME_MS, tmp_fields(u * ~np.reshape(scar, (-1, 1)), TIME_MS))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(30, 200), st.floats(1.5, 6))
def test_the_upstroke_is_found_between_frames(arrival_ms, rise_ms):
    u = expit((TIME_MS - arrival_ms) / rise_ms)[None]
    assert upstroke_ms(u, TIME_MS)[0] == pytest.approx(arrival_ms, abs=0.1)


@pytest.mark.parametrize("frame_ms", [1, 2, 4])
@pytest.mark.parametrize("length_ms", [150, 900])
def test_the_scar_rule_holds_for_any_window(frame_ms, length_ms):
    time_ms = np.arange(0.0, length_ms, frame_ms)
    plateau, blip = (time_ms > 50) & (time_ms < 300), (time_ms > 50) & (time_ms < 70)
    u = np.array([plateau, 0.5 * plateau, blip, 0 * plateau])
    np.testing.assert_allclose(scar_probability(u, time_ms), [0, 0.5, 1, 1], atol=1e-6)


def test_the_origin_is_in_the_earliest_of_two_patches():
    first, second = np.array([16.0, 16, 6]), np.array([60.0, 60, 6])
    gaps_mm = [np.linalg.norm(GRID.positions_mm - site, axis=1) for site in (first, second)]
    found_mm = origin_mm(GRID, np.minimum(gaps_mm[0], gaps_mm[1] + 1))
    assert np.linalg.norm(found_mm - first) < 1.5


def test_the_truth_scores_perfectly_against_itself():
    truth = beat_from([20, 20, 6], GRID.cells[:, 0] > 15)
    errors = compare(GRID, truth, truth)
    assert (errors.mse, errors.origin_error_mm, errors.dice) == (0, 0, 1)
    assert (errors.tmp_r, errors.at_r, errors.at_r_healthy) == pytest.approx((1, 1, 1))


def test_a_shared_scar_does_not_flatter_the_healthy_correlation():
    scar = GRID.cells[:, 0] > 15
    errors = compare(GRID, beat_from([28, 8, 6], scar), beat_from([28, 68, 6], scar))
    assert errors.at_r > 0.9
    assert errors.at_r_healthy < 0
    assert errors.origin_error_mm == pytest.approx(60, abs=1)


def test_the_map_that_is_shown_is_scored_and_false_scar_takes_its_time_from_the_tmp():
    truth, other = beat_from([28, 8, 6]), beat_from([28, 68, 6])
    shown = Estimate(TIME_MS, other.fields | {"activation_ms": truth.fields["activation_ms"]})
    assert compare(GRID, shown, truth).at_error_ms == 0
    with_gaps_ms = np.where(GRID.cells[:, 0] > 15, np.nan, truth.fields["activation_ms"])
    gapped = Estimate(TIME_MS, truth.fields | {"activation_ms": with_gaps_ms})
    assert compare(GRID, gapped, truth).at_error_ms == pytest.approx(0, abs=0.01)


def test_dice_is_the_overlap_by_volume():
    x = GRID.cells[:, 0]
    found, truth = beat_from([0, 0, 0], (x >= 12) & (x < 16)), beat_from([0, 0, 0], x >= 14)
    assert compare(GRID, found, truth).dice == pytest.approx(2 * 2 / (4 + 6))


def test_the_ecg_fit_forgives_one_gain_and_one_shift_but_not_a_sign():
    def waves(shift_ms):
        return np.array([np.exp(-(((TIME_MS - shift_ms - at) / 15) ** 2)) for at in (70, 90, 110)])

    beat = Beat(LeadSet(("a", "b", "c"), np.eye(3), True), waves(0), TIME_MS, 40, 140, 1)
    assert ecg_fit(beat, 3 * waves(6)) == pytest.approx((1, 0), abs=1e-6)
    correlation, error = ecg_fit(beat, -waves(0))
    assert correlation < 0
    assert error == 1
