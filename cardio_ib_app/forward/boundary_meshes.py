"""The meshes on which boundary elements are laid, and reading a potential off them."""

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.geometry.surfaces import remeshed
from cardio_ib_app.anatomy.geometry.voxels import voxelised
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array

_NEAREST_VERTICES = 12


def graded(surface: Surface, heart_mm: Array) -> Surface:
    """Returns any mesh as a closed one, finest near the heart, where the field changes fastest."""
    lattice, mask = voxelised(surface)
    fine, coarsest_mm = lattice.outline(mask), max(30.0, 7 * lattice.spacing_mm)
    gaps_mm = KDTree(heart_mm).query(fine.vertices_mm)[0]
    return remeshed(fine, np.clip(5 + 0.16 * gaps_mm, 10, coarsest_mm))


def skin_interpolation(vertices_mm: Array, points_mm: Array) -> Array:
    """Returns weights, as points × vertices, that fit a quadratic to the nearest vertices."""
    gaps_mm, nearest = KDTree(vertices_mm).query(points_mm, k=_NEAREST_VERTICES)
    patches = vertices_mm[nearest]
    plane = np.linalg.svd(patches - patches.mean(axis=1, keepdims=True))[2][:, :2]
    scale_mm = gaps_mm[:, -1, None, None]
    x, y = np.moveaxis((patches - points_mm[:, None]) @ plane.mT / scale_mm, -1, 0)
    closeness = np.exp(-2 * (x**2 + y**2))
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1) * closeness[..., None]
    weights = np.linalg.pinv(terms, rcond=1e-2)[:, 0] * closeness
    matrix = np.zeros((len(points_mm), len(vertices_mm)))
    np.put_along_axis(matrix, nearest, weights / weights.sum(axis=1, keepdims=True), axis=1)
    return matrix
