"""Where one beat's baseline lies, and where its QRS and T wave begin and end."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import (
    samples_in,
    slopes_per_ms,
    smoothed,
    spatial_rms,
    white_noise_mv,
)

ONSET_SHARE = 0.06
"""The QRS begins where the spatial RMS rises through this share of its peak."""
_END_SHARE = 0.13
"""The QRS ends where the leads' speed falls beneath this share of its peak, and stays there."""
_END_HOLD_MS = 40.0
_SLUR_MS = 120.0
"""The QRS has not ended while its height would be covered in this time, as in a slurred R'."""
_LONGEST_QRS_MS = 240.0
_LOOK_BACK_MS = 200.0
_TACHYCARDIA_MS = 480.0
"""In a shorter cycle, the T wave of the beat before fills the stretch that is looked back over."""
_JUNCTION_LOOK_BACK_MS = 120.0
_BASELINE_MS = 16.0
_SHORTEST_P_MS = 90.0
_SMOOTHING_MS = 2.0
_DIP_MS = 12.0
"""The RMS can dip for this long between a Q wave and the R."""
_LARGEST_START = 0.15
"""A file that opens further from zero than this share of the QRS has offsets."""


@dataclass(frozen=True, eq=False)
class Qrs:
    """The limits of a QRS complex and its baseline, as sample numbers."""

    onset: float
    end: int
    isoelectric: Array
    """These samples before the onset give the baseline. There are none if the file's zero does."""
    starts_late: bool
    """The signals begin away from zero with no flat stretch, so the baseline is in doubt."""

    def baseline_mv(self, signals_mv: Array) -> Array:
        total_mv = signals_mv[:, self.isoelectric].sum(axis=1, keepdims=True)
        return total_mv / max(len(self.isoelectric), 1)


def delimit_qrs(
    signals_mv: Array,
    rate_hz: float,
    fiducial: int,
    given_baseline: Array | None = None,
    cycle: int | None = None,
) -> Qrs:
    """Delimits the complex at `fiducial`. `given_baseline` samples replace the baseline found.

    `cycle` is the number of samples since the beat before, if that has the same shape.
    """
    noise_mv = white_noise_mv(signals_mv)
    smooth_mv = smoothed(signals_mv, rate_hz, _SMOOTHING_MS)
    speed = _spatial_velocity(signals_mv, noise_mv, rate_hz)
    first = max(fiducial - samples_in(80, rate_hz), 0)
    near = speed[first : fiducial + samples_in(60, rate_hz)]
    steepest = first + int(near.argmax())
    rise = first + int(np.argmax(near >= 0.5 * near.max()))

    if cycle is not None and cycle < samples_in(_TACHYCARDIA_MS, rate_hz):
        flattest = _t_wave_junction(smooth_mv, speed, rate_hz, rise, steepest, cycle)
    else:
        flattest = _pr_segment(smooth_mv, speed, rate_hz, rise, steepest)
    body_mv = smooth_mv[:, rise : steepest + samples_in(60, rate_hz)] - smooth_mv[:, [flattest]]
    end = _qrs_end(speed, spatial_rms(body_mv).max(), rate_hz, rise, steepest)
    isoelectric, starts_late = _baseline_samples(
        signals_mv[:, : end + 1], noise_mv, rate_hz, flattest
    )

    start, baseline_mv = 0, 0.0
    # Smoothing leaves this share of the noise's power, and a measured baseline adds its own.
    noise_share = min(1.0, 1000 / (2 * np.sqrt(np.pi) * _SMOOTHING_MS * rate_hz))
    if len(isoelectric):
        start = isoelectric[0]
    if given_baseline is not None:
        isoelectric, starts_late = given_baseline, False
    if len(isoelectric):
        baseline_mv = signals_mv[:, isoelectric].mean(axis=1, keepdims=True)
        noise_share += 1 / len(isoelectric)
    size_mv = spatial_rms(smooth_mv[:, start : end + 1] - baseline_mv)
    onset = start + _qrs_onset(size_mv, noise_mv * np.sqrt(noise_share), rate_hz)
    return Qrs(onset, end, isoelectric, starts_late)


def t_wave_end(signals_mv: Array, rate_hz: float, qrs: Qrs, last: int) -> int:
    """Returns the first sample, up to `last`, after the T wave. The baseline must be zero."""
    first = qrs.end + samples_in(40, rate_hz)
    if first >= last:
        return last
    size_mv = spatial_rms(smoothed(signals_mv, rate_hz, 8.0))[first : last + 1]
    # The next P wave can outgrow a flat T wave, but comes late.
    peak = int(size_mv[: max(1, round(0.75 * len(size_mv)))].argmax())
    tail_mv = size_mv[peak:]
    settled = np.argmax(tail_mv <= tail_mv.min() + 0.05 * np.ptp(tail_mv))
    return min(first + peak + int(settled) + samples_in(20, rate_hz), last)


