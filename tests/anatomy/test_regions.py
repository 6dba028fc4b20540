from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from cardio_ib_app import template_anatomy
from cardio_ib_app.anatomy.heart.regions import Region, node_regions
from cardio_ib_app.anatomy.model import LV, NO_SEGMENT, RV, TEMPLATES

LEFT, BACK, UP = range(3)


@pytest.fixture(scope="module", params=TEMPLATES)
def anatomy(request):
    return template_anatomy(request.param)


def nodes_mm(anatomy, region):
    return anatomy.grid.positions_mm[node_regions(anatomy) == region]


def test_every_node_has_a_region_and_every_region_has_nodes(anatomy):
    assert set(node_regions(anatomy)) == set(Region)


def test_every_region_has_a_label_of_its_own():
    assert len({region.label for region in Region}) == len(Region)
    assert Region("rv_free_wall").label == "RV free wall"


@pytest.mark.parametrize(
    ("region", "direction", "other"),
    [
        (Region.LV_ANTERIOR, UP, Region.LV_INFERIOR),
        (Region.LV_LATERAL, LEFT, Region.LV_SEPTUM),
        (Region.LV_LATERAL, BACK, Region.LV_SEPTUM),
        (Region.LV_APEX, LEFT, Region.RV_APEX),
        (Region.RV_FREE_WALL, UP, Region.RV_APEX),
        (Region.RV_APEX, LEFT, Region.RV_FREE_WALL),
    ],
)
def test_regions_lie_in_the_chest_as_in_a_body(anatomy, region, direction, other):
    offset_mm = nodes_mm(anatomy, region).mean(axis=0) - nodes_mm(anatomy, other).mean(axis=0)
    assert offset_mm[direction] > 10


def test_from_the_front_right_come_the_free_wall_both_sides_of_the_septum_and_the_lv(anatomy):
    order = Region.RV_FREE_WALL, Region.RV_SEPTUM, Region.LV_SEPTUM, Region.LV_LATERAL
    long_axis = anatomy.coordinates.long_axis
    across = np.cross(long_axis, np.cross([1, 1, 0], long_axis))
    places = [nodes_mm(anatomy, region).mean(axis=0) @ across for region in order]
    assert places == sorted(places)


def test_each_cavitys_tip_points_at_its_apex(anatomy):
    regions, tree = node_regions(anatomy), KDTree(anatomy.grid.positions_mm)
    for blood, apex in zip(anatomy.blood, (Region.LV_APEX, Region.RV_APEX), strict=True):
        long_axis = anatomy.coordinates.long_axis
        tip_mm = blood.vertices_mm[np.argmin(blood.vertices_mm @ long_axis)]
        assert regions[tree.query(tip_mm - 4 * long_axis)[1]] == apex


def test_each_cavity_is_lined_only_by_the_regions_of_its_side(anatomy):
    regions, lining = node_regions(anatomy), anatomy.coordinates.lining
    assert all(region.startswith("lv_") for region in regions[lining == LV])
    assert all(region.startswith("rv_") for region in regions[lining == RV])


def test_the_rv_septum_is_lv_muscle_within_half_a_wall_of_the_right_cavity(anatomy):
    septum = node_regions(anatomy) == Region.RV_SEPTUM
    assert (anatomy.coordinates.ventricle[septum] == LV).all()
    assert (anatomy.coordinates.segment[septum] != NO_SEGMENT).all()
    gaps_mm = KDTree(anatomy.blood[1].vertices_mm).query(anatomy.grid.positions_mm[septum])[0]
    assert np.quantile(gaps_mm, 0.95) < 9


def test_a_left_ventricle_alone_has_no_rv_region(standard):
    found = standard.coordinates
    alone = replace(
        found,
        ventricle=np.full_like(found.ventricle, LV),
        segment=np.where(found.in_rv, 2, found.segment),
        lining=np.where(found.lining == RV, 0, found.lining),
    )
    regions = set(node_regions(replace(standard, coordinates=alone)))
    assert regions == {region for region in Region if region.startswith("lv_")}
