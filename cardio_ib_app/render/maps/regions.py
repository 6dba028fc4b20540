"""The map of the heart's named regions."""

from functools import lru_cache

import numpy as np
from matplotlib import colormaps
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.heart.regions import Region, node_regions
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.palette import INK

# The small regions come first in `Region` and take strong colours, and the walls take pale ones.
_PAIRED = colormaps["tab20"](np.arange(20))[:, :3]
_COLOURS = np.vstack([_PAIRED[::2], colormaps["Dark2"](np.arange(5))[:, :3], _PAIRED[1::2]])


def regions(display: Display, colour_blind: bool) -> Map:
    """Returns each node's region as its place in `Region`, from 1."""
    return _region_map(display.case.anatomy)


@lru_cache(maxsize=1)
def _region_map(anatomy: Anatomy) -> Map:
    names = node_regions(anatomy)
    masks = {region: names == region for region in Region}
    numbers = np.select(list(masks.values()), range(1, len(masks) + 1)).astype(np.float32)
    places = tuple(
        (Key("name", INK, region.label), _label_place_mm(anatomy, inside))
        for region, inside in masks.items()
        if inside.any()
    )
    return Map("Named regions", "nodes", numbers, places=places, class_colours=_COLOURS)


def _label_place_mm(anatomy: Anatomy, inside: Array) -> Array:
    """Returns the region's node that is farthest from the others, on the outside if it can be."""
    nodes_mm = anatomy.grid.positions_mm
    if inside.all():
        return nodes_mm[0]
    clearance_mm = KDTree(nodes_mm[~inside]).query(nodes_mm[inside])[0]
    merit_mm = clearance_mm + 2 * anatomy.grid.spacing_mm * anatomy.coordinates.depth[inside]
    return nodes_mm[inside][merit_mm.argmax()]
