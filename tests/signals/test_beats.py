import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.filters import remove_spikes
from cardio_ib_app.signals.preparation import Preparation
from tests.signals.synthetic import (
    LEADS,
    STANDARD,
    TEN_SECONDS_MS,
    assert_onset_in_band,
    beat_mv,
    electrodes,
    error_mv,
    hump,
    nearest,
    noise_mv,
    recording,
    rhythm_mv,
)


@pytest.mark.parametrize("rate_hz", [250, 500, 2000])
@pytest.mark.parametrize("qrs_ms", [80, 160])
def test_median_beat_keeps_its_st_shift_under_wander_and_noise(rate_hz, qrs_ms):
    shape = {"qrs_ms": qrs_ms, "st_mv": 0.15}
    time_ms, starts_ms = np.arange(0, 10_000, 1000 / rate_hz), np.arange(400, 9500, 880)
    wander_mv = 2 + 0.5 * np.sin(time_ms / 900 + np.arange(8)[:, None])
    signals_mv = rhythm_mv(time_ms, starts_ms, **shape) + wander_mv + noise_mv(wander_mv, 0.01)

    beat = find_beat(recording(signals_mv, rate_hz), STANDARD)

    start_ms = nearest(starts_ms, beat)
    assert beat.beats_combined == len(starts_ms)
    assert_onset_in_band(beat, start_ms, **shape)
    assert beat.qrs_end_ms - start_ms == pytest.approx(qrs_ms, abs=10)
    assert error_mv(beat, start_ms, **shape) < 0.04
    assert beat.qrs_onset_ms - beat.time_ms[0] == pytest.approx(60, abs=4)
    assert beat.time_ms[-1] - start_ms == pytest.approx(qrs_ms + 270, abs=30)
    assert beat.warnings == ()


@pytest.mark.parametrize("ectopic", [[3], [1, 4, 7], [0, 2, 4, 6, 8, 10]])
def test_ectopic_beats_stay_out_of_the_median(ectopic):
    starts_ms = np.arange(500, 9500, 800)
    normal_ms = np.delete(starts_ms, ectopic)
    signals_mv = rhythm_mv(TEN_SECONDS_MS, normal_ms) + 1.8 * rhythm_mv(
        TEN_SECONDS_MS, starts_ms[ectopic] - 200, seed=5, qrs_ms=160, p_mv=0
    )

    beat = find_beat(recording(signals_mv, 500), STANDARD)

    assert beat.beats_combined == len(normal_ms)
    assert error_mv(beat, nearest(normal_ms, beat)) < 0.02
    assert f"left out of the median: {len(ectopic)}" in beat.warnings[0]


def test_tall_t_waves_are_not_counted_as_beats():
    starts_ms = np.arange(-150, 9500, 900)
    signals_mv = rhythm_mv(TEN_SECONDS_MS, starts_ms, t_mv=1.5, t_ms=160)
    beat = find_beat(recording(signals_mv, 500), STANDARD)
    assert beat.beats_combined == len(starts_ms) - 1
    assert_onset_in_band(beat, nearest(starts_ms, beat))


def test_a_fast_beat_stops_before_the_next_qrs():
    starts_ms = np.arange(300, 9500, 400)
    signals_mv = rhythm_mv(TEN_SECONDS_MS, starts_ms, qrs_ms=80, p_mv=0, t_ms=120)
    beat = find_beat(recording(signals_mv, 500), STANDARD)
    assert 270 < beat.time_ms[-1] - nearest(starts_ms, beat) < 370


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize(
    "shape",
    [
        {"qrs_ms": 80},
        {"qrs_ms": 220, "t_mv": 1.4},
        {"qrs_ms": 140, "t_mv": 1.5, "t_ms": 120},
        {"qrs_ms": 160, "st_mv": 1.5},
    ],
)
def test_a_simulated_beat_is_kept_whole_and_its_first_complex_is_the_qrs(shape, noise, seed):
    signals_mv = beat_mv(np.arange(560.0) - 5, seed=seed, **shape)
    signals_mv += noise_mv(signals_mv, noise, seed)

    beat = find_beat(recording(signals_mv), STANDARD)

    assert_onset_in_band(beat, 5, seed=seed, **shape)
    np.testing.assert_array_equal(beat.signals_mv, signals_mv)
    assert (beat.beats_combined, beat.warnings) == (1, ())


def test_a_plateau_early_in_a_paced_qrs_is_not_taken_for_the_baseline():
    time_ms = np.arange(560.0)
    signals_mv = beat_mv(time_ms - 70, p_mv=0) + 0.15 * hump(np.minimum(time_ms, 30), 5, 50)
    beat = find_beat(recording(signals_mv), STANDARD)
    assert beat.qrs_onset_ms < 25
    np.testing.assert_array_equal(beat.signals_mv, signals_mv)


@pytest.mark.parametrize("qrs_ms", [55, 90])
def test_a_noisy_qrs_alone_has_nothing_subtracted(qrs_ms):
    signals_mv = beat_mv(np.arange(2, 0.85 * qrs_ms), qrs_ms=qrs_ms)
    signals_mv += noise_mv(signals_mv, signals_mv.std() / 31)

    beat = find_beat(recording(signals_mv, start_ms=2), STANDARD)

    np.testing.assert_array_equal(beat.signals_mv, signals_mv)
    assert_onset_in_band(beat, 0, qrs_ms=qrs_ms)
    assert beat.qrs_end_ms == beat.time_ms[-1]


