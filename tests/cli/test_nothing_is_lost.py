"""A command replaces only its own earlier output from the same input."""

import csv
import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Barrier

import pytest

import cardio_ib_app as cib
from cardio_ib_app.cli.app import main
from cardio_ib_app.cli.groups import AnatomyFlags
from cardio_ib_app.core.progress import Update
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.workflows import batch

MEASURED = "time_ms,I,II\n0,0.1,0.2\n"


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rows(out):
    with (out / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def method_in(folder):
    return json.loads((folder / "summary.json").read_text())["method"]


@pytest.fixture(autouse=True)
def _in_a_clinic(example_case, tmp_path, monkeypatch):
    """Two patients, A and B, whose files share a name, and a method that answers at once."""

    def answer(case, known, method, *_, **__):
        return case.replace_selected(reconstructions=(replace(example_case.result, method=method),))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "reconstruct_beats", answer)
    monkeypatch.setattr(AnatomyFlags, "read", lambda *_: example_case.anatomy)
    for patient, gain in (("A", 1.0), ("B", 1.2)):
        signals_mv = gain * example_case.recording.signals_mv
        write_ecg_csv(replace(example_case.recording, signals_mv=signals_mv), f"{patient}/ecg.csv")


def reconstruct(*arguments, method="tikhonov"):
    return run("reconstruct", *arguments, "--method", method, "--out", "out")


OUT = Path("out")


def test_simulate_keeps_a_measured_ecg_and_another_simulation(example_case, monkeypatch, capsys):
    monkeypatch.setattr("cardio_ib_app.workflows.simulate.simulate", lambda *_, **__: example_case)
    before = contents(Path("A"))
    assert run("simulate", "--out", "A") == 2
    assert "ecg.csv already exists" in capsys.readouterr().err
    assert contents(Path("A")) == before
    assert [run("simulate", "--out", "new") for _ in range(2)] == [0, 0]
    assert run("simulate", "--rhythm", "lbbb", "--out", "new") == 2
    assert run("simulate", "--out", "B", "--overwrite") == 0
    assert Path("B/ecg.csv").read_bytes() == Path("new/ecg.csv").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        ["export", "case.cib", "--out", "results.csv"],
        ["transfer", "--out", "results.csv"],
        ["train", "--beats", 64, "--steps", 10, "--out", "results.csv"],
        ["study", "flatness", "--quick", "--method", "greensite", "--out", "."],
    ],
    ids=lambda command: command[0],
)
def test_every_command_keeps_a_file_that_is_not_its_own(example_case, command, capsys):
    cib.save_case(example_case, "case.cib")
    Path("results.csv").write_text(MEASURED)
    assert run(*command) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert Path("results.csv").read_text() == MEASURED


def test_an_export_replaces_only_an_untouched_export_of_the_same_result(example_case):
    path = Path("maps.csv")
    cib.export(example_case, path)
    cib.export(example_case, path, data="ecg")
    assert path.read_text().startswith("time_ms")
    other = example_case.replace_selected(recording=cib.read_recording("B/ecg.csv"))
    with pytest.raises(cib.InputError, match="was kept"):
        cib.export(other, path)
    path.write_text(MEASURED)
    with pytest.raises(cib.InputError, match="was kept"):
        cib.export(example_case, path)
    cib.export(example_case, path, overwrite=True)
    assert path.read_text() != MEASURED


def test_files_that_share_a_name_get_a_result_each_and_runs_add_up():
    assert reconstruct("A/ecg.csv") == 0
    first = contents(OUT / "ecg")
    assert reconstruct("B/ecg.csv") == 0
    assert contents(OUT / "ecg") == first
    assert reconstruct("B/ecg.csv", method="greensite") == 0
    assert [(row["ecg"], row["folder"], row["method"]) for row in rows(OUT)] == [
        ("A/ecg.csv", "ecg", "tikhonov"),
        ("B/ecg.csv", "ecg-2", "greensite"),
    ]
    assert reconstruct("B/ecg.csv", "A/ecg.csv", method="nearest") == 0
    assert [(row["ecg"], row["folder"]) for row in rows(OUT)] == [
        ("B/ecg.csv", "ecg-2"),
        ("A/ecg.csv", "ecg"),
    ]
    assert reconstruct("B/ecg.csv", "--overwrite") == 0
    assert [row["ecg"] for row in rows(OUT) if row["folder"] == "ecg"] == ["B/ecg.csv"]


def test_what_a_user_adds_to_a_result_outlives_a_rerun():
    reconstruct("A/ecg.csv")
    (OUT / "ecg" / "notes.txt").write_text("mine")
    header, row = (OUT / "summary.csv").read_text().splitlines()
    (OUT / "summary.csv").write_text(f"{header},remark\n{row},ablated\n")
    reconstruct("A/ecg.csv", method="greensite")
    assert (OUT / "ecg" / "notes.txt").read_text() == "mine"
    assert [(row["method"], row["remark"]) for row in rows(OUT)] == [("greensite", "ablated")]
    case = cib.open_case(OUT / "ecg" / "case.cib")
    revised = case.with_reconstruction(replace(case.result, method="svs"))
    cib.save_case(revised, OUT / "ecg" / "case.cib")
    reconstruct("A/ecg.csv")
    assert cib.open_case(OUT / "ecg" / "case.cib").result.method == "svs"
    assert method_in(OUT / "ecg-2") == "tikhonov"


