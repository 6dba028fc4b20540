"""Simulated beats as a network learns from them, drawn in batches that never repeat."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from cardio_ib_app.inverse.network.input import scaled
from cardio_ib_app.inverse.network.signatures import Signatures
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from cardio_ib_app.synthesis.recipe import Recipe

_OVERLAID_SHARE = 0.35
_CUT_OFF_MS = (45.0, 450.0)
_SHIFTED_SHARE = 0.4
_SHIFT_SIZE = 0.7


@dataclass(frozen=True, eq=False)
class Overlays:
    """Resting scars to lay over beats that have none.

    The wave does not go round such a scar, but its ST shift is exact and needs no simulation.
    Without them a network learns the few thousand simulated scars by heart.
    """

    patches: tuple[Tensor, ...]
    """The indices of each scar's nodes."""
    transfers: Tensor
    """Geometries × nodes × modes: the ECG of u = 1 at a node."""


@dataclass(frozen=True, eq=False)
class Batch:
    ecg: Tensor
    recorded: Tensor
    """Which frames of `ecg` were recorded. The two are the network's input."""
    tmp: Tensor
    """u as beats × frames × the nodes asked for."""
    living: Tensor
    """Beats × all nodes: 0 in scar, and 1 elsewhere."""
    scar: Tensor
    """The scar head's target, which is `living` or the scars' signatures."""


@dataclass(frozen=True, eq=False)
class Examples:
    scores: Tensor
    """The ECGs in their principal maps, as beats × geometries × frames × modes."""
    tmp: Tensor
    """u as beats × nodes × frames, stored from 0 to 255."""
    mode_sizes: Tensor
    recipe: Recipe
    losses: Tensor | None = None
    """Matrices that each give the scores as they are read without some leads."""

    def __getitem__(self, beats: slice) -> "Examples":
        return replace(self, scores=self.scores[beats], tmp=self.tmp[beats])

    def whole_input(self) -> tuple[Tensor, Tensor]:
        """Returns the network's input for each beat's first geometry, free of noise."""
        recorded = torch.ones(len(self.scores), len(FRAMES_MS), dtype=torch.bool)
        return scaled(self.scores[:, 0], recorded, self.mode_sizes), recorded

    def noisy_input(self) -> tuple[Tensor, Tensor]:
        """Returns the same input as `whole_input`, with noise that is the same every time."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            whole = replace(self.recipe, cut_off_share=0)
            return _as_recorded(self.scores[:, 0], self.mode_sizes, whole)

    def draw(
        self,
        size: int,
        nodes: Tensor,
        overlays: Overlays | None,
        signatures: Signatures | None = None,
    ) -> Batch:
        beats = torch.randint(len(self.scores), (size,))
        overlaid = int(_OVERLAID_SHARE * size) if overlays and len(self._unscarred) else 0
        if overlaid:
            beats[:overlaid] = self._unscarred[torch.randint(len(self._unscarred), (overlaid,))]
        scores = self.scores[beats, torch.randint(self.scores.shape[1], (size,))]
        # `index_select` copies whole rows, where an index in brackets copies number by number.
        living = self.living.index_select(0, beats).float()
        for row, beat in enumerate(beats[:overlaid].tolist()):
            assert overlays is not None
            patch = overlays.patches[torch.randint(len(overlays.patches), ())]
            transfer = overlays.transfers[torch.randint(len(overlays.transfers), ())]
            lost = self.tmp[beat].index_select(0, patch).float()
            scores[row].addmm_(lost.T, transfer.index_select(0, patch), alpha=-1 / 255)
            living[row, patch] = 0
        courses = torch.stack([self.tmp[beat].index_select(0, nodes) for beat in beats.tolist()])
        tmp = courses.mT.contiguous().float().div_(255)
        scar = living
        if signatures:
            # Random ST maps, of no place in the heart, teach it to pass on any that it meets.
            shifts = _SHIFT_SIZE * torch.randn(size, scores.shape[2])
            shifts[int(_SHIFTED_SHARE * size) :] = 0
            weights = torch.rand(size, len(nodes)) ** 8 * living[:, nodes] + 1e-9
            course = tmp @ (weights / weights.sum(dim=1, keepdim=True))[..., None]
            scores -= course * (shifts * signatures.unit_mv)[:, None]
            scar = (1 - living) @ signatures.of_nodes + shifts
        if self.losses is not None and self.recipe.lead_loss_share:
            rows = torch.nonzero(torch.rand(size) < self.recipe.lead_loss_share)[:, 0]
            scores[rows] = scores[rows] @ self.losses[torch.randint(len(self.losses), rows.shape)]
        return Batch(*_as_recorded(scores, self.mode_sizes, self.recipe), tmp, living, scar)

    @cached_property
    def living(self) -> Tensor:
        return self.tmp.amax(dim=2) > 127

    @cached_property
    def _unscarred(self) -> Tensor:
        """Returns the indices of the beats without scar. A stray unexcited node is not a scar."""
        return torch.nonzero(self.living.float().mean(dim=1) > 0.995)[:, 0]


def _as_recorded(scores: Tensor, mode_sizes: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Returns the input for clean ECGs made noisy, offset, late or cut short, as in real files."""
    count = len(scores)

    def uniform(low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(count, 1)

    frames_ms = torch.tensor(FRAMES_MS)
    cut_off = uniform(0, 1) < recipe.cut_off_share
    end_ms = uniform(*np.log(_CUT_OFF_MS)).exp().where(cut_off, torch.inf)
    start_ms = uniform(-30, 6) if recipe.cut_off_share else -torch.inf
    recorded = (frames_ms >= start_ms) & (frames_ms <= end_ms)
    size = scores.square().mean(dim=(1, 2), keepdim=True).sqrt()
    noise = torch.randn_like(scores) + torch.randn_like(scores[:, :1])
    if recipe.drifts:
        noise += torch.randn_like(scores[:, :1]) * (frames_ms / frames_ms[-1]).float()[:, None]
    noisy = scores + noise * size * 10 ** (-uniform(*recipe.noise_db)[..., None] / 20)
    return scaled(noisy, recorded, mode_sizes), recorded