@pytest.mark.parametrize("lead_in_ms", [12, 40, 300])
def test_one_beat_loses_its_offsets(lead_in_ms):
    signals_mv = beat_mv(np.arange(-lead_in_ms, 450.0)) + np.linspace(-1, 2, 8)[:, None]
    beat = find_beat(recording(signals_mv, start_ms=-lead_in_ms), STANDARD)
    assert_onset_in_band(beat, 0)
    assert error_mv(beat, 0) < 0.01


def test_a_window_that_opens_within_the_qrs_gets_a_warning():
    beat = find_beat(
        recording(beat_mv(np.arange(500.0))), STANDARD, Preparation(window_ms=(28, 400))
    )
    assert "no flat stretch" in beat.warnings[0]


@pytest.mark.parametrize("tail_mv", [0, 0.15])
def test_a_pacing_spike_and_its_tail_are_not_the_onset(tail_mv):
    time_ms = np.arange(-200, 450.0)
    signals_mv = beat_mv(time_ms, qrs_ms=150, p_mv=0)
    signals_mv += 5 * np.isin(time_ms, [-22, -21])
    signals_mv += tail_mv * (time_ms >= -20) * np.exp(-(time_ms + 20) / 25)
    beat = find_beat(recording(signals_mv, start_ms=-200), STANDARD)
    assert_onset_in_band(beat, 0, qrs_ms=150)
    assert error_mv(beat, 0, qrs_ms=150, p_mv=0) < 0.05


@pytest.mark.parametrize("rate_hz", [200, 500, 1000])
def test_a_narrow_qrs_is_not_mistaken_for_a_spike(rate_hz):
    signals_mv = beat_mv(np.arange(-200, 400, 1000 / rate_hz), qrs_ms=50)
    np.testing.assert_array_equal(remove_spikes(signals_mv, rate_hz)[0], signals_mv)


def test_a_window_picks_one_beat_on_the_recordings_clock():
    signals_mv = rhythm_mv(TEN_SECONDS_MS, np.arange(500, 4000, 800))
    signals_mv += beat_mv(TEN_SECONDS_MS - 5000, seed=3, qrs_ms=150)
    signals_mv[0, :100] = np.nan
    beat = find_beat(
        recording(signals_mv, 500, start_ms=1000), STANDARD, Preparation(window_ms=(5700, 6500))
    )
    assert_onset_in_band(beat, 6000, seed=3, qrs_ms=150)
    assert beat.leads.names == LEADS
    assert beat.time_ms[-1] <= 6500


@pytest.mark.parametrize("window_ms", [(900, 1200), (300, 100), (10, 15), (np.nan, 5)])
def test_a_window_without_enough_samples_names_the_recordings_span(window_ms):
    with pytest.raises(InputError, match="runs from 0 to 499 ms"):
        find_beat(recording(beat_mv(np.arange(500.0))), STANDARD, Preparation(window_ms=window_ms))


def test_only_the_first_minute_of_a_long_recording_is_searched():
    signals_mv = np.tile(beat_mv(np.arange(-400, 600, 4.0)), 90)
    beat = find_beat(recording(signals_mv, 250), STANDARD)
    assert 58 <= beat.beats_combined <= 60
    assert "Only 0 to 60 s" in beat.warnings[0]


def test_a_vests_limits_do_not_depend_on_its_reference():
    names = [f"E{number}" for number in range(8)]
    time_ms = np.arange(-300, 450.0)
    signals_mv = beat_mv(time_ms)
    plain, hummed = (
        find_beat(recording(values, leads=names), electrodes(*names))
        for values in (signals_mv, signals_mv + np.sin(time_ms * np.pi / 10))
    )
    assert hummed.qrs_onset_ms == pytest.approx(plain.qrs_onset_ms, abs=0.1)
    assert hummed.qrs_end_ms == plain.qrs_end_ms


@pytest.mark.parametrize(("size_mv", "words"), [(0, "flat"), (0.1, "No QRS")])
def test_noise_or_a_flat_line_is_refused(size_mv, words):
    with pytest.raises(InputError, match=words):
        find_beat(recording(noise_mv(np.empty((8, 3000)), size_mv)), STANDARD)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 2**16),
    count=st.integers(1, 1500),
    rate_hz=st.sampled_from([50, 128, 360, 1000, 4000]),
    kind=st.sampled_from(["walk", "steps", "pulses", "sine", "ramp", "rhythm"]),
)
def test_any_signal_gives_a_consistent_beat_or_a_message(seed, count, rate_hz, kind):
    random = np.random.default_rng(seed)
    noise, time_ms = random.normal(size=(8, count)), np.arange(count) * 1000 / rate_hz
    signals_mv = {
        "walk": lambda: noise.cumsum(axis=1),
        "steps": lambda: (noise * (random.random(count) < 0.01)).cumsum(axis=1),
        "pulses": lambda: noise * (random.random(count) < 0.02),
        "sine": lambda: np.sin(time_ms / random.uniform(2, 200) + noise[:, :1]),
        "ramp": lambda: noise[:, :1] * time_ms,
        "rhythm": lambda: rhythm_mv(time_ms, random.uniform(200, 900, 6).cumsum() - 600),
    }[kind]()
    try:
        beat = find_beat(recording(signals_mv, rate_hz), STANDARD)
    except InputError:
        return
    assert np.isfinite(beat.signals_mv).all()
    assert beat.signals_mv.shape == (len(beat.leads.names), len(beat.time_ms))
    assert beat.time_ms[0] <= beat.qrs_onset_ms < beat.qrs_end_ms <= beat.time_ms[-1]
