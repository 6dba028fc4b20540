"""Which values of an item lie within a radius of each other, in an image or on a mesh."""

from dataclasses import dataclass
from itertools import chain
from numbers import Real

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.monodomain.simd import WIDTH

_MAX_NEIGHBOURS = 50_000_000
# A radius typed as 1.41421356 is meant to reach the diagonal.
_RADIUS_TOLERANCE = 1 + 1e-7


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The neighbours of each value, in an item laid flat as runs: image rows or mesh nodes.

    All values of one run have their neighbours at the same offsets.
    """

    shape: tuple[int, ...]
    margins: tuple[int, ...]
    """An image is padded with copies of its edge. They repeat nearer pixels, so change nothing."""
    run_length: int
    starts: Array
    offset_ranges: Array
    """Each row is a run's start and stop in `offsets`."""
    offsets: Array

    @classmethod
    def in_image(cls, shape: tuple[int, ...], radius_px: float) -> "Neighbourhood":
        _check_radius(radius_px)
        reach_px = radius_px * _RADIUS_TOLERANCE
        margins = np.minimum(np.floor(reach_px), np.array(shape) - 1).astype(int)
        _check_count(np.prod(2 * margins + 1, dtype=float), radius_px)
        steps = np.indices(2 * margins + 1).reshape(len(shape), -1).T - margins
        steps = steps[np.linalg.norm(steps, axis=1) <= reach_px]
        strides = np.cumprod([1, *(shape + 2 * margins)[:0:-1]])[::-1]
        rows = np.indices((*shape[:-1], 1)).reshape(len(shape), -1).T + margins
        ranges = np.tile([0, len(steps)], (len(rows), 1))
        return cls(shape, (*margins.tolist(),), shape[-1], rows @ strides, ranges, steps @ strides)

    @classmethod
    def on_mesh(cls, shape: tuple[int, ...], nodes_mm: Array, radius_mm: float) -> "Neighbourhood":
        """Lists neighbours for nodes, or nodes × frames. A value is compared within its frame."""
        _check_radius(radius_mm)
        tree, frames = KDTree(nodes_mm), int(np.prod(shape[1:]))
        reach_mm = radius_mm * _RADIUS_TOLERANCE
        _check_count(tree.count_neighbors(tree, reach_mm), radius_mm)
        nodes = np.arange(len(nodes_mm))
        # At radius 0 a node is compared with itself alone, even if a seam has doubled it.
        near = tree.query_ball_point(nodes_mm, reach_mm) if radius_mm else nodes[:, None]
        counts = np.array([len(some) for some in near])
        steps = np.fromiter(chain.from_iterable(near), int) - np.repeat(nodes, counts)
        ranges = np.cumsum(counts)[:, None] - counts[:, None] * [1, 0]
        return cls(shape, (0,) * len(shape), frames, frames * nodes, ranges, frames * steps)

    @property
    def flat_size(self) -> int:
        """Returns a flat item's length, with room after the last run to load a whole vector."""
        return int(np.prod(np.add(self.shape, np.multiply(2, self.margins)))) + WIDTH

    def lay_out(self, item: Array, into: Array) -> None:
        into[:-WIDTH] = np.pad(item, [(margin, margin) for margin in self.margins], "edge").ravel()
        into[-WIDTH:] = 0


def _check_radius(radius: float) -> None:
    if not (isinstance(radius, Real) and radius >= 0):
        raise InputError(f"The radius is {radius}. Give one number, of 0 or more.", "radius")


def _check_count(count: float, radius: float) -> None:
    if count > _MAX_NEIGHBOURS:
        raise InputError(
            f"A radius of {radius:g} gives {count:,.0f} neighbours to list, and the most is "
            f"{_MAX_NEIGHBOURS:,}. Give a smaller radius, or fewer points.",
            "radius",
        )
