"""Finding the patient's left, back and head, in whatever frame the meshes come."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.geometry.sealing import sealed
from cardio_ib_app.anatomy.geometry.surfaces import (
    area_vectors_mm2,
    face_areas_mm2,
    face_centres_mm,
    principal_axes,
)
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array, normalised

TYPICAL_APEX_DIRECTION = normalised(np.array([1.0, -1.0, -1.0]))
"""The apex usually points left, forward and down."""
_MIN_END_CAP_SHARE = 0.07


def find_body_axes(torso: Surface, heart_centre_mm: Array, apex_direction: Array | None) -> Array:
    """Returns rows to the left, back and head. They are left-handed for mirrored meshes.

    The torso is thinnest from front to back and symmetric from left to right. Which end of each
    axis is which is put to a vote of several weak signs.
    """
    torso = sealed(torso).surface
    centre, axes = principal_axes(torso)
    areas = face_areas_mm2(torso)
    offsets = face_centres_mm(torso) - centre
    sideways = _symmetry_normal(offsets, axes[0], axes[1])
    unsigned = np.array([sideways, axes[2], np.cross(sideways, axes[2])])

    # A chest scan may be shorter than it is deep. Its cut ends then show the way up.
    caps = _end_cap_normals(torso)
    if len(caps) and np.abs(caps @ unsigned[2]).max() < np.cos(np.radians(20)):
        level = offsets - np.outer(offsets @ caps[0], caps[0])
        sideways = np.linalg.eigh((level.T * areas) @ level)[1][:, -1]
        unsigned = np.array([sideways, np.cross(caps[0], sideways), caps[0]])

    def plausibility(body_axes: Array) -> float:
        points = offsets @ body_axes.T
        spread = np.sqrt(np.average(points**2, axis=0, weights=areas))
        left, back, up = body_axes @ (heart_centre_mm - centre) / spread
        width = np.abs(points[:, 0]) / spread[0]
        shoulders = np.average(width * points[:, 2] / spread[2], weights=areas)
        signs = np.tanh([left / 0.15, -back / 0.3, up / 0.6, shoulders / 0.08])
        apex = 0 if apex_direction is None else TYPICAL_APEX_DIRECTION @ body_axes @ apex_direction
        return float(signs.sum() + 2 * apex + 0.7 * np.linalg.det(body_axes))

    flips = itertools.product((1, -1), repeat=3)
    return max((unsigned * np.array(flip)[:, None] for flip in flips), key=plausibility)


def _end_cap_normals(torso: Surface) -> Array:
    """Returns the normals of flat faces that close both ends of the torso, the largest first."""
    vectors, areas = area_vectors_mm2(torso), face_areas_mm2(torso)
    normals, shares = normalised(vectors), areas / areas.sum()
    offsets = face_centres_mm(torso) - shares @ face_centres_mm(torso)
    candidates = normals[np.searchsorted(np.cumsum(shares), np.linspace(0.005, 0.995, 100))]

    def flat_share(normal: Array) -> float:
        flat = np.abs(normals @ normal) > np.cos(np.radians(2))
        return float(np.bincount(offsets[flat] @ normal > 0, shares[flat], minlength=2).min())

    flatness = np.array([flat_share(normal) for normal in candidates])
    return candidates[np.argsort(-flatness)[: np.sum(flatness > _MIN_END_CAP_SHARE)]]


def _symmetry_normal(points: Array, first: Array, second: Array) -> Array:
    """Returns the direction, in the plane of two others, in which the points are most symmetric."""
    tree = KDTree(points)
    sample = points[:: max(1, len(points) // 400)]

    def asymmetry(normal: Array) -> float:
        return float(tree.query(sample - 2 * np.outer(sample @ normal, normal))[0].mean())

    angles = np.radians(np.arange(0, 180, 2))
    return min((np.cos(a) * first + np.sin(a) * second for a in angles), key=asymmetry)
