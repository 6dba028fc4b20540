"""Files that earlier versions saved. Never write them again: add one for each new format."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from cardio_ib_app import InputError, open_case, reconstruct, summarise_case
from cardio_ib_app.files.store.model_file import open_model

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def test_a_case_of_format_1_opens_whole():
    case = open_case(FIXTURES / "case-v1.cib")
    assert [found.method for found in case.reconstructions] == ["svs", "fit"]
    assert case.recording.signals_mv.shape == (12, 100)
    assert (case.beat.preparation.remove_mains, case.beat.bad_leads) == (False, ("V3",))
    assert case.truth.fields["tmp_mv"].shape == (case.anatomy.grid.node_count, 25)
    summary = summarise_case(case)
    assert summary.origin_segment.endswith("(11)")
    assert summary.errors.origin_error_mm < 12


def test_a_model_of_format_1_gives_what_it_gave():
    case = open_case(FIXTURES / "case-v1.cib")
    again = reconstruct(
        case.recording,
        case.anatomy,
        method="svs",
        model=FIXTURES / "model-v1.safetensors",
        preparation=case.beat.preparation,
    )
    then, now = (found.fields["tmp_mv"] for found in (case.reconstructions[0], again.result))
    np.testing.assert_allclose(now, then, atol=0.5)


def test_the_manuals_examples_read_both_files_without_cardioib(tmp_path, monkeypatch):
    shutil.copy(FIXTURES / "case-v1.cib", tmp_path / "case.cib")
    shutil.copy(FIXTURES / "model-v1.safetensors", tmp_path / "model.safetensors")
    manual, found = (FIXTURES.parents[1] / "docs" / "formats.md").read_text("utf-8"), {}
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), found)
    case = open_case("case.cib")
    on_surface_mv = case.anatomy.to_vertices @ case.result.fields["tmp_mv"]
    np.testing.assert_array_equal(found["surface_tmp_mv"], on_surface_mv)
    np.testing.assert_equal(found["weights"], open_model(Path("model.safetensors")).weights)


def test_a_case_from_a_newer_version_is_refused_by_name(tmp_path):
    path = shutil.copy(FIXTURES / "case-v1.cib", tmp_path / "later.cib")
    with h5py.File(path, "r+") as file:
        file.attrs["cardio_ib_case"] = 99
    with pytest.raises(InputError, match=r"later\.cib was saved by a newer CardioIB.* 99"):
        open_case(path)
