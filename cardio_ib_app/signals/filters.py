"""Smoothing, rates of change, pacing spikes and baseline wander. Signals are leads × samples."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array

_SPIKE_WINDOW_MS = 15.0
"""A running median of this length removes pulses of under half of it, and keeps edges."""
_SPIKE_SURROUND_MS = 40.0
_SPIKE_STEEPNESS = 6.0
"""A spike is this many times steeper than its surroundings."""
_TAIL_MS = 30.0
"""A pacing electrode's polarisation is assumed to decay with this time constant."""
_SINC_LOBES = 6


def samples_in(duration_ms: float, rate_hz: float) -> int:
    """Returns the number of samples in a duration, which is at least one."""
    return max(1, round(duration_ms * rate_hz / 1000))


def spatial_rms(signals: Array) -> Array:
    return np.sqrt(np.mean(np.square(signals), axis=0))


def smoothed(signals: Array, rate_hz: float, sigma_ms: float) -> Array:
    return ndimage.gaussian_filter1d(signals, sigma_ms * rate_hz / 1000, mode="nearest")


def upsampled(signals_mv: Array, factor: int) -> Array:
    """Puts `factor` - 1 band-limited samples between each two, which stay as they are."""
    from scipy import signal

    offsets = np.arange(-_SINC_LOBES * factor, _SINC_LOBES * factor + 1)
    taps = np.sinc(offsets / factor) * np.kaiser(len(offsets), 5.0)
    # Each phase must pass a constant unchanged, or an electrode's offset would become a ripple.
    taps /= factor * np.bincount(offsets % factor, taps)[offsets % factor]
    fine_mv = signal.resample_poly(signals_mv, factor, 1, axis=1, window=taps, padtype="edge")
    return np.asarray(fine_mv[:, : factor * (signals_mv.shape[1] - 1) + 1])


def slopes_per_ms(signals: Array, rate_hz: float, sigma_ms: float) -> Array:
    return np.gradient(smoothed(signals, rate_hz, sigma_ms), 1000 / rate_hz, axis=-1)


def white_noise_mv(signals_mv: Array) -> float:
    """Estimates a sample's noise. Third differences hold 20 times its power, and little wave."""
    return float(np.median(spatial_rms(np.diff(signals_mv, 3))) / np.sqrt(20))


def remove_spikes(signals_mv: Array, rate_hz: float) -> tuple[Array, list[slice]]:
    """Returns the signals with only pacing spikes and their tails removed, and the spikes."""
    width = samples_in(_SPIKE_WINDOW_MS, rate_hz) | 1
    medians_mv = np.array([ndimage.median_filter(row, width, mode="mirror") for row in signals_mv])
    steps_mv = spatial_rms(np.diff(signals_mv, prepend=signals_mv[:, :1]))
    wave_steps_mv = spatial_rms(np.diff(medians_mv, prepend=medians_mv[:, :1]))
    around_mv = ndimage.median_filter(steps_mv, samples_in(_SPIKE_SURROUND_MS, rate_hz) | 1)
    spikes = (
        (steps_mv > _SPIKE_STEEPNESS * around_mv)
        & (steps_mv > 3 * wave_steps_mv)
        & (steps_mv > 0.5 * np.quantile(wave_steps_mv, 0.99))
    )
    spikes = ndimage.binary_dilation(spikes, iterations=width // 2 or 1)
    bridged_mv = np.where(spikes, medians_mv, signals_mv)
    decay = np.exp(-np.arange(samples_in(6 * _TAIL_MS, rate_hz)) * 1000 / rate_hz / _TAIL_MS)
    spans = [spike for (spike,) in ndimage.find_objects(ndimage.label(spikes)[0])]
    for spike in spans:
        before, length = spike.start - 1, spike.stop - spike.start + 1
        if before < length or spike.stop == len(spikes):
            continue
        earlier_mv, before_mv, after_mv = medians_mv[:, [before - length, before, spike.stop]].T
        step_mv = after_mv - before_mv
        # A step within a wave, or in noise, cannot be told from the wave itself.
        if spatial_rms(step_mv) > 3 * spatial_rms(before_mv - earlier_mv):
            bridged_mv[:, spike] = before_mv[:, None]
            tail_mv = bridged_mv[:, spike.stop : spike.stop + len(decay)]
            tail_mv -= step_mv[:, None] * decay[: tail_mv.shape[1]]
    return bridged_mv, spans


def remove_wander(signals_mv: Array, flat: Sequence[Array]) -> Array:
    """Subtracts a spline through `flat`, the sample numbers of a stretch before each beat.

    A high-pass filter would shift the ST segment; this leaves it as it was recorded.
    """
    from scipy.interpolate import CubicSpline

    knots, order = np.unique([row.mean() for row in flat], return_index=True)
    levels_mv = np.column_stack([signals_mv[:, flat[index]].mean(axis=1) for index in order])
    if len(knots) == 1:
        return signals_mv - levels_mv
    spline = CubicSpline(knots, levels_mv, axis=1, bc_type="natural")
    samples = np.arange(signals_mv.shape[1])
    clipped = np.clip(samples, knots[0], knots[-1])
    return signals_mv - spline(clipped) - spline(clipped, 1) * (samples - clipped)
