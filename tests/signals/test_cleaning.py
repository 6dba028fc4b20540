from dataclasses import replace

import numpy as np
import pytest

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.lead_names import TWELVE_LEADS
from cardio_ib_app.signals.mains import remove_mains
from cardio_ib_app.signals.preparation import Preparation
from tests.signals.synthetic import (
    LEADS,
    STANDARD,
    TEN_SECONDS_MS,
    beat_mv,
    error_mv,
    nearest,
    noise_mv,
    recording,
    rhythm_mv,
)

STARTS_MS = np.arange(900, 9000, 800)
SHAPE = {"st_mv": 0.15}
RHYTHM_MV = rhythm_mv(TEN_SECONDS_MS, STARTS_MS, **SHAPE)
RHYTHM_MV += noise_mv(RHYTHM_MV, 0.003)
LIMB_MV = np.array([[-1, 1], [-0.5, -0.5], [1, -0.5], [-0.5, 1]])


def find(signals_mv, leads=LEADS, **choices):
    return find_beat(recording(signals_mv, 500, leads), STANDARD, Preparation(**choices))


def miss_mv(beat):
    true_mv = beat_mv(beat.time_ms - nearest(STARTS_MS, beat), **SHAPE)
    return np.abs(beat.signals_mv - true_mv[np.isin(LEADS, beat.leads.names)]).max()


def hum_mv(time_ms, hz):
    phases = 2 * np.pi * hz * time_ms / 1000 + np.arange(8)[:, None]
    return np.linspace(0.03, 0.3, 8)[:, None] * (np.sin(phases) + 0.3 * np.sin(3 * phases))


def twelve(signals_mv):
    return np.vstack([signals_mv[:2], LIMB_MV @ signals_mv[:2], signals_mv[2:]])


@pytest.mark.parametrize("hz", [50, 49.8, 60, 60.15])
def test_mains_and_its_harmonics_go_without_ringing(hz):
    swell = 1 + 0.1 * np.sin(TEN_SECONDS_MS / 2000)
    cleaned_mv, found_hz = remove_mains(RHYTHM_MV + swell * hum_mv(TEN_SECONDS_MS, hz), 500)
    assert found_hz == round(hz)
    assert np.abs(cleaned_mv - RHYTHM_MV).max() < 0.01


def test_mains_is_removed_from_a_single_beat():
    time_ms = np.arange(-150, 450.0)
    beat = find_beat(recording(beat_mv(time_ms) + hum_mv(time_ms, 60), start_ms=-150), STANDARD)
    assert "Removed 60 Hz mains." in beat.steps
    assert error_mv(beat, 0) < 0.015


def test_only_leads_with_mains_are_touched():
    assert remove_mains(RHYTHM_MV, 500)[1] is None
    signals_mv = RHYTHM_MV.copy()
    signals_mv[7] += hum_mv(TEN_SECONDS_MS, 50)[7]
    cleaned_mv, _ = remove_mains(signals_mv, 500)
    np.testing.assert_array_equal(cleaned_mv[:7], RHYTHM_MV[:7])
    np.testing.assert_allclose(cleaned_mv[7], RHYTHM_MV[7], atol=0.005)


@pytest.mark.parametrize(
    ("switch", "added_mv", "step"),
    [
        ("remove_mains", hum_mv(TEN_SECONDS_MS, 50), "Removed 50 Hz mains."),
        ("remove_baseline", 1 + TEN_SECONDS_MS / 4000, "Removed baseline wander."),
        ("remove_spikes", 3 * np.isin(TEN_SECONDS_MS, STARTS_MS - 20), "Ignored 11 pacing spikes."),
    ],
)
def test_a_step_is_recorded_and_its_switch_leaves_the_fault_in(switch, added_mv, step):
    on, off = find(RHYTHM_MV + added_mv), find(RHYTHM_MV + added_mv, **{switch: False})
    assert step in on.steps
    assert step not in off.steps
    assert miss_mv(on) < 0.02
    assert miss_mv(off) > 0.2


@pytest.mark.parametrize("from_ms", [-100, 60, 9600, 9900])
def test_a_calibration_pulse_is_no_beat(from_ms):
    signals_mv = RHYTHM_MV + (np.abs(TEN_SECONDS_MS - from_ms - 100) < 100)
    beat = find(signals_mv)
    assert "Ignored 1 calibration pulse." in beat.steps
    assert (len(beat.groups), beat.beats_combined, beat.warnings) == (1, 11, ())
    assert miss_mv(beat) < 0.01


def test_a_calibration_pulse_before_the_only_beat_is_taken_for_it_unless_ignored():
    time_ms = np.arange(0, 1100, 2.0)
    signals_mv = beat_mv(time_ms - 600) + (np.abs(time_ms - 200) < 100)
    assert error_mv(find(signals_mv), 600) < 0.01
    assert find(signals_mv, ignore_calibration=False).qrs_onset_ms < 320


