from dataclasses import replace

import numpy as np
import pytest
import pyvista
from scipy.spatial.transform import Rotation

from cardio_ib_app import read_anatomy
from cardio_ib_app.anatomy.body.axes import find_body_axes
from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.geometry.sealing import SOLVER_FACES, sealed
from cardio_ib_app.anatomy.geometry.surfaces import (
    area_vectors_mm2,
    compacted,
    enclosed_volume_ml,
    face_centres_mm,
    joined,
    rim_edges,
)
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import RV_SECTOR, Surface
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.heart_model.stimulation import described_beat
from cardio_ib_app.render.scene.surfaces import full_heart_surface, heart_surface
from cardio_ib_app.signals.leads import named_lead_set
from tests.shapes import moved, sphere


def part(surface, kept):
    return compacted(replace(surface, faces=surface.faces[kept]))


def matrix(anatomy):
    return torso_model(anatomy).transfer(named_lead_set(anatomy.electrodes, None)).matrix()


def test_sound_meshes_get_no_notes_and_the_same_anatomy_in_any_pose_and_unit(standard, tmp_path):
    def read(turn, shift_mm, mm_per_unit):
        heart, torso, electrodes = (
            moved(it, turn / mm_per_unit, shift_mm / mm_per_unit)
            for it in (standard.heart, standard.torso, standard.electrodes)
        )
        write_surface(heart, {}, tmp_path / "heart.vtp")
        write_surface(torso, {}, tmp_path / "torso.vtp")
        np.savetxt(tmp_path / "vest.txt", electrodes.positions_mm)
        return read_anatomy(tmp_path / "heart.vtp", tmp_path / "torso.vtp", tmp_path / "vest.txt")

    turn = Rotation.random(rng=1).as_matrix()
    plain, posed = read(np.eye(3), 0, 1), read(turn, 700, 1000)
    assert plain.notes == ()
    assert posed.notes == ("From the heart's size, the meshes are in m.",)
    nodes_mm = (posed.grid.positions_mm - 700) @ turn
    np.testing.assert_allclose(nodes_mm, plain.grid.positions_mm, atol=0.05)
    assert np.mean(posed.coordinates.sector == plain.coordinates.sector) > 0.999
    assert np.linalg.norm(matrix(posed) - matrix(plain)) < 0.02 * np.linalg.norm(matrix(plain))


def test_winding_and_open_ends_are_put_right_and_reported(standard):
    flipped = np.random.default_rng(0).random((len(standard.heart.faces), 1)) < 0.6
    faces = np.where(flipped, standard.heart.faces[:, ::-1], standard.heart.faces)
    tube = part(standard.torso, np.abs(face_centres_mm(standard.torso)[:, 2] + 35) < 255)
    anatomy = build_anatomy(
        [replace(standard.heart, faces=faces)], tube, standard.electrodes, name="dirty"
    )
    np.testing.assert_array_equal(anatomy.heart.faces, standard.heart.faces)
    assert len(anatomy.notes) == 2
    assert f"Turned {flipped.sum():,} of" in anatomy.notes[0]
    assert "Closed 2 openings" in anatomy.notes[1]


def test_a_gap_between_pieces_is_bridged_and_not_capped():
    ball = sphere(40.0, 4)
    upper = face_centres_mm(ball)[:, 2] > 0
    whole = sealed(joined([moved(part(ball, upper), None, [0, 0, 2]), part(ball, ~upper)]))
    assert len(rim_edges(whole.surface)) == 0
    assert len(whole.notes) == 1
    assert whole.notes[0].startswith("Bridged a gap of up to 2 mm")


@pytest.mark.parametrize("gap_mm", [0, 1.5])
def test_a_heart_in_pieces_is_drawn_without_cracks(standard, gap_mm):
    whole = standard.heart
    heights_mm = face_centres_mm(whole)[:, 2]
    upper = heights_mm > np.median(heights_mm)
    pieces = joined([moved(part(whole, upper), None, [0, 0, gap_mm]), part(whole, ~upper)])
    anatomy = replace(standard, heart=pieces)
    full = full_heart_surface(anatomy).shell
    np.testing.assert_array_equal(full.points_mm, pieces.vertices_mm)
    for shell in (full, heart_surface(anatomy).shell):
        drawn = Surface(shell.points_mm, shell.faces)
        assert len(rim_edges(drawn)) == 0
        # The faces of a closed surface cancel only if they are all wound alike.
        assert np.abs(area_vectors_mm2(drawn).sum(axis=0)).max() < 0.01


