"""Closing a surface: gaps between pieces are bridged and, for the solver, open ends are capped."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.geometry.surfaces import (
    face_areas_mm2,
    reduced,
    rim_edges,
    unique_vertices,
    welded,
)
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError

SOLVER_FACES = 120_000
_MAX_OPENINGS = 5_000
_WIDEST_GAP = 0.25
"""Rims farther apart than this share of their radius are separate openings."""
_SEAM_MM = 0.01
_MIN_MOUTH_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Sealed:
    surface: Surface
    """A ray from inside crosses this surface an odd number of times. It may be wound either way."""
    notes: tuple[str, ...]
    mouth_mm: Array | None
    """The middle of the openings is given if they are more than small holes."""


@lru_cache(maxsize=4)
def sealed(given: Surface) -> Sealed:
    """Returns the surface closed, with at most about `SOLVER_FACES` faces, and notes of that."""
    surface = welded(given)
    if len(surface.faces) < 4:
        raise InputError(f"{given.name} has no triangles with any area. Export it again.")
    vertices, rims = surface.vertices_mm, _rim_loops(rim_edges(surface))
    if len(rims) > _MAX_OPENINGS:
        raise InputError(
            f"{given.name} has {len(rims):,} open rims, so its triangles do not form a surface. "
            "Merge its close vertices in a mesh editor."
        )
    pairs = _facing_rims([vertices[rim] for rim in rims])
    paired = {rim for first, second, _ in pairs for rim in (first, second)}
    openings = [rim for number, rim in enumerate(rims) if number not in paired]
    bands = [_bridge_faces(vertices, rims[first], rims[second]) for first, second, _ in pairs]
    fans = [
        np.column_stack([rim, np.roll(rim, 1), np.full(len(rim), len(vertices) + number)])
        for number, rim in enumerate(openings)
    ]
    centres = [vertices[rim].mean(axis=0) for rim in openings]
    closed = Surface(
        np.vstack([vertices, *centres]), np.vstack([surface.faces, *bands, *fans]), given.name
    )
    solver = reduced(closed, SOLVER_FACES)

    notes = []
    if gaps_mm := [gap_mm for *_, gap_mm in pairs if gap_mm > _SEAM_MM]:
        count = "a gap" if len(gaps_mm) == 1 else f"{len(gaps_mm)} gaps"
        notes.append(f"Bridged {count} of up to {max(gaps_mm):.2g} mm in {given.name}.")
    if openings:
        count = "an opening" if len(openings) == 1 else f"{len(openings)} openings"
        widest_mm = 2 * max(_radius_mm(vertices[rim]) for rim in openings)
        notes.append(f"Closed {count}, up to {widest_mm:.0f} mm across, in {given.name}.")
    if solver is not closed:
        notes.append(
            f"Reduced {given.name} from {len(given.faces):,} to {len(solver.faces):,} triangles "
            "for the solver."
        )
    open_mm2 = [np.pi * _radius_mm(vertices[rim]) ** 2 for rim in openings]
    is_open = sum(open_mm2) > _MIN_MOUTH_SHARE * face_areas_mm2(solver).sum()
    mouth_mm = np.average(centres, axis=0, weights=open_mm2) if is_open else None
    return Sealed(solver, tuple(notes), mouth_mm)


@lru_cache(maxsize=1)
def seamless(given: Surface) -> Surface:
    """Returns the surface with its pieces joined across the gaps that `sealed` bridges.

    Its openings stay open, and its vertices keep their numbers, though some may go unused.
    """
    vertices = given.vertices_mm
    _, firsts, position = np.unique(
        unique_vertices(vertices)[1], return_index=True, return_inverse=True
    )
    faces = firsts[position][given.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    rims = _rim_loops(rim_edges(Surface(vertices, faces)))
    if not (pairs := _facing_rims([vertices[rim] for rim in rims])):
        return replace(given, faces=faces)
    bands = np.vstack([_bridge_faces(vertices, rims[one], rims[other]) for one, other, _ in pairs])

    def directed_edges(triangles: Array) -> Array:
        return triangles.astype(np.int64) * len(vertices) + np.roll(triangles, 1, axis=1)

    # Triangles that are wound alike run along their common edge in opposite directions.
    is_turned = np.isin(directed_edges(bands), directed_edges(faces)).any(axis=1)
    bands[is_turned] = bands[is_turned, ::-1]
    return replace(given, faces=np.vstack([faces, bands]))


def _rim_loops(edges: Array) -> list[Array]:
    """Returns the rims as rings of vertices. An even number of rim edges meet at every vertex."""
    adjacent: dict[int, set[int]] = defaultdict(set)
    for first, second in edges.tolist():
        adjacent[first].add(second)
        adjacent[second].add(first)
    loops = []
    for start in adjacent:
        path = {start: None}
        vertex = start
        while adjacent[vertex]:
            following = adjacent[vertex].pop()
            adjacent[following].remove(vertex)
            if following in path:
                loop = [following]
                while next(reversed(path)) != following:
                    loop.append(path.popitem()[0])
                loops.append(np.array(loop))
            path[following] = None
            vertex = following
    return loops


def _radius_mm(rim_mm: Array) -> float:
    return float(np.linalg.norm(rim_mm - rim_mm.mean(axis=0), axis=1).mean())


def _facing_rims(rims_mm: list[Array]) -> list[tuple[int, int, float]]:
    """Returns the pairs of rims that run side by side, each with its median gap in mm."""
    if len(rims_mm) < 2:
        return []
    centres_mm = np.array([rim.mean(axis=0) for rim in rims_mm])
    nearest = KDTree(centres_mm).query(centres_mm, k=min(4, len(rims_mm)))[1]
    near = {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row if a != b}
    candidates = []
    for first, second in near:
        one, other = rims_mm[first], rims_mm[second]
        gaps_mm = np.append(KDTree(one).query(other)[0], KDTree(other).query(one)[0])
        if np.percentile(gaps_mm, 90) < _WIDEST_GAP * _radius_mm(one):
            candidates.append((float(np.median(gaps_mm)), first, second))
    pairs, taken = [], set[int]()
    for gap_mm, first, second in sorted(candidates):
        if not {first, second} & taken:
            pairs.append((first, second, gap_mm))
            taken |= {first, second}
    return pairs


def _bridge_faces(vertices: Array, first: Array, second: Array) -> Array:
    """Returns triangles that join each edge of one rim to the part of the other beside it."""
    beside = KDTree(vertices[second]).query(vertices[first])[1].tolist()
    count, faces = len(second), []
    for index, end in enumerate(beside):
        start = beside[index - 1]
        steps = (end - start + count // 2) % count - count // 2
        stretch = second[(start + np.sign(steps) * np.arange(abs(steps) + 1)) % count]
        faces.append((first[index - 1], first[index], second[end]))
        faces += [(first[index - 1], *edge) for edge in pairwise(stretch)]
    return np.array(faces)