def test_a_table_that_is_not_a_batchs_is_kept():
    OUT.mkdir()
    (OUT / "summary.csv").write_text(MEASURED)
    assert reconstruct("A/ecg.csv") == 2
    assert (OUT / "summary.csv").read_text() == MEASURED


def test_two_runs_at_once_add_up(monkeypatch):
    answer, together = batch.reconstruct_beats, Barrier(2)
    monkeypatch.setattr(
        batch, "reconstruct_beats", lambda *it, **_: (together.wait(60), answer(*it))[1]
    )
    job = batch.Job(AnatomyFlags.read(), "tikhonov", None, {}, cib.Preparation(), (), "cpu")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(list, [batch.run_batch([Path(it, "ecg.csv")], job, OUT) for it in "AB"]))
    assert sorted(row["folder"] for row in rows(OUT)) == ["ecg", "ecg-2"]
    for row in rows(OUT):
        saved = cib.open_case(OUT / row["folder"] / "case.cib").recording
        assert (saved.signals_mv == cib.read_recording(row["ecg"]).signals_mv).all()


def test_a_rerun_that_stops_after_its_first_answer_leaves_the_earlier_result(monkeypatch):
    reconstruct("A/ecg.csv")
    before, answer = contents(OUT / "ecg"), batch.reconstruct_beats

    def stopping(case, known, method, model, device, progress, **_):
        progress(Update("Fitting", 0.5, provisional=answer(case, known, "svs")))
        raise MemoryError

    monkeypatch.setattr(batch, "reconstruct_beats", stopping)
    assert reconstruct("A/ecg.csv") == 2
    assert contents(OUT / "ecg") == before
    assert [row["status"] for row in rows(OUT)] == ["ok", "failed"]
    monkeypatch.setattr(batch, "reconstruct_beats", answer)
    reconstruct("A/ecg.csv")
    assert [row["status"] for row in rows(OUT)] == ["ok"]


def test_a_failure_at_any_move_leaves_the_earlier_result(example_case, monkeypatch):
    cib.write_results(example_case, OUT)
    before = contents(OUT)
    newer = example_case.with_reconstruction(replace(example_case.result, method="tikhonov"))
    for allowed in range(30):
        moves = iter(range(100))

        def failing(move, allowed=allowed, moves=moves):
            return lambda *paths: os.rmdir("absent") if next(moves) == allowed else move(*paths)  # noqa: PTH106

        with monkeypatch.context() as patch:
            patch.setattr(os, "rename", failing(os.rename))
            patch.setattr(os, "replace", failing(os.replace))
            try:
                cib.write_results(newer, OUT)
                break
            except cib.InputError:
                assert contents(OUT) == before
    assert allowed >= 3
    assert method_in(OUT) == "tikhonov"


def test_each_file_of_a_batch_is_told_its_own_warnings(example_case, monkeypatch, capsys):
    def warned(case, *_, **__):
        result = replace(example_case.result, warnings=("The leads are few.",))
        return case.replace_selected(reconstructions=(result,))

    monkeypatch.setattr(batch, "reconstruct_beats", warned)
    shutil.copy("B/ecg.csv", "other.csv")
    reconstruct("A/ecg.csv", "other.csv")
    told = [line for line in capsys.readouterr().err.splitlines() if "leads are few" in line]
    assert [line.split(": ")[1] for line in told] == ["ecg.csv", "other.csv"]


def test_a_patients_name_reaches_no_output_and_each_result_can_be_traced(capsys):
    path = Path("Müller_Jürgen/mueller.csv")
    path.parent.mkdir()
    path.write_text("Untersuchte Person: Jürgen Müller\n" + Path("A/ecg.csv").read_text(), "utf-8")
    assert reconstruct("B/ecg.csv", path) == 0
    told = capsys.readouterr().err
    written = [str(it).encode() + it.read_bytes() for it in OUT.rglob("*.*") if it.is_file()]
    assert not [text for text in (told.encode(), *written) if b"ueller" in text or b"rgen" in text]
    row = rows(OUT)[1]
    assert row["folder"] == f"ecg-{row['ecg_sha256'][:8]}"
    assert f"ECG 2 of 2 is called {row['folder']}.csv" in told


def test_results_are_not_made_in_a_private_scratch_folder(example_case, monkeypatch):
    """Windows gives a folder of mode 700 an access list that follows whatever is moved out."""
    modes, make = [], os.mkdir

    def recording(path, mode=0o777):
        if OUT.resolve() in Path(path).resolve().parents:
            modes.append(mode)
        make(path, mode)

    monkeypatch.setattr(os, "mkdir", recording)
    cib.write_results(example_case, OUT)
    assert set(modes) == {0o777}


def test_a_folder_that_denies_writing_is_refused_at_the_first_try(monkeypatch):
    tries = []

    def denied(path, *_):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    # On Windows, tempfile takes this error for a name that is in use, and tries another.
    windows = type("os", (), {**vars(os), "name": "nt", "mkdir": denied})
    monkeypatch.setattr(tempfile, "_os", windows)
    monkeypatch.setattr(os, "mkdir", denied)
    with pytest.raises(cib.InputError, match="Access is denied"):
        check_writable(Path("A/figure.png"))
    assert len(tries) == 1
