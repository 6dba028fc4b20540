from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from cardio_ib_app import InputError, add_truth, open_case, save_case, summarise_case
from cardio_ib_app.analysis.maps import on_vertices
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.render.display import make_display


@pytest.fixture(scope="module")
def case(example_case):
    """A real-looking case, whose result is exactly right."""
    truth, beat = example_case.truth, example_case.beat
    perfect = Reconstruction(truth.time_ms, truth.fields, "svs", beat.signals_mv)
    recording = replace(example_case.recording, name="007.csv")
    return example_case.replace_selected(
        recording=recording, truth=None, reconstructions=(perfect,)
    )


@pytest.fixture(scope="module")
def true(case):
    """The true maps, a row for each of the heart's vertices."""
    table = pd.DataFrame(case.anatomy.heart.vertices_mm, columns=["x_mm", "y_mm", "z_mm"])
    table["activation_ms"] = on_vertices(case.anatomy, case.result.fields["activation_ms"])
    table["scar"] = 1 * (on_vertices(case.anatomy, case.result.fields["scar_probability"]) >= 0.5)
    return table


def written(path, content):
    if isinstance(content, str):
        path.write_text(content)
    else:
        content.to_csv(path, index=False, na_rep="nan")
    return path


def errors_with(case, *paths):
    return summarise_case(add_truth(case, *paths)).errors


@pytest.mark.parametrize(
    "form",
    [
        "x,y,z\n{0},{1},{2}\n",
        "{0} {1} {2}\n",
        "beat;x_mm;y_mm;z_mm\n7;0;0;0\n007;{0};{1};{2}\n",
        "name,x (cm),y (cm),z (cm)\nLV,{0}e-1,{1}e-1,{2}e-1\n",
    ],
)
def test_a_site_gives_the_origin_error_alone(case, tmp_path, form):
    site_mm = np.add(summarise_case(case).origin_mm, [3, 0, 4])
    errors = errors_with(case, written(tmp_path / "a.csv", form.format(*site_mm)))
    assert errors.origin_error_mm == pytest.approx(5)
    assert errors.at_r is errors.dice is errors.potential_r is errors.mse is None


@pytest.mark.parametrize("form", ["column", "beats", "scattered", "seconds", "mesh", "npy", "mat"])
def test_activation_times_are_scored_in_every_form(case, true, tmp_path, form):
    times_ms, path = true["activation_ms"].to_numpy() + 100, tmp_path / "a.csv"
    if form == "mesh":
        in_metres = replace(case.anatomy.heart, vertices_mm=case.anatomy.heart.vertices_mm / 1000)
        write_surface(in_metres, {"LAT": times_ms}, path := tmp_path / "a.vtp")
    elif form == "npy":
        np.save(path := tmp_path / "activation.npy", times_ms)
    elif form == "mat":
        savemat(path := tmp_path / "a.mat", {"activationTimes": times_ms})
    else:
        tables = {
            "column": true[["activation_ms"]],
            "beats": pd.DataFrame({"first": np.arange(len(true)), "007": times_ms}),
            "scattered": true.drop(columns="scar").sample(40, random_state=0),
            "seconds": pd.DataFrame({"activation (s)": times_ms / 1000}),
        }
        written(path, tables[form])
    errors = errors_with(case, path)
    assert errors.at_r_healthy > 0.995
    assert errors.at_error_ms < 1
    assert errors.origin_error_mm is None if form == "scattered" else errors.origin_error_mm < 8


