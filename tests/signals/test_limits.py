import json
from dataclasses import replace

import numpy as np
import pytest

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.store.archive import take_apart
from cardio_ib_app.files.store.case_schema import CASE_SCHEMA
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.signals.recording import Beat
from tests.signals.synthetic import (
    STANDARD,
    TEN_SECONDS_MS,
    assert_onset_in_band,
    beat_mv,
    error_mv,
    recording,
    rhythm_mv,
)

RHYTHM = recording(rhythm_mv(TEN_SECONDS_MS, np.arange(500, 9500, 800), st_mv=0.2), 500)
ONE_BEAT = recording(beat_mv(np.arange(-300, 500.0), st_mv=0.2) + 1, start_ms=1800)


@pytest.mark.parametrize("ecg", [RHYTHM, ONE_BEAT])
def test_given_limits_replace_those_found(ecg):
    asked = Preparation(qrs_ms=(2095.5, 2201), baseline_ms=(2220, 2260))
    beat = find_beat(ecg, STANDARD, asked)
    assert beat.qrs_limits_ms == pytest.approx(asked.qrs_ms)
    assert beat.qrs_ms == beat.groups[0].qrs_ms == pytest.approx(105.5)
    assert (beat.baseline_ms, beat.preparation) == (asked.baseline_ms, asked)
    true_mv = beat_mv(beat.time_ms - 2100, st_mv=0.2) - beat_mv(np.array([140.0]), st_mv=0.2)
    np.testing.assert_allclose(beat.signals_mv, true_mv, atol=1e-3)


@pytest.mark.parametrize("ecg", [RHYTHM, ONE_BEAT])
def test_limits_dragged_to_where_they_were_change_nothing(ecg):
    found = find_beat(ecg, STANDARD)
    same = Preparation(qrs_ms=found.qrs_limits_ms, baseline_ms=found.baseline_ms)
    again = find_beat(ecg, STANDARD, same)
    assert (again.qrs_onset_ms, again.qrs_end_ms) == (found.qrs_onset_ms, found.qrs_end_ms)
    np.testing.assert_array_equal(again.time_ms, found.time_ms)
    np.testing.assert_allclose(again.signals_mv, found.signals_mv)


def test_limits_far_from_those_found_move_the_alignment_with_them():
    wider = find_beat(ONE_BEAT, STANDARD, Preparation(qrs_ms=(2050, 2260)))
    assert 2050 < wider.qrs_onset_ms < 2080
    assert 2240 < wider.qrs_end_ms < 2260
    narrower = find_beat(ONE_BEAT, STANDARD, Preparation(qrs_ms=(2120, 2170)))
    assert (narrower.qrs_onset_ms, narrower.qrs_end_ms) == (2120, 2170)


@pytest.mark.parametrize("qrs_ms", [45, 90, 160])
@pytest.mark.parametrize("gain", [0.01, 1])
def test_the_visible_limits_are_where_the_qrs_leaves_and_rejoins_the_baseline(qrs_ms, gain):
    signals_mv = gain * beat_mv(np.arange(-300, 500.0), qrs_ms=qrs_ms)
    beat = find_beat(recording(signals_mv, start_ms=-300), STANDARD)
    assert beat.qrs_limits_ms == pytest.approx((0, qrs_ms), abs=8)
    assert beat.qrs_limits_ms[0] < beat.qrs_onset_ms


def test_a_beat_saved_without_visible_limits_gets_them():
    beat = find_beat(RHYTHM, STANDARD)
    assert replace(beat, visible_qrs_ms=None).qrs_limits_ms == pytest.approx(beat.qrs_limits_ms)


def test_the_files_marks_are_used_unless_overruled_or_elsewhere():
    marked = replace(ONE_BEAT, qrs_ms=(2098, 2195), baseline_ms=(1810, 1850))
    beat = find_beat(marked, STANDARD)
    assert (beat.qrs_limits_ms, beat.baseline_ms) == ((2098, 2195), (1810, 1850))
    assert_onset_in_band(beat, 2100)
    assert find_beat(replace(marked, qrs_ms=(2120, 2195)), STANDARD).qrs_onset_ms == 2120
    assert find_beat(marked, STANDARD, Preparation(qrs_ms=(2090, 2200))).qrs_ms == 110
    assert find_beat(marked, STANDARD, Preparation(window_ms=(2000, 2500))).baseline_ms[0] > 2000


@pytest.mark.parametrize("option", ["qrs", "baseline"])
@pytest.mark.parametrize("span_ms", [(100, 200), (2200, 2100), (np.nan, 2100)])
def test_limits_outside_the_beat_are_refused(option, span_ms):
    with pytest.raises(InputError, match=f"runs from 1800 to 2599 ms.*--{option}") as refusal:
        find_beat(ONE_BEAT, STANDARD, Preparation(**{f"{option}_ms": span_ms}))
    assert refusal.value.option == option


def test_the_record_of_the_preparation_survives_saving():
    beat = find_beat(
        RHYTHM, STANDARD, Preparation(window_ms=(0, 6000), left_out=("V1",), remove_mains=False)
    )
    text, arrays = take_apart(CASE_SCHEMA.unstructure(beat))
    saved = CASE_SCHEMA.structure(json.loads(text), arrays, Beat)
    for field in ("preparation", "steps", "bad_leads", "groups", "group", "baseline_ms", "qrs_ms"):
        assert getattr(saved, field) == getattr(beat, field)


def test_limits_around_another_wave_bring_their_own_baseline():
    time_ms = np.arange(1000.0)
    signals_mv = beat_mv(time_ms - 50, p_mv=0, t_mv=0) + beat_mv(time_ms - 600, seed=3, p_mv=0)
    signals_mv += np.clip(time_ms - 200, 0, 200) / 400
    beat = find_beat(recording(signals_mv), STANDARD, Preparation(qrs_ms=(600, 690)))
    assert error_mv(beat, 600, seed=3, p_mv=0) < 0.01


def test_without_the_median_limits_pick_the_beat_they_are_on():
    beat = find_beat(RHYTHM, STANDARD, Preparation(combine_beats=False, qrs_ms=(6900, 6990)))
    assert error_mv(beat, 6900, st_mv=0.2) < 0.01
