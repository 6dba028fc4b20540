"""What a 12-lead QRS says of rhythm and scar, read by small networks that learnt from real people.

Twelve leads leave so much freedom that a fit without scar is nearly always as good as one with it.
The networks know which QRS complexes healthy people have, which settles what a fit cannot.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit, log_softmax

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.learnt import learnt_arrays
from cardio_ib_app.signals.leads import LIMB_FROM_I_AND_II

FRAME_MS = 2.0
FRAMES_MS = np.arange(-30.0, 200.0, FRAME_MS)
"""A QRS is given at these times from its onset."""
CLASSES = ("sinus", "lafb", "lpfb", "lbbb", "rbbb", "rbbb_lafb", "focal", "fusion")
SEGMENTS = 17
SCAR_PREVALENCE = 1 / 3
"""The chance of scar is calibrated for patients of whom this share has an infarct."""

_SAMPLES_MS = np.append(np.arange(-14.0, 92.0, 5.0), np.arange(100.0, 180.0, 12.0))
_SMOOTHING_MS = 3.5
"""This leaves little that a recording at 100 Hz lacks."""
_ONSET_SHARE = 0.1
_LONGEST_RISE_MS = 140.0
_COMPRESSION = 12.0
"""A small wave's sign matters more than a large one's height."""
_QUIET_LEAD = 0.05
_SHIFTS_MS = (-2.0, 0.0, 2.0)


@dataclass(frozen=True, eq=False)
class Reading:
    rhythm_log_probabilities: dict[str, float]
    """There is one for each of `CLASSES`."""
    scar_log_odds: float
    segment_chances: Array
    """The probability that each AHA segment holds scar, if there is any."""


def read_qrs(ecg_mv: Array) -> Reading:
    """Reads leads I, II and V1 to V6 at `FRAMES_MS`."""
    arrays, shifts_ms = learnt_arrays("ecg-reader"), np.array(_SHIFTS_MS)
    features = qrs_features(np.repeat(ecg_mv[None], len(shifts_ms), axis=0), shifts_ms)
    scar, segments, rhythms = split_outputs(network_outputs(arrays, features).mean(axis=(0, 1)))
    slope, offset = arrays["scar calibration"]
    return Reading(
        dict(zip(CLASSES, log_softmax(rhythms).tolist(), strict=True)),
        float(slope * scar + offset),
        expit(segments),
    )


def network_outputs(arrays: dict[str, Array], features: Array) -> Array:
    """Returns the logits as networks × beats × outputs."""
    values = features
    for layer in ("first", "second", "last"):
        values = values @ arrays[f"{layer} weights"].astype(np.float32) + arrays[f"{layer} biases"]
        values = values if layer == "last" else np.maximum(values, 0)
    return values


def split_outputs(outputs: Array) -> tuple[Array, Array, Array]:
    """Returns the logits of any scar, of each segment's, and of each class."""
    return outputs[..., 0], outputs[..., 1 : 1 + SEGMENTS], outputs[..., 1 + SEGMENTS :]


def qrs_features(ecgs_mv: Array, shifts_ms: Array, stretches: Array | float = 1.0) -> Array:
    """Turns beats × 8 leads × `FRAMES_MS` into rows that do not depend on the ECG's gain.

    Each of the 12 leads is sampled from the onset, once against the QRS's peak and once its own.
    """
    smooth = ndimage.gaussian_filter1d(ecgs_mv, _SMOOTHING_MS / FRAME_MS, mode="nearest")
    sizes = np.linalg.norm(smooth[..., FRAMES_MS < _LONGEST_RISE_MS], axis=1)
    peaks = sizes.max(axis=1) + 1e-30
    shares = np.pad(sizes / peaks[:, None], ((0, 0), (0, 1)), "edge")
    # The onset is the last rise through its level before the QRS is large, which skips a P wave.
    is_early = np.maximum.accumulate(shares, axis=1) < 3 * _ONSET_SHARE
    is_before = (is_early & (shares < _ONSET_SHARE))[:, :-1]
    before = np.max(np.arange(sizes.shape[1]) * is_before, axis=1)
    low, high = (np.take_along_axis(shares[:, step:], before[:, None], 1) for step in (0, 1))
    onsets = before[:, None] + np.clip((_ONSET_SHARE - low) / (high - low + 1e-9), 0, 1)
    times_ms = shifts_ms[:, None] + np.reshape(stretches, (-1, 1)) * _SAMPLES_MS
    places = np.clip(onsets + times_ms / FRAME_MS, 0, len(FRAMES_MS) - 1.001)[:, None]
    first, second = (np.take_along_axis(smooth, places.astype(int) + step, 2) for step in (0, 1))
    samples = (first + places % 1 * (second - first)) / peaks[:, None, None]
    leads = np.concatenate([LIMB_FROM_I_AND_II @ samples[:, :2], samples[:, 2:]], axis=1)
    own = leads / (np.abs(leads).max(axis=2, keepdims=True) + _QUIET_LEAD)
    features = [np.arcsinh(_COMPRESSION * leads) / 2, np.arcsinh(_COMPRESSION / 2 * own) / 2]
    return np.concatenate(features, axis=1).reshape(len(leads), -1).astype(np.float32)
