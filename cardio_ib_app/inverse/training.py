"""Fitting a network to simulated beats."""

import numpy as np
import torch

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.inverse.examples import Examples, Overlays
from cardio_ib_app.inverse.model import Training
from cardio_ib_app.inverse.network import Svs, bottleneck_loss
from cardio_ib_app.inverse.optimiser import Muon

_NODES_PER_STEP = 64
_WARM_UP_SHARE = 0.05
_WEIGHT_DECAY = 0.1
_STEPS_PER_REPORT = 10


def fit(
    examples: Examples,
    overlays: Overlays,
    nodes_mm: Array,
    settings: Training,
    device: str,
    progress: Progress,
) -> Svs:
    frame_count, mode_count = examples.scores.shape[2:]
    torch.manual_seed(settings.seed)
    network = Svs(mode_count, frame_count, len(nodes_mm))
    _start_smooth(network, nodes_mm)
    network.to(device)
    optimisers = _optimisers(network, settings.learning_rate)
    for step in range(settings.steps):
        nodes = torch.randperm(len(nodes_mm))[:_NODES_PER_STEP]
        batch = examples.draw(settings.batch_size, nodes, overlays)
        latent = network.encoder(batch.ecg.to(device), batch.recorded.to(device))
        decoded = network.decoder(latent.rsample(), nodes.to(device))
        loss = bottleneck_loss(
            batch.tmp.to(device), batch.living.to(device), decoded, latent, settings.beta
        )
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
    """The nodes' read-outs are too large for Muon, and are left to Adam with the biases."""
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
