"""Where a beat starts, read from the probability that it starts at each node."""

import numpy as np

from cardio_ib_app.analysis.results import COVERAGE
from cardio_ib_app.analysis.summary import RegionProbability
from cardio_ib_app.anatomy.heart.regions import Region, node_regions
from cardio_ib_app.anatomy.model import LV, Anatomy, Grid
from cardio_ib_app.core.arrays import Array

_LEAST_LISTED = 0.005


def origin_regions(anatomy: Anatomy, probability: Array) -> tuple[RegionProbability, ...]:
    """Returns the regions from the likeliest, without those under 0.5%."""
    totals = sorted(region_totals(anatomy, probability).items(), key=lambda pair: -pair[1])
    return tuple(
        RegionProbability(region.value, total) for region, total in totals if total >= _LEAST_LISTED
    )


def origin_ventricle(anatomy: Anatomy, probability: Array) -> str:
    """Returns "lv" or "rv", whichever ventricle's regions hold more of the probability."""
    totals = region_totals(anatomy, probability)
    in_lv = sum(total for region, total in totals.items() if region.ventricle == LV)
    return "lv" if in_lv >= sum(totals.values()) / 2 else "rv"


def origin_region_nodes(probability: Array) -> Array:
    """Marks the 90% region, which is the smallest set of nodes that holds 90% of it."""
    order = np.argsort(-probability, kind="stable")
    held = np.cumsum(probability[order], dtype=float)
    inside = np.zeros(len(probability), bool)
    inside[order[: np.searchsorted(held, (COVERAGE - 1e-6) * held[-1]) + 1]] = True
    return inside


def is_in_origin_region(grid: Grid, probability: Array, point_mm: Array) -> bool:
    return bool(origin_region_nodes(probability)[grid.nearest_node(point_mm)])


def region_at(anatomy: Anatomy, point_mm: Array) -> Region:
    return Region(node_regions(anatomy)[anatomy.grid.nearest_node(point_mm)])


def region_totals(anatomy: Anatomy, probability: Array) -> dict[Region, float]:
    regions = node_regions(anatomy)
    return {
        region: min(float(probability[regions == region].sum(dtype=float)), 1.0)
        for region in Region
    }