def _spatial_velocity(signals_mv: Array, noise_mv: float, rate_hz: float) -> Array:
    """Returns the spatial RMS of the leads' slopes, less the part that is noise."""
    sigma_ms = 3.0
    impulse = np.zeros(2 * samples_in(5 * sigma_ms, rate_hz) + 3)
    impulse[len(impulse) // 2] = noise_mv
    noise_power = np.square(slopes_per_ms(impulse, rate_hz, sigma_ms)).sum()
    power = np.square(spatial_rms(slopes_per_ms(signals_mv, rate_hz, sigma_ms)))
    return np.sqrt(np.maximum(power - noise_power, 0)) + 1e-12


def _pr_segment(smooth_mv: Array, speed: Array, rate_hz: float, rise: int, steepest: int) -> int:
    """Returns the middle of the PR segment: slow, near the earlier level, just before the QRS.

    Slowness alone would settle on a plateau within a wide QRS, or before the P wave.
    """
    first = max(rise - samples_in(_LOOK_BACK_MS, rate_hz), 0)
    early = slice(first, max(rise - samples_in(_LOOK_BACK_MS / 2, rate_hz), first + 1))
    stretch_mv = smooth_mv[:, first : steepest + samples_in(40, rate_hz)]
    distance_mv = spatial_rms(stretch_mv - np.median(smooth_mv[:, early], axis=1, keepdims=True))
    offset = 0.25 * distance_mv[: rise - first + 1] / max(distance_mv.max(), 1e-12)
    return _flattest(speed, rate_hz, first, steepest, offset, cost_per_100_ms=0.05)


def _t_wave_junction(
    smooth_mv: Array, speed: Array, rate_hz: float, rise: int, steepest: int, cycle: int
) -> int:
    """Returns where, in a tachycardia, the T wave of the beat before gives way to the QRS.

    No stretch is flat, and the slowest is often the top of that T wave. But the areas of the QRS
    and the T wave nearly cancel, so the mean over a cycle lies near the baseline.
    """
    start = max(min(rise - cycle // 2, len(speed) - cycle), 0)
    cycle_mv = smooth_mv[:, start : start + cycle]
    mean_mv = cycle_mv.mean(axis=1, keepdims=True)
    first = max(rise - samples_in(_JUNCTION_LOOK_BACK_MS, rate_hz), 0)
    distance_mv = spatial_rms(smooth_mv[:, first : rise + 1] - mean_mv)
    offset = distance_mv / max(spatial_rms(cycle_mv - mean_mv).max(), 1e-12)
    return _flattest(speed, rate_hz, first, steepest, offset, cost_per_100_ms=0.25)


def _flattest(
    speed: Array, rate_hz: float, first: int, steepest: int, offset: Array, cost_per_100_ms: float
) -> int:
    """Returns the sample from `first` with the least sum of speed, offset and time to the QRS."""
    mean_speed = ndimage.uniform_filter1d(speed, samples_in(_BASELINE_MS, rate_hz) | 1)
    before_ms = np.arange(len(offset))[::-1] * 1000 / rate_hz
    cost = mean_speed[first:][: len(offset)] / speed[steepest] + offset
    return first + int(np.argmin(cost + cost_per_100_ms * before_ms / 100))


def _baseline_samples(
    signals_mv: Array, noise_mv: float, rate_hz: float, flattest: int
) -> tuple[Array, bool]:
    """Returns the samples that give the baseline, and whether they are in doubt."""
    opening = np.arange(samples_in(4, rate_hz))
    opening_mv = signals_mv[:, opening].mean(axis=1, keepdims=True)
    level_mv = spatial_rms(opening_mv)[0]
    change_mv = spatial_rms(signals_mv - opening_mv)
    opens_at_zero = level_mv < 0.01 * change_mv.max() + 1.5 * noise_mv / np.sqrt(len(opening))
    # After a start at zero, a flat stretch too soon to follow a P wave is a slow start of the QRS.
    if opens_at_zero and flattest < samples_in(_SHORTEST_P_MS, rate_hz):
        return opening[:0], False
    half = samples_in(_BASELINE_MS / 2, rate_hz)
    if flattest >= 2 * half:
        return np.arange(flattest - half, min(flattest + half // 2 + 1, signals_mv.shape[1])), False

    # The file opens with the QRS. Its first samples hold noise and the start of the wave, so its
    # own zero is the better baseline unless they stand clear of both.
    if level_mv > 2 * change_mv[: samples_in(10, rate_hz) + 1].max():
        return opening, False
    if level_mv > _LARGEST_START * change_mv.max():
        return opening, True
    return opening[:0], False


def _qrs_onset(size_mv: Array, noise_mv: float, rate_hz: float) -> float:
    """Returns the last rise through the threshold that follows a pause and precedes the peak."""
    size_mv = np.sqrt(np.maximum(np.square(size_mv) - noise_mv**2, 0))
    peak_mv = size_mv.max()
    threshold_mv = min(max(ONSET_SHARE * peak_mv, 1.5 * noise_mv), 0.3 * peak_mv)
    above = np.flatnonzero(size_mv[: np.argmax(size_mv >= 0.3 * peak_mv) + 1] >= threshold_mv)
    pauses = np.flatnonzero(np.diff(above) > samples_in(_DIP_MS, rate_hz) + 1)
    crossing = int(above[pauses[-1] + 1] if len(pauses) else above[0])
    if crossing == 0:
        return 0.0
    return float(np.interp(threshold_mv, size_mv[crossing - 1 :][:2], [crossing - 1, crossing]))


def _qrs_end(speed: Array, height_mv: float, rate_hz: float, rise: int, steepest: int) -> int:
    hold = samples_in(_END_HOLD_MS, rate_hz)
    padded = np.concatenate([speed, np.zeros(hold)])
    ahead = np.lib.stride_tricks.sliding_window_view(padded, hold).max(axis=1)
    ahead = ahead[steepest : rise + samples_in(_LONGEST_QRS_MS, rate_hz)]
    peak = speed[rise : steepest + samples_in(60, rate_hz)].max()
    # A wide QRS can run into its T wave without slowing that far.
    threshold = max(min(_END_SHARE * peak, height_mv / _SLUR_MS), 1.3 * ahead.min())
    return min(steepest + int(np.argmax(ahead <= threshold)), len(speed) - 1)
