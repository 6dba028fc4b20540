"""Windows's shells expand no wildcards, and its pipes are not in UTF-8."""

import io
import sys

import pytest

from cardio_ib_app.cli import commands
from cardio_ib_app.cli.app import main


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    return ended.value.code


@pytest.mark.parametrize(
    ("word", "wanted"),
    [
        ("*.csv", ["ecg1.csv", "ecg2.csv", "ecg[1].csv"]),
        ("ecg?.csv", ["ecg1.csv", "ecg2.csv"]),
        ("ecg[1].csv", ["ecg[1].csv"]),
        ("ecg[1].*", ["ecg[1].csv"]),
        ("*.hea", ["*.hea"]),
    ],
)
def test_wildcards_are_expanded_and_brackets_are_part_of_a_name(
    tmp_path, monkeypatch, word, wanted
):
    given = []

    def reconstruct(ecgs: list[str]) -> None:
        given.extend(ecgs)

    for name in ("ecg2.csv", "ecg[1].csv", "ecg1.csv"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(commands, "reconstruct", reconstruct)
    assert run("reconstruct", word) == 0
    assert given == wanted


def piped(monkeypatch, *arguments):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", "surrogateescape", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    assert run(*arguments) == 0
    return pipe.buffer.getvalue().decode("cp1252")


@pytest.mark.parametrize("command", ["reconstruct", "simulate", "train", "export", "study"])
def test_help_can_be_piped_in_cp1252(monkeypatch, command):
    assert "--out" in piped(monkeypatch, command, "--help")


def test_facts_can_be_piped_in_cp1252(monkeypatch):
    monkeypatch.setattr("cardio_ib_app.workflows.describe.describe", lambda *_, **__: {"β": "é"})
    assert piped(monkeypatch, "info", "model.safetensors").strip() == r"\u03b2: é"
