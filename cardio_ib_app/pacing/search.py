"""Trying a lead all over a fitted heart, to match a beat or to shorten its activation."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.analysis.dyssynchrony import epicardium, free_wall
from cardio_ib_app.analysis.pacing_plan import PacingLead, RankedSite, SiteSearch
from cardio_ib_app.anatomy.heart.regions import Region, node_regions
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, farthest_points
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.pacing.patient_heart import PatientHeart

_COARSE_SITES = 360
_REFINED = (6, 14)
"""Round this many of the best sites, this many of the nearest nodes are tried too."""
_SITES_AT_ONCE = 20
_SITES_LISTED = 8
_CLEAR_OF_SCAR_MM = 6.0
_PAINTED_DEPTH = 0.4
"""The benefit of a lead on the epicardium is painted on the wall beyond this depth."""


def search_sites(
    heart: PatientHeart,
    leads: Sequence[PacingLead],
    is_pace_map: bool,
    delay_ms: float,
    progress: Progress = silent,
) -> SiteSearch:
    """Ranks the places for one more lead than these, which has this delay."""
    anatomy, in_lv = heart.anatomy, ~heart.anatomy.coordinates.in_rv

    def with_lead(node: int) -> list[PacingLead]:
        return [*leads, heart.lead_at(node, delay_ms)]

    def score(node: int) -> float:
        beat = heart.paced(with_lead(node), is_alone=is_pace_map)
        if is_pace_map:
            return heart.match(beat)[0]
        times_ms = beat.activation_ms[in_lv]
        return float(heart.before.dyssynchrony.lvtat_ms - np.nanmax(times_ms) + np.nanmin(times_ms))

    if is_pace_map:
        painted, groups = ~heart.in_scar, node_regions(anatomy)
        candidates = np.flatnonzero(painted)
    else:
        painted = free_wall(anatomy) & _is_clear(anatomy, heart.in_scar)
        # A lead in a coronary vein lies on the epicardium.
        candidates = np.flatnonzero(painted & epicardium(anatomy)[0])
        painted &= anatomy.coordinates.depth >= _PAINTED_DEPTH
        groups = anatomy.coordinates.segment
    if not len(candidates):
        raise InputError("No part of the left ventricle's free wall is clear of scar.")
    nodes, scores = _tried(anatomy.grid.positions_mm, candidates, score, progress)
    _, firsts = np.unique(groups[nodes], return_index=True)
    sites = [
        RankedSite(
            heart.lead_at(node).site_mm,
            int(anatomy.coordinates.sector[node]),
            Region(node_regions(anatomy)[node]).value,
            heart.predict(with_lead(node), is_pace_map),
        )
        for node in nodes[np.sort(firsts)[:_SITES_LISTED]]
    ]
    node_scores = _interpolated(anatomy.grid.positions_mm, nodes, scores)
    return SiteSearch(np.where(painted, node_scores, np.nan).astype(np.float32), tuple(sites))


def _is_clear(anatomy: Anatomy, in_scar: Array) -> Array:
    nodes_mm = anatomy.grid.positions_mm
    return np.asarray(KDTree(nodes_mm[in_scar]).query(nodes_mm)[0] > _CLEAR_OF_SCAR_MM)


def _tried(
    nodes_mm: Array, candidates: Array, score: Callable[[int], float], progress: Progress
) -> tuple[Array, Array]:
    """Returns the nodes that were tried and their scores, from the best."""
    places_mm, found = nodes_mm[candidates], dict[int, float]()

    def try_all(numbers: Array, start: float, end: float) -> Array:
        new = np.setdiff1d(numbers, list(found))
        chunks = np.array_split(new, len(new) // _SITES_AT_ONCE + 1)
        for done, pairs in enumerate(map_in_threads(scored, chunks), 1):
            found.update(pairs)
            progress(Update("Trying pacing sites", start + (end - start) * done / len(chunks)))
        return np.array(sorted(found, key=lambda number: -found[number]))

    def scored(numbers: Array) -> list[tuple[int, float]]:
        return [(number, score(candidates[number])) for number in numbers.tolist()]

    ranked = try_all(farthest_points(places_mm, np.ones(len(places_mm)), _COARSE_SITES), 0, 0.8)
    best, count = _REFINED
    nearby = KDTree(places_mm).query(places_mm[ranked[:best]], min(count, len(places_mm)))[1]
    ranked = try_all(np.ravel(nearby), 0.8, 0.95)
    return candidates[ranked], np.array([found[number] for number in ranked])


def _interpolated(nodes_mm: Array, tried: Array, scores: Array) -> Array:
    """Gives each node the scores of the nearest that were tried, by inverse distance."""
    ranks = list(range(1, min(4, len(tried)) + 1))
    gaps_mm, nearest = KDTree(nodes_mm[tried]).query(nodes_mm, ranks)
    return np.asarray(np.average(scores[nearest], axis=1, weights=(gaps_mm + 1e-3) ** -2))
