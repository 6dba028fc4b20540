import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from cardio_ib_app import Preparation, open_case, read_recording, save_case, summarise_case
from cardio_ib_app.analysis.faults.findings import find_checked_beat
from cardio_ib_app.analysis.faults.wiring import WIRINGS, wiring_probabilities
from cardio_ib_app.benchmarks.accuracy import fresh_recordings
from cardio_ib_app.gui.state.wording import without_flags
from cardio_ib_app.learning import wiring_network
from cardio_ib_app.signals.lead_names import STANDARD_ELECTRODES, TWELVE_LEADS
from cardio_ib_app.signals.leads import LIMB_FROM_I_AND_II, named_lead_set
from cardio_ib_app.synthesis.recipe import Recipe
from cardio_ib_app.workflows.cases import make_case

ARMS = {"RA": "LA", "LA": "RA"}


@pytest.fixture(scope="module")
def normal(shared_data):
    return read_recording(shared_data / "ptbxl-cohort" / "records" / "00003_hr.hea")


@pytest.fixture
def cause(standard):
    def found(recording, **choices):
        fault = find_checked_beat(recording, standard, Preparation(**choices)).fault
        return fault and fault.cause

    return found


def wired(recording, places):
    """Returns the 12 leads with each of these cables at another place. Both legs are alike."""
    first, second, *_ = recording.signals_mv
    chest_mv = recording.signals_mv[6:] + (first + second) / 3
    body = dict(zip(STANDARD_ELECTRODES, [0 * first, first, second, *chest_mv], strict=True))
    body["RL"] = second + 0.01 * first
    ra, la, ll, *chest = (body[places.get(name, name)] for name in STANDARD_ELECTRODES)
    leads_mv = [LIMB_FROM_I_AND_II @ [la - ra, ll - ra], chest - (ra + la + ll) / 3]
    return replace(recording, leads=TWELVE_LEADS, signals_mv=np.vstack(leads_mv))


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        (ARMS, "swapped_arms"),
        ({"LA": "LL", "LL": "LA"}, "swapped_left_arm_and_leg"),
        ({"RA": "LL", "LL": "RA"}, "swapped_right_arm_and_left_leg"),
        ({"RA": "LA", "LA": "LL", "LL": "RA"}, "rotated_limbs"),
        ({"RA": "LL", "LL": "LA", "LA": "RA"}, "rotated_limbs"),
        ({"V2": "V5", "V5": "V2"}, "swapped_chest_electrodes"),
    ],
)
def test_a_swap_is_named_and_the_advised_names_mend_it(normal, standard, places, expected):
    swapped = wired(normal, places)
    fault = make_case(swapped, standard).beat.fault
    assert fault.cause == expected
    names = tuple(
        re.search(r'leads named "(.+)" .*\(--lead-names\)\.$', fault.reason)[1].split(", ")
    )
    assert without_flags(fault.reason).endswith("(Edit → Read the ECG with other options).")
    mended = make_case(replace(swapped, leads=names), standard).beat
    assert mended.fault is None
    right = make_case(wired(normal, {}), standard).beat
    np.testing.assert_allclose(mended.signals_mv, right.signals_mv, atol=0.02)


@pytest.mark.parametrize(("arm", "lead"), [("RA", "II"), ("LA", "III")])
def test_a_swap_with_the_right_leg_is_named_by_its_flat_lead(normal, standard, arm, lead):
    fault = make_case(wired(normal, {arm: "RL"}), standard).beat.fault
    assert fault.cause == "swapped_right_leg"
    assert f"Lead {lead} is nearly flat" in fault.reason


def test_no_names_are_advised_if_too_few_limb_leads_would_be_left(normal, standard):
    swapped, rows = wired(normal, ARMS), [0, 1, *range(6, 12)]
    eight = replace(
        swapped, leads=tuple(TWELVE_LEADS[at] for at in rows), signals_mv=swapped.signals_mv[rows]
    )
    fault = make_case(eight, standard).beat.fault
    assert fault.cause == "swapped_arms"
    assert "--lead-names" not in fault.reason


@pytest.mark.parametrize(("places", "expected"), [({}, None), (ARMS, "swapped_arms")])
def test_the_finding_stays_with_another_rate_gain_half_or_lead(normal, cause, places, expected):
    recording = wired(normal, places)
    slow_mv = 3 * resample_poly(recording.signals_mv, 1, 5, axis=1)
    assert cause(replace(recording, signals_mv=slow_mv, rate_hz=100.0)) == expected
    assert cause(recording, window_ms=(0, 5000)) == expected
    assert cause(recording, window_ms=(5000, 10000)) == expected
    assert cause(recording, left_out=("V3",)) == expected


def test_an_ectopic_beat_is_judged_by_its_recordings_dominant_beat(shared_data, cause):
    recording = read_recording(shared_data / "ptbxl-cohort" / "records" / "00282_hr.hea")
    assert cause(recording, beat="ectopic") is None
    assert cause(wired(recording, ARMS), beat="ectopic") == "swapped_arms"


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_wrong_rate_is_named_with_a_likely_one(normal, standard, factor):
    fault = make_case(replace(normal, rate_hz=factor * normal.rate_hz), standard).beat.fault
    assert fault.cause == "wrong_sampling_rate"
    assert "500 Hz (--rate)" in fault.reason


def test_limits_that_the_user_gives_change_no_finding(normal, standard, cause):
    onset_ms = make_case(normal, standard).beat.qrs_onset_ms
    assert cause(normal, qrs_ms=(onset_ms + 20, onset_ms + 30)) is None


def test_a_qrs_alone_is_not_accused(normal, standard, cause):
    beat = make_case(normal, standard).beat
    window_ms = beat.qrs_onset_ms - 30, beat.qrs_end_ms + 20
    assert cause(wired(normal, ARMS), window_ms=window_ms) is None


def test_simulated_beats_of_any_rhythm_are_not_accused(standard, cause):
    leads = named_lead_set(standard.electrodes, "12-lead")
    recordings = fresh_recordings(standard, leads, Recipe(sharp_share=1, paced_share=0.5), 24)
    assert [cause(recording) for recording, _ in recordings] == [None] * 24


def test_a_fault_is_saved_with_its_case_and_flags_the_fit(example_case, tmp_path):
    recording = example_case.recording
    shuffled_mv = np.random.default_rng(0).permutation(recording.signals_mv)
    fault = make_case(replace(recording, signals_mv=shuffled_mv), example_case.anatomy).beat.fault
    case = example_case.replace_selected(beat=replace(example_case.beat, fault=fault))
    save_case(case, tmp_path / "case.cib")
    trust = summarise_case(open_case(tmp_path / "case.cib")).trust
    assert (trust.flagged, trust.cause, trust.reason) == (True, fault.cause, fault.reason)


def test_the_network_learns_the_wiring_of_beats_that_it_has_not_seen(monkeypatch):
    monkeypatch.setattr(wiring_network, "_EPOCHS", 12)
    random = np.random.default_rng(0)
    beats = random.normal(size=(9, 13)) + random.normal(0, 0.3, (150, 9, 13))
    beats[:, :3] -= beats[:, :3].mean(axis=1, keepdims=True)
    learnt = wiring_network.train_wiring_network(beats[:128])
    for true in (0, 1, 4, 5, 6):
        chances = wiring_probabilities(WIRINGS[true].applied(beats[128:]), learnt)
        assert np.mean(chances.argmax(axis=1) == true) > 0.9
