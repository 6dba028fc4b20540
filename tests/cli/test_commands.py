import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import pyvista

from cardio_ib_app import open_case, save_case, simulate, summarise_case
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.cli.app import main
from cardio_ib_app.files.ecg.text import write_ecg_csv
from tests.patients import write_patient

SUMMARY_KEYS = {
    *("method", "ecg_correlation", "origin_mm", "total_activation_ms", "muscle_ml"),
    *("scar_fraction", "scar_found", "warnings", "segments", "trust"),
}


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def summary_in(folder):
    summary = json.loads((folder / "summary.json").read_text())
    assert set(summary) >= SUMMARY_KEYS
    assert list(summary["segments"]) == [*map(str, range(1, 18)), "rv"]
    return summary


@pytest.fixture(scope="module")
def simulated(standard, tmp_path_factory):
    """Paced in segment 12, with resting scar in segment 10."""
    folder = tmp_path_factory.mktemp("simulated")
    origin, scar = (segment_centre_mm(standard, segment) for segment in (12, 10))
    flags = ["--origin", *origin, "--scar", *scar, 22, "--scar-kind", "resting"]
    assert run("simulate", *flags, "--out", folder) == 0
    return folder


@pytest.fixture(scope="module")
def scarred_beat(standard):
    """The same beat, as a case."""
    origin_mm, scar_mm = (segment_centre_mm(standard, segment) for segment in (12, 10))
    return simulate(standard, origin_mm=origin_mm, scar=(*scar_mm, 22), scar_kind="resting")


def test_simulate_writes_the_true_values(simulated, standard):
    summary = summary_in(simulated)
    assert np.linalg.norm(summary["origin_mm"] - segment_centre_mm(standard, 12)) < 4
    assert summary["scar_found"]
    assert summary["segments"]["10"]["scar_fraction"] > 0.9
    assert summary["segments"]["1"]["scar_fraction"] == 0
    maps = pyvista.read(simulated / "maps.vtp")
    np.testing.assert_allclose(maps.points, standard.heart.vertices_mm, atol=1e-4)
    assert -25 < np.nanmin(maps["activation_ms"]) < 10
    assert maps.field_data["qrs_onset_ms"] == summary["qrs_onset_ms"]
    assert np.isnan(maps["activation_ms"][maps["scar_probability"] > 0.6]).all()
    ecg = pd.read_csv(simulated / "ecg.csv")
    assert list(ecg.columns[[0, 1, 120, 121, -1]]) == ["time_ms", "E1", "E120", "I", "V6"]
    np.testing.assert_allclose(ecg["I"] + ecg["III"], ecg["II"], atol=1e-4)


def test_info_gives_the_files_own_leads_and_ranges(simulated, capsys):
    assert run("info", simulated / "ecg.csv", "--json") == 0
    facts, ecg = (
        json.loads(capsys.readouterr().out),
        pd.read_csv(simulated / "ecg.csv", index_col=0),
    )
    assert (facts["leads"], facts["rate_hz"], facts["samples"]) == (list(ecg), 1000, len(ecg))
    np.testing.assert_allclose([facts["min_mv"], facts["max_mv"]], [ecg.min(), ecg.max()])


def test_reconstruct_scores_against_a_truth(simulated, tmp_path):
    truth = ["--truth", simulated / "case.cib"]
    assert run("reconstruct", simulated / "ecg.csv", *truth, "--out", tmp_path) == 0
    summary = summary_in(tmp_path / "ecg")
    assert summary["method"] == "fit"
    assert summary["ecg_correlation"] > 0.9
    assert summary["errors"]["origin_error_mm"] < 12
    assert summary["errors"]["dice"] > 0.7
    assert open_case(tmp_path / "ecg" / "case.cib").truth is not None


