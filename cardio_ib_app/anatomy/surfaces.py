"""Operations on triangle surfaces."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array


def area_vectors_mm2(surface: Surface) -> Array:
    """Each face's normal, as long as its area."""
    first, second, third = surface.vertices_mm[surface.faces.T]
    return np.cross(second - first, third - first) / 2


def face_areas_mm2(surface: Surface) -> Array:
    return np.asarray(np.linalg.norm(area_vectors_mm2(surface), axis=1))


def face_centres_mm(surface: Surface) -> Array:
    return np.asarray(surface.vertices_mm[surface.faces].mean(axis=1))


def vertex_areas_mm2(surface: Surface) -> Array:
    thirds = np.repeat(face_areas_mm2(surface) / 3, 3)
    return np.bincount(surface.faces.ravel(), thirds, len(surface.vertices_mm))


def enclosed_volume_ml(surface: Surface) -> float:
    """Negative when the faces wind inward."""
    return float(np.sum(face_centres_mm(surface) * area_vectors_mm2(surface)) / 3000)


def principal_axes(surface: Surface) -> tuple[Array, Array]:
    """The centre, and unit rows from the longest axis to the shortest, whatever the pose."""
    areas = face_areas_mm2(surface)
    centre = np.average(face_centres_mm(surface), axis=0, weights=areas)
    offsets = face_centres_mm(surface) - centre
    axes = np.linalg.eigh((offsets.T * areas) @ offsets)[1].T[::-1]
    skew = areas @ (offsets @ axes.T) ** 3
    axes = axes * np.where(skew < 0, -1, 1)[:, None]
    return centre, np.array([axes[0], axes[1], np.cross(axes[0], axes[1])])


def joined(pieces: Sequence[Surface]) -> Surface:
    starts = np.cumsum([0] + [len(piece.vertices_mm) for piece in pieces])
    return Surface(
        np.concatenate([piece.vertices_mm for piece in pieces]),
        np.concatenate([piece.faces + start for piece, start in zip(pieces, starts, strict=False)]),
        " + ".join(piece.name for piece in pieces),
    )


def closed(surface: Surface) -> Surface:
    """The surface with coincident vertices merged and a fan of triangles over each opening."""
    vertices, merged = np.unique(surface.vertices_mm, axis=0, return_inverse=True)
    faces = merged[surface.faces]
    edges, uses = _edges(faces, len(vertices))
    rim = edges[uses % 2 == 1]
    if len(rim) == 0:
        return Surface(vertices, faces, surface.name)
    links = sparse.coo_array((np.ones(len(rim)), tuple(rim.T)), shape=(len(vertices),) * 2)
    component = csgraph.connected_components(links, directed=False)[1]
    _, opening = np.unique(component[rim[:, 0]], return_inverse=True)
    centres = _group_means(vertices[rim].mean(axis=1), opening, np.ones(len(rim)))
    fans = np.column_stack([rim, len(vertices) + opening])
    return Surface(np.vstack([vertices, centres]), np.vstack([faces, fans]), surface.name)


def remeshed(fine: Surface, edge_mm: Callable[[Array], Array]) -> Surface:
    """Even triangles of about the size that `edge_mm` gives for each position.

    Vertices of the fine surface are merged in patches, so a closed surface stays closed.
    """
    vertices = fine.vertices_mm
    sizes_mm = edge_mm(vertices)
    edges = _edges(fine.faces, len(vertices))[0]
    lengths = np.linalg.norm(np.subtract(*vertices[edges.T]), axis=1) / sizes_mm[edges[:, 0]]
    graph = sparse.csr_array((lengths + 1e-9, tuple(edges.T)), shape=(len(vertices),) * 2)
    weights = vertex_areas_mm2(fine) / sizes_mm**2 + 1e-12

    seeds = _spread_seeds(vertices, 0.8 * sizes_mm)
    for _ in range(4):
        owner = csgraph.dijkstra(
            graph, directed=False, indices=seeds, min_only=True, return_predecessors=True
        )[2]
        patch = np.unique(owner, return_inverse=True)[1]
        centres = _group_means(vertices, patch, weights)
        by_patch = np.lexsort((np.linalg.norm(vertices - centres[patch], axis=1), patch))
        seeds = by_patch[np.searchsorted(patch[by_patch], np.arange(len(centres)))]

    faces = _without_folds(patch[fine.faces])
    used, faces = np.unique(faces, return_inverse=True)
    return Surface(vertices[seeds[used]], faces.reshape(-1, 3), fine.name)


def _edges(faces: Array, vertex_count: int) -> tuple[Array, Array]:
    """Each edge once, and how many faces use it."""
    ends = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64), axis=1)
    keys, uses = np.unique(ends[:, 0] * vertex_count + ends[:, 1], return_counts=True)
    return np.column_stack(np.divmod(keys, vertex_count)).astype(np.int32), uses


def _group_means(points: Array, group: Array, weights: Array) -> Array:
    sums = np.column_stack([np.bincount(group, weights * column) for column in points.T])
    return sums / np.bincount(group, weights)[:, None]


def _spread_seeds(vertices: Array, gaps_mm: Array) -> Array:
    tree = KDTree(vertices)
    covered = np.zeros(len(vertices), bool)
    seeds = []
    for vertex in range(len(vertices)):
        if not covered[vertex]:
            seeds.append(vertex)
            covered[tree.query_ball_point(vertices[vertex], gaps_mm[vertex])] = True
    return np.array(seeds)


def _without_folds(faces: Array) -> Array:
    """Drops collapsed faces, and pairs that lie back to back."""
    winding = np.prod(np.sign(faces[:, [1, 2, 2]] - faces[:, [0, 0, 1]]), axis=1)
    corners, which = np.unique(np.sort(faces[winding != 0], axis=1), axis=0, return_inverse=True)
    net = np.bincount(which, winding[winding != 0])
    return np.asarray(np.where(net[:, None] > 0, corners, corners[:, ::-1])[net != 0])
