"""A network's estimate and its uncertainty, from samples of w and from the decoder's spread."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Normal

from cardio_ib_app.analysis.maps import origin_mm, upstroke_ms
from cardio_ib_app.analysis.results import COVERAGE, Estimate, Truth
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.frames import fields_at
from cardio_ib_app.inverse.network.architecture import LATENT_SIZE, Decoder
from cardio_ib_app.inverse.network.model import Calibration

UNCALIBRATED = Calibration(activation=1.0, origin=1.0)

# The same samples every time, so that a result repeats.
_NOISE = torch.tensor(np.random.default_rng(0).normal(size=(12, LATENT_SIZE)), dtype=torch.float32)
_MAX_RATIO = 100.0


@torch.no_grad()
def decode(
    decoder: Decoder,
    latent: Normal,
    grid: Grid,
    frames_ms: Array,
    time_ms: Array,
    calibration: Calibration | None,
) -> Estimate:
    """Returns the wave at the mean of one beat's w and, with a calibration, its uncertainty."""
    if calibration is None:
        u = decoder.expected(latent.mean, slice(None))[0].T.cpu().numpy()
        return Estimate(time_ms, fields_at(time_ms, u, frames_ms))

    excited = decoder(latent.mean)
    samples, wave = latent.mean + latent.scale * _NOISE.to(latent.mean.device), excited.mean[0]
    living = decoder.scar(samples).sigmoid().mean(dim=0)
    fields = fields_at(time_ms, (living * wave).T.cpu().numpy(), frames_ms)

    delay = _delay_per_change(wave, frames_ms)
    delays_ms = (decoder.waves(samples).sub_(wave).mul_(delay)).sum(dim=1).cpu().numpy()
    decoder_ms = (delay * excited.scale[0]).sum(dim=0).cpu().numpy()
    activation_ms = fields["activation_ms"]
    spread_ms = np.sqrt(np.mean(delays_ms**2, axis=0) + decoder_ms**2)
    fields["activation_margin_ms"] = np.where(
        np.isnan(activation_ms), np.nan, calibration.activation * spread_ms
    )
    centre_mm = origin_mm(grid, activation_ms)
    if centre_mm is None:
        return Estimate(time_ms, fields)
    origins_mm = np.array([origin_mm(grid, activation_ms + delay_ms) for delay_ms in delays_ms])
    variance_mm2 = np.sum((origins_mm - centre_mm) ** 2, axis=1).mean() + (grid.spacing_mm / 2) ** 2
    return Estimate(time_ms, fields, origin_radius_mm=calibration.origin * float(variance_mm2**0.5))


def _delay_per_change(wave: Tensor, frames_ms: Array) -> Tensor:
    """Returns the weights, frames × nodes, that turn a change of u into a delay of the upstroke.

    They are those of a least-squares fit of the change to the upstroke's slope.
    """
    times_ms = wave.new_tensor(frames_ms)
    slope = torch.gradient(wave, spacing=(times_ms,), dim=0)[0].clamp(min=0)
    weighted = slope * torch.gradient(times_ms)[0][:, None]
    return -weighted / ((weighted * slope).sum(dim=0) + 1e-6)


def calibrate(grid: Grid, estimates: Iterable[tuple[Estimate, Truth]]) -> Calibration:
    """Fits the calibration to uncalibrated estimates, each with its truth on the same frames."""
    activation, origin = [], []
    for estimate, truth in estimates:
        found_ms, true_ms = estimate.fields["activation_ms"], truth.fields["activation_ms"]
        on_clock_ms = [upstroke_ms(one.fields["tmp_mv"], one.time_ms) for one in (estimate, truth)]
        margin_ms = estimate.fields["activation_margin_ms"] + 1e-6
        ratios = np.abs(np.subtract(*on_clock_ms)) / margin_ms
        activation.append(ratios[np.isfinite(true_ms)])
        found_mm, true_mm = origin_mm(grid, found_ms), origin_mm(grid, true_ms)
        if found_mm is not None and true_mm is not None and estimate.origin_radius_mm:
            origin.append(np.linalg.norm(found_mm - true_mm) / estimate.origin_radius_mm)

    def quantile(ratios: Array) -> float:
        # Muscle wrongly called scar has no interval, and counts as missed.
        return float(np.quantile(np.fmin(ratios, _MAX_RATIO), COVERAGE))

    return Calibration(quantile(np.concatenate(activation)), quantile(np.array(origin or [np.nan])))
