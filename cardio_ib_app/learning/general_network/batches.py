"""Random batches of examples, each beat shifted, stretched and cut as recordings are."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from torch import Tensor

from cardio_ib_app.learning.general_network.examples import NODES, TMP_NODES, VIEWS, Examples
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from cardio_ib_app.synthesis.recipe import ONSET_ERROR_MS

TMP_NODES_PER_STEP = 16
_OTHER_NODES_PER_STEP = 48
_WARPS = 512
_STRETCH_SD = 0.06
_CUT_SHARE = 0.3
_LATE_START_SHARE = 0.2


class Batch(NamedTuple):
    moments: Tensor
    recorded: Tensor
    context: Tensor
    places: Tensor
    """The last place is the focus, and the others are random nodes."""
    has_focus: Tensor
    activation_ms: Tensor
    """A time is NaN in scar."""
    scar: Tensor
    kinds: Tensor
    rhythms: Tensor
    tmp: Tensor
    """This is u at the first few places, at the times `tmp_ms`."""
    tmp_ms: Tensor


class Batches:
    def __init__(self, examples: Examples, device: str) -> None:
        self._examples: Mapping[str, Tensor] = {
            name: torch.from_numpy(values).to(device) for name, values in examples.items()
        }
        self.count, self._device = len(examples["tmp"]), device
        normals = np.random.default_rng(0).standard_normal((2, _WARPS, 1))
        stretches, shifts_ms = np.exp(_STRETCH_SD * normals[0]), ONSET_ERROR_MS * normals[1]
        taken_ms = np.clip(stretches * FRAMES_MS + shifts_ms, *FRAMES_MS[[0, -1]])
        warps = CubicSpline(FRAMES_MS, np.eye(len(FRAMES_MS)))(taken_ms)
        # Far from its frame a spline's weight is denormal, which is slow to multiply.
        warps[np.abs(warps) < 1e-4] = 0
        self._warps, self._stretches, self._shifts_ms, self._frames_ms = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (warps, stretches, shifts_ms, FRAMES_MS)
        )

    def draw(self, size: int, random: torch.Generator) -> Batch:
        def below(limit: int) -> Tensor:
            return torch.randint(limit, (size,), generator=random, device=self._device)

        def some(count: int, limit: int) -> Tensor:
            return torch.randperm(limit, generator=random, device=self._device)[:count]

        beats, views, warps, own = below(self.count), below(VIEWS), below(_WARPS), self._examples
        traced = some(TMP_NODES_PER_STEP, TMP_NODES)
        nodes = torch.cat([traced, TMP_NODES + some(_OTHER_NODES_PER_STEP, NODES - TMP_NODES)])
        stretches, shifts_ms = self._stretches[warps], self._shifts_ms[warps]
        activation_ms = (own["activation_ms"][beats[:, None], nodes] - shifts_ms) / stretches
        places = [own["places"][beats[:, None], nodes], own["focus_place"][beats, None]]
        return Batch(
            moments=self._warps[warps] @ own["moments"][beats, views].float(),
            recorded=self._recorded(activation_ms.nan_to_num().amax(dim=1, keepdim=True), random),
            context=own["context"][beats, views].float(),
            places=torch.cat(places, dim=1).float(),
            has_focus=own["has_focus"][beats].float(),
            activation_ms=activation_ms,
            scar=own["scar"][beats[:, None], nodes].float(),
            kinds=own["kinds"][beats].float(),
            rhythms=own["rhythms"][beats].float(),
            tmp=own["tmp"][beats[:, None], traced] / 255,
            tmp_ms=(self._frames_ms - shifts_ms) / stretches,
        )

    def _recorded(self, last_ms: Tensor, random: torch.Generator) -> Tensor:
        """Marks the frames that a file covers. Many hold little more than the QRS."""
        is_cut, length, is_late, delay = torch.rand(
            (4, *last_ms.shape), generator=random, device=self._device
        )
        end_ms = torch.where(
            is_cut < _CUT_SHARE, 0.85 * last_ms + 400 * length**3, 380 + 400 * length
        )
        start_ms = torch.where(is_late < _LATE_START_SHARE, 14 * delay - 12, -np.inf)
        return ((self._frames_ms >= start_ms) & (self._frames_ms <= end_ms)).float()
