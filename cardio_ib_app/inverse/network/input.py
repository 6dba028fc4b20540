"""An ECG as a network reads it: principal maps on a fixed time grid, free of gain."""

import torch
from torch import Tensor

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.lead_modes import LeadModes, on_frames
from cardio_ib_app.signals.recording import Beat

_GAIN_FRAMES = 33
# Weak maps are raised, but not to equal size: that would raise the torso model's errors too.
_WHITENING = 0.7
# Quiet frames are raised too, since the ST segment's faint map is what shows a resting scar.
_COMPRESSION = 0.7
_QUIET = 0.03


def scaled(
    scores: Tensor, recorded: Tensor, mode_sizes: Tensor, whitening: float = _WHITENING
) -> Tensor:
    """Returns the scores, as beats × frames × modes, with every recorded QRS scaled to one size."""
    early = recorded[:, :_GAIN_FRAMES, None]
    power = (scores[:, :_GAIN_FRAMES] ** 2 * early).sum(dim=(1, 2)) / early.sum(dim=(1, 2))
    scores = scores * (power + 1e-20).rsqrt()[:, None, None]
    loudness = scores.norm(dim=2, keepdim=True) + _QUIET
    return scores * loudness**-_COMPRESSION * mode_sizes**-whitening


def read_beat(
    modes: LeadModes, frames_ms: Array, beat: Beat, whitening: float = _WHITENING
) -> tuple[Tensor, Tensor]:
    """Returns the network's input, and which of its frames were recorded, each as a batch of one.

    The maps have a row for each of the beat's leads.
    """
    ecg_mv, covered = on_frames(beat, frames_ms)
    scores = torch.tensor(modes.likeliest_scores(beat.leads, ecg_mv)[None], dtype=torch.float32)
    recorded = torch.tensor(covered)[None]
    return scaled(scores, recorded, torch.tensor(modes.sizes), whitening), recorded
