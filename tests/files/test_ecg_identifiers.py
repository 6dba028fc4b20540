"""What a header says of the patient reaches no name or message, however either is spelt."""

import hashlib
import re
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg import recordings
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.workflows.describe import describe
from tests.files.ecg_samples import LEADS, WRITERS, variables, written


def titled(folder, stem, title, encoding="utf-8"):
    path = written(folder, ".csv", stem)
    path.write_bytes(f"{title}\n".encode(encoding) + path.read_bytes())
    return path


def neutral_name(path):
    return f"ecg-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}{path.suffix}"


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("Nom du malade: Hélène Dupré", "dupre_helene"),
        ("Müller, Jürgen", "Mueller"),
        ("Mueller", unicodedata.normalize("NFD", "Müller")),
        ("Nachname=Müller", "muller_rest"),
        ("Фамилия: Иванов", "ivanov"),
        ("Щукин Юрий", "schukin"),
        ("Ivanov", "Иванов"),
        ("姓名: 王伟", "wang_wei"),
        ("山田太郎", "yamada"),
        ("Yamada Taro", "山田"),
        ("محمد", "mohammed"),
        ("John Smith", "johnsmith"),
        ("JOHNSMITH", "smith_j"),
        ("John Smith", "ecgJSmyth2"),
        ("Kowalski", "kowlaski"),
        ("Li Wu", "liwu"),
        ("Seán O'Brien", "obrien"),
        ("Fallnummer 123-456", "0123456"),
        ("NHS 4857773456", "485_777_3456"),
        ("Kennung P12", "p12"),
        ("geb. 03.11.1957", "1957-11-03"),
        ("né le 3 Nov 1957", "ecg_571103"),
    ],
)
def test_a_name_is_found_without_a_label_and_in_any_spelling(tmp_path, title, stem):
    path = titled(tmp_path, stem, title)
    assert read_recording(path).name == describe(path)["recording"] == neutral_name(path)


@pytest.mark.parametrize(
    ("title", "encoding", "stem"),
    [
        ("Öß Åström", "cp1252", "astrom"),
        ("Núñez", "latin-1", "nunez"),
        ("Иванов", "cp1251", "ivanov"),
    ],
)
def test_a_name_is_found_in_a_header_that_is_not_utf8(tmp_path, title, encoding, stem):
    path = titled(tmp_path, stem, title, encoding)
    assert read_recording(path).name == neutral_name(path)


def test_a_name_beneath_a_long_utf16_table_is_found(tmp_path):
    rows = "".join(f"{2 * row}\t{row % 7 / 10}\t{row % 5 / 10}\n" for row in range(20_000))
    (path := tmp_path / "dupre.txt").write_text(f"t_ms\tI\tII\n{rows}Patient: Dupré\n", "utf-16")
    assert read_recording(path).name == neutral_name(path)


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_finds_an_accented_name(tmp_path, suffix):
    path = written(tmp_path, suffix, "lefevre", ("Lefevre Zoe", "1"))
    if suffix in (".hea", ".edf", ".bdf"):
        path.write_bytes(path.read_bytes().replace(b"Lefevre", "Lefèvre".encode("latin-1")))
    else:
        path = written(tmp_path, suffix, "lefevre", ("Lefèvre Zoé", "1"))
    assert read_recording(path).name == neutral_name(path)
    assert recordings.public_path(path) == tmp_path / neutral_name(path)


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("ECG of the patient John Smith at rest", "ecg"),
        ("ECG of the patient John Smith at rest", "patient_resting_ecg_2"),
        ("Smith, visit 12, lead 12", "visit12_12lead"),
        ("王伟", "ecg"),
        ("Фамилия: Иванов", "morning"),
        ("Exported from 00180_hr.hea", "00180_hr"),
        ("Sampling rate: 500", "500"),
        ("Smith, at 500 Hz", "ecg_500hz"),
        ("Anna Li", "clinical_analysis"),
    ],
)
def test_a_name_that_says_nothing_of_the_patient_is_kept(tmp_path, title, stem):
    assert read_recording(titled(tmp_path, stem, title)).name == f"{stem}.csv"