def test_a_batch_goes_on_past_a_bad_file_and_exits_with_1(simulated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ecg = simulated / "ecg.csv"
    assert run("reconstruct", ecg, "=absent.csv", ecg, "--method", "greensite", "--out", "o") == 1
    table = pd.read_csv("o/summary.csv")
    assert list(table["status"]) == ["ok", "failed", "ok"]
    assert list(table["folder"].dropna()) == ["ecg", "ecg-2"]
    assert table["ecg"][1] == "'=absent.csv"


def test_a_patient_in_metres_gets_the_same_result_in_mm(scarred_beat, tmp_path):
    flags = write_patient(scarred_beat, tmp_path, mm_per_unit=1000)
    assert (
        run("reconstruct", tmp_path / "ecg.csv", *flags, "--method", "svs", "--out", tmp_path) == 0
    )
    found, true = summary_in(tmp_path / "ecg"), summarise_case(scarred_beat)
    assert np.linalg.norm(np.subtract(found["origin_mm"], true.origin_mm)) < 12
    assert any("in m." in warning for warning in found["warnings"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--origin 500 0 0", "mm from the muscle"),
        ("--origin nan 0 0", "three numbers"),
        ("--origin 50 -31 -43 --scar 50 -31 -43 30", "inside the scar"),
        ("--scar 500 0 0 10", "touches no muscle"),
        ("--scar 0 0 0 900", "whole heart"),
        ("--scar-segments 7,19", "no segment 19"),
        ("--scar-segments 7,RV --scar-depth 0", "depth is 0"),
        ("--scar-segments 7 --scar-kind fresh", "no scar kind"),
        ("--origin 50 -31 -43 --origin-region crux", "Give one of them"),
        ("--also-pace 1,2,3,4", "Give --origin too"),
        ("--origin 50 -31 -43 --also-pace 1,2", "x, y, z and a delay"),
        ("--velocity 0.6 0.1", "too slow"),
        ("--step 4", "unstable"),
        ("--reference E999", "E999"),
        ("--device tpu", "no device"),
        ("--anatomy giant", "no anatomy"),
        ("--torso torso.ply", "Add --heart"),
        ("--index-base 0", "Add --heart"),
        ("--anatomy slender --mesh-unit cm", "one or the other"),
    ],
)
def test_a_beat_that_cannot_be_simulated_gets_one_message(flags, message, tmp_path, capsys):
    assert run("simulate", *flags.split(), "--out", tmp_path / "out") == 2
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith("Error")]
    assert len(errors) == 1
    assert message in errors[0]
    assert not (tmp_path / "out").exists()


def test_export_needs_no_display_and_prints_no_noise(example_case, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    save_case(example_case, tmp_path / "case.cib")
    command = ["-m", "cardio_ib_app", "export", tmp_path / "case.cib", "--out", tmp_path / "a.png"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert len(done.stderr.splitlines()) == 2
    assert (tmp_path / "a.png").stat().st_size > 100_000


@pytest.mark.parametrize("command", ["main(['--help'])", "main(['info', sys.argv[1]])"])
def test_help_and_info_load_no_torch(simulated, command):
    script = f"""
import contextlib, sys
import cardio_ib_app.gui.window
from cardio_ib_app.cli.app import main
with contextlib.suppress(SystemExit):
    {command}
sys.exit(bool({{"torch", "numba"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script, simulated / "ecg.csv"]).returncode == 0


def test_workers_and_a_cluster_give_the_same_table(scarred_beat, tmp_path, cluster, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_ecg_csv(scarred_beat.recording, tmp_path / "ecg.csv")
    ecgs = ["absent.csv", "ecg.csv", "ecg.csv", "also-absent.csv", "ecg.csv"]
    ways = {"here": [], "workers": ["--workers", 2], "dask": ["--scheduler", cluster.address]}
    tables = []
    for name, flags in ways.items():
        assert run("reconstruct", *ecgs, *flags, "--method", "svs", "--out", tmp_path / name) == 1
        tables.append(pd.read_csv(tmp_path / name / "summary.csv").drop(columns="message"))
        assert summary_in(tmp_path / name / "ecg-3")["origin_segment"].endswith("(12)")
    assert list(tables[0]["status"]) == ["failed", "ok", "ok", "failed", "ok"]
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0], atol=0.01)


def test_assess_scores_two_stacks(tmp_path, capsys):
    training, made = tmp_path / "training.npy", tmp_path / "made.npy"
    np.save(training, np.zeros((2, 6, 6, 6), np.uint8))
    np.save(made, np.multiply.outer([1.0, 3.0], np.ones((4, 4, 4))))
    assert run("assess", training, made, "--radius", 1) == 2
    assert "shapes differ" in capsys.readouterr().err
    assert run("assess", training, made, "--radius", 1, "--resize", "3x3x3", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["specificity"], found["generalisation"]) == pytest.approx((2, 1))
    assert run("assess", training, made, "--radius", 1, "--crop", "0:4,1:3,0:4") == 0
    np.save(made, np.array([{"pickled": 1}]))
    for content in (made.read_bytes(), training.read_bytes()[:-9], b""):
        made.write_bytes(content)
        assert run("assess", training, made, "--radius", 1) == 2
        assert "made.npy is not one whole array" in capsys.readouterr().err
