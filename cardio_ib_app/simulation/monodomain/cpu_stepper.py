"""Euler steps compiled by numba: 16 beats at once, or one beat 16 nodes at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.threads import core_count
from cardio_ib_app.simulation.monodomain import aliev_panfilov as cell
from cardio_ib_app.simulation.monodomain.aliev_panfilov import RESTING_U, TIME_UNIT_MS
from cardio_ib_app.simulation.monodomain.medium import NEVER_MS, Batch, Medium, NodeValues
from cardio_ib_app.simulation.monodomain.simd import (
    WIDTH,
    aligned_zeros,
    gather,
    larger,
    load,
    store,
)

# Below this, handing a step to another thread takes longer than the step.
_NODES_PER_THREAD = 25_000
# Up to this many beats are quicker one by one than in a mostly empty batch.
_FEW_BEATS = 3
_SORTED_NODES = 128
_STEPS_PER_SWEEP = 8
_ROWS_PER_STRIDE = 32
# Unsigned indices spare numba's check for negative ones.
_1, _2, _3 = np.arange(1, 4, dtype=np.uint64)

_inline = njit(inline="always")
_drive = _inline(cell.drive)
_epsilon = _inline(cell.epsilon)
_stimulus_floor = _inline(cell.stimulus_floor)


class CpuStepper:
    batch_size = WIDTH

    def __init__(self, medium: Medium, threads: int | None = None) -> None:
        self.parallel_batches = threads or core_count()
        self._medium = medium
        self._place, self._links = _sliced_ellpack(medium.links)
        self._padded_count = WIDTH * (len(self._links[0]) - 1)
        rows = self._place.astype(int)[np.array(medium.links.nonzero())] // WIDTH
        self._reach_rows = int(np.abs(rows[0] - rows[1]).max(initial=0))

    def run(self, beats: Sequence[NodeValues], frames_ms: Array) -> Array:
        steps = self._medium.steps(frames_ms)
        frames = np.empty((len(beats), len(steps), len(self._place)), np.float32)
        for start in range(0, len(beats), WIDTH):
            block = list(beats[start : start + WIDTH])
            if len(block) <= _FEW_BEATS:
                for index, beat in enumerate(block, start):
                    self._run_single(beat, steps, frames[index])
            else:
                work = self._kernel_inputs(block + block[:1] * (WIDTH - len(block)))
                out = frames[start : start + WIDTH]
                _run_batch(self._links, *work, self._reach_rows, steps, self._place, out)
        return frames

    def _kernel_inputs(self, beats: Sequence[NodeValues]) -> tuple[Any, Any, tuple[float, float]]:
        """Returns the kernels' `nodes`, `state` (u, its next value and v, at rest) and `timing`."""

        def in_kernel_order(values: Array | float, filler: float) -> Array:
            flat = aligned_zeros(self._padded_count * len(beats))
            flat += filler
            flat.reshape(-1, len(beats))[self._place] = values
            return flat

        batch = Batch.of(self._medium, beats)
        step_ms = self._medium.step_ms
        # This gathers every term of the step that is linear in a node's own u.
        linear_factor = 1 - batch.coupling * batch.leak - step_ms / TIME_UNIT_MS * cell.K * cell.A
        rates = (
            in_kernel_order(rate, 0)
            for rate in (batch.coupling, linear_factor, batch.recovery_rate)
        )
        last_ms = float(batch.stimulus_ms.max(initial=0, where=batch.stimulus_ms < NEVER_MS))
        timing = step_ms, last_ms + 2 * cell.STIMULUS_RISE_MS
        state = tuple(in_kernel_order(RESTING_U, RESTING_U) for _ in range(3))
        return (in_kernel_order(batch.stimulus_ms, NEVER_MS), *rates), state, timing

    def _run_single(self, beat: NodeValues, steps: Array, frames: Array) -> None:
        nodes, state, timing = self._kernel_inputs([beat])
        node_count = frames.shape[1]
        threads = max(1, min(self.parallel_batches, node_count // _NODES_PER_THREAD))
        bounds = np.linspace(0, nodes[0].size // WIDTH, threads + 1).astype(int)

        def advance(part: int, first_step: int, end_step: int) -> None:
            rows = bounds[part], bounds[part + 1]
            _advance_single(self._links, nodes, state, timing, first_step, end_step, *rows)

        done = 0
        with ThreadPoolExecutor(threads) as pool:
            for frame, due in enumerate(steps):
                # Threads must meet after every step; one alone can run on to the frame.
                stride = 1 if threads > 1 else max(due - done, 1)
                for step in range(done, due, stride):
                    futures = [pool.submit(advance, n, step, step + 1) for n in range(1, threads)]
                    advance(0, step, step + stride)
                    for future in futures:
                        future.result()
                done = due
                frames[frame] = state[done % 2][self._place]


def _sliced_ellpack(links: sparse.csr_array) -> tuple[Array, tuple[Array, Array, Array]]:
    """Returns each node's new place, and the links in rows of 16 nodes padded to one length.

    Loops of uneven length cost more in wrong branch predictions than the arithmetic does. Nodes
    are sorted by length only locally, so that neighbours stay in the cache.
    """
    count, lengths = links.shape[0], np.diff(links.indptr)
    place = np.argsort(np.lexsort((lengths, np.arange(count) // _SORTED_NODES)))
    row_lengths = np.zeros(-(-count // WIDTH), np.int64)
    np.maximum.at(row_lengths, place // WIDTH, lengths)
    starts = np.append(0, np.cumsum(row_lengths))

    owner = np.repeat(place, lengths)
    rank = np.arange(links.nnz) - np.repeat(links.indptr[:-1], lengths)
    slots = (starts[owner // WIDTH] + rank) * WIDTH + owner % WIDTH
    neighbours, weights = np.zeros(starts[-1] * WIDTH, np.int32), aligned_zeros(starts[-1] * WIDTH)
    neighbours[slots], weights[slots] = place[links.indices], links.data
    return place.astype(np.uint32), (starts, neighbours, weights)


@_inline
def _update(
    row: int, inflow: Any, nodes: Any, u: Array, u_next: Array, v: Array, clock: Any
) -> None:
    stimulus_ms, coupling, linear_factor, recovery_rate = nodes
    now_ms, unit_step, stimulating = clock
    u_now, v_now = load(u, row), load(v, row)
    drive = _drive(u_now, v_now)
    u_new = u_now * (load(linear_factor, row) + unit_step * drive) + load(coupling, row) * inflow
    if stimulating:
        u_new = larger(u_new, _stimulus_floor(now_ms - load(stimulus_ms, row)))
    store(u_next, row, larger(u_new, RESTING_U))
    store(v, row, v_now + load(recovery_rate, row) * drive * _epsilon(u_now, v_now))


@_inline
def _clock(step: int, timing: Any) -> Any:
    step_ms, stimulated_until_ms = timing
    now_ms = np.float32((step + 1) * step_ms)
    return now_ms, np.float32(step_ms / TIME_UNIT_MS), now_ms < stimulated_until_ms


@njit(nogil=True, cache=True, fastmath=True, _nrt=False)
def _step_rows(
    links: Any, nodes: Any, state: Any, timing: Any, step: int, first_row: int, end_row: int
) -> None:
    starts, neighbours, weights = links
    u, u_next, v = state[step % 2], state[1 - step % 2], state[2]
    clock = _clock(step, timing)
    # Four nodes are summed at a time, so that no sum waits on its last term.
    for node in range(WIDTH * first_row, WIDTH * end_row, 4):
        row = node // WIDTH
        first = second = third = fourth = 0.0 * load(u, node)
        for slot in range(starts[row], starts[row + 1]):
            at = np.uint64(slot * WIDTH + node % WIDTH)
            first = first + weights[at] * load(u, neighbours[at])
            second = second + weights[at + _1] * load(u, neighbours[at + _1])
            third = third + weights[at + _2] * load(u, neighbours[at + _2])
            fourth = fourth + weights[at + _3] * load(u, neighbours[at + _3])
        store(u_next, node, first)
        store(u_next, node + 1, second)
        store(u_next, node + 2, third)
        store(u_next, node + 3, fourth)
    # The inflows wait in `u_next`: one loop for both would run out of registers.
    for node in range(WIDTH * first_row, WIDTH * end_row):
        _update(node, load(u_next, node), nodes, u, u_next, v, clock)


@njit(nogil=True, cache=True, fastmath=True, _nrt=False)
def _run_batch(
    links: Any,
    nodes: Any,
    state: Any,
    timing: Any,
    reach_rows: int,
    steps: Array,
    place: Array,
    frames: Array,
) -> None:
    """Several steps sweep the heart together, each just behind the last, to stay in the cache."""
    row_count, done = len(links[0]) - 1, 0
    for frame in range(len(steps)):
        for step in range(done, steps[frame], _STEPS_PER_SWEEP):
            count = min(_STEPS_PER_SWEEP, steps[frame] - step)
            for front in range(0, row_count + count * reach_rows, _ROWS_PER_STRIDE):
                for later in range(count):
                    first = front - later * reach_rows
                    rows = max(first, 0), min(first + _ROWS_PER_STRIDE, row_count)
                    _step_rows(links, nodes, state, timing, step + later, *rows)
        done = steps[frame]
        u = state[done % 2]
        for node in range(len(place)):
            for beat in range(len(frames)):
                frames[beat, frame, node] = u[np.uint64(place[node] * WIDTH + beat)]


@njit(nogil=True, cache=True, fastmath=True, _nrt=False)
def _advance_single(
    links: Any,
    nodes: Any,
    state: Any,
    timing: Any,
    first_step: int,
    end_step: int,
    first_row: int,
    end_row: int,
) -> None:
    starts, neighbours, weights = links
    for step in range(first_step, end_step):
        u, u_next, v = state[step % 2], state[1 - step % 2], state[2]
        clock = _clock(step, timing)
        for row in range(first_row, end_row):
            inflow = 0.0 * load(u, row)
            for slot in range(starts[row], starts[row + 1]):
                inflow = inflow + load(weights, slot) * gather(u, neighbours, slot)
            _update(row, inflow, nodes, u, u_next, v, clock)
