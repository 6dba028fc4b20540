import numpy as np
import pytest

from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.learning.qrs_limits import decimated
from cardio_ib_app.signals.beats import find_beat
from tests.signals.synthetic import STANDARD, TEN_SECONDS_MS, hump, noise_mv, recording, rhythm_mv

STARTS_MS = np.arange(500, 9500, 834)
SPIKE_MV = np.linspace(-1, 1.5, 8)[:, None]


def paced(lead_ms, length_ms, height, qrs_ms=170):
    """A pulse of this length and height starts `lead_ms` before each QRS."""
    since_ms = TEN_SECONDS_MS - STARTS_MS[:, None] + lead_ms
    signals_mv = rhythm_mv(TEN_SECONDS_MS, STARTS_MS, qrs_ms=qrs_ms, p_mv=0)
    signals_mv += height * SPIKE_MV * ((since_ms >= 0) & (since_ms < length_ms)).any(axis=0)
    return recording(signals_mv + noise_mv(signals_mv, 0.005), 500)


@pytest.mark.parametrize(
    ("lead_ms", "length_ms", "height", "rate_hz"), [(26, 26, 0.5, 500), (10, 2, 1.5, 100)]
)
def test_a_widened_spike_is_pacing_and_not_the_onset(lead_ms, length_ms, height, rate_hz):
    beat = find_beat(decimated(paced(lead_ms, length_ms, height), rate_hz), STANDARD)
    assert beat.is_paced
    assert beat.groups[0].times_ms == pytest.approx(STARTS_MS, abs=12)


@pytest.mark.parametrize("rate_hz", [100, 500])
def test_an_atrial_spike_does_not_make_the_qrs_paced(rate_hz):
    assert not find_beat(decimated(paced(180, 2, 1.5, qrs_ms=90), rate_hz), STANDARD).is_paced


def test_a_sharp_atrial_artefact_is_not_the_dominant_beat():
    artefacts = sum(hump(TEN_SECONDS_MS, start_ms - 200, 30) for start_ms in STARTS_MS)
    signals_mv = rhythm_mv(TEN_SECONDS_MS, STARTS_MS, qrs_ms=200, p_mv=0)
    beat = find_beat(recording(signals_mv + 0.7 * SPIKE_MV * artefacts, 500), STANDARD)
    assert beat.groups[0].times_ms == pytest.approx(STARTS_MS, abs=15)


@pytest.mark.parametrize(
    ("record", "rate_hz", "is_paced"),
    [(45, 500, True), (45, 100, True), (111, 500, True), (51, 100, False), (83, 100, False)],
)
def test_paced_patients_are_told_from_those_with_a_block(shared_data, record, rate_hz, is_paced):
    ecg = decimated(read_recording(shared_data / "ludb" / f"{record}.hea"), rate_hz)
    beat = find_beat(ecg, STANDARD)
    assert (beat.is_paced, beat.qrs_ms > 130) == (is_paced, True)
