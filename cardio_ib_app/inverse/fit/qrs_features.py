"""A 12-lead QRS as the reader sees it, whatever its gain and its sampling rate."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.leads import LIMB_FROM_I_AND_II

_FRAME_MS = 2.0
FRAMES_MS = np.arange(-30.0, 200.0, _FRAME_MS)
"""A QRS is given at these times from its onset."""

_SMOOTHING_MS = 3.5
"""This leaves little that a recording at 100 Hz lacks."""
_ONSET_SHARE = 0.1
_LONGEST_RISE_MS = 140.0
_TIMES_MS = np.append(np.arange(-21.0, 99.0, 3.0), np.arange(99.0, 180.0, 6.0))
_BASELINE_MS = -15.0
_FIRST_WAVE_MS = 70.0
_EARLY_MS = 35.0
_WAVE = 0.02
"""A deflection of this share of the QRS's peak counts as a wave."""
_SAMPLE_WEIGHT = 0.3
"""The samples are many and vary between healthy people, so the waves' measures count for more."""


def qrs_features(ecgs_mv: Array, shifts_ms: Array, stretches: Array | float = 1.0) -> Array:
    """Turns beats × leads I, II and V1 to V6 × `FRAMES_MS` into a row for each beat.

    The row holds measures of each lead's waves, and then samples of the leads. Sizes are
    compressed, as a small wave's sign matters more than a large one's height.
    """
    samples = _from_onset(ecgs_mv, shifts_ms, stretches)
    samples = samples - samples[..., _TIMES_MS < _BASELINE_MS].mean(axis=2, keepdims=True)
    leads = np.concatenate([LIMB_FROM_I_AND_II @ samples[:, :2], samples[:, 2:]], axis=1)
    outline = np.arcsinh(12 * leads[..., 3::2]).reshape(len(leads), -1) / 2
    return np.hstack([*_wave_measures(leads), _SAMPLE_WEIGHT * outline], dtype=np.float32)


def _wave_measures(leads: Array) -> list[Array]:
    """Measures the Q, R and S waves, with soft thresholds so that noise changes little."""
    is_first = _TIMES_MS < _FIRST_WAVE_MS
    before_r = expit(4 * (1 - np.maximum.accumulate(leads, axis=2) / _WAVE)) * is_first
    before_q = expit(2 * (2 + np.minimum.accumulate(leads, axis=2) / _WAVE)) * is_first
    q_wave = leads * before_r
    q_depth, height = q_wave.min(axis=2), np.abs(leads).max(axis=2) + 1.5 * _WAVE
    q_ms = expit(-4 - 5 * q_wave / _WAVE) @ np.gradient(_TIMES_MS)
    sizes = (
        10 * q_depth / height,
        40 * q_depth,
        30 * (leads * before_q).max(axis=2),
        30 * leads[..., _TIMES_MS < _EARLY_MS].max(axis=2),
        20 * leads.max(axis=2),
        20 * leads.min(axis=2),
    )
    return [np.sqrt(q_ms / 25), *(np.arcsinh(size) / 2 for size in sizes)]


def _from_onset(ecgs_mv: Array, shifts_ms: Array, stretches: Array | float) -> Array:
    """Samples each QRS at `_TIMES_MS` from its own onset, as shares of its peak."""
    smooth = ndimage.gaussian_filter1d(ecgs_mv, _SMOOTHING_MS / _FRAME_MS, mode="nearest")
    sizes = np.linalg.norm(smooth[..., FRAMES_MS < _LONGEST_RISE_MS], axis=1)
    peaks = sizes.max(axis=1) + 1e-30
    shares = sizes / peaks[:, None]
    # The onset is the last rise through its level before the QRS is large, which skips a P wave.
    is_before = (np.maximum.accumulate(shares, axis=1) < 3 * _ONSET_SHARE) & (shares < _ONSET_SHARE)
    before = np.max(np.arange(sizes.shape[1] - 1) * is_before[:, :-1], axis=1, keepdims=True)
    low, high = (np.take_along_axis(shares, before + step, 1) for step in (0, 1))
    onsets = before + np.clip((_ONSET_SHARE - low) / (high - low + 1e-9), 0, 1)
    times_ms = shifts_ms[:, None] + np.reshape(stretches, (-1, 1)) * _TIMES_MS
    places = np.clip(onsets + times_ms / _FRAME_MS, 0, len(FRAMES_MS) - 1.001)[:, None]
    first, second = (np.take_along_axis(smooth, places.astype(int) + step, 2) for step in (0, 1))
    return np.asarray((first + places % 1 * (second - first)) / peaks[:, None, None])