@pytest.mark.parametrize("form", ["vertices", "scattered"])
def test_electrograms_give_times_and_bad_ones_are_left_out(case, true, tmp_path, form):
    rows = true if form == "vertices" else true.dropna().sample(60, random_state=0)
    time_ms = case.recording.time_ms
    falls_ms = case.beat.qrs_onset_ms + 8 + 0.5 * rows["activation_ms"].to_numpy()
    grams_mv = -np.tanh((time_ms - np.nan_to_num(falls_ms, nan=-1e6)[:, None]) / 3)
    bad = np.flatnonzero(np.isfinite(falls_ms))[[3, 9]]
    grams_mv[bad] = [np.zeros(len(time_ms)), np.random.default_rng(0).normal(size=len(time_ms))]
    if form == "vertices":
        np.savez(path := tmp_path / "a.npz", potentials_mv=grams_mv.astype(np.float32))
    else:
        table = np.hstack([rows.iloc[:, :3], grams_mv])
        path = written(tmp_path / "a.csv", pd.DataFrame(table, columns=[*"xyz", *time_ms]))
    scored = add_truth(case, path)
    assert len(scored.measured.electrograms_mv.values) == np.isfinite(falls_ms).sum() - 2
    assert summarise_case(scored).errors.at_r > 0.995


def test_a_scar_map_is_scored_saved_and_shown(case, true, tmp_path):
    site_mm = true.iloc[0, :3].to_numpy(float)
    site = written(tmp_path / "site.csv", true.iloc[:1, :3])
    save_case(
        add_truth(case, written(tmp_path / "a.csv", true[["scar"]]), site), tmp_path / "a.cib"
    )
    opened = open_case(tmp_path / "a.cib")
    display = make_display(opened, opened.result)
    assert opened.truth is None
    assert display.summary.errors.dice > 0.99
    np.testing.assert_allclose(display.true_origin_mm, site_mm)
    assert np.mean(display.true_scar == case.result.fields["scar_probability"]) > 0.97


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "segment\n7\n13\n"),
        ("segments.txt", "7, 13\n"),
        ("a.csv", "AHA segment,scar\n1,0\n7,1\n13,0.8\nrv,0\n"),
    ],
)
def test_infarcted_segments_are_scored_by_volume(case, tmp_path, name, text):
    volumes_ml, found = case.anatomy.grid.volumes_ml, case.result.fields["scar_probability"] >= 0.5
    listed = np.isin(case.anatomy.coordinates.segment, [7, 13])
    overlap = 2 * volumes_ml[found & listed].sum() / (volumes_ml @ found + volumes_ml @ listed)
    assert errors_with(case, written(tmp_path / name, text)).dice == pytest.approx(overlap)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("7,8,13\n", "does not say what truth"),
        ("value\n1\n2\n", "does not say what truth"),
        ("activation_ms\n1\n2\n30\n", "values for 3 points"),
        ("x,y,z\n900,0,0\n", "mm from the heart"),
        ("x,y,z\n1,2,3\n4,5,6\n", "2 points and no values"),
        ("x,y\n1,2\n", "one column each"),
        ("beat,x,y,z\nother,1,2,3\n", "no row for 007.csv"),
        ("one,two\n1,2\n3,4\n", "none for 007.csv"),
        ("segment\n7\n23\n", "segment 23"),
        ("vertex,activation_ms\n5,1\n6,20\n7,30\n", "from 0 or from 1"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(case, tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as error:
        add_truth(case, written(tmp_path / "known.csv", text))
    assert "known.csv" in str(error.value)


def test_two_files_of_one_kind_are_refused(case, true, tmp_path):
    paths = [written(tmp_path / name, true.iloc[:1, :3]) for name in ("a.csv", "b.csv")]
    with pytest.raises(InputError, match="both give a pacing site"):
        add_truth(case, *paths)


@pytest.mark.parametrize("unknown", ["", "n/a"])
def test_an_unknown_first_value_keeps_its_vertex(case, true, tmp_path, unknown):
    rows = [f"5,{unknown}", *(f"5,{vertex % 90}" for vertex in range(1, len(true)))]
    path = written(tmp_path / "a.csv", "\n".join(["other,007.csv", *rows]))
    times_ms = add_truth(case, path).measured.activation_ms.values
    np.testing.assert_array_equal(times_ms[:3], [np.nan, 1, 2])
