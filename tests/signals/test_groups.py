import numpy as np
import pytest

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.complexes import slope_envelope
from cardio_ib_app.signals.preparation import Preparation
from tests.signals.synthetic import (
    STANDARD,
    TEN_SECONDS_MS,
    assert_onset_in_band,
    error_mv,
    hump,
    nearest,
    noise_mv,
    recording,
    rhythm_mv,
)

STARTS_MS = np.arange(500, 9500, 800)
PVC = {"seed": 5, "qrs_ms": 150, "p_mv": 0}
OTHER_PVC = {"seed": 8, "qrs_ms": 130, "p_mv": 0}


def find(signals_mv, **choices):
    noisy_mv = signals_mv + noise_mv(signals_mv, 0.004)
    return find_beat(recording(noisy_mv, 500), STANDARD, Preparation(**choices))


def with_ectopics(replaced, coupling_ms=560, shape=PVC):
    early_ms = STARTS_MS[replaced] - 800 + coupling_ms
    sinus_mv = rhythm_mv(TEN_SECONDS_MS, np.delete(STARTS_MS, replaced))
    return sinus_mv + rhythm_mv(TEN_SECONDS_MS, early_ms, **shape), early_ms


@pytest.mark.parametrize("seed", [5, 6, 7])
@pytest.mark.parametrize("coupling_ms", [260, 300, 340, 420, 600])
def test_a_lone_ectopic_beat_is_freed_of_the_t_wave_it_rides_on(coupling_ms, seed):
    shape = PVC | {"seed": seed}
    signals_mv, (start_ms,) = with_ectopics([5], coupling_ms, shape)
    signals_mv += 0.3 * np.sin(TEN_SECONDS_MS / 1200 + np.arange(8)[:, None])
    beat = find(signals_mv, beat="ectopic")
    assert_onset_in_band(beat, start_ms, **shape)
    assert error_mv(beat, start_ms, **shape) < 0.04
    assert beat.time_ms[-1] > start_ms + 400
    assert [group.label for group in beat.groups] == ["dominant", "ectopic"]


@pytest.mark.parametrize("replaced", [[2, 5, 8], [1, 3, 5, 7, 9]])
def test_ectopic_beats_of_one_shape_are_combined(replaced):
    signals_mv, early_ms = with_ectopics(replaced, 480)
    beat = find(signals_mv, beat="ectopic")
    assert (beat.group, beat.beats_combined) == (2, len(replaced))
    assert error_mv(beat, nearest(early_ms, beat), **PVC) < 0.03
    np.testing.assert_allclose(beat.groups[1].times_ms, early_ms, atol=6)
    assert beat.groups[1].qrs_ms == beat.qrs_ms == pytest.approx(PVC["qrs_ms"], abs=10)


@pytest.mark.parametrize("coupling_ms", [480, 600])
def test_a_wide_beat_is_found_however_slow_beside_the_others(coupling_ms):
    start_ms, wide = STARTS_MS[4] + coupling_ms, PVC | {"qrs_ms": 190}
    signals_mv = rhythm_mv(TEN_SECONDS_MS, np.delete(STARTS_MS, 5), qrs_ms=75)
    slow_mv = 0.44 * rhythm_mv(TEN_SECONDS_MS, [start_ms], **wide)
    assert slope_envelope(slow_mv, 500).max() < 0.3 * slope_envelope(signals_mv, 500).max()
    _, ectopic = find(signals_mv + slow_mv).groups
    assert ectopic.times_ms == pytest.approx([start_ms], abs=20)


def test_the_ectopic_beat_is_a_wide_one_before_a_commoner_narrow_one():
    signals_mv = rhythm_mv(TEN_SECONDS_MS, np.delete(STARTS_MS, [2, 5, 8]))
    signals_mv += rhythm_mv(TEN_SECONDS_MS, STARTS_MS[[5, 8]] - 250, seed=8, p_mv=0)
    signals_mv += rhythm_mv(TEN_SECONDS_MS, STARTS_MS[[2]] - 250, **PVC)
    beat = find(signals_mv, beat="ectopic")
    assert (beat.group, len(beat.groups[1].times_ms)) == (3, 2)
    assert_onset_in_band(beat, STARTS_MS[2] - 250, **PVC)


def test_groups_are_numbered_from_the_commonest():
    signals_mv = rhythm_mv(TEN_SECONDS_MS, np.delete(STARTS_MS, [2, 5, 8]))
    signals_mv += rhythm_mv(TEN_SECONDS_MS, STARTS_MS[[5, 8]] - 250, **PVC)
    signals_mv += rhythm_mv(TEN_SECONDS_MS, STARTS_MS[[2]] - 250, **OTHER_PVC)
    beat = find(signals_mv, beat="3")
    assert [(group.number, len(group.times_ms)) for group in beat.groups] == [
        (1, 9),
        (2, 2),
        (3, 1),
    ]
    assert error_mv(beat, STARTS_MS[2] - 250, **OTHER_PVC) < 0.03


@pytest.mark.parametrize("asked", ["ectopic", "2", "0", "sinus"])
def test_a_beat_that_is_not_there_is_refused_with_those_that_are(asked):
    with pytest.raises(InputError, match=r"group 1 \(dominant, 12 beats.*--beat") as refusal:
        find(rhythm_mv(TEN_SECONDS_MS, STARTS_MS), beat=asked)
    assert (refusal.value.option, refusal.value.choices) == ("beat", ("dominant", "1"))


@pytest.mark.parametrize("shape", [{"t_mv": 1.5, "t_ms": 160}, {"p_mv": 0.5}])
def test_tall_t_and_p_waves_make_no_group(shape):
    beat = find(rhythm_mv(TEN_SECONDS_MS, STARTS_MS - 650, **shape))
    assert len(beat.groups) == 1


@pytest.mark.parametrize("kind", ["one lead", "all leads alike", "jolt", "on a beat"])
def test_artefacts_make_no_group(kind):
    starts_ms = np.arange(500, 9500, 1200)
    signals_mv = rhythm_mv(TEN_SECONDS_MS, starts_ms)
    bump_mv = 2 * hump(TEN_SECONDS_MS, 3600, 80)
    if kind == "one lead":
        signals_mv[3] += bump_mv
    elif kind == "all leads alike":
        signals_mv += bump_mv
    elif kind == "jolt":
        signals_mv += np.linspace(-1, 1, 8)[:, None] * np.maximum.accumulate(bump_mv)
    else:
        signals_mv[3] += 4 * hump(TEN_SECONDS_MS, 2920, 60)
    assert len(find(signals_mv).groups) == 1


def test_without_the_median_one_recorded_beat_is_taken():
    signals_mv = rhythm_mv(TEN_SECONDS_MS, STARTS_MS)
    signals_mv += noise_mv(signals_mv, 0.02, seed=1)
    median, single = find(signals_mv), find(signals_mv, combine_beats=False)
    assert (median.beats_combined, single.beats_combined) == (12, 1)
    errors_mv = [error_mv(beat, nearest(STARTS_MS, beat)) for beat in (median, single)]
    assert errors_mv[0] < 0.04 < errors_mv[1]
