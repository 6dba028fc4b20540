"""Finding the patient's left, back and head, in whatever frame the meshes come."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.anatomy.surfaces import face_areas_mm2, face_centres_mm, principal_axes
from cardio_ib_app.core.arrays import Array, normalised

TYPICAL_APEX_DIRECTION = normalised(np.array([1.0, -1.0, -1.0]))
"""Left, forward and down."""


def find_body_axes(torso: Surface, heart_centre_mm: Array, apex_direction: Array | None) -> Array:
    """Rows to the left, back and head. They are left-handed if the meshes are a mirror image.

    The torso is thinnest from front to back and symmetric from left to right. Which end of each
    axis is which is put to a vote of several weak signs.
    """
    centre, axes = principal_axes(torso)
    areas = face_areas_mm2(torso)
    offsets = face_centres_mm(torso) - centre
    sideways = _mirror_normal(offsets, axes[0], axes[1])
    unsigned = np.array([sideways, axes[2], np.cross(sideways, axes[2])])

    def support(body_axes: Array) -> float:
        points = offsets @ body_axes.T
        spread = np.sqrt(np.average(points**2, axis=0, weights=areas))
        left, back, up = body_axes @ (heart_centre_mm - centre) / spread
        width = np.abs(points[:, 0]) / spread[0]
        shoulders = np.average(width * points[:, 2] / spread[2], weights=areas)
        signs = np.tanh([left / 0.15, -back / 0.3, up / 0.6, shoulders / 0.08])
        apex = 0 if apex_direction is None else TYPICAL_APEX_DIRECTION @ body_axes @ apex_direction
        return float(signs.sum() + 2 * apex + 0.7 * np.linalg.det(body_axes))

    flips = itertools.product((1, -1), repeat=3)
    return np.asarray(max((unsigned * np.array(flip)[:, None] for flip in flips), key=support))


def _mirror_normal(points: Array, first: Array, second: Array) -> Array:
    """The direction, in the plane of two others, in which the points are most symmetric."""
    tree = KDTree(points)
    sample = points[:: max(1, len(points) // 400)]

    def asymmetry(normal: Array) -> float:
        return float(tree.query(sample - 2 * np.outer(sample @ normal, normal))[0].mean())

    angles = np.radians(np.arange(0, 180, 2))
    return np.asarray(min((np.cos(a) * first + np.sin(a) * second for a in angles), key=asymmetry))
