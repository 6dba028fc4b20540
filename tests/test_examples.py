import ast
import json
import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cardio_ib_app as cib
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.files.store.model_file import open_model
from tests.patients import write_patient

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
BASAL_ANTERIOR, MID_INFEROLATERAL = 1, 11


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a script in an empty folder, and gives what it printed, by each line's label."""
    monkeypatch.chdir(tmp_path)

    def run(script, *arguments):
        monkeypatch.setattr("sys.argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return dict(line.split(": ", 1) for line in capsys.readouterr().out.splitlines())

    return run


def paced(anatomy, segment):
    return cib.simulate(anatomy, origin_mm=cib.segment_centre_mm(anatomy, segment), snr_db=40)


def numbers(text):
    return [float(found) for found in re.findall(r"-?\d+(?:\.\d+)?", text)]


def origin_mm(folder):
    return np.array(json.loads(Path(folder, "summary.json").read_text())["origin_mm"])


def test_the_examples_use_only_public_names():
    for script in EXAMPLES.glob("*.py"):
        text = script.read_text()
        used = {
            node.attr
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "cib"
        }
        assert re.findall(r".*cardio_ib_app.*", text) == ["import cardio_ib_app as cib"]
        assert used <= set(cib.__all__)


def test_the_network_finds_a_simulated_site_better_than_greensite(run):
    printed = run("simulate_a_case.py")
    assert "lateral" in printed["fit"]
    assert numbers(printed["fit"])[-1] < min(15, numbers(printed["greensite"])[-1])
    assert Path("simulated.png").read_bytes().startswith(b"\x89PNG")


def test_a_patients_origin_is_scored_against_the_known_site(run, standard, tmp_path):
    write_patient(paced(standard, MID_INFEROLATERAL), tmp_path)
    site_mm = cib.segment_centre_mm(standard, MID_INFEROLATERAL)
    np.savetxt("site.csv", [site_mm], delimiter=",", header="x,y,z", comments="")
    files = "ecg.csv", "heart.vtp", "torso.vtp", "electrodes.csv"
    printed = run("reconstruct_a_patient.py", *files, "--site", "site.csv", "--method", "svs")
    miss_mm = np.linalg.norm(origin_mm("results") - site_mm)
    assert miss_mm < 15
    assert printed["From the known site"] == f"{miss_mm:.0f} mm"
    assert printed["Verdict"] == "plausible"
    assert not cib.open_case("results/case.cib").anatomy.is_template


def test_a_trial_training_gives_a_model_that_is_used_and_is_worse_than_the_general_one(run):
    printed = run("train_a_model.py", "mine.safetensors", "--beats", 64, "--steps", 10)
    settings = open_model(Path("mine.safetensors")).settings
    assert (settings.beats, settings.steps) == (64, 10)
    (trained,), (general,) = numbers(printed["own"]), numbers(printed["general"])
    assert general > max(0.8, trained)


def test_a_batch_goes_on_past_a_bad_file_and_keeps_namesakes_apart(run, standard):
    for folder, segment in (("left", MID_INFEROLATERAL), ("right", BASAL_ANTERIOR)):
        both = paced(standard, segment).recording
        twelve = replace(both, leads=both.leads[-12:], signals_mv=both.signals_mv[-12:])
        write_ecg_csv(twelve, Path(folder, "ecg.csv"))
    Path("empty.csv").touch()
    ecgs = "left/ecg.csv", "empty.csv", "right/ecg.csv"
    printed = run("reconstruct_a_batch.py", *ecgs, "--method", "svs")
    assert printed["2-empty"].startswith("failed. empty.csv is empty")
    assert printed["3-ecg"] == "plausible, origin basal anterior (1)"
    for name, segment in (("1-ecg", MID_INFEROLATERAL), ("3-ecg", BASAL_ANTERIOR)):
        site_mm = cib.segment_centre_mm(standard, segment)
        assert np.linalg.norm(origin_mm(f"results/{name}") - site_mm) < 20


def test_the_right_generative_model_is_told_from_a_narrow_and_a_wide_one(run):
    printed = run("score_a_generative_model.py")
    specificity, generalisation = numbers(printed["right"])
    assert specificity < numbers(printed["too wide"])[0] / 2
    assert generalisation < numbers(printed["too narrow"])[1] / 2
