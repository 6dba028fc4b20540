import csv

import numpy as np
import pytest

from cardio_ib_app.files.anatomy.electrodes import read_electrodes
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.preparation import Preparation
from tests.signals.synthetic import STANDARD


@pytest.mark.parametrize(
    ("case", "rate_hz", "onset_ms", "end_ms"),
    [
        ("tank-sock", None, 155, 205),
        ("tank-cage", None, 80, 165),
        ("ecgsim-male", None, 8, 90),
        ("dalhousie", 200, 0, 85),
    ],
)
def test_the_qrs_of_a_measured_map_is_found(shared_data, case, rate_hz, onset_ms, end_ms):
    folder = shared_data / "cases" / case
    recording = read_recording(folder / "ecg.csv", rate_hz=rate_hz)
    beat = find_beat(recording, read_electrodes(folder / "electrodes.csv"))
    assert beat.qrs_onset_ms == pytest.approx(onset_ms, abs=8)
    assert beat.qrs_end_ms == pytest.approx(end_ms, abs=10)
    assert recording.warnings + beat.warnings == ()


def test_paced_tank_complexes_are_kept_as_recorded(shared_data):
    folder = shared_data / "cases" / "tank-paced"
    electrodes = read_electrodes(folder / "electrodes.csv")
    for path in (folder / "beats").glob("*.csv"):
        recording = read_recording(path)
        beat = find_beat(recording, electrodes)
        np.testing.assert_array_equal(beat.signals_mv, recording.signals_mv)
        rms = beat.leads.referenced(beat.signals_mv).std(axis=0)
        assert 0.03 < np.interp(beat.qrs_onset_ms, beat.time_ms, rms) / rms.max() < 0.12


def test_qrs_widths_and_ectopic_beats_agree_with_the_cardiologists_labels(shared_data):
    folder = shared_data / "ptbxl"
    for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        beat = find_beat(read_recording(folder / row["record"]), STANDARD)
        is_wide = row["label"] in ("lbbb", "rbbb", "paced")
        assert (beat.qrs_end_ms - beat.qrs_onset_ms > 112) == is_wide, row
        assert beat.beats_combined >= 8, row
        assert beat.bad_leads == (), row
        has_others = row["label"] in ("normal_with_pvc", "paced") or row["record"] == "00256_hr"
        assert (len(beat.groups) > 1) == has_others, row
        if row["label"].startswith("normal"):
            assert len(beat.warnings) == (row["label"] == "normal_with_pvc"), row


@pytest.mark.parametrize(
    ("record", "samples"), [("00219", [4170]), ("00436", [1910]), ("00256", [1655, 2350, 3144])]
)
def test_a_patients_ectopic_beats_can_be_picked(shared_data, record, samples):
    recording = read_recording(shared_data / "ptbxl" / f"{record}_hr")
    beat = find_beat(recording, STANDARD, Preparation(beat="ectopic"))
    _, ectopic = beat.groups
    np.testing.assert_allclose(ectopic.times_ms, 2 * np.array(samples) - 68, atol=25)
    assert (beat.group, beat.beats_combined) == (2, len(samples))
    assert 115 < beat.qrs_end_ms - beat.qrs_onset_ms < 170
    assert np.abs(beat.signals_mv[:, beat.time_ms < beat.qrs_onset_ms - 20]).max() < 0.1
