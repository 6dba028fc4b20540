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
from cardio_ib_app.inverse.network_input import scaled
from cardio_ib_app.inverse.optimiser import Muon
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS

_NODES_PER_STEP = 128
_CUT_OFF_SHARE = 0.3
_CUT_OFF_MS = (45.0, 450.0)
_NOISE_DB = (20.0, 45.0)
_WARM_UP_SHARE = 0.05
_WEIGHT_DECAY = 0.1
_STEPS_PER_REPORT = 10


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


def fit(
    examples: Examples, nodes_mm: Array, settings: Training, device: str, progress: Progress
) -> Svs:
    beat_count, view_count, frame_count, mode_count = examples.scores.shape
    torch.manual_seed(settings.seed)
    network = Svs(mode_count, frame_count, len(nodes_mm))
    _start_smooth(network, nodes_mm)
    network.to(device)
    optimisers = _optimisers(network, settings.learning_rate)
    for step in range(settings.steps):
        beats = torch.randint(beat_count, (settings.batch_size,))
        views = torch.randint(view_count, (settings.batch_size,))
        nodes = torch.randperm(len(nodes_mm))[:_NODES_PER_STEP]
        tmp = examples.tmp[beats[:, None], nodes].to(device).mT.contiguous() / 255
        ecg, recorded = _as_recorded(examples.scores[beats, views], examples.mode_sizes)

        latent = network.encoder(ecg.to(device), recorded.to(device))
        decoded = network.decoder(latent.rsample(), nodes.to(device))
        loss = bottleneck_loss(tmp, decoded, latent, settings.beta)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0, foreach=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = settings.learning_rate * _pace(step, settings.steps)
            optimiser.step()

        if step % _STEPS_PER_REPORT == 0:
            if not torch.isfinite(loss):
                raise InputError(f"Training diverged at step {step}. Try a smaller β.")
            progress(Update("Training the network", step / settings.steps, loss.item()))
    return network.cpu().eval()


def _optimisers(network: Svs, rate: float) -> list[torch.optim.Optimizer]:
    """A step reaches only some nodes' read-outs, so those are left to Adam, with the biases."""
    decoder = network.decoder
    read_outs = {layer.weight for layer in (decoder.excited, decoder.living, decoder.spread)}
    hidden = {p: None for p in network.parameters() if p.ndim == 2 and p not in read_outs}
    others = [p for p in network.parameters() if p not in hidden]
    return [
        Muon(list(hidden), rate, weight_decay=_WEIGHT_DECAY),
        torch.optim.AdamW(others, rate, weight_decay=0.02, fused=True),
    ]


def _pace(step: int, steps: int) -> float:
    """The share of the learning rate: up quickly, then evenly down to nothing."""
    return min((step + 1) / (_WARM_UP_SHARE * steps), (steps - step) / steps / (1 - _WARM_UP_SHARE))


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
    decoder = network.decoder
    centred = torch.tensor(nodes_mm - nodes_mm.mean(axis=0), dtype=torch.float32)
    positions = centred / centred.std(dim=0).mean()
    # A ball, such as a scar or an early front, is a linear function of these four.
    ball = torch.column_stack([positions, (positions.square().sum(dim=1) - 3) / 2])
    for layer, bias in ((decoder.excited, 0.0), (decoder.living, 3.0)):
        count = layer.in_features - 4
        wave_numbers = torch.randn(3, count) * torch.linspace(0.4, 2.0, count)
        waves = torch.cos(positions @ wave_numbers + 2 * torch.pi * torch.rand(count))
        layer.weight.copy_(torch.column_stack([ball, 0.6 * waves]))
        layer.bias.fill_(bias)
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
