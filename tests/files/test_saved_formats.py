"""Files that earlier versions saved. Never write them again: add one for each new format."""

import json
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from cardio_ib_app import InputError, open_case, reconstruct, save_case, summarise_case
from cardio_ib_app.anatomy.model import LV, NO_SEGMENT, RV
from cardio_ib_app.files.store.model_file import open_model
from tests.clocks import assert_counts_from_qrs_onset

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
EXAMPLE = FIXTURES / "example-v1.cib"


def read_values(path):
    """Reads a case with h5py alone. Each key's path gives its value, or its array and dtype."""
    with h5py.File(path) as file:

        def flat(place, part):
            if isinstance(part, dict | list) and part:
                for key, value in part.items() if isinstance(part, dict) else enumerate(part):
                    yield from flat((*place, key), value)
            elif isinstance(part, str) and re.fullmatch(r"array\d+", part):
                yield place, (file[part][()], file[part].dtype)
            else:
                yield place, part

        return dict(flat((), json.loads(file["case"][()])))


def without_clocks(values):
    """Leaves out the times that format 3 counts from the QRS onset, and the limits that fix it."""
    return {
        place: value
        for place, value in values.items()
        if "visible_qrs_ms" not in place
        and not (
            place[-1] in ("time_ms", "activation_ms")
            and {"reconstructions", "truth", "view"} & set(place)
        )
    }


def test_a_case_of_format_1_opens_whole():
    case = open_case(FIXTURES / "case-v1.cib")
    assert [found.method for found in case.reconstructions] == ["svs", "fit"]
    assert case.recording.signals_mv.shape == (12, 100)
    assert (case.beat.preparation.remove_mains, case.beat.bad_leads) == (False, ("V3",))
    assert case.truth.fields["tmp_mv"].shape == (case.anatomy.grid.node_count, 25)
    summary = summarise_case(case)
    assert summary.origin_segment.endswith("(11)")
    assert summary.errors.origin_error_mm < 12


@pytest.mark.parametrize("path", [FIXTURES / "case-v1.cib", EXAMPLE], ids=lambda path: path.name)
def test_every_value_of_format_1_is_kept_and_saved_again_under_its_key(path, tmp_path):
    case = open_case(path)
    save_case(case, tmp_path / "case.cib")
    before, after = without_clocks(read_values(path)), read_values(tmp_path / "case.cib")
    segment, dtype = before.pop(("anatomy", "coordinates", "segment"))
    np.testing.assert_equal({place: after[place] for place in before}, before)
    coordinates, in_rv = case.anatomy.coordinates, segment == 18
    assert in_rv.any()
    np.testing.assert_array_equal(coordinates.ventricle, np.where(in_rv, RV, LV))
    np.testing.assert_array_equal(coordinates.segment, np.where(in_rv, NO_SEGMENT, segment))
    assert coordinates.segment.dtype == dtype


def test_a_case_of_format_2_opens_with_both_its_beats():
    ectopic = open_case(FIXTURES / "case-v2.cib")
    sinus = ectopic.select(0)
    assert (len(ectopic.beats), ectopic.selected) == (2, 1)
    assert sinus.recording is ectopic.recording
    assert (sinus.beat.group, sinus.result.method, sinus.truth) == (1, "epicardial", None)
    assert (ectopic.beat.group, ectopic.result.method, ectopic.view) == (2, "tikhonov", None)
    assert sinus.view.probe.electrode == "V1"
    assert summarise_case(sinus).errors is None
    assert summarise_case(ectopic).errors.tmp_r == pytest.approx(0.89, abs=0.01)


@pytest.mark.parametrize(("name", "kept"), [("case-v2.cib", without_clocks), ("case-v3.cib", dict)])
def test_every_value_of_later_formats_is_kept_and_saved_again_under_its_key(name, kept, tmp_path):
    save_case(open_case(FIXTURES / name), tmp_path / "case.cib")
    before, after = kept(read_values(FIXTURES / name)), read_values(tmp_path / "case.cib")
    np.testing.assert_equal({place: after[place] for place in before}, before)


@pytest.mark.parametrize("name", ["case-v1.cib", "example-v1.cib", "case-v2.cib"])
def test_the_times_of_earlier_formats_move_to_the_qrs_onset_and_keep_their_differences(name):
    saved, whole = read_values(FIXTURES / name), open_case(FIXTURES / name)
    for index in range(len(whole.beats)):
        case, top = whole.select(index), ("beats", index) if len(whole.beats) > 1 else ()
        results = {("reconstructions", n): found for n, found in enumerate(case.reconstructions)}
        for place, result in (results | ({("truth",): case.truth} if case.truth else {})).items():
            assert_counts_from_qrs_onset(case, result)
            frames_ms, _ = saved[*top, *place, "time_ms"]
            np.testing.assert_allclose(result.time_ms + case.beat.zero_ms, frames_ms)
            from_earliest_ms, _ = saved[*top, *place, "fields", "activation_ms"]
            assert np.nanstd(result.fields["activation_ms"] - from_earliest_ms) < 1e-4
        if case.view is not None:
            assert case.view.time_ms + case.beat.zero_ms == saved[*top, "view", "time_ms"]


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
    assert_counts_from_qrs_onset(again, again.result)
    then, now = (found.fields["activation_ms"] for found in (case.reconstructions[0], again.result))
    assert np.nanmedian(now - then) == pytest.approx(0, abs=1)


@pytest.mark.parametrize("name", ["case-v1.cib", "case-v3.cib"])
def test_the_manuals_examples_read_both_files_without_cardioib(name, tmp_path, monkeypatch):
    shutil.copy(FIXTURES / name, tmp_path / "case.cib")
    shutil.copy(FIXTURES / "model-v1.safetensors", tmp_path / "model.safetensors")
    manual, found = (
        (FIXTURES.parents[1] / "docs" / "reference" / "formats.md").read_text("utf-8"),
        {},
    )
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
