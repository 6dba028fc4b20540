"""Parts of the DICOM and WFDB standards that few files use."""

import numpy as np
import pydicom
import pytest

from cardio_ib_app.files.ecg.recordings import read_recording
from tests.files.ecg_samples import LEADS, SIGNALS_MV, SIGNALS_UV, written


@pytest.mark.parametrize(("scheme", "prefix"), [("MDC", "2:"), ("SCPECG", "5.6.3-9-")])
def test_dicom_leads_are_named_by_their_code(tmp_path, scheme, prefix):
    dataset = pydicom.dcmread(path := written(tmp_path, ".dcm"))
    coded = {61: "Ableitung III", 62: "Dérivation aVR", 8: "Lead V1", 75: "Lead A1"}
    channels = dataset.WaveformSequence[1].ChannelDefinitionSequence
    for channel, (number, meaning) in zip(channels, coded.items(), strict=True):
        source = channel.ChannelSourceSequence[0]
        source.CodingSchemeDesignator, source.CodeValue = scheme, f"{prefix}{number}"
        source.CodeMeaning = meaning
    dataset.save_as(path)
    assert read_recording(path).leads == ("III", "aVR", "V6", "A1")


def write_differences(folder, name, signals_uv, length=None):
    steps = np.diff(signals_uv, prepend=signals_uv[:, :1])
    assert np.abs(steps).max() < 128
    (folder / f"{name}.dat").write_bytes(steps.T.astype(np.int8).tobytes())
    lines = [f"{name} 4 500 {signals_uv.shape[1] if length is None else length}"]
    for lead, first in zip(LEADS, signals_uv[:, 0], strict=True):
        lines.append(f"{name}.dat 8 1000/mV 12 0 {first:.0f} 0 0 {lead}")
    (folder / f"{name}.hea").write_text("\n".join(lines) + "\n")
    return folder / f"{name}.hea"


LONG_UV = (np.outer([900, -700, 400, 650], np.sin(np.arange(20_000) * 0.013 + 1))).round()


@pytest.mark.parametrize("length", [None, 0])
def test_a_window_of_wfdb_format_8_has_the_records_own_values(tmp_path, length):
    path = write_differences(tmp_path, "rec", LONG_UV, length)
    window = read_recording(path, window_ms=(20_000, 21_000))
    np.testing.assert_allclose(window.signals_mv, LONG_UV[:, 10_000:10_501] / 1000, atol=1e-9)


def test_a_window_of_wfdb_format_8_may_span_two_segments(tmp_path):
    write_differences(tmp_path, "a", LONG_UV[:, :10_200])
    write_differences(tmp_path, "b", LONG_UV[:, 10_200:])
    (tmp_path / "rec.hea").write_text("rec/2 4 500 20000\na 10200\nb 9800\n")
    window = read_recording(tmp_path / "rec.hea", window_ms=(20_000, 21_000))
    np.testing.assert_allclose(window.signals_mv, LONG_UV[:, 10_000:10_501] / 1000, atol=1e-9)


def test_a_wfdb_length_of_0_means_as_long_as_the_signal_file(tmp_path):
    path = written(tmp_path, ".hea")
    path.write_text(path.read_text().replace(f" {SIGNALS_UV.shape[1]}", " 0 10:30:00", 1))
    np.testing.assert_allclose(read_recording(path).signals_mv, SIGNALS_MV)
