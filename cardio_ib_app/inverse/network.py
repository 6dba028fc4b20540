"""The stochastic sequence-to-vector-to-sequence network, and its loss."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.distributions import Bernoulli, Normal, kl_divergence

LATENT_SIZE = 40
# An LSTM's cost on a CPU is in its steps, so each step takes or gives several frames.
_FRAMES_PER_STEP = 3
_CODE_SIZE = 32
_DENSE_SIZE = 256
_FRAME_FEATURES = 64
_SPREAD_FEATURES = 8
# Counted once, scar is too small a part of the likelihood to be learnt in a few minutes.
_SCAR_WEIGHT = 6.0
# Without a floor the likelihood is won on the easy frames, and the fronts are given up.
_SPREAD_LIMITS = (0.15, 0.5)


@dataclass(frozen=True, eq=False)
class Decoded:
    """q(x | w). Scar does not change within a beat, so whether a node lives is said once."""

    living: Bernoulli
    """Beats × all nodes."""
    excited: Normal
    """u where the node lives, as beats × frames × `nodes`."""
    nodes: Tensor | slice = field(default_factory=lambda: slice(None))

    @property
    def mean(self) -> Tensor:
        return self.living.probs[:, None, self.nodes] * self.excited.mean

    def log_prob(self, tmp: Tensor, living: Tensor) -> Tensor:
        """Of each frame, as beats × frames, averaged over the nodes."""
        of_wave = (self.excited.log_prob(tmp) @ living[:, self.nodes, None])[..., 0] / tmp.shape[2]
        return of_wave + _SCAR_WEIGHT * self.living.log_prob(living).mean(dim=1, keepdim=True)


class Encoder(nn.Module):
    """p(w | y): two LSTMs, then two dense layers that squeeze all their hidden codes into w."""

    def __init__(self, modes: int, frames: int) -> None:
        super().__init__()
        code_count = frames // _FRAMES_PER_STEP * _CODE_SIZE
        self.wide = nn.LSTM(_FRAMES_PER_STEP * (modes + 1), 96, batch_first=True)
        self.narrow = nn.LSTM(96, _CODE_SIZE, batch_first=True)
        self.squeeze = nn.Sequential(
            nn.Flatten(),
            nn.LayerNorm(code_count),
            nn.Linear(code_count, _DENSE_SIZE),
            nn.ReLU(),
            nn.Linear(_DENSE_SIZE, 2 * LATENT_SIZE),
        )

    def forward(self, ecg: Tensor, recorded: Tensor) -> Normal:
        """`ecg` is beats × frames × modes; `recorded` marks the frames that the file covers."""
        recorded = recorded[..., None].to(ecg.dtype)
        steps = torch.cat([ecg * recorded, recorded], dim=2).view(
            len(ecg), -1, self.wide.input_size
        )
        mean, raw_spread = self.squeeze(self.narrow(self.wide(steps)[0])[0]).chunk(2, dim=1)
        return Normal(mean, nn.functional.softplus(raw_spread - 3) + 1e-4, validate_args=False)


class Decoder(nn.Module):
    """q(x | w): two dense layers expand w, an LSTM decodes it, and each node reads it out."""

    def __init__(self, nodes: int, frames: int) -> None:
        super().__init__()
        steps = frames // _FRAMES_PER_STEP
        self.expand = nn.Sequential(
            nn.Linear(LATENT_SIZE, _DENSE_SIZE),
            nn.ReLU(),
            nn.Linear(_DENSE_SIZE, steps * _CODE_SIZE),
            nn.Unflatten(1, (steps, _CODE_SIZE)),
        )
        self.lstm = nn.LSTM(_CODE_SIZE, 128, batch_first=True)
        self.frame_features = nn.Linear(128, _FRAMES_PER_STEP * _FRAME_FEATURES)
        self.spread_features = nn.Linear(128, _FRAMES_PER_STEP * _SPREAD_FEATURES)
        self.beat_features = nn.Sequential(
            nn.Linear(LATENT_SIZE, _DENSE_SIZE), nn.ReLU(), nn.Linear(_DENSE_SIZE, _FRAME_FEATURES)
        )
        self.excited = nn.Linear(_FRAME_FEATURES, nodes)
        self.living = nn.Linear(_FRAME_FEATURES, nodes)
        self.spread = nn.Linear(_SPREAD_FEATURES, nodes)

    def forward(self, latent: Tensor, nodes: Tensor | slice = slice(None)) -> Decoded:
        def read_out(layer: nn.Linear, features: Tensor) -> Tensor:
            frames = features.reshape(len(latent), -1, layer.in_features)
            return nn.functional.linear(frames, layer.weight[nodes], layer.bias[nodes])

        hidden = self.lstm(self.expand(latent))[0]
        excited = read_out(self.excited, self.frame_features(hidden)).sigmoid()
        least, most = _SPREAD_LIMITS
        spread = read_out(self.spread, self.spread_features(hidden)).sigmoid()
        return Decoded(
            Bernoulli(logits=self.living(self.beat_features(latent)), validate_args=False),
            Normal(excited, least + (most - least) * spread, validate_args=False),
            nodes,
        )


class Svs(nn.Module):
    def __init__(self, modes: int, frames: int, nodes: int) -> None:
        super().__init__()
        self.encoder = Encoder(modes, frames)
        self.decoder = Decoder(nodes, frames)


def bottleneck_loss(
    tmp: Tensor, living: Tensor, decoded: Decoded, latent: Normal, beta: float
) -> Tensor:
    """Upper bound on -I(x; w) + β I(w; y), per beat.

    The likelihood is averaged over nodes, so that β means the same on any grid.
    """
    misfit = -decoded.log_prob(tmp, living).sum(dim=1)
    prior = Normal(torch.zeros_like(latent.loc), torch.ones_like(latent.scale), validate_args=False)
    information = kl_divergence(latent, prior).sum(dim=1)
    return (misfit + beta * information).mean()
