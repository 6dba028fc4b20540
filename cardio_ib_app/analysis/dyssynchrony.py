"""How far the two ventricles are out of step, as read from any activation map."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.analysis.summary import Dyssynchrony
from cardio_ib_app.anatomy.heart.segments import SEPTAL_SEGMENTS, segment_means
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array

_LEAST_KNOWN_SHARE = 0.25
"""A ventricle or a segment has no time unless this share of its muscle has one."""
_MARGIN_SHARES = {"span": 0.8, "veu": 0.8, "segment": 0.5}
"""Neighbouring nodes err together only in part, so their margins overstate those of the figures."""


def free_wall(anatomy: Anatomy) -> Array:
    """Marks the left ventricle without its septum."""
    place = anatomy.coordinates
    return np.asarray(~place.in_rv & ~np.isin(place.segment, SEPTAL_SEGMENTS))


@lru_cache(maxsize=2)
def epicardium(anatomy: Anatomy) -> tuple[Array, Array]:
    """Marks the outermost nodes of the LV's free wall, and those of the RV's."""
    nodes_mm, place = anatomy.grid.positions_mm, anatomy.coordinates
    is_deep = place.depth >= 0.5
    beyond_mm = nodes_mm[is_deep] + anatomy.grid.spacing_mm * place.outward[is_deep]
    is_outermost = is_deep & np.isin(np.arange(len(nodes_mm)), KDTree(nodes_mm).query(beyond_mm)[1])
    return is_outermost & free_wall(anatomy), is_outermost & place.in_rv


def dyssynchrony(
    anatomy: Anatomy, activation_ms: Array, margin_ms: Array | None = None
) -> Dyssynchrony | None:
    """Returns the figures of a map, or None if it has too few times in the left ventricle.

    The septum counts as left ventricle, and scar has no time. The figures have intervals if the
    nodes' times have them, as half-widths in `margin_ms`.
    """
    is_known = np.isfinite(activation_ms)
    left, right = (
        wall & is_known & (np.sum(wall & is_known) >= _LEAST_KNOWN_SHARE * wall.sum())
        for wall in (~anatomy.coordinates.in_rv, anatomy.coordinates.in_rv)
    )
    if not left.any():
        return None
    surfaces = [nodes & (left | right) for nodes in epicardium(anatomy)]
    has_both = all(nodes.any() for nodes in surfaces)

    def on_surfaces(values: Array) -> tuple[float, float]:
        return float(values[surfaces[0]].mean()), float(values[surfaces[1]].mean())

    segments_ms = _in_segments(anatomy, activation_ms, is_known)
    found = Dyssynchrony(
        lvtat_ms=float(np.ptp(activation_ms[left])),
        rvtat_ms=float(np.ptp(activation_ms[right])) if right.any() else None,
        veu_ms=float(np.subtract(*on_surfaces(activation_ms))) if has_both else None,
        latest_segment=int(np.nanargmax(segments_ms)) + 1,
    )
    if margin_ms is None:
        return found

    def span_interval(span_ms: float, wall: Array) -> tuple[float, float]:
        # The first and the last tenth stand for the ends, whose own margins are noisy.
        tenths = np.array_split(margin_ms[wall][activation_ms[wall].argsort()], min(10, wall.sum()))
        half_ms = _MARGIN_SHARES["span"] * float(np.hypot(tenths[0].mean(), tenths[-1].mean()))
        return max(span_ms - half_ms, 0.0), span_ms + half_ms

    reach_ms = _MARGIN_SHARES["segment"] * _in_segments(anatomy, margin_ms, is_known)
    latest = found.latest_segment - 1
    may_be_last = segments_ms + np.hypot(reach_ms, reach_ms[latest]) >= segments_ms[latest]
    found = replace(
        found,
        lvtat_interval_ms=span_interval(found.lvtat_ms, left),
        rvtat_interval_ms=None if found.rvtat_ms is None else span_interval(found.rvtat_ms, right),
        latest_segments=tuple(int(at) + 1 for at in np.argsort(-segments_ms) if may_be_last[at]),
    )
    if found.veu_ms is None:
        return found
    half_ms = _MARGIN_SHARES["veu"] * float(np.hypot(*on_surfaces(margin_ms)))
    return replace(found, veu_interval_ms=(found.veu_ms - half_ms, found.veu_ms + half_ms))


def _in_segments(anatomy: Anatomy, values: Array, is_known: Array) -> Array:
    """Returns each AHA segment's mean, which is NaN if too little of the segment has a value."""
    shares = segment_means(anatomy, is_known)
    totals = segment_means(anatomy, np.where(is_known, values, 0))
    return totals / np.where(shares >= min(_LEAST_KNOWN_SHARE, shares.max()), shares, np.nan)
