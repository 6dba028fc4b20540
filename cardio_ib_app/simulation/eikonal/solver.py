"""Activation times as shortest paths through the muscle and along the fast layers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from cardio_ib_app.anatomy.heart.links import ALL_STEPS, neighbours, symmetric_matrix
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.simulation.monodomain.medium import NEVER_MS

# The Purkinje network thins out towards the valves.
_HIGHEST = 0.85
_MOST_LINKS = 2 * len(ALL_STEPS)
_BLOCKED = 1e-30
"""At this share of the usual speed, any link takes longer than `NEVER_MS`."""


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
    """The nodes that are reached, each after the one from which it was reached."""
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


class _Links(NamedTuple):
    """A graph in compressed rows. Its indices are unsigned, which spares a check on each use."""

    starts: Array
    others: Array
    lengths_mm: Array

    @classmethod
    def between(cls, first: Array, second: Array, nodes_mm: Array) -> "_Links":
        """Returns the links between these nodes. `first` must be sorted."""
        starts = np.searchsorted(first, np.arange(len(nodes_mm) + 1))
        lengths_mm = np.linalg.norm(nodes_mm[second] - nodes_mm[first], axis=1)
        return cls(starts.astype(np.uint32), second.astype(np.uint32), lengths_mm.astype("f4"))


class Eikonal:
    """The grid as a graph, whose links know their lengths and their angles to the fibres."""

    def __init__(self, anatomy: Anatomy, fibres: Array) -> None:
        grid, coordinates, nodes_mm = anatomy.grid, anatomy.coordinates, anatomy.grid.positions_mm
        self.cavity = np.where(coordinates.height <= _HIGHEST, coordinates.lining, 0)
        """The fast layer that each node is in: 0 none, 1 left, 2 right."""
        graph = symmetric_matrix(grid.node_count, [neighbours(grid, step) for step in ALL_STEPS])
        first, second = graph.tocoo().coords
        directions = normalised(nodes_mm[second] - nodes_mm[first])
        cosines = [np.sum(directions * fibres[end], axis=1) for end in (first, second)]
        self._alignment = np.mean(np.square(cosines), axis=0).astype(np.float32)
        in_layer = (self.cavity[first] > 0) & (self.cavity[first] == self.cavity[second])
        self._muscle = _Links.between(first, second, nodes_mm)
        self._layers = _Links.between(first[in_layer], second[in_layer], nodes_mm)
        self._shortest_mm = float(self._muscle.lengths_mm.min(initial=np.inf))

    def spread(self, source_ms: Array, velocities: Velocities, speed_share: Array) -> Wave:
        """Spreads a wave from the nodes whose time is not `NEVER_MS`. The layers survive a scar."""
        along, across = np.float32(velocities.along**-2), np.float32(velocities.across**-2)
        in_muscle = speed_share.max() * max(velocities.along, velocities.across)
        arrival_ms, order, parents, links = _shortest_paths(
            self._muscle,
            _muscle_ms(self._muscle.lengths_mm, self._alignment, along, across),
            1 / np.maximum(speed_share, _BLOCKED),
            self._layers,
            np.array([0.0, *np.reciprocal(velocities.layers, dtype=float)])[self.cavity],
            np.minimum(source_ms, NEVER_MS, dtype=float),
            self._shortest_mm / max(in_muscle, *velocities.layers),
        )
        alignment = self._alignment[links]
        owed = (1 - alignment) * across
        return Wave(arrival_ms, order, parents, links < 0, owed / (alignment * along + owed))


@njit(nogil=True, cache=True, fastmath=True)
def _muscle_ms(lengths_mm: Array, alignment: Array, along: np.float32, across: np.float32) -> Array:
    """Returns each link's time, given the squares of the slownesses along and across fibres."""
    return np.asarray(lengths_mm * np.sqrt(across + alignment * (along - across)))


@njit(nogil=True, cache=True)
def _shortest_paths(
    muscle: _Links,
    muscle_ms: Array,
    slowness: Array,
    layers: _Links,
    layer_ms_per_mm: Array,
    arrival_ms: Array,
    least_link_ms: float,
) -> tuple[Array, Array, Array, Array]:
    """Runs Dijkstra's algorithm in place from the sources' times. A link of -1 is in a layer.

    No path can improve on a node that is within one link's time of the front's earliest. So each
    round settles all such nodes, and the front needs no heap. Lists grow by adding a comparison to
    their length, as a branch on it would be mispredicted so often that it doubled the time.
    """
    count = len(arrival_ms)
    parents, links = np.full(count, -1), np.zeros(count, np.int64)
    order, front = np.empty(count + 1, np.uint32), np.empty(count + 1, np.uint32)
    gaining, through_ms = np.empty(_MOST_LINKS, np.uint32), np.empty(_MOST_LINKS)
    settled = waiting = 0
    for node in range(count):
        front[waiting] = node
        waiting += arrival_ms[node] < NEVER_MS
    while waiting:
        earliest_ms = NEVER_MS
        for node in front[:waiting]:
            earliest_ms = min(earliest_ms, arrival_ms[node])
        first, kept = settled, 0
        for node in front[:waiting]:
            order[settled] = front[kept] = node
            must_wait = arrival_ms[node] > earliest_ms + 0.999 * least_link_ms
            settled, kept = settled + 1 - must_wait, kept + must_wait
        waiting = kept
        for node in order[first:settled]:
            time_ms, own_slowness, gains = arrival_ms[node], slowness[node], 0
            for link in range(muscle.starts[node], muscle.starts[node + 1]):
                other = muscle.others[link]
                new_ms = time_ms + muscle_ms[link] * max(own_slowness, slowness[other])
                gaining[gains], through_ms[gains] = link, new_ms
                gains += new_ms < arrival_ms[other]
            for gain in range(gains):
                other = front[waiting] = muscle.others[gaining[gain]]
                waiting += arrival_ms[other] >= NEVER_MS
                arrival_ms[other], parents[other] = through_ms[gain], node
                links[other] = gaining[gain]
            for link in range(layers.starts[node], layers.starts[node + 1]):
                other = front[waiting] = layers.others[link]
                new_ms = time_ms + layers.lengths_mm[link] * layer_ms_per_mm[node]
                if new_ms < arrival_ms[other]:
                    waiting += arrival_ms[other] >= NEVER_MS
                    arrival_ms[other], parents[other], links[other] = new_ms, node, -1
    return arrival_ms, order[:settled], parents, links


@njit(nogil=True, cache=True)
def _add_along_paths(order: Array, parents: Array, changes: Array) -> None:
    for node in order:
        if parents[node] >= 0:
            own, inherited = changes[node], changes[parents[node]]
            for column in range(len(own)):
                own[column] += inherited[column]
