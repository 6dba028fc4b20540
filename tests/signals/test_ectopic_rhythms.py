import numpy as np
import pytest

from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.preparation import Preparation
from tests.signals.synthetic import (
    STANDARD,
    TEN_SECONDS_MS,
    nearest,
    noise_mv,
    onset_band_ms,
    recording,
    rhythm_mv,
)

PVC = {"seed": 5, "qrs_ms": 150, "p_mv": 0}


def find(signals_mv, **choices):
    noisy_mv = signals_mv + noise_mv(signals_mv, 0.004)
    return find_beat(recording(noisy_mv, 500), STANDARD, Preparation(**choices))


def width_ms(beat):
    return beat.qrs_end_ms - beat.qrs_onset_ms


@pytest.mark.parametrize("run", [2, 3])
def test_the_ectopic_beat_is_the_pvc_when_pvcs_are_the_majority(run):
    sinus_ms = np.arange(400, 9000, 1000 + 500 * run)
    pvcs_ms = (sinus_ms[:, None] + 500 * np.arange(1, run + 1)).ravel()
    signals_mv = rhythm_mv(TEN_SECONDS_MS, sinus_ms) + rhythm_mv(TEN_SECONDS_MS, pvcs_ms, **PVC)
    ectopic, dominant = find(signals_mv, beat="ectopic"), find(signals_mv)
    assert abs(nearest(pvcs_ms, ectopic) - ectopic.qrs_onset_ms) < 40
    assert abs(nearest(sinus_ms, dominant) - dominant.qrs_onset_ms) < 40


def test_a_bundle_branch_block_stays_dominant_beside_one_narrow_beat():
    starts_ms = np.arange(500, 9500, 800)
    signals_mv = rhythm_mv(TEN_SECONDS_MS, np.delete(starts_ms, 5), seed=5, qrs_ms=150)
    beat = find(signals_mv + rhythm_mv(TEN_SECONDS_MS, starts_ms[[5]]))
    assert [len(group.times_ms) for group in beat.groups] == [len(starts_ms) - 1, 1]


def test_real_couplets_give_the_pvc_as_the_ectopic_beat(shared_data):
    couplets = read_recording(shared_data / "faults/recordings/couplets.csv")
    beat = find_beat(couplets, STANDARD, Preparation(beat="ectopic"))
    assert [len(group.times_ms) for group in beat.groups] == [5, 10]
    assert width_ms(beat) > 120


@pytest.mark.parametrize("seed", [5, 6, 7])
@pytest.mark.parametrize("cycle_ms", [320, 360])
def test_the_onset_in_a_fast_tachycardia_is_not_in_the_beat_before(cycle_ms, seed):
    shape = PVC | {"seed": seed, "qrs_ms": 130, "t_ms": cycle_ms - 210, "t_mv": 0.5}
    starts_ms = np.arange(100, 9900, cycle_ms)
    beat = find(rhythm_mv(TEN_SECONDS_MS, starts_ms, **shape))
    early_ms, late_ms = onset_band_ms(**shape)
    # The T wave before ends as the QRS starts, so the onset is less sharp than in sinus rhythm.
    assert early_ms - 16 <= beat.qrs_onset_ms - nearest(starts_ms, beat) <= late_ms + 4


def test_a_real_pvc_is_as_wide_in_a_fast_tachycardia_as_after_a_sinus_beat(shared_data):
    folder = shared_data / "faults/recordings"
    alone = find_beat(read_recording(folder / "couplets.csv"), STANDARD, Preparation(beat="2"))
    fast = find_beat(read_recording(folder / "fast_vt.csv"), STANDARD)
    assert width_ms(fast) == pytest.approx(width_ms(alone), abs=15)
