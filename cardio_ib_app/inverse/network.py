"""The stochastic sequence-to-vector-to-sequence network, and its loss."""

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

LATENT_SIZE = 40
_CODE_SIZE = 16
_DENSE_SIZE = 256
_DECODER_SIZE = 128
_SPREAD_FEATURES = 16
# Without a floor the likelihood is won on the easy frames, and fronts and scars are given up.
_SPREAD_LIMITS = (0.15, 0.5)


class Encoder(nn.Module):
    """p(w | y): two LSTMs, then two dense layers that squeeze all their hidden codes into w."""

    def __init__(self, modes: int, frames: int) -> None:
        super().__init__()
        self.wide = nn.LSTM(modes + 1, 64, batch_first=True)
        self.narrow = nn.LSTM(64, _CODE_SIZE, batch_first=True)
        self.squeeze = nn.Sequential(
            nn.Flatten(),
            nn.LayerNorm(frames * _CODE_SIZE),
            nn.Linear(frames * _CODE_SIZE, _DENSE_SIZE),
            nn.ReLU(),
            nn.Linear(_DENSE_SIZE, 2 * LATENT_SIZE),
        )

    def forward(self, ecg: Tensor, recorded: Tensor) -> Normal:
        """`ecg` is beats × frames × modes; `recorded` marks the frames that the file covers."""
        recorded = recorded[..., None].to(ecg.dtype)
        codes = self.narrow(self.wide(torch.cat([ecg * recorded, recorded], dim=2))[0])[0]
        mean, raw_spread = self.squeeze(codes).chunk(2, dim=1)
        return Normal(mean, nn.functional.softplus(raw_spread - 3) + 1e-4, validate_args=False)


class Decoder(nn.Module):
    """q(x | w): two dense layers expand w, an LSTM decodes it, and each node reads it out."""

    def __init__(self, nodes: int, frames: int) -> None:
        super().__init__()
        self.expand = nn.Sequential(
            nn.Linear(LATENT_SIZE, _DENSE_SIZE),
            nn.ReLU(),
            nn.Linear(_DENSE_SIZE, frames * _CODE_SIZE),
            nn.Unflatten(1, (frames, _CODE_SIZE)),
        )
        self.lstm = nn.LSTM(_CODE_SIZE, _DECODER_SIZE, batch_first=True)
        self.mean = nn.Linear(_DECODER_SIZE, nodes)
        self.spread_features = nn.Linear(_DECODER_SIZE, _SPREAD_FEATURES)
        self.spread = nn.Linear(_SPREAD_FEATURES, nodes)

    def forward(self, latent: Tensor, nodes: Tensor | slice = slice(None)) -> Normal:
        """Over u, as beats × frames × nodes."""

        def read_out(layer: nn.Linear, features: Tensor) -> Tensor:
            return nn.functional.linear(features, layer.weight[nodes], layer.bias[nodes]).sigmoid()

        hidden = self.lstm(self.expand(latent))[0]
        least, most = _SPREAD_LIMITS
        spread = least + (most - least) * read_out(self.spread, self.spread_features(hidden))
        return Normal(read_out(self.mean, hidden), spread, validate_args=False)


class Svs(nn.Module):
    def __init__(self, modes: int, frames: int, nodes: int) -> None:
        super().__init__()
        self.encoder = Encoder(modes, frames)
        self.decoder = Decoder(nodes, frames)


def bottleneck_loss(tmp: Tensor, decoded: Normal, latent: Normal, beta: float) -> Tensor:
    """Upper bound on -I(x; w) + β I(w; y), per beat.

    The likelihood is averaged over nodes, so that β means the same on any grid.
    """
    misfit = -decoded.log_prob(tmp).mean(dim=2).sum(dim=1)
    prior = Normal(torch.zeros_like(latent.loc), torch.ones_like(latent.scale), validate_args=False)
    information = kl_divergence(latent, prior).sum(dim=1)
    return (misfit + beta * information).mean()
