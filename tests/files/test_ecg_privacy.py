import re

import pytest

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.preview import preview_recording
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.workflows.describe import describe
from tests.files.ecg_samples import LEADS, SIGNALS_UV, WRITERS, edf_signal, write_edf, written

PATIENT = ("Quenby Li", "0077123")


def assert_anonymous(found):
    assert not re.search(r"quenby|\bli\b|77123", str(found), re.IGNORECASE)


def words_of(recording):
    return recording.name, recording.leads, recording.warnings


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("stem", ["QUENBY_rest", "ecg77123", "LiQ-2"])
def test_a_file_named_after_its_patient_gets_a_neutral_name(tmp_path, suffix, stem):
    path = written(tmp_path, suffix, stem, PATIENT)
    recording = read_recording(path)
    assert re.fullmatch(rf"ecg-[0-9a-f]{{8}}\{suffix}", recording.name)
    assert recording.leads == LEADS
    with pytest.raises(InputError) as caught:
        read_recording(path, window_ms=(-9, -1))
    assert_anonymous([words_of(recording), caught.value, describe(path)["warnings"]])
    assert_anonymous(words_of(preview_recording(path)))


@pytest.mark.parametrize("suffix", WRITERS)
def test_any_other_file_keeps_its_name(tmp_path, suffix):
    recording = read_recording(written(tmp_path, suffix, "clinic_line_1771234", PATIENT))
    assert words_of(recording) == (f"clinic_line_1771234{suffix}", LEADS, ())


def test_a_name_in_a_channels_label_is_taken_out(tmp_path):
    extra = [edf_signal(SIGNALS_UV[0], "Quenby V3"), edf_signal(SIGNALS_UV[0], "Quenby", unit="%")]
    write_edf(tmp_path / "rec.edf", PATIENT, extra)
    recording = read_recording(tmp_path / "rec.edf")
    assert recording.leads == (*LEADS, "V3")
    assert_anonymous(words_of(recording))


def test_a_truncated_file_is_refused_under_its_neutral_name(tmp_path):
    path = written(tmp_path, ".edf", "quenby", PATIENT)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match=r"ecg-\w{8}\.edf is cut short"):
        read_recording(path)


ROWS = [f"{row % 7 / 10},{row % 5 / 10}" for row in range(30)]
TABLES = {
    "a title as wide as the table": (["Name,Quenby Li", *ROWS], ("1", "2")),
    "columns of details": (
        ["patient_id,name,I,II", *(f"77123,Quenby Li,{row}" for row in ROWS)],
        ("I", "II"),
    ),
}


@pytest.mark.parametrize(("lines", "leads"), TABLES.values(), ids=list(TABLES))
def test_a_tables_personal_details_are_not_taken_for_leads(tmp_path, lines, leads):
    (tmp_path / "quenby.csv").write_text("\n".join(lines))
    recording = read_recording(tmp_path / "quenby.csv", rate_hz=500)
    assert (recording.leads, recording.signals_mv.shape) == (leads, (2, 30))
    assert_anonymous(words_of(recording))


def test_words_among_the_numbers_are_not_quoted(tmp_path):
    (tmp_path / "ecg.csv").write_text("\n".join(["I,II", *ROWS, "Quenby Li,1", *ROWS]))
    with pytest.raises(InputError, match=r"Line 32 .* has text in column 1") as caught:
        read_recording(tmp_path / "ecg.csv", rate_hz=500)
    assert_anonymous(caught.value)


def test_the_published_file_that_is_named_after_its_patient_is_renamed(shared_data):
    folder = shared_data / "formats" / "philips_sierra"
    assert read_recording(next(folder.glob("3*.xml"))).name.startswith("ecg-")
    assert read_recording(folder / "129DYPRG.XML").name == "129DYPRG.XML"
