"""Fitting a network to simulated beats."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.inverse.model import Training
from cardio_ib_app.inverse.network import Svs, bottleneck_loss
from cardio_ib_app.inverse.network_input import FRAMES_MS, scaled

_NODES_PER_STEP = 160
_CUT_OFF_SHARE = 0.3
_CUT_OFF_MS = (45.0, 450.0)
_NOISE_DB = (20.0, 45.0)
_STEPS_PER_REPORT = 10


@dataclass(frozen=True, eq=False)
class Examples:
    scores: Tensor
    """Beats × frames × modes."""
    tmp: Tensor
    """Beats × nodes × frames, as bytes."""
    mode_sizes: Tensor

    def __getitem__(self, beats: slice) -> "Examples":
        return Examples(self.scores[beats], self.tmp[beats], self.mode_sizes)

    def whole_input(self) -> tuple[Tensor, Tensor]:
        recorded = torch.ones(self.scores.shape[:2], dtype=torch.bool)
        return scaled(self.scores, recorded, self.mode_sizes), recorded


def fit(
    examples: Examples, nodes_mm: Array, settings: Training, device: str, progress: Progress
) -> Svs:
    beat_count, frame_count, mode_count = examples.scores.shape
    torch.manual_seed(settings.seed)
    network = Svs(mode_count, frame_count, len(nodes_mm))
    _start_smooth(network, nodes_mm)
    network.to(device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, settings.steps, pct_start=0.15, cycle_momentum=False
    )
    for step in range(settings.steps):
        beats = torch.randint(beat_count, (settings.batch_size,))
        nodes = torch.randperm(len(nodes_mm))[:_NODES_PER_STEP]
        tmp = examples.tmp[beats[:, None], nodes].to(device).mT.contiguous() / 255
        ecg, recorded = _as_recorded(examples.scores[beats], examples.mode_sizes)

        latent = network.encoder(ecg.to(device), recorded.to(device))
        decoded = network.decoder(latent.rsample(), nodes.to(device))
        loss = bottleneck_loss(tmp, decoded, latent, settings.beta)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0, foreach=True)
        optimiser.step()
        schedule.step()

        if step % _STEPS_PER_REPORT == 0:
            if not torch.isfinite(loss):
                raise InputError(f"Training diverged at step {step}. Try a smaller β.")
            progress(Update("Training the network", step / settings.steps, loss.item()))
    return network.cpu().eval()


@torch.no_grad()
def mean_squared_error(network: Svs, examples: Examples) -> float:
    codes = network.encoder(*examples.whole_input()).mean
    errors = [
        ((network.decoder(code[None]).mean[0].T - tmp / 255) ** 2).mean()
        for code, tmp in zip(codes, examples.tmp, strict=True)
    ]
    return float(np.mean(errors))


@torch.no_grad()
def _start_smooth(network: Svs, nodes_mm: Array) -> None:
    """Read-outs start as smooth waves over the heart, so that neighbours learn together."""
    weight = network.decoder.mean.weight
    positions = torch.tensor((nodes_mm - nodes_mm.mean(axis=0)) / nodes_mm.std(axis=0).mean())
    wave_numbers = torch.randn(3, weight.shape[1]) * torch.linspace(0.2, 2.0, weight.shape[1])
    phases = positions.float() @ wave_numbers + 2 * torch.pi * torch.rand(weight.shape[1])
    weight.copy_(0.6 * torch.cos(phases))
    network.decoder.mean.bias.zero_()
    network.decoder.spread.weight.zero_()
    network.decoder.spread.bias.fill_(-1.0)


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
