"""The sequence-to-vector-to-sequence networks, and their loss."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from cardio_ib_app.inverse.network.scar_heads import NodeHead, SignatureHead

LATENT_SIZE = 40
# An LSTM's cost on a CPU is in its steps, so each step takes or gives several frames.
_FRAMES_PER_STEP = 3
_CODE_SIZE = 32
_DENSE_SIZE = 256
_FRAME_FEATURES = 64
_SPREAD_FEATURES = 8
# Without a floor the likelihood is won on the easy frames, and the fronts are given up.
_SPREAD_LIMITS = (0.15, 0.5)
_PLATEAU_FRAMES = slice(38, 42)
_READ_OUTS = {"excited", "spread", "living", "back_projection", "visibility"}


class _LastCode(nn.Module):
    def forward(self, codes: Tensor) -> Tensor:
        return codes[:, -1]


class Encoder(nn.Module):
    """p(w | y): two LSTMs, then w from all their hidden codes (svs) or from the last (svs-L)."""

    def __init__(self, modes: int, frames: int, last_code: bool, shortcut: bool) -> None:
        super().__init__()
        # LSTMs bend an unseen scar's ST map towards those they know. A linear filter cannot.
        self.shortcut = nn.Parameter(torch.zeros(frames)) if shortcut else None
        if self.shortcut is not None:
            self.shortcut.data[_PLATEAU_FRAMES] = 0.25
        self.wide = nn.LSTM(_FRAMES_PER_STEP * (modes + 1), 96, batch_first=True)
        # A last code that is to hold both w and its spread must be as large as they are.
        width = 2 * LATENT_SIZE if last_code else _CODE_SIZE
        self.narrow = nn.LSTM(96, width, batch_first=True)
        if last_code:
            self.squeeze = nn.Sequential(_LastCode(), nn.LayerNorm(width), nn.Linear(width, width))
            # Forget gates start open, or the QRS would be lost long before the last step.
            nn.init.uniform_(self.narrow.get_parameter("bias_hh_l0")[width : 2 * width], 1, 4)
        else:
            code_count = frames // _FRAMES_PER_STEP * width
            self.squeeze = nn.Sequential(
                nn.Flatten(),
                nn.LayerNorm(code_count),
                nn.Linear(code_count, _DENSE_SIZE),
                nn.ReLU(),
                nn.Linear(_DENSE_SIZE, 2 * LATENT_SIZE),
            )

    def forward(self, ecg: Tensor, recorded: Tensor) -> Normal:
        """Takes `ecg` as beats × frames × modes, and `recorded`, the frames that a file covers."""
        recorded = recorded[..., None].to(ecg.dtype)
        frames = torch.cat([ecg * recorded, recorded], dim=2)
        steps = frames.view(len(ecg), -1, self.wide.input_size)
        codes = self.narrow(self.wide(steps)[0])[0]
        mean, raw_spread = self.squeeze(codes).chunk(2, dim=1)
        if self.shortcut is not None:
            filtered = self.shortcut @ (ecg * recorded)
            mean = mean + nn.functional.pad(filtered, (0, LATENT_SIZE - ecg.shape[2]))
        return Normal(mean, nn.functional.softplus(raw_spread - 3) + 1e-4, validate_args=False)


class Decoder(nn.Module):
    """q(x | w): two dense layers expand w, an LSTM decodes it, and each node reads it out."""

    def __init__(self, nodes: int, frames: int, scar: NodeHead | SignatureHead) -> None:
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
        self.excited = nn.Linear(_FRAME_FEATURES, nodes)
        self.spread = nn.Linear(_SPREAD_FEATURES, nodes)
        self.scar = scar

    def forward(self, latent: Tensor, nodes: Tensor | slice = slice(None)) -> Normal:
        """Returns the distribution of u in living muscle, as beats × frames × `nodes`."""
        hidden = self.lstm(self.expand(latent))[0]
        excited = _read_out(self.excited, self.frame_features(hidden), nodes)
        share = _read_out(self.spread, self.spread_features(hidden), nodes)
        least, most = _SPREAD_LIMITS
        return Normal(excited, least + (most - least) * share, validate_args=False)

    def waves(self, latent: Tensor, nodes: Tensor | slice = slice(None)) -> Tensor:
        """Returns only the mean of `forward`, which takes half the work."""
        hidden = self.lstm(self.expand(latent))[0]
        return _read_out(self.excited, self.frame_features(hidden), nodes)

    def expected(self, latent: Tensor, nodes: Tensor | slice) -> Tensor:
        """Returns the expected u: the wave, times the probability that a node is not scar."""
        return self.scar(latent).sigmoid()[:, None, nodes] * self.waves(latent, nodes)


def _read_out(layer: nn.Linear, features: Tensor, nodes: Tensor | slice) -> Tensor:
    """Returns the layer's output at these nodes, as beats × frames × nodes, from 0 to 1."""
    # On flat rows: autograd makes several copies of a view that is changed in place.
    rows = features.reshape(-1, layer.in_features)
    shares = nn.functional.linear(rows, layer.weight[nodes], layer.bias[nodes]).sigmoid_()
    return shares.unflatten(0, (len(features), -1))


class Svs(nn.Module):
    def __init__(
        self, modes: int, frames: int, nodes: int, last_code: bool = False, signature: bool = False
    ) -> None:
        super().__init__()
        self.encoder = Encoder(modes, frames, last_code, shortcut=signature)
        scar = (
            SignatureHead(LATENT_SIZE, nodes, modes) if signature else NodeHead(LATENT_SIZE, nodes)
        )
        self.decoder = Decoder(nodes, frames, scar)

    @staticmethod
    def is_read_out(weight: str) -> bool:
        """Returns whether the weight of this name has a row for each node."""
        return not _READ_OUTS.isdisjoint(weight.split("."))


class _GaussianMisfit(torch.autograd.Function):
    """-`Normal.log_prob`, summed over frames. Autograd would take four times the passes."""

    @staticmethod
    def forward(context: Any, tmp: Tensor, mean: Tensor, spread: Tensor) -> Tensor:
        error = (tmp - mean).div_(spread)
        context.save_for_backward(error, spread)
        misfit = spread.log().addcmul_(error, error, value=0.5).sum(dim=1)
        return misfit + tmp.shape[1] * math.log(2 * math.pi) / 2

    @staticmethod
    def backward(context: Any, *by_misfit: Tensor) -> tuple[None, Tensor, Tensor]:
        error, spread = context.saved_tensors
        weight = by_misfit[0][:, None] / spread
        by_mean = (weight * error).neg_()
        return None, by_mean, weight.addcmul_(by_mean, error)


def bottleneck_loss(
    tmp: Tensor, living: Tensor, excited: Normal, scar_log_prob: Tensor, latent: Normal, beta: float
) -> Tensor:
    """Returns an upper bound on -I(x; w) + β I(w; y), per beat.

    The likelihood is summed over frames and averaged over nodes, so that β means the same on any
    grid. The wave counts only where a node lives, and the scar counts once for each frame.
    """
    of_wave = (_GaussianMisfit.apply(tmp, excited.loc, excited.scale) * living).mean(dim=1)
    misfit = of_wave - tmp.shape[1] * scar_log_prob
    prior = Normal(torch.zeros_like(latent.loc), torch.ones_like(latent.scale), validate_args=False)
    information = kl_divergence(latent, prior).sum(dim=1)
    return (misfit + beta * information).mean()
