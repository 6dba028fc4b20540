"""The monodomain's Euler steps in torch, for a GPU."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.device import OutOfGpuMemory
from cardio_ib_app.core.threads import core_count
from cardio_ib_app.simulation.monodomain import aliev_panfilov as cell
from cardio_ib_app.simulation.monodomain.medium import Batch, Medium, NodeValues

FUSE_VARIABLE = "CARDIO_IB_FUSE_GPU"
"""A value of 1 compiles the step and replays it as a CUDA graph. It is off by default, as its gain
has not been measured on a GPU."""

_BATCH_SIZE = 128
_MAX_THREADS = 8
# Threads prepare and project their batches side by side, but take turns on the device.
_device_lock = threading.Lock()


class TorchStepper:
    def __init__(self, medium: Medium, device: str, fused: bool | None = None) -> None:
        self.batch_size = _BATCH_SIZE
        self.parallel_batches = min(core_count(), _MAX_THREADS)
        self._medium, self._device = medium, torch.device(device)
        self._fused = os.environ.get(FUSE_VARIABLE) == "1" if fused is None else fused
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
            except torch.OutOfMemoryError as error:
                if len(block) == 1:
                    raise OutOfGpuMemory from error
                self._max_beats = len(block) // 2
        return frames

    @torch.no_grad()
    def _run_block(self, beats: Sequence[NodeValues], steps: Array) -> Array:
        batch = Batch.of(self._medium, beats)
        with _device_lock:
            nodes = tuple(map(self._on_device, vars(batch).values()))
            u, v = (torch.full_like(nodes[0], cell.RESTING_U) for _ in range(2))
            count = u.new_zeros(())
            step_ms = u.new_tensor(self._medium.step_ms)
            step = _fused_step() if self._fused else _step

            def advance() -> None:
                count.add_(1)
                u_next, v_next = step(u, v, count * step_ms, step_ms, self._links, nodes)
                u.copy_(u_next)
                v.copy_(v_next)

            run_step = advance
            if self._fused and self._device.type == "cuda":
                run_step = _capture_graph(advance, [u, v, count])
            frames = u.new_empty((len(beats), len(steps), len(u)))
            for frame, due in enumerate(np.diff(steps, prepend=0)):
                for _ in range(due):
                    run_step()
                frames[:, frame] = u.T
            return frames.cpu().numpy()

    def _on_device(self, values: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self._device)


def _step(
    u: Tensor,
    v: Tensor,
    now_ms: Tensor,
    step_ms: Tensor,
    links: tuple[Tensor, ...],
    nodes: tuple[Tensor, ...],
) -> tuple[Tensor, Tensor]:
    neighbours, weights = links
    stimulus_ms, coupling, leak, recovery_rate = nodes
    if torch.compiler.is_compiling():
        inflow = (weights[..., None] * u[neighbours]).sum(dim=1)
    else:
        # This is the same sum in one call, without a copy of u for every link.
        inflow = torch.nn.functional.embedding_bag(
            neighbours, u, mode="sum", per_sample_weights=weights
        )
    u_new = u + coupling * (inflow - leak * u) + step_ms / cell.TIME_UNIT_MS * cell.excitation(u, v)
    floor = cell.stimulus_floor(now_ms - stimulus_ms).clamp(min=cell.RESTING_U)
    return torch.maximum(u_new, floor), v + recovery_rate * cell.recovery(u, v)


@cache
def _fused_step() -> Callable[..., tuple[Tensor, Tensor]]:
    return torch.compile(_step, fullgraph=True)


def _capture_graph(advance: Callable[[], None], state: list[Tensor]) -> Callable[[], None]:
    """Captures a step as one launch. Capture needs a step to have run, which is then undone."""
    saved = [values.clone() for values in state]
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        advance()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        advance()
    for values, before in zip(state, saved, strict=True):
        values.copy_(before)
    return graph.replay


def _ellpack(links: sparse.csr_array) -> tuple[Array, Array]:
    """Returns each node's neighbours and weights, padded with weights of zero."""
    lengths = np.diff(links.indptr)
    used = np.arange(lengths.max()) < lengths[:, None]
    neighbours, weights = np.zeros(used.shape, np.int64), np.zeros(used.shape, np.float32)
    neighbours[used], weights[used] = links.indices, links.data
    return neighbours, weights
