import numpy as np
import pytest

from cardio_ib_app.forward.epicardial import potential_matrix
from cardio_ib_app.forward.epicardial_surface import find_envelope
from tests.shapes import sphere

HARMONICS = {0: lambda p: np.ones(len(p)), 1: lambda p: p[:, 2], 2: lambda p: p[:, 0] * p[:, 1]}


@pytest.fixture(scope="module")
def spheres():
    heart, skin = sphere(40), sphere(100)
    return heart, skin, potential_matrix(heart, skin)


@pytest.mark.parametrize("degree", HARMONICS)
def test_concentric_spheres_give_the_analytic_potential(spheres, degree):
    heart, skin, matrix = spheres
    gain = (
        (2 * degree + 1) * 0.4 ** (degree + 1) / (degree + (degree + 1) * 0.4 ** (2 * degree + 1))
    )
    true_mv = gain * HARMONICS[degree](skin.vertices_mm / 100)
    found_mv = matrix @ HARMONICS[degree](heart.vertices_mm / 40)
    assert np.linalg.norm(found_mv - true_mv) < 0.005 * np.linalg.norm(true_mv)


def test_the_envelope_of_a_wall_reaches_its_epicardium_and_not_its_septum(example_case):
    anatomy = example_case.anatomy
    reached = find_envelope(anatomy).to_vertices.sum(axis=1) > 0
    where = anatomy.coordinates
    free_wall = anatomy.to_vertices @ np.isin(where.segment, [11, 12]) > 0.9
    depth = anatomy.to_vertices @ where.depth
    assert reached[free_wall & (depth > 0.7)].all()
    assert not reached[free_wall & (depth < 0.3)].any()
    assert reached[anatomy.to_vertices @ np.isin(where.segment, [8, 9]) > 0.9].mean() < 0.2
