"""The compiled inner loops of the QRS model."""

import numpy as np
from numba import njit

from cardio_ib_app.core.arrays import Array


@njit(nogil=True, cache=True, fastmath=True)
def through_links(fields: Array, firsts: Array, seconds: Array, conductances: Array) -> Array:
    """Turns lead fields into H, both as nodes × columns, for links with these conductances."""
    matrix = np.zeros_like(fields)
    for link in range(len(firsts)):
        if conductances[link] != 0:
            first, second = fields[firsts[link]], fields[seconds[link]]
            into_first, into_second = matrix[firsts[link]], matrix[seconds[link]]
            for column in range(len(first)):
                current = conductances[link] * (second[column] - first[column])
                into_first[column] += current
                into_second[column] -= current
    return matrix


@njit(nogil=True, cache=True, fastmath=True)
def binned(places: Array, bin_count: int, matrix: Array, weights: Array) -> Array:
    """Returns bins × columns × weights, sharing each node's products between two bins."""
    sums = np.zeros((bin_count, matrix.shape[1], weights.shape[1]), np.float32)
    for node in range(len(places)):
        low = int(places[node])
        share, own = np.float32(places[node] - low), weights[node]
        for column in range(matrix.shape[1]):
            upper = share * matrix[node, column]
            lower = matrix[node, column] - upper
            before, after = sums[low, column], sums[low + 1, column]
            for index in range(len(own)):
                before[index] += lower * own[index]
                after[index] += upper * own[index]
    return sums


@njit(nogil=True, cache=True, fastmath=True)
def binned_pairs(
    times: Array,
    pairs: Array,
    delays: Array,
    first: float,
    last: float,
    bin_count: int,
    matrix: Array,
) -> Array:
    """Returns pairs × bins × columns for waves that each merge two rows of `times`.

    Each merged wave is stretched to start at the place `first`, and to be nearly done at `last`.
    """
    sums = np.zeros((len(pairs), bin_count, matrix.shape[1]), np.float32)
    for pair in range(len(pairs)):
        merged = np.minimum(times[pairs[pair, 0]], times[pairs[pair, 1]] + delays[pair])
        start, sample = merged.min(), merged[::16]
        nearly_last = int(0.98 * (len(sample) - 1))
        scale = (last - first) / (np.partition(sample, nearly_last)[nearly_last] - start)
        for node in range(len(merged)):
            place = min(int(first + 0.5 + scale * (merged[node] - start)), bin_count - 1)
            into, own = sums[pair, max(place, 0)], matrix[node]
            for column in range(len(own)):
                into[column] += own[column]
    return sums
