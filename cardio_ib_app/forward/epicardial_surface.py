"""The closed surface on which epicardial potentials are sought, for any heart."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.geometry.surfaces import (
    enclosed_volume_ml,
    face_areas_mm2,
    remeshed,
    welded,
)
from cardio_ib_app.anatomy.heart.ventricles import heart_solid
from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.core.arrays import Array

_MIN_VERTICES, _MAX_VERTICES = 60, 2000
_REMESHED_VERTICES = 900
_EPICARDIAL_DEPTH_VOXELS = 1.7
"""A vertex this near to the outside of the heart is on the epicardium."""
_NEIGHBOURS = 6


@dataclass(frozen=True, eq=False)
class Envelope:
    surface: Surface
    to_vertices: sparse.csr_array
    """This interpolates to the heart's own vertices, with empty rows for those inside."""
    on_muscle: Array
    """A vertex is not on muscle where the surface only closes a cavity."""

    def to_points(self, heart: Surface, points_mm: Array) -> sparse.csr_array:
        """Returns weights to points on the heart, with empty rows for those on its endocardium."""
        nearest = KDTree(heart.vertices_mm).query(points_mm)[1]
        outside = sparse.diags_array(1.0 * (self.to_vertices.sum(axis=1)[nearest] > 0))
        return sparse.csr_array(
            outside @ inverse_distance_weights(self.surface.vertices_mm, points_mm)
        )


def envelope_from_vertices(heart: Surface) -> Envelope:
    """Returns the heart itself as the envelope, since a ready-made matrix takes its vertices."""
    count = len(heart.vertices_mm)
    return Envelope(heart, sparse.eye_array(count, format="csr"), np.ones(count, bool))


def find_envelope(anatomy: Anatomy) -> Envelope:
    """Returns a small, closed epicardium itself, or else an even mesh round wall and cavities."""
    heart, solid = anatomy.heart, heart_solid(anatomy.heart)
    chambers = solid.chambers
    if chambers is None and len(heart.faces) <= 2 * _MAX_VERTICES:
        epicardium = welded(heart)
        if len(epicardium.vertices_mm) >= _MIN_VERTICES and _is_closed_outward(epicardium):
            to_vertices = inverse_distance_weights(epicardium.vertices_mm, heart.vertices_mm)
            return Envelope(epicardium, to_vertices, np.ones(len(epicardium.vertices_mm), bool))

    lattice, filled = solid.lattice, solid.mask
    if chambers is not None:
        lattice, filled = chambers.lattice, chambers.wall | chambers.lv_blood | chambers.rv_blood
    filled = ndimage.binary_fill_holes(ndimage.binary_closing(filled, iterations=2))
    parts = ndimage.label(filled)[0]
    fine = lattice.outline(parts == 1 + np.bincount(parts.ravel())[1:].argmax())
    edge_mm = np.sqrt(face_areas_mm2(fine).sum() / _REMESHED_VERTICES)
    surface = remeshed(fine, edge_mm)
    to_vertices = inverse_distance_weights(surface.vertices_mm, heart.vertices_mm)
    if chambers is None:
        return Envelope(surface, to_vertices, np.ones(len(surface.vertices_mm), bool))
    reach_mm = _EPICARDIAL_DEPTH_VOXELS * lattice.spacing_mm
    gaps_mm = KDTree(fine.vertices_mm).query(heart.vertices_mm, distance_upper_bound=reach_mm)[0]
    to_vertices = sparse.csr_array(sparse.diags_array(1.0 * np.isfinite(gaps_mm)) @ to_vertices)
    on_muscle = lattice.sample(lattice.distance_mm(chambers.wall), surface.vertices_mm) < reach_mm
    return Envelope(surface, to_vertices, on_muscle)


def inverse_distance_weights(known_mm: Array, wanted_mm: Array) -> sparse.csr_array:
    """Returns inverse-distance weights, wanted × known: continuous, and exact at known points."""
    count = min(_NEIGHBOURS, len(known_mm))
    gaps_mm, nearest = KDTree(known_mm).query(wanted_mm, k=list(range(1, count + 1)))
    gaps_mm = np.maximum(gaps_mm, 1e-9)
    weights = 1 / gaps_mm - 1 / (1.001 * gaps_mm[:, -1:])
    weights[weights < 1e-5 * weights[:, :1]] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    rows = np.arange(0, nearest.size + 1, count)
    matrix = sparse.csr_array(
        (weights.ravel().astype(np.float32), nearest.ravel(), rows), (len(wanted_mm), len(known_mm))
    )
    matrix.eliminate_zeros()
    return matrix


def _is_closed_outward(surface: Surface) -> bool:
    """Returns whether every edge is run along once in each direction, with the faces outward."""
    starts, ends = surface.faces.ravel(), np.roll(surface.faces, -1, axis=1).ravel()
    uses = sparse.csr_array((np.ones(len(starts)), (starts, ends)))
    return bool(uses.max() == 1 and (uses != uses.T).nnz == 0 and enclosed_volume_ml(surface) > 0)