def test_published_records_keep_their_names(shared_data):
    paths = [*shared_data.glob("formats/wfdb*/*.hea"), *shared_data.glob("l*db/*.hea")]
    paths += [*shared_data.glob("ptbxl/*.hea"), *shared_data.glob("formats/mat_*/*.mat")]
    assert len(paths) > 10
    assert [recordings.public_path(path).name for path in paths] == [path.name for path in paths]


def test_the_name_and_birth_date_in_an_scp_file_are_found(shared_data, tmp_path):
    for stem in ("clark", "08051953"):
        path = tmp_path / f"{stem}.scp"
        path.write_bytes((shared_data / "formats/scp_ecg/Example.scp").read_bytes())
        assert recordings.public_path(path).name == neutral_name(path)


def test_columns_of_details_are_no_leads_in_any_language(tmp_path):
    rows = [f"8812345,Dupré,{row % 7 / 10},{row % 5 / 10}" for row in range(30)]
    path = tmp_path / "8812345.csv"
    path.write_text("\n".join(["Fallnummer,Dupré,I,II", *rows]), "utf-8")
    recording = read_recording(path, rate_hz=500)
    assert (recording.name, recording.leads) == (neutral_name(path), ("I", "II"))
    assert not re.search("Dupr|8812345", str(recording.warnings))


def test_a_name_that_only_the_leads_labels_hold_is_taken_out(tmp_path):
    path = written(tmp_path, ".csv", "dupre")
    path.write_text(path.read_text().replace("V1", "Dupré_V1"), "utf-8")
    recording = read_recording(path)
    assert (recording.name, recording.leads) == (neutral_name(path), LEADS)


def test_a_variable_that_is_named_after_the_patient_is_chosen_by_number(tmp_path):
    held = variables()
    held |= {"dupre_rest": held["ecg"][:900], "dupre_stress": held.pop("ecg")}
    scipy.io.savemat(path := tmp_path / "dupre.mat", held)
    with pytest.raises(InputError, match=r"ecg-\w+.mat .* 1 \(1500 × 4\) and 2 \(900") as caught:
        read_recording(path)
    assert "dupre" not in str(caught.value)
    assert read_recording(path, variable="2").signals_mv.shape == (4, 900)
    assert read_recording(path, variable="dupre_rest").signals_mv.shape == (4, 900)


@pytest.mark.parametrize("suffix", [".csv", ".hea", ".edf", ".dcm", ".xml"])
def test_a_damaged_file_is_refused_under_the_name_that_its_row_has(tmp_path, suffix):
    path = written(tmp_path, suffix, "quenby", ("Quenby Li", "0077123"))
    content = path.read_bytes()
    damaged = {".csv": content[:40], ".hea": b"?\n" + content}
    path.write_bytes(damaged.get(suffix, content[:700]))
    with pytest.raises(InputError, match=neutral_name(path)) as caught:
        read_recording(path)
    assert "quenby" not in str(caught.value).lower()
    assert recordings.public_path(path).name == neutral_name(path)


def test_folders_that_are_named_after_the_patient_are_hidden(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("ward/Smith_John/visit1")).mkdir(parents=True)
    path = titled(folder, "ecg", "John Smith")
    assert recordings.public_path(path) == Path("ward/…/visit1/ecg.csv")
    assert recordings.public_path(folder / "missing.csv") == folder / "missing.csv"


def test_a_birth_date_among_the_values_is_not_quoted(tmp_path):
    path = written(tmp_path, ".csv", "ecg")
    lines = path.read_text().splitlines()
    path.write_text("\n".join(["03.11.1957", *lines[:90], "1957-11-03,0,0,0,0", *lines[90:]]))
    with pytest.raises(InputError, match="Line 92") as caught:
        read_recording(path)
    assert "1957" not in str(caught.value)


def test_long_files_that_begin_alike_get_different_names(tmp_path):
    names = set()
    for last in (0.0, 1.0):
        signals = np.sin(np.arange(400_000.0) / 50).reshape(2, -1)
        signals[-1, -1] = last
        np.savez(tmp_path / "quenby.npz", name="Quenby", fs=500, ecg=signals)
        names.add(read_recording(tmp_path / "quenby.npz").name)
    assert len(names) == 2
