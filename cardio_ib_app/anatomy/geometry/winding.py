"""Turning a surface's faces outward. Its vertices are left as they are."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from cardio_ib_app.anatomy.geometry.surfaces import (
    area_vectors_mm2,
    face_centres_mm,
    unique_vertices,
)
from cardio_ib_app.anatomy.geometry.voxels import Lattice
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array, normalised


def wind_outward(surface: Surface, lattice: Lattice, solid: Array) -> tuple[Surface, list[str]]:
    """Returns the surface with its faces pointing out of `solid`, and a note if any were turned."""
    patch, sense = _oriented_patches(unique_vertices(surface.vertices_mm)[1][surface.faces])
    vectors_mm2, centres_mm = area_vectors_mm2(surface), face_centres_mm(surface)
    step_mm = 0.75 * lattice.spacing_mm * normalised(vectors_mm2)
    behind, ahead = (lattice.sample(solid, centres_mm + side * step_mm) for side in (-1, 1))
    areas_mm2 = np.linalg.norm(vectors_mm2, axis=1)
    votes = np.bincount(patch, sense * areas_mm2 * (behind - ahead))
    # A patch too small for the voxels to judge keeps the sense that most of it has.
    unsure = np.abs(votes) < 30 * lattice.spacing_mm**2
    votes[unsure] = np.bincount(patch, sense)[unsure]
    turned = sense * votes[patch] < 0
    if not turned.any():
        return surface, []
    faces = np.where(turned[:, None], surface.faces[:, ::-1], surface.faces)
    count = "all" if turned.all() else f"{turned.sum():,}"
    note = f"Turned {count} of the {len(faces):,} triangles in {surface.name} to face outward."
    return replace(surface, faces=faces), [note]


def _oriented_patches(faces: Array) -> tuple[Array, Array]:
    """Returns each face's patch and a sign. Faces of one sign in a patch are wound alike."""
    count = len(faces)
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * (faces.max() + 1) + np.maximum(starts, ends)
    order = np.argsort(keys)
    same = np.concatenate([[False], np.diff(keys[order]) == 0, [False]])
    # Only an edge that has exactly two faces says how they are wound.
    pairs = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
    first, second = order[pairs], order[pairs + 1]
    # Each face is in the graph twice, once for each of its sides.
    clash = count * (starts[first] == starts[second])
    rows = np.concatenate([first // 3, first // 3 + count]).astype(np.int32)
    columns = np.concatenate([second // 3 + clash, second // 3 + count - clash]).astype(np.int32)
    links = sparse.coo_array((np.ones(len(rows), bool), (rows, columns)), shape=(2 * count,) * 2)
    front, back = csgraph.connected_components(links, directed=False)[1].reshape(2, -1)
    return np.minimum(front, back), np.sign(back - front)