def test_a_large_heart_is_reduced_for_the_solver_and_kept_in_full(standard):
    mesh = pyvista.PolyData.from_regular_faces(standard.heart.vertices_mm, standard.heart.faces)
    mesh = mesh.subdivide(2)
    heart = Surface(np.array(mesh.points, float), np.array(mesh.regular_faces), "fine")
    anatomy = build_anatomy([heart], standard.torso, standard.electrodes, name="fine")
    assert len(sealed(heart).surface.faces) <= SOLVER_FACES < len(heart.faces)
    assert [note.split()[0] for note in anatomy.notes] == ["Reduced"]
    assert anatomy.to_vertices.shape[0] == len(heart.vertices_mm)
    assert len(full_heart_surface(anatomy).shell.faces) == len(heart.faces)
    assert anatomy.grid.volumes_ml.sum() == pytest.approx(enclosed_volume_ml(heart), rel=0.02)


@pytest.mark.parametrize("has_torso", [False, True])
def test_what_is_missing_is_taken_from_the_template(standard, has_torso):
    turn = Rotation.random(rng=2).as_matrix()
    heart, torso = (moved(it, turn, 300.0) for it in (standard.heart, standard.torso))
    anatomy = build_anatomy([heart], torso if has_torso else None, name="alone")
    np.testing.assert_array_equal(anatomy.heart.vertices_mm, heart.vertices_mm)
    assert anatomy.electrodes.names == standard.electrodes.names
    gaps_mm = anatomy.electrodes.positions_mm - moved(standard.electrodes, turn, 300).positions_mm
    assert np.linalg.norm(gaps_mm, axis=1).mean() < 8
    assert anatomy.notes[0].startswith("No electrodes" if has_torso else "No torso")


def test_a_chest_scan_that_is_shorter_than_it_is_deep_still_has_its_axes(standard):
    mesh = pyvista.PolyData.from_regular_faces(standard.torso.vertices_mm, standard.torso.faces)
    mesh = mesh.clip("z", origin=(0, 0, 45)).clip("-z", origin=(0, 0, -95)).triangulate()
    slab = Surface(np.array(mesh.points, float), np.array(mesh.regular_faces), "slab")
    centre_mm = standard.grid.positions_mm.mean(axis=0)
    axes = find_body_axes(slab, centre_mm, -standard.coordinates.long_axis)
    np.testing.assert_allclose(axes, np.eye(3), atol=0.1)


@pytest.mark.parametrize(
    ("name", "muscle_ml"),
    [
        ("kit-patient", 256),
        ("bivme-patient", 178),
        ("strocchi", 208),
        ("rodero", 226),
        ("visible-male", 196),
    ],
)
def test_hearts_from_segmentation_tools_beat_throughout(shared_data, name, muscle_ml):
    files = sorted((shared_data / "anatomy" / name).iterdir())
    skin = files.pop() if name == "visible-male" else None
    anatomy = read_anatomy(files, skin)
    volumes_ml, segment = anatomy.grid.volumes_ml, anatomy.coordinates.sector
    assert volumes_ml.sum() == pytest.approx(muscle_ml, rel=0.03)
    assert set(segment) == set(range(1, RV_SECTOR + 1))
    assert 0.18 < volumes_ml[segment == RV_SECTOR].sum() / volumes_ml.sum() < 0.32
    plan = described_beat(anatomy, "paced", segment_centre_mm(anatomy, 11)[None])
    assert Monodomain(anatomy).run([plan], np.arange(0, 500, 20.0))[0].max(axis=0).min() > 0.8
    if skin:
        np.testing.assert_allclose(anatomy.body_axes, np.eye(3), atol=0.2)
        offsets_mm = anatomy.electrodes.positions_mm - anatomy.grid.positions_mm.mean(axis=0)
        at_mm = dict(zip(anatomy.electrodes.names, offsets_mm, strict=True))
        assert np.linalg.norm(at_mm["V2"]) < 100
        assert at_mm["RA"][0] < at_mm["V1"][0] < at_mm["V2"][0] < at_mm["V6"][0] < at_mm["LA"][0]
        assert at_mm["LL"][2] < -250 < 70 < at_mm["LA"][2]
