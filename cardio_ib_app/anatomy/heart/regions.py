"""The regions by which an electrophysiologist names a site in the ventricles.

A region is neither a ventricle nor an AHA segment. The right side of the septum, for example, is
muscle of the left ventricle and lies in its septal segments, but its region is `rv_septum`.
"""

from enum import StrEnum

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.model import LV, RV, Anatomy
from cardio_ib_app.core.arrays import Array, normalised


class Region(StrEnum):
    RV_APEX = "rv_apex"
    RV_SEPTUM = "rv_septum"
    RV_FREE_WALL = "rv_free_wall"
    LV_ANTERIOR = "lv_anterior"
    LV_LATERAL = "lv_lateral"
    LV_INFERIOR = "lv_inferior"
    LV_SEPTUM = "lv_septum"
    LV_APEX = "lv_apex"

    @property
    def label(self) -> str:
        """Returns the region's name in words, such as "RV free wall"."""
        return _LABELS[self]


_LABELS = {
    Region.RV_APEX: "RV apex",
    Region.RV_SEPTUM: "RV septum",
    Region.RV_FREE_WALL: "RV free wall",
    Region.LV_ANTERIOR: "LV anterior wall",
    Region.LV_LATERAL: "LV lateral wall",
    Region.LV_INFERIOR: "LV inferior wall",
    Region.LV_SEPTUM: "LV septum",
    Region.LV_APEX: "LV apex",
}


def node_regions(anatomy: Anatomy) -> Array:
    """Returns each node's region, as strings that compare equal to the members of `Region`."""
    coordinates = anatomy.coordinates
    height, segment = coordinates.height, coordinates.segment
    right_septum = _right_septum(anatomy)
    right_side = coordinates.in_rv | right_septum
    rv_tip_height = height.min(where=right_side, initial=1)
    # A node takes the first region that holds it, so a small region goes above the wall round it.
    masks = {
        Region.RV_APEX: right_side & (height < rv_tip_height + (1 - rv_tip_height) / 3),
        Region.RV_SEPTUM: right_septum,
        Region.RV_FREE_WALL: coordinates.in_rv,
        Region.LV_ANTERIOR: np.isin(segment, (1, 7, 13)),
        Region.LV_LATERAL: np.isin(segment, (5, 6, 11, 12, 16)),
        Region.LV_INFERIOR: np.isin(segment, (4, 10, 15)),
        Region.LV_SEPTUM: np.isin(segment, (2, 3, 8, 9, 14)),
        Region.LV_APEX: segment == 17,
    }
    return np.select(list(masks.values()), list(masks), default="")


def _right_septum(anatomy: Anatomy) -> Array:
    """Marks the outer half of the LV's wall where the right cavity lies directly beyond it."""
    coordinates, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm
    surface = (coordinates.lining == RV) & ~coordinates.in_rv
    if not surface.any():
        return surface
    nearest_mm = nodes_mm[surface][KDTree(nodes_mm[surface]).query(nodes_mm)[1]]
    cosines = np.sum(normalised(nearest_mm - nodes_mm) * coordinates.outward, axis=1)
    # At the base, `depth` also runs towards the top of the wall, even on the LV's endocardium.
    outer_half = ~coordinates.in_rv & (coordinates.depth > 0.5) & (coordinates.lining != LV)
    return surface | (outer_half & (cosines > 0.5))
