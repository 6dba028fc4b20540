"""The manual's trainings, studies and benchmarks, each on very few beats and bodies."""

import json
import shlex
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest

import cardio_ib_app as cib
from cardio_ib_app.cli.app import main
from cardio_ib_app.files.store.model_file import open_model
from cardio_ib_app.studies import subjects
from cardio_ib_app.studies.runner.protocol import Size
from tests.manual import COMMANDS, ROOT
from tests.patients import write_meshes, write_patient

pytestmark = pytest.mark.long

TINY = Size(beats=64, steps=10, tests=2, few_tests=2)
FEWER = {
    "benchmarks.biventricular:_PAIRS": 1,
    "benchmarks.cohort:_GROWTH": 2,
    "benchmarks.mismatch:_PATIENTS": 1,
    "benchmarks.mismatch:_PACE_MAP_SITES": 2,
    "benchmarks.origins:_BODIES": 1,
    "benchmarks.shuffle_speed:_COUNTS": (32, 64),
    "benchmarks.simulator_speed:_BEAT_MS": 30.0,
    "studies.geometry:_ANGLES_DEG": (0, 20),
    "studies.geometry:_BETAS": (0.03,),
    "studies.geometry:_RANGES_DEG": (4.0,),
    "studies.runner.protocol:FULL": TINY,
    "studies.runner.protocol:QUICK": TINY,
    "studies.runner.tuning:_NETWORK_GRID": {"learning_rate": (0.004,)},
    "studies.runner.tuning:_SHORTER": 1,
    "studies.specificity:_BETAS": (0.003,),
    "studies.subjects:_FULL": subjects.Design((1,), 2, test_bodies=1),
    "studies.subjects:_QUICK": subjects.Design((1,), 2, test_bodies=1),
    "studies.subjects:_SCHEDULE": replace(subjects._SCHEDULE, batch_size=4, width=64),
    "studies.warps:WARP_COUNTS": (0, 8),
}
FEWER_BY_DEFAULT = {
    "benchmarks.accuracy:measure_accuracy": {"count": 4},
    "benchmarks.resynchronisation:measure_resynchronisation": {"seeds": [700]},
    "benchmarks.trust:measure_trust": {"count": 2},
}


def commands_named(name):
    return [command for command in COMMANDS if command.startswith(f"{name} ")]


@pytest.fixture(autouse=True)
def _small_and_elsewhere(monkeypatch, tmp_path):
    def place(name):
        module, attribute = name.split(":")
        return resolve_name(f"cardio_ib_app.{module}"), attribute

    for name, value in FEWER.items():
        monkeypatch.setattr(*place(name), value)
    for name, keywords in FEWER_BY_DEFAULT.items():
        monkeypatch.setattr(*place(name), partial(getattr(*place(name)), **keywords))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(request, capsys):
    """Runs a command, once the files that it names are there, and returns what it printed."""

    def run(command, *further):
        words = shlex.split(command.replace("NAME", "shuffle"))
        if "heart.ply" in words:
            write_patient(case := request.getfixturevalue("example_case"), Path())
            write_meshes(case.anatomy, Path())
        if "own.safetensors" in words:
            anatomy = cib.read_anatomy("heart.ply", "torso.ply", "electrodes.csv")
            cib.train(anatomy, "own.safetensors", beats=64, steps=10)
        if "ADDRESS" in words:
            words[words.index("ADDRESS")] = request.getfixturevalue("cluster").address
        if "old-checkout" in words:
            shutil.copytree(ROOT / "cardio_ib_app", "old-checkout/cardio_ib_app")
            shutil.copytree(ROOT / "resources", "old-checkout/cardio_ib_app/resources")
            records = sorted((request.getfixturevalue("shared_data") / "ptbxl").glob("*.hea"))
            words = [{"a.hea": records[0], "b.hea": records[1]}.get(word, word) for word in words]
        if "--data" in words:
            data = request.getfixturevalue("shared_data")
            shutil.copytree(data / "cases" / "dalhousie", "cases/dalhousie")
            folders = {"real": "cases", "realism": data / "ptbxl"}
            words[words.index("--data") + 1] = folders.get(words[1], data)
            words += ["--case-rate", "dalhousie=200"] * (words[1] == "real")
        with pytest.raises(SystemExit) as ended:
            main([*map(str, words), *further])
        printed = capsys.readouterr()
        assert not ended.value.code, printed.err
        return printed.out

    return run


def out_of(command):
    return Path(command.split("--out ")[1].split()[0])


@pytest.mark.parametrize("command", commands_named("train"))
def test_each_training_writes_a_model(command, run):
    run(command, "--beats", "64", "--steps", "10")
    assert open_model(out_of(command)).held_out_mse > 0


@pytest.mark.usefixtures("quick_trials")
@pytest.mark.parametrize("command", commands_named("study"))
def test_each_study_writes_its_results_and_a_report(command, run):
    # Tuning would otherwise try every network, and the default takes three anatomies or seeds.
    is_wide = "pathology" in command and "--method" not in command
    run(command, "--seeds", "1", *["--method", "svs", "--method", "tikhonov"] * is_wide)
    figures = pd.read_csv(out_of(command) / "results.csv").filter(
        regex="^(mse|gap|ecg_r|realism|specificity)$"
    )
    assert figures.size
    assert np.isfinite(figures).all(axis=None)
    assert "<table" in (out_of(command) / "report.html").read_text("utf-8")


@pytest.mark.parametrize("command", commands_named("bench"))
def test_each_benchmark_prints_its_figures(command, run):
    figures = json.loads(run(command.replace("--records 10", "--records 1"), "--json"))
    numbers = [value for value in figures.values() if isinstance(value, int | float)]
    assert numbers
    assert np.isfinite(numbers).all()


@pytest.mark.parametrize("command", commands_named("learn"))
def test_learning_gives_the_arrays_that_ship(command, run):
    run(command, "--part", "qrs-limits")
    learnt, shipped = (np.load(at / "resources" / "qrs-limits.npz") for at in (Path(), ROOT))
    assert learnt.files == shipped.files
    for name in shipped.files:
        np.testing.assert_allclose(learnt[name], shipped[name], atol=0.5)
