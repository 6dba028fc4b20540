"""Which nodes of a grid are linked, and through how much muscle."""

import itertools

import numpy as np
from scipy import sparse

from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array

ALL_STEPS = np.array([s for s in itertools.product((-1, 0, 1), repeat=3) if s > (0, 0, 0)])
"""This holds one of each opposite pair of steps to the 26 neighbours."""


def neighbours(grid: Grid, step: Array) -> tuple[Array, Array, Array]:
    """Returns the pairs of nodes that are `step` cells apart, and the muscle's share between.

    There is one step for all nodes, or one for each.
    """
    margin = np.abs(step).max()
    node_at = np.full(np.array(grid.fill.shape) // 2 + 2 * margin + 1, -1, np.int32)
    node_at[tuple(grid.cells.T + margin)] = np.arange(grid.node_count)
    other = node_at[tuple((grid.cells + step).T + margin)]
    first = np.flatnonzero(other >= 0).astype(np.int32)
    between = grid.fill[tuple((2 * grid.cells + step)[first].T)]
    linked = first[between > 0]
    return linked, other[linked], between[between > 0]


def symmetric_matrix(size: int, entries: list[tuple[Array, Array, Array]]) -> sparse.csr_array:
    """Returns A + Aᵀ, where A sums the entries, each of which is (rows, columns, values)."""
    rows, columns, values = map(np.concatenate, zip(*entries, strict=True))
    upper = sparse.csr_array((values, (rows, columns)), shape=(size, size))
    return sparse.csr_array(upper + upper.T)


def isotropic_links(grid: Grid) -> sparse.csr_array:
    """Returns the share of muscle in the face between each pair of touching cells."""
    steps = np.eye(3, dtype=int)
    return symmetric_matrix(grid.node_count, [neighbours(grid, step) for step in steps])
