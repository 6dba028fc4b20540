"""`--beat all` and `--one-patient`, with a stand-in for the fit that notes what it was given."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cardio_ib_app as cib
from cardio_ib_app.cli.groups import AnatomyFlags
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.inverse.methods.fit import Fit
from cardio_ib_app.signals.lead_names import INDEPENDENT_LEADS
from cardio_ib_app.workflows import result_folders
from cardio_ib_app.workflows.revise import with_shape
from tests.cli.test_nothing_is_lost import contents, rows, run
from tests.signals.synthetic import recording, rhythm_mv

OUT = Path("out")
SITE = "46,-65,-27"


def strip(gain=1.0, has_ectopics=True):
    time_ms = np.arange(0, 6000, 4.0)
    signals_mv = rhythm_mv(time_ms, [300, 1100, 2700, 3500, 5100])
    if has_ectopics:
        signals_mv += rhythm_mv(time_ms, [1700, 4100], seed=5, qrs_ms=150, p_mv=0)
    return recording(gain * signals_mv[:8], 250.0, INDEPENDENT_LEADS)


@pytest.fixture
def fits(example_case, tmp_path, monkeypatch):
    """Holds what was known of each beat, for each time that beats were fitted together."""
    found, result = [], example_case.result
    fields = {
        name: values[..., :2] if values.ndim > 1 else values
        for name, values in result.fields.items()
    }

    def solve_together(problems, progress):
        found.append([problem.method.known for problem in problems])
        if any(np.abs(problem.beat.signals_mv).max() > 8 for problem in problems):
            raise FloatingPointError("overflow")
        fitted = replace(result.fitted, beats_shared=len(problems))
        return [
            replace(
                result,
                time_ms=result.time_ms[:2],
                fields=fields,
                fitted=fitted,
                reprojected_mv=problem.beat.signals_mv,
            )
            for problem in problems
        ]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Fit, "prepare", lambda *_: None)
    monkeypatch.setattr(Fit, "solve_together", staticmethod(solve_together))
    monkeypatch.setattr(AnatomyFlags, "read", lambda *_: example_case.anatomy)
    write_ecg_csv(strip(), "pvc.csv")
    write_ecg_csv(strip(0.8, has_ectopics=False), "paced.csv")
    return found


@pytest.fixture
def _no_cases(monkeypatch):
    """Saving the cases takes most of the time."""
    monkeypatch.setattr(result_folders, "save_case", lambda _, path: path.write_text("a case"))


def reconstruct(*arguments):
    return run("reconstruct", *arguments, "--out", OUT)


def table(*columns):
    return [tuple(row[column] for column in columns) for row in rows(OUT)]


def test_each_beat_gets_a_folder_a_row_and_its_own_facts(fits):
    facts = ["--pacing-site", f"paced.csv={SITE}", "--rhythm", "pvc:2=ectopic", "--no-scar"]
    assert reconstruct("pvc.csv", "paced.csv", "--one-patient", "--beat", "all", *facts) == 0
    [known] = fits
    assert [one.given for one in known] == [
        ("no_scar",),
        ("rhythm", "no_scar"),
        ("pacing_sites", "no_scar"),
    ]
    assert table("ecg", "beat", "folder") == [
        ("pvc.csv", "1", "pvc"),
        ("pvc.csv", "2", "pvc-beat2"),
        ("paced.csv", "1", "paced"),
    ]
    summary = json.loads((OUT / "pvc" / "summary.json").read_text())
    assert summary["fitted"]["beats_shared"] == 3
    assert "--beat ectopic" not in " ".join(summary["warnings"])
    case = cib.open_case(OUT / "pvc-beat2" / "case.cib")
    assert (case.selected, len(case.recordings)) == (1, 2)
    assert [len(entry.reconstructions) for entry in case.beats] == [1, 1, 1]
    assert with_shape(case, 1).beats == case.beats, "choosing a shape that is held loses nothing"


@pytest.mark.usefixtures("_no_cases")
def test_without_one_patient_only_a_files_own_shapes_go_together(fits):
    assert reconstruct("pvc.csv", "paced.csv", "--beat", "all", "--rhythm", "lbbb") == 0
    assert [[one.rhythm for one in known] for known in fits] == [["lbbb", None], ["lbbb"]]
    reconstruct("pvc.csv", "paced.csv", "--beat", "all", "--one-patient")
    assert table("folder") == [("pvc",), ("pvc-beat2",), ("paced",)], "a rerun finds its own"


@pytest.mark.usefixtures("fits", "_no_cases")
def test_a_shape_never_takes_the_folder_of_a_file_that_is_named_like_it():
    shutil.move("paced.csv", "pvc-beat2.csv")
    assert reconstruct("pvc-beat2.csv", "pvc.csv", "--beat", "all", "--overwrite") == 0
    assert table("folder") == [("pvc-beat2",), ("pvc",), ("pvc-beat2-2",)]
    before = contents(OUT / "pvc-beat2")
    assert reconstruct("pvc.csv", "--beat", "all") == 0
    assert contents(OUT / "pvc-beat2") == before
    assert len(rows(OUT)) == 3


@pytest.mark.usefixtures("_no_cases")
def test_an_ecg_that_cannot_be_read_or_fitted_costs_the_others_nothing(fits):
    write_ecg_csv(strip(20.0, has_ectopics=False), "huge.csv")
    assert reconstruct("absent.csv", "pvc.csv", "huge.csv", "paced.csv", "--one-patient") == 1
    assert table("status") == [("failed",), ("ok",), ("failed",), ("ok",)]
    assert "overflow" in rows(OUT)[2]["message"]
    assert len(fits[-1]) == 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["paced.csv", "--one-patient", "--pacing-site", SITE], "--pacing-site ECG=X,Y,Z"),
        (["paced.csv", "--one-patient", "--rhythm", "paced"], "--rhythm ECG=NAME"),
        (["--beat", "all", "--pacing-site", SITE], "--pacing-site ECG:2=X,Y,Z"),
        (["--beat", "all", "--rhythm", "pvc.csv:3=ectopic"], "shape 3 of pvc.csv"),
        (["--pacing-site", f"other.csv={SITE}"], "none of the ECGs"),
        (["b/pvc.csv", "--pacing-site", f"pvc={SITE}"], "2 of the ECGs"),
        (["--rhythm", "pvc=flutter"], "no rhythm 'flutter'"),
        (["--rhythm", "pvc=lbbb", "--method", "tikhonov"], "or choose fit"),
        (["--pacing-site", "pvc=900,0,0"], "from the muscle"),
        (["--beat", "all", "--qrs", "300", "390"], "those of one beat"),
    ],
)
def test_a_fact_whose_beat_is_unclear_is_refused(fits, flags, words, capsys):
    assert reconstruct("pvc.csv", *flags) == 2
    assert words in " ".join(capsys.readouterr().err.split())
    assert not fits


def test_python_names_beats_by_their_recordings(fits, example_case):
    pvc, other = strip(), strip(has_ectopics=False)
    options = {"anatomy": example_case.anatomy, "preparation": cib.Preparation(beat="all")}
    case = cib.reconstruct([pvc, other], rhythm={(pvc, 2): "ectopic", other: "lbbb"}, **options)
    assert [one.rhythm for one in fits[0]] == [None, "ectopic", "lbbb"]
    assert (case.selected, [entry.beat.group for entry in case.beats]) == (0, [1, 2, 1])
    with pytest.raises(cib.InputError, match="none of the recordings"):
        cib.reconstruct(pvc, rhythm={other: "lbbb"}, **options)


def test_another_method_solves_each_beat_as_it_would_alone(standard):
    def solved(beat):
        preparation = cib.Preparation(beat=beat)
        return cib.reconstruct(strip(), standard, method="tikhonov", preparation=preparation)

    together, alone = solved("all").select(1).result, solved("ectopic").result
    assert np.array_equal(together.fields["tmp_mv"], alone.fields["tmp_mv"])
