"""One wave from one origin, at one speed, fitted to an epicardial activation map."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from cardio_ib_app.analysis.electrograms import downslope_ms, edge_lengths_mm
from cardio_ib_app.analysis.metrics import correlation
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.inverse.linear.epicardial import on_nodes
from cardio_ib_app.signals.recording import Beat

_MAX_ORIGINS = 1000


def with_distance_map(anatomy: Anatomy, beat: Beat, found: Reconstruction) -> Reconstruction:
    """Returns an `epicardial` result with the fitted times. It suits only beats with one origin."""
    if found.epicardial is None:
        raise InputError(f"A distance map is fitted to `epicardial`, not to {found.method}.")
    envelope = found.epicardial.envelope
    # The fit does its own smoothing, so it takes each vertex's steepest fall as it is.
    steepest_ms = downslope_ms(found.epicardial.potentials_mv, beat.time_ms, beat) - beat.zero_ms
    times_ms = distance_map_ms(envelope.surface, np.where(envelope.on_muscle, steepest_ms, np.nan))
    maps = replace(found.epicardial, activation_ms=times_ms)
    return replace(found, fields={"activation_ms": on_nodes(anatomy, maps)}, epicardial=maps)


def distance_map_ms(surface: Surface, activation_ms: Array) -> Array:
    """Returns the times of the one wave, from any vertex at any speed, that fits these best."""
    known = np.flatnonzero(np.isfinite(activation_ms))
    origins = known[np.argsort(activation_ms[known])[:_MAX_ORIGINS]]
    distances_mm = csgraph.dijkstra(_shortcuts_mm(surface), indices=origins)[:, known]
    reached = np.isfinite(distances_mm)
    distances_mm[~reached] = distances_mm[reached].max()
    best_mm = distances_mm[correlation(distances_mm, activation_ms[known]).argmax()]
    times_ms = np.full(len(activation_ms), np.nan)
    times_ms[known] = np.polyval(np.polyfit(best_mm, activation_ms[known], 1), best_mm)
    return times_ms.astype(np.float32)


def _shortcuts_mm(surface: Surface) -> sparse.csr_array:
    """Returns the lengths of straight steps across two edges, so that paths do not zigzag."""
    edges = edge_lengths_mm(surface)
    first, second = (edges + edges @ edges).nonzero()
    lengths_mm = np.linalg.norm(surface.vertices_mm[first] - surface.vertices_mm[second], axis=1)
    return sparse.csr_array((lengths_mm + 1e-9, (first, second)), edges.shape)
