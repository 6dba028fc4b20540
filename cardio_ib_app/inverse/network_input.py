"""An ECG as a network reads it: principal maps on a fixed time grid, free of gain."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.signals.recording import Beat

_MODES = 32
_MAP_BEATS = 1000
_GAIN_FRAMES = 33
_SMOOTHING_MS = 1.5
# Weak maps are raised, but not to equal size: that would raise the torso model's errors too.
_WHITENING = 0.7
# Quiet frames are raised too, since the ST segment's faint map is what shows a resting scar.
_COMPRESSION = 0.7
_QUIET = 0.03


@dataclass(frozen=True, eq=False)
class LeadModes:
    maps: Array
    """Leads × modes: the principal maps of the training ECGs."""
    sizes: Array
    """Each against the first."""

    @classmethod
    def of(cls, ecgs_mv: Array) -> "LeadModes":
        """From beats × views × leads × frames."""
        ecgs = ecgs_mv[:_MAP_BEATS, 0].astype(np.float32)
        ecgs /= np.linalg.norm(ecgs, axis=(1, 2), keepdims=True)
        powers, maps = np.linalg.eigh(np.tensordot(ecgs, ecgs, ([0, 2], [0, 2])).astype(float))
        sizes = np.sqrt(np.maximum(powers[::-1] / powers[-1], 0))
        count = min(_MODES, np.count_nonzero(sizes > 2e-3))
        return cls(maps[:, ::-1][:, :count].astype(np.float32), sizes[:count].astype(np.float32))

    def scores(self, ecgs_mv: Array) -> Array:
        """Frames × modes in place of leads × frames; beat by beat, to spare memory."""
        return np.array([ecg_mv.mT @ self.maps for ecg_mv in ecgs_mv])


def scaled(
    scores: Tensor, recorded: Tensor, mode_sizes: Tensor, whitening: float = _WHITENING
) -> Tensor:
    """Beats × frames × modes, with each beat's recorded QRS brought to one size."""
    early = recorded[:, :_GAIN_FRAMES, None]
    power = (scores[:, :_GAIN_FRAMES] ** 2 * early).sum(dim=(1, 2)) / early.sum(dim=(1, 2))
    scores = scores * (power + 1e-20).rsqrt()[:, None, None]
    loudness = scores.norm(dim=2, keepdim=True) + _QUIET
    return scores * loudness**-_COMPRESSION * mode_sizes**-whitening


def read_beat(
    modes: LeadModes, frames_ms: Array, beat: Beat, whitening: float = _WHITENING
) -> tuple[Tensor, Tensor]:
    """The network's input, and which of its frames were recorded, each as a batch of one.

    The maps have a row for each of the beat's leads.
    """
    frames_ms = beat.qrs_onset_ms + frames_ms
    sample_ms = beat.time_ms[1] - beat.time_ms[0]
    smooth_mv = ndimage.gaussian_filter1d(
        beat.signals_mv, _SMOOTHING_MS / sample_ms, mode="nearest"
    )
    ecg_mv = beat.leads.referenced(resampled(smooth_mv, beat.time_ms, frames_ms))

    # The likeliest modes given the leads at hand, which fills in any that are missing.
    maps = beat.leads.referenced(modes.maps)
    normal = maps.T @ maps + np.diag((1e-3 / modes.sizes) ** 2)
    scores = torch.tensor(np.linalg.solve(normal, maps.T @ ecg_mv).T[None], dtype=torch.float32)
    recorded = torch.tensor((frames_ms >= beat.time_ms[0]) & (frames_ms <= beat.time_ms[-1]))[None]
    return scaled(scores, recorded, torch.tensor(modes.sizes), whitening), recorded
