from dataclasses import replace

import meshio
import numpy as np
import pandas as pd
import pytest
import pyvista as pv
from pymatreader import read_mat

from cardio_ib_app import InputError, export
from cardio_ib_app.core.arrays import resampled
from cardio_ib_app.core.progress import Cancelled


def tmp_at(result, times_ms):
    return resampled(result.fields["tmp_mv"], result.time_ms, np.array(times_ms))


def test_the_volume_has_a_cube_with_the_results_values_at_every_node(example_case, tmp_path):
    grid, result = example_case.anatomy.grid, example_case.result
    export(example_case, tmp_path / "a.vtu", time_ms=result.time_ms[40])
    mesh = meshio.read(tmp_path / "a.vtu")
    cubes = mesh.points[mesh.cells_dict["hexahedron"]]
    np.testing.assert_allclose(cubes.mean(axis=1), grid.centres_mm, atol=1e-3)
    assert np.linalg.det(cubes[:, [1, 3, 4]] - cubes[:, :1]) == pytest.approx(grid.spacing_mm**3)
    np.testing.assert_allclose(mesh.cell_data["tmp_mv"][0], result.fields["tmp_mv"][:, 40])
    for name in ("activation_ms", "scar_probability"):
        np.testing.assert_allclose(mesh.cell_data[name][0], result.fields[name], atol=1e-6)


def test_a_time_series_is_replaced_whole_or_not_at_all(example_case, tmp_path):
    def cancel(update):
        if update.fraction > 0.5:
            raise Cancelled

    path, anatomy, result = tmp_path / "a&b.pvd", example_case.anatomy, example_case.result
    export(example_case, path, step_ms=100)
    export(example_case, path, step_ms=200)
    with pytest.raises(Cancelled):
        export(example_case, path, progress=cancel, step_ms=50)
    assert len(list(tmp_path.rglob("*"))) == 5
    reader = pv.get_reader(path)
    assert reader.time_values == [0, 200, 400]
    reader.set_active_time_value(200)
    surface, frame_mv = reader.read()[0], tmp_at(result, [200])
    assert surface.field_data["qrs_onset_ms"] == example_case.beat.zero_ms
    np.testing.assert_allclose(surface.points, anatomy.heart.vertices_mm)
    np.testing.assert_allclose(surface["tmp_mv"], anatomy.to_vertices @ frame_mv[:, 0], atol=1e-3)

    (tmp_path / "a&b-frames" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds something else"):
        export(example_case, path)


def test_csv_and_matlab_hold_the_maps_the_series_and_both_ecgs(example_case, tmp_path):
    beat, result = example_case.beat, example_case.result
    leads = replace(beat.leads, names=('=HYPERLINK("x"),1', *beat.leads.names[1:]))
    case = example_case.replace_selected(beat=replace(beat, leads=leads))
    tables = {}
    for data in ("maps", "series", "ecg"):
        export(case, tmp_path / "a.csv", data=data, volume=True, step_ms=100)
        tables[data] = pd.read_csv(tmp_path / "a.csv")
    export(case, tmp_path / "a.mat", step_ms=100)
    saved, ecg = read_mat(tmp_path / "a.mat"), tables["ecg"]

    np.testing.assert_allclose(tables["maps"].activation_ms, result.fields["activation_ms"], 1e-5)
    tmp_mv = tmp_at(result, tables["series"].time_ms)
    assert tables["series"].time_ms.tolist()[:2] == [0, 100]
    np.testing.assert_allclose(ecg.time_ms + ecg.qrs_onset_ms, beat.time_ms)
    assert {*tables["maps"].qrs_onset_ms, saved["qrs_onset_ms"]} == {beat.zero_ms}
    np.testing.assert_allclose(tables["series"].iloc[:, 1:].T, tmp_mv, atol=1e-3)
    np.testing.assert_allclose(saved["tmp_mv"], case.anatomy.to_vertices @ tmp_mv, atol=1e-3)
    np.testing.assert_array_equal(saved["faces"], case.anatomy.heart.faces + 1)
    assert ecg.columns[1] == '\'=HYPERLINK("x"),1_measured_mv'
    assert saved["leads"] == list(leads.names)
    for name, mv in (("measured_mv", beat.signals_mv), ("reprojected_mv", result.reprojected_mv)):
        np.testing.assert_allclose(ecg.filter(like=name).T, leads.referenced(mv), atol=1e-4)
        np.testing.assert_allclose(saved[name], leads.referenced(mv), atol=1e-6)
