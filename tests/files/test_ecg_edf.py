import edfio
import numpy as np
import pytest

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.recordings import read_recording
from tests.files.ecg_samples import LEADS, SIGNALS_MV, edf_signal, write_edf, written


def at(offset, text):
    return lambda content: content[:offset] + text + content[offset + len(text) :]


def in_header(old, new):
    return lambda content: content[:1536].replace(old, new) + content[1536:]


SLOPPY = {
    "no record count": at(236, b"-1      "),
    "an impossible date": at(168, b"00/00/0024:61:00"),
    "a wrong header size": at(184, b"256     "),
    "padded with NUL": in_header(b"  ", b"\0\0"),
    "decimal commas and points": in_header(b"30000   ", b"30000,0 "),
    "a Latin-1 micro sign": in_header(b"uV ", b"\xb5V "),
    "a UTF-8 micro sign": in_header(b"uV ", "µV".encode()),
    "discontinuous in name only": at(192, b"EDF+D"),
}


@pytest.mark.parametrize("change", SLOPPY.values(), ids=list(SLOPPY))
def test_a_sloppy_header_gives_the_same_signals(tmp_path, change):
    path = written(tmp_path, ".edf")
    path.write_bytes(change(path.read_bytes()))
    recording = read_recording(path)
    assert (recording.leads, recording.rate_hz, recording.warnings) == (LEADS, 500, ())
    np.testing.assert_allclose(recording.signals_mv, SIGNALS_MV, atol=1e-12)


def test_other_channels_are_left_out_and_a_slower_lead_is_interpolated(tmp_path):
    extra = [
        edf_signal(np.zeros(3), "SpO2", 1, "%"),
        edf_signal(np.zeros(3000), "EMG", 1000),
        edf_signal(2.0 * np.arange(750), "V3", 250),
    ]
    write_edf(tmp_path / "rec.edf", extra=extra)
    recording = read_recording(tmp_path / "rec.edf")
    assert (recording.leads, recording.rate_hz) == ((*LEADS, "V3"), 500)
    np.testing.assert_allclose(recording.signals_mv[4, :-1], np.arange(1499) / 1000)
    assert recording.warnings == (
        "In rec.edf, V3 had to be interpolated to 500 Hz.",
        "Left out of rec.edf, as not in volts: SpO2.",
        "Left out of rec.edf, as at another rate: EMG.",
    )


def test_a_signal_with_no_range_is_not_read_as_volts(tmp_path):
    path = written(tmp_path, ".edf")
    path.write_bytes(at(256 + 5 * 104, b"30000   ")(path.read_bytes()))
    recording = read_recording(path)
    assert recording.leads == LEADS[1:]
    assert recording.warnings == ("Left out of rec.edf, as uncalibrated: I.",)


def test_a_recording_with_gaps_is_refused(tmp_path):
    path = written(tmp_path, ".edf")
    path.write_bytes(at(192, b"EDF+D")(path.read_bytes()).replace(b"+2\x14\x14", b"+9\x14\x14"))
    with pytest.raises(InputError, match="7 s of gaps"):
        read_recording(path)


def test_microvolts_declared_as_millivolts_are_asked_about(tmp_path):
    path = written(tmp_path, ".edf")
    path.write_bytes(in_header(b"uV", b"mV")(path.read_bytes()))
    with pytest.raises(InputError, match="--unit") as caught:
        read_recording(path)
    assert (caught.value.option, caught.value.choices) == ("unit", ("V", "mV", "uV"))
    np.testing.assert_allclose(read_recording(path, unit="uV").signals_mv, SIGNALS_MV)


def test_1024_leads_are_read_and_no_more(tmp_path):
    signals = [edf_signal(10.0 * np.arange(50), f"E{number}", 50) for number in range(1025)]
    edfio.Edf(signals[:-1]).write(tmp_path / "most.edf")
    assert read_recording(tmp_path / "most.edf").signals_mv.shape == (1024, 50)
    edfio.Edf(signals).write(tmp_path / "more.edf")
    with pytest.raises(InputError, match="at most 1,024 leads"):
        read_recording(tmp_path / "more.edf")
