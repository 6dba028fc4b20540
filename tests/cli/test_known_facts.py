"""What the user knows, from the command line and Python to the fit."""

import numpy as np
import pytest

import cardio_ib_app as cib
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.workflows.reconstruct import known_facts
from tests.cli.test_commands import run


@pytest.fixture
def jobs(monkeypatch):
    """Holds the jobs that the command would have run."""
    found = []
    monkeypatch.setattr(
        "cardio_ib_app.workflows.batch.run_batch", lambda _, job, *__: found.append(job) or ()
    )
    return found


def test_the_flags_reach_the_fit_with_their_negative_numbers(jobs, tmp_path):
    sites = ["--pacing-site", "-26,-35,-11", "--pacing-site", "58,15,-15"]
    flags = ["--rhythm", "Biventricular", *sites, "--no-scar"]
    assert run("reconstruct", "ecg.csv", *flags, "--out", tmp_path) == 0
    assert jobs[0].known == KnownFacts(
        rhythm="biventricular", pacing_sites_mm=((-26, -35, -11), (58, 15, -15)), no_scar=True
    )


def test_a_scar_map_gives_the_nodes_beneath_it(jobs, standard, tmp_path):
    scar = 1.0 * (standard.heart.vertices_mm[:, 0] > 50)
    write_surface(standard.heart, {"scar": scar}, tmp_path / "map.vtp")
    assert run("reconstruct", "ecg.csv", "--scar-map", tmp_path / "map.vtp", "--out", tmp_path) == 0
    known = jobs[0].known
    marked = np.isin(np.arange(standard.grid.node_count), list(known.scar_nodes))
    assert np.mean(marked == (standard.grid.positions_mm[:, 0] > 50)) > 0.95
    assert known == known_facts(standard, None, None, False, scar, None)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--rhythm", "flutter"], "no rhythm 'flutter'"),
        (["--pacing-site", "1,2"], "--pacing-site is '1,2'"),
        (["--pacing-site", "1,2,nan"], "three numbers"),
        (["--no-scar", "--method", "tikhonov"], "or choose fit"),
        (["--scar-array", "lge"], "has no mesh"),
        (["--scar-map", "absent.vtp"], "absent.vtp"),
    ],
)
def test_a_fact_that_cannot_hold_is_refused_before_any_work(jobs, flags, words, tmp_path, capsys):
    assert run("reconstruct", "ecg.csv", *flags, "--out", tmp_path) == 2
    assert words in capsys.readouterr().err
    assert not jobs


def test_python_takes_the_same_facts_and_refuses_the_same(example_case):
    recording, anatomy = example_case.recording, example_case.anatomy
    empty = np.zeros(len(anatomy.heart.vertices_mm))
    for facts, words in (
        ({"pacing_sites_mm": [900, 0, 0]}, "mm from the muscle"),
        ({"rhythm": "lbbb", "method": "tikhonov"}, "or choose fit"),
        ({"scar_map": empty}, "marks no muscle"),
    ):
        with pytest.raises(InputError, match=words):
            cib.reconstruct(recording, anatomy, **facts)
