"""The shuffle distance: each value's least difference from the other item's values near it."""

import numpy as np
from numba import njit

from cardio_ib_app.analysis.generative.neighbourhoods import Neighbourhood
from cardio_ib_app.analysis.generative.stacks import Stack
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.simulation.monodomain.simd import WIDTH, load_from, smaller, total

Items = Stack | Array

_HELD_BYTES = 64_000_000
_CACHED_BYTES = 400_000
"""A block of this size stays in a core's cache while the held items stream past it."""
_STEPS_PER_TASK = 2e9
"""A task takes under a second, so that cancelling is prompt."""


def difference(first: Array, second: Array, near: Neighbourhood, symmetric: bool) -> Array:
    """Returns the shuffle difference from `first` to `second`, or the mean of both directions."""
    flat = np.empty((2, near.flat_size))
    near.lay_out(first, flat[0])
    near.lay_out(second, flat[1])
    differences = np.empty((1 + symmetric, len(near.starts), near.run_length))
    for out, (source, target) in zip(differences, (flat, flat[::-1]), strict=False):
        _least_differences(source, target, near.starts, near.offset_ranges, near.offsets, out)
    return differences.mean(axis=0).reshape(near.shape)


def distance_matrix(
    firsts: Items,
    seconds: Items,
    near: Neighbourhood,
    symmetric: bool = True,
    progress: Progress = silent,
) -> Array:
    """Returns the mean shuffle difference of every pair, with a row for each of `firsts`."""
    # The kernel works in float32, whose digits a large common offset would use up.
    values = [each.items if isinstance(each, Stack) else each for each in (firsts, seconds)]
    offset = np.clip(0, min(float(v.min()) for v in values), max(float(v.max()) for v in values))
    item_bytes = 4 * near.flat_size
    pair_steps = np.diff(near.offset_ranges).sum() * max(near.run_length, WIDTH)
    pairs_per_task = max(int(_STEPS_PER_TASK / pair_steps), 1)
    held_count = min(max(_HELD_BYTES // item_bytes, 1), pairs_per_task, len(firsts))
    block_count = max(min(_CACHED_BYTES // item_bytes, pairs_per_task // held_count), 1)
    in_run = (np.arange(near.run_length + WIDTH) < near.run_length).astype(np.float32)
    layout = near.starts, near.offset_ranges, near.offsets, in_run

    def flatten(items: Items, start: int, count: int) -> Array:
        flat = np.empty((min(count, len(items) - start), near.flat_size), np.float32)
        for index, row in enumerate(flat, start):
            near.lay_out(np.subtract(items[index], offset, dtype=float), row)
        return flat

    distances = np.empty((len(firsts), len(seconds)))
    for row in range(0, len(firsts), held_count):
        held = flatten(firsts, row, held_count)

        def compare(column: int, held: Array = held) -> Array:
            sums = _difference_sums(held, flatten(seconds, column, block_count), *layout)
            return sums.mean(axis=2) if symmetric else sums[..., 0]

        columns = range(0, len(seconds), block_count)
        for column, sums in zip(columns, map_in_threads(compare, columns), strict=True):
            distances[row : row + held_count, column : column + block_count] = sums
            done = row * len(seconds) + len(held) * (column + sums.shape[1])
            progress(Update("Measuring distances", done / distances.size))
    distances /= np.prod(near.shape)
    return distances


@njit(nogil=True, cache=True)
def _least_differences(
    source: Array, target: Array, starts: Array, offset_ranges: Array, offsets: Array, out: Array
) -> None:
    out[:] = np.inf
    for run, start in enumerate(starts):
        for offset in offsets[offset_ranges[run, 0] : offset_ranges[run, 1]]:
            for step in range(out.shape[1]):
                gap = abs(source[start + step] - target[start + step + offset])
                out[run, step] = min(out[run, step], gap)


@njit(nogil=True, cache=True)
def _difference_sums(
    firsts: Array, seconds: Array, starts: Array, ranges: Array, offsets: Array, in_run: Array
) -> Array:
    """Returns the sums of the differences in each direction, as firsts × seconds × 2."""
    sums = np.zeros((len(firsts), len(seconds), 2))
    for row in range(len(firsts)):
        first = firsts[row]
        for column in range(len(seconds)):
            second = seconds[column]
            forward, backward = 0.0, 0.0
            for run in range(len(starts)):
                run_forward = run_backward = 0 * load_from(in_run, 0)
                for step in range(0, len(in_run) - WIDTH, WIDTH):
                    here = starts[run] + step
                    a, b = load_from(first, here), load_from(second, here)
                    least_forward = least_backward = abs(a - b)
                    # Unsigned indices spare numba's check for negative ones.
                    for index in range(np.uint64(ranges[run, 0]), np.uint64(ranges[run, 1])):
                        nearby = here + offsets[index]
                        least_forward = smaller(least_forward, abs(a - load_from(second, nearby)))
                        least_backward = smaller(least_backward, abs(b - load_from(first, nearby)))
                    run_forward = run_forward + least_forward * load_from(in_run, step)
                    run_backward = run_backward + least_backward * load_from(in_run, step)
                forward, backward = forward + total(run_forward), backward + total(run_backward)
            sums[row, column, 0], sums[row, column, 1] = forward, backward
    return sums
