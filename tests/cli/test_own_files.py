import json

import numpy as np
import pandas as pd
import pytest
import pyvista
from scipy.io import savemat

from cardio_ib_app import InputError, open_case, read_anatomy, simulate
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.workflows import batch
from tests.cli.test_commands import run, summary_in

LINEAR = ("--method", "greensite")


@pytest.fixture(scope="module")
def paced(standard):
    return simulate(standard, origin_mm=segment_centre_mm(standard, 11)).recording


def activation_ms(folder):
    return pyvista.read(folder / "maps.vtp")["activation_ms"]


def test_one_recording_in_three_formats_gives_one_reconstruction(shared_data, tmp_path):
    ecgs = [shared_data / "ptbxl" / "00180_hr.hea", *shared_data.glob("formats/?df/*00180.?df")]
    assert run("reconstruct", *ecgs, "--method", "svs", "--out", tmp_path) == 0
    first, *others = (tmp_path / name for name in pd.read_csv(tmp_path / "summary.csv")["folder"])
    assert len(others) == 2
    for other in others:
        assert np.nanmean(np.abs(activation_ms(other) - activation_ms(first))) < 1


def test_an_ectopic_beat_is_picked_and_the_case_records_how(shared_data, tmp_path, capsys):
    ecg = shared_data / "ptbxl" / "00219_hr.hea"
    flags = ["--beat", "Ectopic", "--skip", "mains", "--leave-out", "v3", "--leave-out", "V5"]
    assert run("reconstruct", ecg, *flags, "--method", "svs", "--out", tmp_path) == 0
    beat = open_case(tmp_path / "00219_hr" / "case.cib").beat
    assert beat.qrs_onset_ms < 2 * 4170 < beat.qrs_end_ms
    assert (beat.preparation.remove_mains, beat.bad_leads) == (False, ("V3", "V5"))
    assert "Training" not in capsys.readouterr().err
    assert run("reconstruct", ecg, "--beat", 5, "--out", tmp_path) == 2
    assert "--beat" in capsys.readouterr().err


def test_a_patients_name_reaches_no_result(shared_data, tmp_path):
    (ecg,) = shared_data.glob("formats/philips_sierra/*DEMO*")
    assert run("reconstruct", ecg, *LINEAR, "--out", tmp_path) == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {"case.cib", "summary.json", "maps.vtp", "summary.csv"} <= {it.name for it in files}
    for path in files:
        written = str(path.relative_to(tmp_path)).encode() + path.read_bytes()
        assert b"ZZDEMO" not in written
        assert b"3191723" not in written


def test_the_flags_settle_what_a_matlab_file_leaves_open(paced, tmp_path, capsys):
    path, twelve_uv = tmp_path / "ecg.mat", 1000 * paced.signals_mv[120:]
    savemat(path, {"first": twelve_uv, "second": twelve_uv[::-1]})
    flags = ["--lead-names", ", ".join(paced.leads[120:][::-1]), "--json"]
    for flag, value in (("--variable", "second"), ("--rate", 1000), ("--unit", "uV")):
        assert run("info", path, *flags) == 2
        assert flag in capsys.readouterr().err
        flags += [flag, value]
    assert run("info", path, *flags) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["leads"][0], facts["max_mv"][0]) == (
        "V6",
        pytest.approx(paced.signals_mv[-1].max()),
    )


def test_our_exported_matrix_serves_in_place_of_the_torso(standard, paced, tmp_path):
    savemat(tmp_path / "ecg.mat", {"ecg": paced.signals_mv[:120], "fs": 1000.0})
    write_surface(standard.heart, {}, tmp_path / "heart.vtp")
    assert run("transfer", "--out", tmp_path / "h.npz") == 0
    own = ["--heart", tmp_path / "heart.vtp", "--transfer", tmp_path / "h.npz"]
    for name, flags in (("ours", []), ("given", own)):
        assert (
            run("reconstruct", tmp_path / "ecg.mat", *flags, *LINEAR, "--out", tmp_path / name) == 0
        )
    ours, given = (pd.Series(activation_ms(tmp_path / name / "ecg")) for name in ("ours", "given"))
    assert ours.corr(given) > 0.9


def test_one_lung_is_a_file_and_not_the_letters_of_its_name(standard, tmp_path):
    write_surface(standard.heart, {}, tmp_path / "heart.vtp")
    with pytest.raises(InputError, match=r"^lung\.ply belongs to a torso"):
        read_anatomy(tmp_path / "heart.vtp", lungs="lung.ply")


def test_a_fault_of_ours_costs_only_its_own_ecg(paced, tmp_path, monkeypatch):
    def read(path, **options):
        return paced if path.stem == "sound" else 1 / 0

    monkeypatch.setattr(batch, "read_recording", read)
    assert run("reconstruct", "odd.csv", "sound.csv", *LINEAR, "--out", tmp_path) == 1
    assert "ZeroDivisionError" in pd.read_csv(tmp_path / "summary.csv")["message"][0]
    assert summary_in(tmp_path / "sound")["method"] == "greensite"


def test_a_readers_guess_is_told_and_spare_channels_can_be_left_out(
    standard, paced, tmp_path, capsys
):
    savemat(tmp_path / "twelve.mat", {"ecg": paced.signals_mv[120:], "fs": 1000.0})
    assert run("reconstruct", tmp_path / "twelve.mat", *LINEAR, "--out", tmp_path) == 0
    assert "names no leads" in capsys.readouterr().err
    assert any("names no leads" in text for text in summary_in(tmp_path / "twelve")["warnings"])

    savemat(tmp_path / "all.mat", {"ecg": paced.signals_mv, "fs": 1000.0})
    np.savetxt(tmp_path / "vest.pts", standard.electrodes.positions_mm[:120])
    pd.Series(standard.heart.vertices_mm[:, 0], name="activation_ms").to_csv(tmp_path / "true.csv")
    flags = [*LINEAR, "--electrodes", tmp_path / "vest.pts", "--truth", tmp_path / "true.csv"]
    for name in ("heart", "torso"):
        write_surface(getattr(standard, name), {}, tmp_path / f"{name}.vtp")
        flags += [f"--{name}", tmp_path / f"{name}.vtp"]
    assert run("reconstruct", tmp_path / "all.mat", *flags, "--out", tmp_path) == 2
    assert "--leave-out 121-132" in capsys.readouterr().err
    assert (
        run(
            "reconstruct", tmp_path / "all.mat", *flags, "--leave-out", "121-132", "--out", tmp_path
        )
        == 0
    )
    assert pd.read_csv(tmp_path / "summary.csv")["at_error_ms"].iloc[-1] > 0
