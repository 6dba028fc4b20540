import json
from dataclasses import replace

import pytest

from cardio_ib_app.cli.app import main
from cardio_ib_app.cli.groups import AnatomyFlags
from cardio_ib_app.core.progress import Update
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.workflows import batch


def test_only_the_first_provisional_case_is_written(example_case, tmp_path, monkeypatch, capsys):
    seen = []

    def written():
        return json.loads((tmp_path / "out" / "ecg" / "summary.json").read_text())

    def by(method):
        result = replace(example_case.result, method=method, provisional=method != "final")
        return example_case.replace_selected(reconstructions=(result,))

    def slow_method(case, known, method, model, device, progress, **choices):
        for stage in ("first", "second"):
            progress(Update("Training", 0.5, provisional=by(stage)))
            seen.append(written())
        return by("final")

    monkeypatch.setattr(batch, "reconstruct_beats", slow_method)
    monkeypatch.setattr(AnatomyFlags, "read", lambda *_: example_case.anatomy)
    write_ecg_csv(example_case.recording, tmp_path / "ecg.csv")
    flags = ["--method", "tikhonov", "--out", f"{tmp_path}/out"]
    with pytest.raises(SystemExit) as stop:
        main(["reconstruct", f"{tmp_path}/ecg.csv", *flags])
    assert stop.value.code == 0
    assert [summary["method"] for summary in (*seen, written())] == ["first", "first", "final"]
    assert "first answer" in " ".join(seen[0]["warnings"])
    assert "first answer" not in " ".join(written()["warnings"])
    assert capsys.readouterr().err.count("A first answer is in") == 1