def test_the_only_beat_ends_where_a_calibration_pulse_begins():
    time_ms = np.arange(0, 1000, 2.0)
    signals_mv = beat_mv(time_ms - 200) + (np.abs(time_ms - 750) < 100)
    beat = find(signals_mv + noise_mv(signals_mv, 0.002))
    assert 560 < beat.time_ms[-1] < 650
    assert error_mv(beat, 200) < 0.015


def spoil(lead_mv, fault):
    return {
        "as flat": np.round(noise_mv(lead_mv, 0.002), 3),
        "with missing values": np.full_like(lead_mv, np.nan),
        "as saturated": np.clip(lead_mv, *(np.array([-0.5, 0.5]) * np.abs(lead_mv).max())),
        "as noisy": lead_mv + noise_mv(lead_mv, 0.3),
    }[fault]


FAULTS = ["as flat", "with missing values", "as saturated", "as noisy"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_lead_is_left_out_unless_the_search_is_off(fault):
    signals_mv = RHYTHM_MV.copy()
    signals_mv[4] = spoil(signals_mv[4], fault)
    beat = find(signals_mv)
    assert (beat.bad_leads, beat.warnings) == (("V3",), (f"Left out {fault}: V3.",))
    assert miss_mv(beat) < 0.01
    kept = find(signals_mv, find_bad_leads=False).leads.names
    assert ("V3" in kept) == (fault != "with missing values")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_limb_lead_is_rebuilt_only_from_leads_that_do_not_share_its_fault(fault):
    alone_mv, shared_mv = twelve(RHYTHM_MV), RHYTHM_MV.copy()
    alone_mv[1] = shared_mv[1] = spoil(RHYTHM_MV[1], fault)
    rebuilt, lost = find(alone_mv, TWELVE_LEADS), find(twelve(shared_mv), TWELVE_LEADS)
    assert (rebuilt.leads.names, rebuilt.bad_leads) == (LEADS, ("II",))
    assert "Rebuilt II from the other limb leads." in rebuilt.steps
    assert lost.leads.names == ("I", *LEADS[2:])
    assert max(miss_mv(rebuilt), miss_mv(lost)) < 0.015


@pytest.mark.parametrize("rows", [slice(3, 4), slice(None)])
def test_a_short_gap_costs_a_beat_and_no_lead(rows):
    signals_mv = RHYTHM_MV.copy()
    signals_mv[rows, 1260:1400] = np.nan
    beat = find(signals_mv)
    assert (beat.leads.names, beat.beats_combined, len(beat.groups)) == (LEADS, 10, 1)
    assert miss_mv(beat) < 0.01


def test_a_gap_in_the_only_beat_costs_its_lead():
    signals_mv = beat_mv(np.arange(-200, 450, 2.0))
    signals_mv[2, 110:130] = signals_mv[3, 200] = np.nan
    assert find(signals_mv).bad_leads == ("V1",)


def test_leads_that_the_file_marks_or_the_user_names_are_left_out():
    marked = replace(recording(twelve(RHYTHM_MV), 500, TWELVE_LEADS), bad_leads=("V2",))
    beat = find_beat(marked, STANDARD, Preparation(left_out=("i",)))
    assert (beat.bad_leads, beat.leads.names) == (("I", "V2"), ("II", "V1", *LEADS[4:]))
    assert beat.warnings == ("Left out as marked bad in the file: V2.",)
    with pytest.raises(InputError, match=r"5 usable .* at least 6.*V1 and V3.*--leave-out"):
        find_beat(marked, STANDARD, Preparation(left_out=("V1", "V3")))
    with pytest.raises(InputError, match="no lead named V9"):
        find_beat(marked, STANDARD, Preparation(left_out=("V9",)))


def test_a_lead_that_is_only_computed_can_be_left_out():
    beat = find(twelve(RHYTHM_MV)[1:], TWELVE_LEADS[1:], left_out=("I",))
    assert beat.leads.names == LEADS[1:]
    assert "Left out as asked: I." in beat.steps


@pytest.mark.parametrize("gain", [1, -1, 5])
@pytest.mark.parametrize("placed", [True, False])
def test_a_vests_lead_unlike_its_neighbours_is_left_out(gain, placed):
    angles, heights_mm = np.meshgrid(np.arange(16) * np.pi / 8, np.linspace(-150, 150, 8))
    positions_mm = np.dstack([170 * np.cos(angles), 110 * np.sin(angles), heights_mm])
    positions_mm = positions_mm.reshape(-1, 3)
    away_mm = positions_mm - [20, 20, 0]
    field = 1e4 * away_mm / np.linalg.norm(away_mm, axis=1, keepdims=True) ** 3
    signals_mv = field @ beat_mv(np.arange(-200, 450.0))[:3]
    signals_mv[60] *= gain
    names = tuple(f"E{number}" for number in range(128))
    vest = Electrodes(names, positions_mm if placed else np.full((128, 3), np.nan))
    beat = find_beat(recording(signals_mv, leads=names), vest)
    assert beat.bad_leads == (("E60",) if placed and gain != 1 else ())
