"""Euler steps compiled by numba: 16 beats at once, or one beat 16 nodes at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numba import njit

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.threads import core_count
from cardio_ib_app.simulation import aliev_panfilov as cell
from cardio_ib_app.simulation.aliev_panfilov import RESTING_U, TIME_UNIT_MS
from cardio_ib_app.simulation.lanes import WIDTH, aligned, larger, load, store
from cardio_ib_app.simulation.stepper import NEVER_MS, Batch, Medium, NodeValues

# Below this, handing a step to another thread takes longer than the step.
_NODES_PER_THREAD = 25_000
# Up to this many beats are quicker one by one than in a mostly empty batch.
_FEW_BEATS = 3

_inline = njit(inline="always")
_excitation = _inline(cell.excitation)
_recovery = _inline(cell.recovery)
_stimulus_floor = _inline(cell.stimulus_floor)


class CpuStepper:
    batch_size = WIDTH

    def __init__(self, medium: Medium, threads: int | None = None) -> None:
        self.parallel_batches = threads or core_count()
        self._medium = medium
        links = medium.links
        self._links = (
            links.indptr.astype(np.uint32),
            links.indices.astype(np.uint32),
            links.data.astype(np.float32),
        )

    def run(self, beats: Sequence[NodeValues], frames_ms: Array) -> Array:
        steps = self._medium.steps(frames_ms)
        frames = np.empty((len(beats), len(steps), self._medium.links.shape[0]), np.float32)
        for start in range(0, len(beats), WIDTH):
            block = list(beats[start : start + WIDTH])
            if len(block) <= _FEW_BEATS:
                for index, beat in enumerate(block, start):
                    self._run_single(beat, steps, frames[index])
            else:
                nodes = self._flattened(block + block[:1] * (WIDTH - len(block)))
                state = self._resting_state(nodes[0].size)
                out = frames[start : start + WIDTH]
                _run_batch(self._links, nodes, state, self._medium.step_ms, steps, out)
        return frames

    def _flattened(self, beats: Sequence[NodeValues]) -> tuple[Array, ...]:
        batch = Batch.of(self._medium, beats)

        def padded(values: Array, filler: float = 0.0) -> Array:
            return aligned(np.append(values, np.full(-values.size % WIDTH, filler, np.float32)))

        return (
            padded(batch.stimulus_ms, NEVER_MS),
            padded(batch.coupling),
            padded(batch.leak),
            padded(batch.recovery_rate),
        )

    @staticmethod
    def _resting_state(size: int) -> tuple[Array, ...]:
        return tuple(aligned(np.full(size, RESTING_U, np.float32)) for _ in range(3))

    def _run_single(self, beat: NodeValues, steps: Array, frames: Array) -> None:
        nodes = self._flattened([beat])
        state = self._resting_state(nodes[0].size)
        node_count, step_ms = frames.shape[1], self._medium.step_ms
        threads = max(1, min(self.parallel_batches, node_count // _NODES_PER_THREAD))
        bounds = np.linspace(0, nodes[0].size // WIDTH, threads + 1).astype(int)

        def advance(part: int, first_step: int, end_step: int) -> None:
            rows = bounds[part], bounds[part + 1]
            _advance_single(self._links, nodes, state, step_ms, first_step, end_step, *rows)

        done = 0
        with ThreadPoolExecutor(threads) as pool:
            for frame, due in enumerate(steps):
                # Threads must meet after every step; one alone can run on to the frame.
                stride = 1 if threads > 1 else max(due - done, 1)
                for step in range(done, due, stride):
                    others = [pool.submit(advance, n, step, step + 1) for n in range(1, threads)]
                    advance(0, step, step + stride)
                    for other in others:
                        other.result()
                done = due
                frames[frame] = state[done % 2][:node_count]


@_inline
def _update(
    row: int, inflow: Any, nodes: Any, u: Array, u_next: Array, v: Array, now_ms: float, step: float
) -> None:
    stimulus_ms, coupling, leak, recovery_rate = nodes
    u_now, v_now = load(u, row), load(v, row)
    diffusion = load(coupling, row) * (inflow - load(leak, row) * u_now)
    free = u_now + diffusion + step * _excitation(u_now, v_now)
    floor = larger(_stimulus_floor(now_ms - load(stimulus_ms, row)), RESTING_U)
    store(u_next, row, larger(free, floor))
    store(v, row, v_now + load(recovery_rate, row) * _recovery(u_now, v_now))


@njit(nogil=True, cache=True, fastmath=True, _nrt=False)
def _run_batch(
    links: Any, nodes: Any, state: Any, step_ms: float, steps: Array, frames: Array
) -> None:
    starts, others, weights = links
    u, u_next, v = state
    beat_count, _, node_count = frames.shape
    unit_step = np.float32(step_ms / TIME_UNIT_MS)
    done = 0
    for frame in range(len(steps)):
        for step in range(done, steps[frame]):
            now_ms = np.float32((step + 1) * step_ms)
            for node in range(node_count):
                inflow = 0.0 * load(u, node)
                for link in range(starts[node], starts[node + 1]):
                    inflow = inflow + weights[link] * load(u, others[link])
                _update(node, inflow, nodes, u, u_next, v, now_ms, unit_step)
            u, u_next = u_next, u
        done = steps[frame]
        for first in range(0, node_count, 256):
            for beat in range(beat_count):
                for node in range(first, min(first + 256, node_count)):
                    frames[beat, frame, node] = u[node * WIDTH + beat]


@njit(nogil=True, cache=True, fastmath=True, _nrt=False)
def _advance_single(
    links: Any,
    nodes: Any,
    state: Any,
    step_ms: float,
    first_step: int,
    end_step: int,
    first_row: int,
    end_row: int,
) -> None:
    starts, others, weights = links
    unit_step = np.float32(step_ms / TIME_UNIT_MS)
    for step in range(first_step, end_step):
        u, u_next, v = state[step % 2], state[1 - step % 2], state[2]
        for node in range(first_row * WIDTH, min(end_row * WIDTH, len(starts) - 1)):
            inflow = np.float32(0)
            for link in range(starts[node], starts[node + 1]):
                inflow += weights[link] * u[others[link]]
            u_next[node] = inflow
        now_ms = np.float32((step + 1) * step_ms)
        for row in range(first_row, end_row):
            _update(row, load(u_next, row), nodes, u, u_next, v, now_ms, unit_step)
