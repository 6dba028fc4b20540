"""Simulated beats as a network learns from them, drawn in batches that never repeat."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from cardio_ib_app.inverse.network_input import scaled
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS

_OVERLAID_SHARE = 0.35
_CUT_OFF_SHARE = 0.3
_CUT_OFF_MS = (45.0, 450.0)
_NOISE_DB = (24.0, 50.0)


@dataclass(frozen=True, eq=False)
class Overlays:
    """Resting scars to lay over beats that have none.

    The wave does not go round such a scar, but its ST shift is exact and needs no simulation.
    Without them a network learns the few thousand simulated scars by heart.
    """

    patches: tuple[Tensor, ...]
    """The nodes of each."""
    transfers: Tensor
    """Geometries × nodes × modes: the ECG of u = 1 at a node."""


@dataclass(frozen=True, eq=False)
class Batch:
    ecg: Tensor
    recorded: Tensor
    """The network's input."""
    tmp: Tensor
    """u as beats × frames × the nodes asked for."""
    living: Tensor
    """Beats × all nodes: 0 in scar, and 1 elsewhere."""


@dataclass(frozen=True, eq=False)
class Examples:
    scores: Tensor
    """Beats × views × frames × modes."""
    tmp: Tensor
    """Beats × nodes × frames, as bytes."""
    mode_sizes: Tensor

    def __getitem__(self, beats: slice) -> "Examples":
        return Examples(self.scores[beats], self.tmp[beats], self.mode_sizes)

    def whole_input(self) -> tuple[Tensor, Tensor]:
        """Each beat's first view, free of noise."""
        recorded = torch.ones(len(self.scores), len(FRAMES_MS), dtype=torch.bool)
        return scaled(self.scores[:, 0], recorded, self.mode_sizes), recorded

    def draw(self, size: int, nodes: Tensor, overlays: Overlays) -> Batch:
        beats = torch.randint(len(self.scores), (size,))
        overlaid = int(_OVERLAID_SHARE * size) if len(self._unscarred) else 0
        if overlaid:
            beats[:overlaid] = self._unscarred[torch.randint(len(self._unscarred), (overlaid,))]
        scores = self.scores[beats, torch.randint(self.scores.shape[1], (size,))]
        living = self._living[beats]
        for row, beat in enumerate(beats[:overlaid].tolist()):
            patch = overlays.patches[torch.randint(len(overlays.patches), ())]
            transfer = overlays.transfers[torch.randint(len(overlays.transfers), ())]
            scores[row] -= (self.tmp[beat, patch].T / 255) @ transfer[patch]
            living[row, patch] = False
        tmp = self.tmp[beats[:, None], nodes].mT.contiguous() / 255
        return Batch(*_as_recorded(scores, self.mode_sizes), tmp, living.float())

    @cached_property
    def _living(self) -> Tensor:
        return self.tmp.amax(dim=2) > 127

    @cached_property
    def _unscarred(self) -> Tensor:
        """A stray node that no wave reaches is not a scar."""
        return torch.nonzero(self._living.float().mean(dim=1) > 0.995)[:, 0]


def _as_recorded(scores: Tensor, mode_sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Clean ECGs as files hold them: noisy, off their baseline, starting late or cut short."""
    count = len(scores)

    def uniform(low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(count, 1)

    frames_ms = torch.tensor(FRAMES_MS)
    end_ms = uniform(*np.log(_CUT_OFF_MS)).exp().where(uniform(0, 1) < _CUT_OFF_SHARE, torch.inf)
    recorded = (frames_ms >= uniform(-30, 6)) & (frames_ms <= end_ms)
    size = scores.square().mean(dim=(1, 2), keepdim=True).sqrt()
    noise = torch.randn_like(scores) + torch.randn_like(scores[:, :1])
    noisy = scores + noise * size * 10 ** (-uniform(*_NOISE_DB)[..., None] / 20)
    return scaled(noisy, recorded, mode_sizes), recorded
