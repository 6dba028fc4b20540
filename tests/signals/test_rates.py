import numpy as np
import pytest

from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.learning.cohort import learning_records
from cardio_ib_app.learning.qrs_limits import decimated
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.filters import upsampled
from tests.signals.synthetic import (
    STANDARD,
    assert_onset_in_band,
    beat_mv,
    error_mv,
    nearest,
    recording,
    rhythm_mv,
)


def test_interpolation_keeps_the_samples_and_an_offset():
    noise_mv = np.random.default_rng(0).normal(size=(2, 40))
    np.testing.assert_allclose(upsampled(noise_mv, 5)[:, ::5], noise_mv, atol=1e-12)
    np.testing.assert_allclose(upsampled(np.full((1, 7), 300.0), 4), np.full((1, 25), 300.0))


@pytest.mark.parametrize("rate_hz", [100, 128, 200])
def test_slow_beats_are_aligned_between_samples_and_gaps_are_skipped(rate_hz):
    time_ms, starts_ms = np.arange(0, 10_000, 1000 / rate_hz), np.arange(400, 9500, 883)
    signals_mv = rhythm_mv(time_ms, starts_ms, qrs_ms=120)
    signals_mv[3, (time_ms > 3080) & (time_ms < 3120)] = np.nan
    beat = find_beat(recording(signals_mv, rate_hz), STANDARD)
    assert (beat.beats_combined, beat.bad_leads) == (len(starts_ms) - 1, ())
    assert_onset_in_band(beat, nearest(starts_ms, beat), qrs_ms=120)
    assert error_mv(beat, nearest(starts_ms, beat), qrs_ms=120) < 0.1
    assert np.ptp(beat.groups[0].times_ms - starts_ms) < 3


def test_a_slow_qrs_alone_keeps_its_span():
    qrs_mv = beat_mv(np.arange(0, 131, 10.0), qrs_ms=120)
    beat = find_beat(recording(qrs_mv, 100), STANDARD)
    np.testing.assert_allclose(beat.signals_mv[:, ::5], qrs_mv, atol=1e-9)
    assert_onset_in_band(beat, 0, qrs_ms=120)


def test_a_patients_limits_do_not_depend_on_the_rate(shared_data):
    paths = [record.path for record in learning_records(shared_data) if "_hr" in record.path.name]
    for ecg in map(read_recording, paths[::12]):
        fast, slow = (find_beat(one, STANDARD) for one in (ecg, decimated(ecg, 100)))
        np.testing.assert_allclose(slow.groups[0].times_ms, fast.groups[0].times_ms, atol=3)
        assert slow.groups[0].qrs_ms == pytest.approx(fast.groups[0].qrs_ms, abs=6)
