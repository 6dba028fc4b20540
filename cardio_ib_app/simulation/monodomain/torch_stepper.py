"""The monodomain's Euler steps in torch, for a GPU."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.threads import core_count
from cardio_ib_app.simulation.monodomain import aliev_panfilov as cell
from cardio_ib_app.simulation.monodomain.medium import Batch, Medium, NodeValues

_BATCH_SIZE = 128
_MAX_THREADS = 8
# Threads prepare and project their batches side by side, but take turns on the device.
_device_lock = threading.Lock()


class TorchStepper:
    def __init__(self, medium: Medium, device: str) -> None:
        self.batch_size = _BATCH_SIZE
        self.parallel_batches = min(core_count(), _MAX_THREADS)
        self._medium, self._device = medium, torch.device(device)
        self._links = tuple(map(self._on_device, _ellpack(medium.links)))
        self._max_beats = _BATCH_SIZE

    def run(self, beats: Sequence[NodeValues], frames_ms: Array) -> Array:
        steps = self._medium.steps(frames_ms)
        frames = np.empty((len(beats), len(steps), self._medium.links.shape[0]), np.float32)
        done = 0
        while done < len(beats):
            block = beats[done : done + self._max_beats]
            try:
                frames[done : done + len(block)] = self._run_block(block, steps)
                done += len(block)
            except torch.OutOfMemoryError:
                if len(block) == 1:
                    raise
                self._max_beats = len(block) // 2
        return frames

    @torch.no_grad()
    def _run_block(self, beats: Sequence[NodeValues], steps: Array) -> Array:
        batch = Batch.of(self._medium, beats)
        with _device_lock:
            nodes = tuple(map(self._on_device, vars(batch).values()))
            u, v = (torch.full_like(nodes[0], cell.RESTING_U) for _ in range(2))
            step_ms = self._medium.step_ms
            frames, done = u.new_empty((len(beats), len(steps), len(u))), 0
            for frame, due in enumerate(steps):
                while done < due:
                    done += 1
                    u, v = _step(u, v, done * step_ms, step_ms, self._links, nodes)
                frames[:, frame] = u.T
            return frames.cpu().numpy()

    def _on_device(self, values: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self._device)


def _step(
    u: Tensor,
    v: Tensor,
    now_ms: float,
    step_ms: float,
    links: tuple[Tensor, ...],
    nodes: tuple[Tensor, ...],
) -> tuple[Tensor, Tensor]:
    neighbours, weights = links
    stimulus_ms, coupling, leak, recovery_rate = nodes
    # This sums each node's weighted neighbours in one call, without a copy of u for every link.
    inflow = torch.nn.functional.embedding_bag(
        neighbours, u, mode="sum", per_sample_weights=weights
    )
    u_new = u + coupling * (inflow - leak * u) + step_ms / cell.TIME_UNIT_MS * cell.excitation(u, v)
    floor = cell.stimulus_floor(now_ms - stimulus_ms).clamp(min=cell.RESTING_U)
    return torch.maximum(u_new, floor), v + recovery_rate * cell.recovery(u, v)


def _ellpack(links: sparse.csr_array) -> tuple[Array, Array]:
    """Returns each node's neighbours and weights, padded with weights of zero."""
    lengths = np.diff(links.indptr)
    used = np.arange(lengths.max()) < lengths[:, None]
    neighbours, weights = np.zeros(used.shape, np.int64), np.zeros(used.shape, np.float32)
    neighbours[used], weights[used] = links.indices, links.data
    return neighbours, weights
