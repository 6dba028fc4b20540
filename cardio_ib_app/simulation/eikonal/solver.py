"""Activation times as shortest paths through the muscle and along the fast layers."""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from cardio_ib_app.anatomy.heart.links import ALL_STEPS, neighbours, symmetric_matrix
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.simulation.monodomain.medium import NEVER_MS

# The Purkinje network thins out towards the valves.
_HIGHEST = 0.85


@dataclass(frozen=True)
class Velocities:
    """The conduction velocities in m/s, which is mm per ms."""

    along: float
    across: float
    layers: tuple[float, float]
    """The velocities along the left and the right cavity's lining."""


@dataclass(frozen=True, eq=False)
class Wave:
    """Each node's time, and the last link of the path that gave it."""

    arrival_ms: Array
    order: Array
    """The nodes that are reached, earliest first."""
    parents: Array
    """The node from which each was reached, or -1 at a source."""
    in_layer: Array
    across_share: Array
    """How much of a link's time in muscle is owed to the velocity across fibres."""

    @property
    def travel_ms(self) -> Array:
        return np.where(self.parents < 0, 0, self.arrival_ms - self.arrival_ms[self.parents])

    def accumulate(self, changes_ms: Array) -> Array:
        """Sums changes in each node's last link, or source, along the paths. It works in place."""
        _add_along_paths(self.order, self.parents, changes_ms)
        return changes_ms


class Eikonal:
    """The grid as a graph, whose links know their lengths and their angles to the fibres."""

    def __init__(self, anatomy: Anatomy, fibres: Array) -> None:
        grid, coordinates = anatomy.grid, anatomy.coordinates
        self.cavity = np.where(coordinates.height <= _HIGHEST, coordinates.lining, 0)
        """The fast layer that each node is in: 0 none, 1 left, 2 right."""
        graph = symmetric_matrix(grid.node_count, [neighbours(grid, step) for step in ALL_STEPS])
        first, second = graph.tocoo().coords
        spans_mm = grid.positions_mm[second] - grid.positions_mm[first]
        directions = normalised(spans_mm)
        self._alignment = (
            sum(np.sum(directions * fibres[end], axis=1) ** 2 for end in (first, second)) / 2
        )
        self._links = graph.indptr, graph.indices, np.linalg.norm(spans_mm, axis=1)

    def spread(self, source_ms: Array, velocities: Velocities, speed_share: Array) -> Wave:
        """Spreads a wave from the nodes whose time is not `NEVER_MS`. The layers survive a scar."""
        across = np.asarray(1 - self._alignment) / velocities.across**2
        squared: Array = self._alignment / velocities.along**2 + across
        layers = np.array([0.0, *velocities.layers])
        muscle_ms = self._links[2] * np.sqrt(squared)
        arrival_ms, order, parents, links, in_layer = _shortest_paths(
            (*self._links, muscle_ms), speed_share, self.cavity, layers, source_ms.astype(float)
        )
        return Wave(arrival_ms, order, parents, in_layer, across[links] / squared[links])


@njit(nogil=True, cache=True)
def _shortest_paths(
    graph: Any, speed_share: Array, cavity: Array, layer_m_per_s: Array, source_ms: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Runs Dijkstra's algorithm. SciPy's would hold the GIL and need a new graph for every beat."""
    starts, others, lengths_mm, muscle_ms = graph
    count = len(cavity)
    arrival_ms, order, reached = source_ms.copy(), np.empty(count, np.int64), 0
    parents, links, in_layer = (
        np.full(count, -1),
        np.zeros(count, np.int64),
        np.zeros(count, np.bool_),
    )
    front = [
        (source_ms[node], np.int64(node)) for node in range(count) if source_ms[node] < NEVER_MS
    ]
    heapq.heapify(front)
    while front:
        time_ms, node = heapq.heappop(front)
        if time_ms > arrival_ms[node]:
            continue
        order[reached] = node
        reached += 1
        for link in range(starts[node], starts[node + 1]):
            other = others[link]
            if arrival_ms[other] <= time_ms:
                continue
            share = min(speed_share[node], speed_share[other])
            travel_ms, fast = muscle_ms[link] / share if share > 0 else NEVER_MS, False
            if cavity[node] > 0 and cavity[node] == cavity[other]:
                layer_ms = lengths_mm[link] / layer_m_per_s[cavity[node]]
                travel_ms, fast = min(travel_ms, layer_ms), layer_ms < travel_ms
            if time_ms + travel_ms < arrival_ms[other]:
                arrival_ms[other] = time_ms + travel_ms
                parents[other], links[other], in_layer[other] = node, link, fast
                heapq.heappush(front, (arrival_ms[other], np.int64(other)))
    return arrival_ms, order[:reached], parents, links, in_layer


@njit(nogil=True, cache=True)
def _add_along_paths(order: Array, parents: Array, changes: Array) -> None:
    for node in order:
        if parents[node] >= 0:
            own, inherited = changes[node], changes[parents[node]]
            for column in range(len(own)):
                own[column] += inherited[column]
