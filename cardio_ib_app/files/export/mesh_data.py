"""Maps and time series on the heart, as they are handed to other programs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array


@dataclass(frozen=True, eq=False)
class MeshData:
    """Maps and time series on the heart, under names that end in their units."""

    anatomy: Anatomy
    is_volume: bool
    """Whether the values are at the nodes in the wall, rather than the surface's vertices."""
    maps: dict[str, Array]
    series: Mapping[str, Callable[[float], Array]]
    """Each gives the values at a time, so that a large mesh never needs all of them at once."""
    time_ms: Array
    about: dict[str, Any]
    """The text and numbers that describe the export."""
    facts: dict[str, int]
    """These are the caveats and the QRS onset, as `stated_facts` gives them."""

    @property
    def points_mm(self) -> Array:
        return self.anatomy.grid.positions_mm if self.is_volume else self.anatomy.heart.vertices_mm

    @property
    def point_name(self) -> str:
        return "node" if self.is_volume else "vertex"

    def at(self, time_ms: float) -> dict[str, Array]:
        moving = {name: values_at(time_ms) for name, values_at in self.series.items()}
        return self.maps | {name: values.astype(np.float32) for name, values in moving.items()}
