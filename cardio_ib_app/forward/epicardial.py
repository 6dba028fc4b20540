"""The transfer from potentials on a closed surface round the heart to those on the skin."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import linalg
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.anatomy.surfaces import remeshed
from cardio_ib_app.anatomy.voxels import voxelised
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.forward.boundary import solid_angles
from cardio_ib_app.forward.conductor import skin_interpolation
from cardio_ib_app.forward.epicardial_surface import Envelope, as_given, find_envelope

_FAR_EDGES = 4.0


@dataclass(frozen=True, eq=False)
class EpicardialTransfer:
    envelope: Envelope
    matrix: Array
    """Electrodes × the envelope's vertices, in mV per mV."""


def epicardial_transfer(anatomy: Anatomy) -> EpicardialTransfer:
    """The user's own matrix for potentials, or else that of a uniform torso."""
    if given := anatomy.given_transfer:
        if given.kind != "potentials":
            raise InputError(
                f"The transfer matrix of '{anatomy.name}' takes TMP, but `epicardial` needs one "
                "for potentials. Choose another method, or give a torso in place of the matrix.",
                "method",
            )
        return EpicardialTransfer(as_given(anatomy.heart), given.matrix.astype(float))
    envelope = find_envelope(anatomy)
    skin = _graded(anatomy.torso, envelope.surface)
    at_electrodes = skin_interpolation(skin.vertices_mm, anatomy.electrodes.positions_mm)
    return EpicardialTransfer(envelope, at_electrodes @ potential_matrix(envelope.surface, skin))


def potential_matrix(heart: Surface, skin: Surface) -> Array:
    """Skin vertices × heart vertices. Both surfaces are closed, and wound outward.

    Green's identity is held at every vertex, with no current through the skin; the unknowns are
    the skin's potentials and the current that leaves the heart (Barr, Ramsey and Spach, 1977).
    """
    points_mm, count = np.vstack([skin.vertices_mm, heart.vertices_mm]), len(skin.vertices_mm)
    layer = np.hstack([solid_angles(points_mm, skin), -solid_angles(points_mm, heart)])
    # A uniform potential drives no current, which gives each vertex's own solid angle.
    system = np.diag(layer.sum(axis=1)) - layer
    currents = _single_layer(points_mm, heart.vertices_mm, heart.faces.astype(np.int64))
    unknown = np.hstack([system[:, :count], -currents])
    return np.asarray(linalg.lu_solve(linalg.lu_factor(unknown), -system[:, count:])[:count])


def _graded(torso: Surface, heart: Surface) -> Surface:
    near = KDTree(heart.vertices_mm)
    lattice, mask = voxelised(torso)
    coarsest_mm = max(30.0, 7 * lattice.spacing_mm)
    return remeshed(
        lattice.outline(mask),
        lambda points: np.clip(5 + 0.16 * near.query(points)[0], 10, coarsest_mm),
    )


@njit(nogil=True, cache=True, error_model="numpy")
def _single_layer(points_mm: Array, vertices_mm: Array, faces: Array) -> Array:
    """Points × vertices: the integral of each vertex's hat function over 4π × the distance."""
    integrals = np.zeros((len(vertices_mm), len(points_mm)))
    for face in faces:
        corners = vertices_mm[face]
        edges = vertices_mm[np.roll(face, -1)] - corners
        lengths = np.sqrt((edges**2).sum(axis=1))
        normal = np.cross(edges[0], edges[1])
        area = np.sqrt((normal**2).sum()) / 2
        if area < 1e-9:
            continue
        normal /= 2 * area
        along = edges / lengths.reshape(3, 1)
        outward = np.cross(along, normal)
        # A hat function's centroid lies half way from its corner to the opposite edge.
        centroids = (corners + corners.sum(axis=0)) / 4
        for row in range(len(points_mm)):
            point = points_mm[row]
            if _distance(point, corners[0]) > _FAR_EDGES * lengths.max():
                for corner in range(3):
                    integrals[face[corner], row] += area / 3 / _distance(point, centroids[corner])
                continue
            whole, moment, gaps = _near_integrals(corners - point, along, outward, normal)
            for edge in range(3):
                hat = whole * gaps[edge] - (moment * outward[edge]).sum()
                integrals[face[(edge + 2) % 3], row] += hat * lengths[edge] / (2 * area)
    return integrals.T / (4 * np.pi)


@njit(inline="always")
def _distance(a: Array, b: Array) -> float:
    return float(np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2))


@njit(cache=True, error_model="numpy")
def _near_integrals(
    corners: Array, along: Array, outward: Array, normal: Array
) -> tuple[float, Array, Array]:
    """Of 1/r and of the in-plane offset over r, exactly (Wilton et al., 1984); each edge's gap."""
    height = abs((corners[0] * normal).sum())
    whole, moment, gaps = 0.0, np.zeros(3), (corners * outward).sum(axis=1)
    for edge in range(3):
        gap = gaps[edge]
        squared = gap**2 + height**2 + 1e-18
        for end in range(2):
            sign = 2 * end - 1
            place = (corners[(edge + end) % 3] * along[edge]).sum()
            distance, line = np.sqrt(place**2 + squared), np.arcsinh(place / np.sqrt(squared))
            angle = np.arctan2(gap * place, squared + height * distance)
            whole += sign * (gap * line - height * angle)
            moment += sign * (squared * line + place * distance) / 2 * outward[edge]
    return whole, moment, gaps
