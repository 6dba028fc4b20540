"""Mains hum, measured between the QRS complexes and subtracted.

A notch filter would ring after each QRS, and a sine that is fitted outside the QRS cannot.
"""

import numpy as np
from scipy import fft, ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import samples_in, smoothed

_MAINS_HZ = (50, 60)
_HARMONICS = 7
_DRIFT_SHARE = 0.012
"""The frequency may lie this share of its nominal value away from it."""
_SHORTEST_MS = 250.0
"""In a shorter recording, a QRS leaves too few quiet cycles to measure."""
_MIN_HUM_MV = 0.004
_PROMINENCE = 12.0
"""A line must have this many times the power of the frequencies around it."""
_WAVES_MS = 6.0
"""Smoothing by this keeps the P and T waves and little of the hum."""
_STEADY_MS = 400.0
"""The hum's size and phase are followed on this time scale."""
_BLOCK_MS = 50.0


def remove_mains(signals_mv: Array, rate_hz: float) -> tuple[Array, int | None]:
    """Returns the signals, with only leads that hum changed, and any mains frequency found."""
    if signals_mv.shape[1] < samples_in(_SHORTEST_MS, rate_hz) or rate_hz < 110:
        return signals_mv, None
    high_mv, quiet = _high_pass(signals_mv, rate_hz)
    mains_hz, lines = _find_lines(high_mv, quiet, rate_hz)
    if not lines:
        return signals_mv, None
    cleaned_mv = signals_mv.copy()
    # Strong hum hides the edges of the QRS from the first pass.
    for _ in range(2):
        for line_hz, rows in lines:
            cleaned_mv[rows] -= _hum_mv(high_mv[rows], quiet, rate_hz, line_hz)
        high_mv, quiet = _high_pass(cleaned_mv, rate_hz)
    return cleaned_mv, mains_hz


def _high_pass(signals_mv: Array, rate_hz: float) -> tuple[Array, Array]:
    """Returns the signals less their slow waves, and a weight that is zero round QRS and spikes."""
    high_mv = signals_mv - smoothed(signals_mv, rate_hz, _WAVES_MS)
    subset_mv = high_mv[:: 1 + len(high_mv) // 32]
    size_mv = ndimage.maximum_filter1d(
        np.median(np.abs(subset_mv), axis=0), samples_in(40, rate_hz)
    )
    quiet = size_mv <= 2 * np.quantile(size_mv, 0.4) + _MIN_HUM_MV / 2
    edge = samples_in(2 * _WAVES_MS, rate_hz)
    quiet[:edge] = quiet[-edge:] = False
    return high_mv, smoothed(quiet.astype(float), rate_hz, _WAVES_MS) * quiet


def _find_lines(
    high_mv: Array, quiet: Array, rate_hz: float
) -> tuple[int, list[tuple[float, Array]]]:
    """Returns the likelier mains, and each harmonic that is present with the leads that hold it."""
    count = len(quiet)
    weights = quiet * np.hanning(count) ** 0.5
    if quiet.sum() < samples_in(_SHORTEST_MS / 2, rate_hz):
        return 0, []
    length = fft.next_fast_len(max(2 * count, samples_in(4000, rate_hz)), real=True)
    frequencies_hz = fft.rfftfreq(length, 1 / rate_hz)
    sizes_mv = np.abs(fft.rfft((high_mv * weights).astype(np.float32), length)) * 2 / weights.sum()
    half_band_hz = max(8.0, 8 * rate_hz / count)

    lines: dict[int, list[tuple[float, Array]]] = {mains_hz: [] for mains_hz in _MAINS_HZ}
    totals_mv = dict.fromkeys(_MAINS_HZ, 0.0)
    for mains_hz in _MAINS_HZ:
        for line_hz in mains_hz * np.arange(1, _HARMONICS + 1):
            if line_hz > 0.48 * rate_hz:
                break
            away_hz = np.abs(frequencies_hz - line_hz)
            near = np.flatnonzero(away_hz <= _DRIFT_SHARE * line_hz)
            peak = near[np.square(sizes_mv[:, near]).sum(axis=0).argmax()]
            around_mv = np.median(sizes_mv[:, away_hz <= half_band_hz], axis=1)
            size_mv = sizes_mv[:, peak]
            prominence = np.square(size_mv / (around_mv + 1e-12)) * (size_mv > _MIN_HUM_MV)
            # Among many leads, noise alone makes one or two prominent.
            if np.mean(prominence > _PROMINENCE) >= 0.25 or prominence.max() > 4 * _PROMINENCE:
                rows = np.flatnonzero((size_mv > 2 * around_mv) & (size_mv > _MIN_HUM_MV / 4))
                lines[mains_hz].append((float(frequencies_hz[peak]), rows))
                totals_mv[mains_hz] += size_mv[rows].sum()
    likelier = max(_MAINS_HZ, key=totals_mv.__getitem__)
    return likelier, lines[likelier]


def _hum_mv(high_mv: Array, quiet: Array, rate_hz: float, line_hz: float) -> Array:
    """Returns the sine of slowly changing size and phase that fits the quiet samples."""
    samples = np.arange(len(quiet))
    carrier = np.exp(2j * np.pi * line_hz / rate_hz * samples)
    block = samples_in(_BLOCK_MS, rate_hz)

    def local_sum(values: Array) -> Array:
        sums = np.add.reduceat(values, samples[::block], axis=-1)
        return ndimage.gaussian_filter1d(sums, _STEADY_MS / _BLOCK_MS, mode="constant")

    phasors = 2 * local_sum(high_mv * (quiet * carrier.conj())) / (local_sum(quiet) + 1e-3)
    middles = samples[::block] + block / 2
    phasors = np.array([np.interp(samples, middles, row) for row in phasors])
    high_pass_gain = 1 - np.exp(-0.5 * (2 * np.pi * line_hz * _WAVES_MS / 1000) ** 2)
    return (phasors * carrier).real / high_pass_gain
