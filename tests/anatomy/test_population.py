import numpy as np
import pytest
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.geometry.surfaces import rim_edges
from cardio_ib_app.anatomy.heart.regions import (
    Region,
    missing_regions,
    node_regions,
    region_site_mm,
)
from cardio_ib_app.anatomy.templates.population import corresponding_mm, generate_body


@pytest.fixture(scope="module")
def bodies():
    return [generate_body(seed) for seed in range(3)]


@pytest.mark.long
def test_a_generated_body_is_a_whole_adult_heart_within_its_chest(bodies):
    for body in bodies:
        assert 110 < body.grid.volumes_ml.sum() < 330
        assert body.notes == ()
        assert not missing_regions(body)
        assert len(body.landmarks) == 2
        assert not any(len(rim_edges(surface)) for surface in (body.heart, *body.blood))
        np.testing.assert_allclose(body.body_axes, np.eye(3), atol=0.15)
        skin = KDTree(body.torso.vertices_mm)
        assert skin.query(body.heart.vertices_mm)[0].min() > 10
        assert skin.query(body.electrodes.positions_mm)[0].max() < 15


@pytest.mark.long
def test_a_seed_gives_one_body_and_another_seed_another(bodies):
    np.testing.assert_array_equal(generate_body(0).grid.positions_mm, bodies[0].grid.positions_mm)
    assert len({round(body.grid.volumes_ml.sum()) for body in bodies}) == len(bodies)
    assert np.ptp([body.coordinates.long_axis for body in bodies], axis=0).max() > 0.1


def test_a_node_corresponds_to_itself(standard):
    nodes_mm = standard.grid.positions_mm
    np.testing.assert_array_equal(corresponding_mm(standard, standard, nodes_mm), nodes_mm)


@pytest.mark.long
def test_corresponding_points_keep_their_region_and_lead_back(standard, bodies):
    nodes_mm = standard.grid.positions_mm
    for body in bodies:
        there_mm = corresponding_mm(standard, body, nodes_mm)
        there = KDTree(body.grid.positions_mm).query(there_mm)[1]
        np.testing.assert_array_equal(node_regions(body)[there], node_regions(standard))
        assert np.median(abs(body.coordinates.height[there] - standard.coordinates.height)) < 0.04
        back_mm = corresponding_mm(body, standard, there_mm)
        assert np.quantile(np.linalg.norm(back_mm - nodes_mm, axis=1), 0.95) < 7


def test_a_point_in_a_missing_region_goes_to_its_stand_in(standard, release_anatomy):
    cut_off = release_anatomy
    there_mm = corresponding_mm(standard, cut_off, region_site_mm(standard, Region.LEFT_CUSP))
    assert (
        node_regions(cut_off)[KDTree(cut_off.grid.positions_mm).query(there_mm)[1]] == "lv_summit"
    )
