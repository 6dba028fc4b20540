"""Activation times from a linear inverse, whose deflections are blurred and have several peaks."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cardio_ib_app.core.arrays import Array


def centre_ms(deflections: Array, time_ms: Array) -> Array:
    """Returns each row's mean time, weighted by the square of its positive part.

    The time of the highest peak would jump where two peaks change places, and so would draw
    patches with false lines of block between them.
    """
    weights = np.maximum(deflections, 0, dtype=float) ** 2 + 1e-300
    return np.asarray(weights @ time_ms / weights.sum(axis=1))


class Smoother:
    """Finds the map s that minimises Σ w (s - t)² + s K s, for these weights w and stiffness K."""

    def __init__(self, weights: Array, stiffness: sparse.csr_array) -> None:
        system = sparse.csc_array(sparse.diags_array(weights) + stiffness)
        self._weights, self._factors = weights, splu(system, permc_spec="MMD_AT_PLUS_A")

    def __call__(self, times_ms: Array) -> Array:
        return np.asarray(self._factors.solve(self._weights * times_ms))


def widened(times_ms: Array, deflections: Array, qrs_ms: Array) -> Array:
    """Restores the spread of the deflections' peaks, which centres and smoothing both narrow.

    The times stay within the frames `qrs_ms`, and NaN stays NaN.
    """
    known = np.isfinite(times_ms)
    if not known.any() or not np.ptp(times_ms[known]):
        return times_ms
    mean_ms = times_ms[known].mean()
    offsets_ms = times_ms[known] - mean_ms
    wanted = qrs_ms[deflections[known].argmax(axis=1)].std() / offsets_ms.std()
    room = (qrs_ms[[0, -1]] - mean_ms) / [offsets_ms.min(), offsets_ms.max()]
    return np.asarray(mean_ms + min(max(wanted, 1.0), *room) * (times_ms - mean_ms))
