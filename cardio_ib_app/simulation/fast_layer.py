"""The fast endocardial layer, as a stimulus at shortest-path times.

Diffusion at that velocity would need a step many times shorter.
"""

import heapq
from typing import Any

import numpy as np
from numba import njit

from cardio_ib_app.anatomy.links import ALL_STEPS, neighbours, symmetric_matrix
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.simulation.rhythms import Rhythm
from cardio_ib_app.simulation.stepper import NEVER_MS
from cardio_ib_app.simulation.tissue import Conduction

# The Purkinje network thins out towards the valves.
_HIGHEST = 0.85
# A wave dies unless it starts from about this much muscle.
_CAPTURE_RADIUS_MM = 6.5


class FastLayer:
    def __init__(self, anatomy: Anatomy, fibres: Array, conduction: Conduction) -> None:
        grid, coordinates = anatomy.grid, anatomy.coordinates
        self._positions_mm = grid.positions_mm
        self._cavity = np.where(coordinates.height <= _HIGHEST, coordinates.lining, 0)

        pairs = [neighbours(grid, step) for step in ALL_STEPS]
        graph = symmetric_matrix(grid.node_count, pairs)
        first, second = graph.tocoo().coords
        spans_mm = grid.positions_mm[second] - grid.positions_mm[first]
        lengths_mm = np.linalg.norm(spans_mm, axis=1)
        directions = normalised(spans_mm)
        alignment = (
            sum(np.sum(directions * fibres[end], axis=1) ** 2 for end in (first, second)) / 2
        )
        slowness = np.sqrt(
            alignment / conduction.along_m_per_s**2 + (1 - alignment) / conduction.across_m_per_s**2
        )
        self._graph = graph.indptr, graph.indices, lengths_mm, lengths_mm * slowness

    def arrival_ms(self, rhythm: Rhythm, speed_share: Array) -> Array:
        # The layer survives over a scar, as Purkinje fibres do over an infarct.
        layers = (
            np.array([0.0, rhythm.lv_m_per_s, rhythm.rv_m_per_s]),
            np.array([0.0, *rhythm.layers_open_ms]),
        )
        sites, delays_ms = np.array(rhythm.nodes), np.array(rhythm.delays_ms)
        return _arrival_ms(self._graph, speed_share, self._cavity, layers, sites, delays_ms)

    def stimulus_ms(self, rhythm: Rhythm, speed_share: Array) -> Array:
        """When each node is stimulated: those round a site, and those that line a cavity."""
        sites, arrival_ms = list(rhythm.nodes), self.arrival_ms(rhythm, speed_share)
        stimulated = self._cavity > 0
        if rhythm.paced:
            gaps_mm = np.linalg.norm(
                self._positions_mm[:, None] - self._positions_mm[sites], axis=2
            )
            stimulated = stimulated | (gaps_mm.min(axis=1) <= _CAPTURE_RADIUS_MM)
        return np.where(stimulated & (speed_share > 0), arrival_ms, NEVER_MS)


@njit(nogil=True, cache=True)
def _arrival_ms(
    graph: Any,
    speed_share: Array,
    cavity: Array,
    layers: Any,
    sites: Array,
    delays_ms: Array,
) -> Array:
    """Dijkstra's times. SciPy's would hold the GIL and need a new graph for every beat."""
    starts, others, lengths_mm, muscle_ms = graph
    layer_m_per_s, layer_open_ms = layers
    arrival_ms = np.full(len(cavity), NEVER_MS)
    front = [(delays_ms[n], np.int64(sites[n])) for n in range(len(sites))]
    heapq.heapify(front)
    for time_ms, site in front:
        arrival_ms[site] = min(arrival_ms[site], time_ms)
    while front:
        time_ms, node = heapq.heappop(front)
        if time_ms > arrival_ms[node]:
            continue
        for link in range(starts[node], starts[node + 1]):
            other = others[link]
            share = min(speed_share[node], speed_share[other])
            travel_ms = muscle_ms[link] / share if share > 0 else NEVER_MS
            if cavity[node] > 0 and cavity[node] == cavity[other]:
                wait_ms = max(layer_open_ms[cavity[node]] - time_ms, 0.0)
                travel_ms = min(travel_ms, wait_ms + lengths_mm[link] / layer_m_per_s[cavity[node]])
            if time_ms + travel_ms < arrival_ms[other]:
                arrival_ms[other] = time_ms + travel_ms
                heapq.heappush(front, (arrival_ms[other], np.int64(other)))
    return arrival_ms
