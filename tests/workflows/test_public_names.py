"""A case is kept free of its patient's name where the other files are named after them too."""

from dataclasses import replace

import h5py
import numpy as np
import pytest

from cardio_ib_app import InputError, add_truth, open_case, read_recording, save_case
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.workflows.cases import make_case


@pytest.fixture(scope="module")
def recording(example_case, tmp_path_factory):
    path = tmp_path_factory.mktemp("ward") / "dupre_rest.csv"
    write_ecg_csv(example_case.recording, path)
    path.write_text("Patient: Hélène Dupre\n" + path.read_text(), "utf-8")
    return read_recording(path)


@pytest.fixture(scope="module")
def case(recording, example_case):
    return make_case(recording, example_case.anatomy)


def saved_text(case, folder):
    save_case(case, folder / "case.cib")
    with h5py.File(folder / "case.cib") as file:
        return file["case"].asstr()[()].lower()


def sites_table(path, rows):
    lines = [f"{name},{','.join(map(str, site_mm))}" for name, site_mm in rows.items()]
    path.write_text("\n".join(["ecg,x_mm,y_mm,z_mm", *lines]))
    return path


@pytest.mark.parametrize("row", ["dupre_rest", "dupre_rest.csv", "neutral"])
def test_a_renamed_ecg_finds_its_row_of_truth_by_either_name(case, tmp_path, row):
    other_mm, own_mm = case.anatomy.grid.positions_mm[[0, 100]]
    rows = {"okafor": other_mm, row.replace("neutral", case.recording.name): own_mm}
    scored = add_truth(case, sites_table(tmp_path / "sites.csv", rows))
    assert case.recording.name.startswith("ecg-")
    np.testing.assert_allclose(scored.measured.site_mm, own_mm)


def test_an_error_about_truth_names_no_patient(case, tmp_path):
    site_mm = case.anatomy.grid.positions_mm[0]
    table = sites_table(tmp_path / "Helene sites.csv", {"okafor": site_mm, "tanaka": site_mm})
    for path in (table, tmp_path / "Dupre" / "missing.csv"):
        with pytest.raises(InputError, match=r"no row for ecg-|no file .*missing") as caught:
            add_truth(case, path)
        assert not any(name in str(caught.value).lower() for name in ("dupre", "helene", "okafor"))


@pytest.mark.parametrize("is_reopened", [False, True])
def test_the_name_of_a_file_of_truth_is_not_saved(case, tmp_path, is_reopened):
    if is_reopened:
        save_case(case, tmp_path / "first.cib")
        case = open_case(tmp_path / "first.cib")
    points_cm = case.anatomy.grid.positions_mm / 10
    rows = np.column_stack([points_cm, np.linspace(0, 90, len(points_cm))])
    path = tmp_path / "dupre_map.csv"
    np.savetxt(path, rows, delimiter=",", header="x,y,z,activation_ms", comments="")
    scored = add_truth(case, path)
    assert scored.measured.notes == ("The points of ….csv were taken to be in cm.",)
    assert "dupre" not in saved_text(scored, tmp_path)


def test_the_names_of_the_anatomys_files_are_not_saved(recording, example_case, tmp_path):
    anatomy = example_case.anatomy
    notes = ("Closed 1 hole in Helene D heart.ply.", "Scaled dupre_matrix.mat by 2.")
    heart = replace(anatomy.heart, name="Helene D heart.ply")
    own = replace(anatomy, heart=heart, notes=notes, repairs=notes, is_template=False)
    case = make_case(recording, own)
    assert case.anatomy.notes == ("Closed 1 hole in ….ply.", "Scaled ….mat by 2.")
    assert not any(name in saved_text(case, tmp_path) for name in ("dupre", "helene", "privacy"))
    assert make_case(recording, own).anatomy is case.anatomy


def test_an_anatomy_with_ordinary_names_is_used_as_it_is(recording, example_case):
    own = replace(example_case.anatomy, is_template=False)
    assert make_case(recording, own).anatomy is own
