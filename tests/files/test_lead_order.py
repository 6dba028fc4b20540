import numpy as np
import pytest

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.lead_names import TWELVE_LEADS
from tests.signals.synthetic import STANDARD, TEN_SECONDS_MS, noise_mv, recording, rhythm_mv

CHEST = "V1 V2 V3 V4 V5 V6"


@pytest.fixture(scope="module")
def leads_mv():
    first, second, *chest = rhythm_mv(TEN_SECONDS_MS, np.arange(500, 9500, 800))
    limbs = [first, second, second - first, -(first + second) / 2]
    rows = np.array([*limbs, first - second / 2, second - first / 2, *chest])
    named = dict(zip(TWELVE_LEADS, rows + noise_mv(rows, 0.004), strict=True))
    return named | {"-aVR": -named["aVR"]}


def read_unnamed(rows_mv, tmp_path):
    np.savetxt(tmp_path / "ecg.csv", np.transpose(rows_mv), "%.4f", ",")
    return read_recording(tmp_path / "ecg.csv", rate_hz=500)


@pytest.mark.parametrize(
    "order",
    [
        f"I II III aVR aVL aVF {CHEST}",
        f"aVL I -aVR II aVF III {CHEST}",
        f"I II {CHEST} III aVR aVL aVF",
        f"{CHEST} I II III aVR aVL aVF",
        f"I II III aVL aVR aVF {CHEST}",
    ],
)
def test_unnamed_leads_are_named_by_the_limb_leads_equations(order, leads_mv, tmp_path):
    read = read_unnamed([leads_mv[lead] for lead in order.split()], tmp_path)
    assert "names no leads" in read.warnings[0]
    for lead, signal_mv in zip(read.leads, read.signals_mv, strict=True):
        np.testing.assert_allclose(signal_mv, leads_mv[lead], atol=1e-4)


def test_unnamed_leads_in_no_common_order_are_refused(leads_mv, tmp_path):
    order = "V3 I V1 aVF V2 II V6 III V4 aVR V5 aVL"
    with pytest.raises(InputError, match="III = II - I") as refusal:
        read_unnamed([leads_mv[lead] for lead in order.split()], tmp_path)
    assert refusal.value.option == "lead-names"


def test_a_real_record_in_cabreras_order_equals_the_named_one(shared_data):
    named = read_recording(shared_data / "ptbxl/00009_hr.hea")
    read = read_recording(shared_data / "faults/recordings/cabrera_no_header.csv", rate_hz=500)
    rows = [read.leads.index(lead) for lead in TWELVE_LEADS]
    length = read.signals_mv.shape[1]
    np.testing.assert_allclose(read.signals_mv[rows], named.signals_mv[:, :length], atol=2e-3)


@pytest.mark.parametrize("name", ["unnamed_order.npy", "physionet_order.csv"])
def test_measured_leads_before_computed_ones_are_found(name, shared_data):
    read = read_recording(shared_data / "faults/files" / name, rate_hz=500)
    assert " ".join(read.leads) == f"I II {CHEST} III aVR aVL aVF"


def test_iec_names_give_the_same_beat(leads_mv):
    signals_mv = np.array([leads_mv[lead] for lead in TWELVE_LEADS])
    iec_names = [lead.replace("V", "C") if lead[0] == "V" else lead for lead in TWELVE_LEADS]
    iec = find_beat(recording(signals_mv, 500, iec_names), STANDARD)
    aha = find_beat(recording(signals_mv, 500, TWELVE_LEADS), STANDARD)
    assert iec.leads.names == aha.leads.names
    np.testing.assert_array_equal(iec.signals_mv, aha.signals_mv)
