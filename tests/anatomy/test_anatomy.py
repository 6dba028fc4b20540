import numpy as np
import pytest
import pyvista
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cardio_ib_app import InputError, template_anatomy
from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import RV_SECTOR, TEMPLATES, Surface
from tests.shapes import moved, sphere


def enclosed_ml(surface):
    return pyvista.PolyData.from_regular_faces(surface.vertices_mm, surface.faces).volume / 1000


def assert_segments_lie_as_in_a_body(anatomy):
    def towards(first, second):
        span_mm = segment_centre_mm(anatomy, first) - segment_centre_mm(anatomy, second)
        return anatomy.body_axes @ span_mm

    assert set(anatomy.coordinates.sector) == set(range(1, RV_SECTOR + 1))
    left, back, up = anatomy.body_axes @ -anatomy.coordinates.long_axis
    assert left > 0, "the apex points left"
    assert back < 0, "and forward"
    assert up < 0, "and down"
    assert towards(12, RV_SECTOR)[0] > 0, "the LV's lateral wall is left of the RV"
    assert towards(11, RV_SECTOR)[1] > 0, "and behind it"
    assert towards(7, 10)[2] > 0, "the anterior wall is above the inferior"


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_is_an_adult_heart_in_a_chest(name):
    anatomy = template_anatomy(name)
    volumes_ml, in_rv = anatomy.grid.volumes_ml, anatomy.coordinates.in_rv
    assert 120 < volumes_ml.sum() < 260
    assert volumes_ml.sum() == pytest.approx(enclosed_ml(anatomy.heart), rel=0.03)
    assert 0.15 < volumes_ml[in_rv].sum() / volumes_ml.sum() < 0.35
    assert len(anatomy.blood) == 2
    assert len(anatomy.electrodes.names) == 129
    np.testing.assert_allclose(anatomy.body_axes, np.eye(3), atol=0.15)
    assert_segments_lie_as_in_a_body(anatomy)


@pytest.mark.parametrize("mirror", [1, -1])
def test_segments_do_not_depend_on_the_frame(standard, mirror):
    matrix = Rotation.random(rng=3).as_matrix() * [mirror, 1, 1]
    heart, torso, electrodes = (
        moved(part, matrix, 400.0) for part in (standard.heart, standard.torso, standard.electrodes)
    )
    turned = build_anatomy([heart], torso, electrodes, name="turned")
    nearest = KDTree(standard.grid.positions_mm).query((turned.grid.positions_mm - 400) @ matrix)[1]
    assert np.mean(turned.coordinates.sector == standard.coordinates.sector[nearest]) > 0.88
    assert any("mirror" in note for note in turned.notes) == (mirror < 0)


def test_an_epicardium_alone_gets_walls_and_says_so(standard):
    hull = pyvista.PolyData(standard.heart.vertices_mm).delaunay_3d()
    hull = hull.extract_surface(algorithm="dataset_surface")
    heart = Surface(np.array(hull.points, float), np.array(hull.regular_faces), "hull")
    anatomy = build_anatomy([heart], standard.torso, standard.electrodes, name="hull")
    assert "Only the epicardium" in anatomy.notes[0]
    assert 0.35 < anatomy.grid.volumes_ml.sum() / enclosed_ml(heart) < 0.7
    assert_segments_lie_as_in_a_body(anatomy)


def test_a_linear_field_reaches_the_vertices_within_a_cell(standard):
    found_mm = standard.to_vertices @ standard.grid.positions_mm
    gaps_mm = np.linalg.norm(found_mm - standard.heart.vertices_mm, axis=1)
    assert gaps_mm.max() < 1.2 * standard.grid.spacing_mm


@pytest.mark.parametrize("name", ["ecgsim-male", "dalhousie"])
def test_real_hearts_get_their_segments(real_anatomy, name):
    assert_segments_lie_as_in_a_body(real_anatomy(name))


def test_a_heart_outside_its_torso_is_refused(standard):
    with pytest.raises(InputError, match="outside the torso"):
        build_anatomy([sphere(40, 2, (400, 0, 0))], standard.torso, standard.electrodes, name="")


def test_electrodes_off_the_skin_are_refused(standard):
    electrodes = moved(standard.electrodes, 0.1 * np.eye(3))
    with pytest.raises(InputError, match="not on the torso"):
        build_anatomy([standard.heart], standard.torso, electrodes, name="")


@pytest.mark.parametrize("spacing_mm", [0.1, 20, -1, float("nan")])
def test_a_spacing_past_the_limits_is_refused(spacing_mm):
    with pytest.raises(InputError, match="spacing of"):
        template_anatomy("standard", spacing_mm=spacing_mm)
