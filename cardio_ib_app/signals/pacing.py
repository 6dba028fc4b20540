"""Pacing spikes that a recorder has widened: to a square pulse, or to a blip at a low rate."""

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import samples_in, spatial_rms

_PULSE_MS = (8.0, 36.0)
_EDGE_MS = 4.0
_EDGE_STEEPNESS = 4.0
"""A pulse's edge is this many times steeper than the signal on either side of it."""
_BLIP_MS = 20.0
"""A blip and most of its ringing lie within this time of its peak."""
_SLOW_START_MS = 30.0
_SLOW_START_SHARE = 0.3
"""Paced muscle conducts slowly, so this soon after a spike the QRS is beneath this share."""
_PACED_QRS_MS = 150.0
_FEWEST_BLIPS = 3


def square_pulses(signals_mv: Array, rate_hz: float) -> list[slice]:
    """Returns the pulses that an amplifier makes when it holds a spike's value for a while."""
    edge = samples_in(_EDGE_MS, rate_hz)
    steps_mv = signals_mv[:, edge:] - signals_mv[:, :-edge]
    size_mv = spatial_rms(steps_mv)
    beside_mv = np.maximum(np.roll(size_mv, edge + 1), np.roll(size_mv, -edge - 1))
    is_edge = size_mv > np.maximum(_EDGE_STEEPNESS * beside_mv, np.quantile(size_mv, 0.98))
    shortest, longest = (samples_in(length_ms, rate_hz) for length_ms in _PULSE_MS)
    pulses: list[slice] = []
    for rise in np.flatnonzero(is_edge).tolist():
        # The QRS has begun when the pulse ends, so that edge stands out less.
        falls = -steps_mv[:, rise] @ steps_mv[:, rise + shortest : rise + longest + 1]
        is_new = not pulses or rise >= pulses[-1].stop
        if is_new and falls.max(initial=0) > 0.5 * np.square(steps_mv[:, rise]).sum():
            pulses.append(slice(rise, rise + shortest + int(falls.argmax()) + edge + 1))
    return pulses


def blips(signals_mv: Array, rate_hz: float) -> list[slice]:
    """Returns what a low sampling rate leaves of pacing spikes, if they recur.

    A blip is sharper than any part of the QRS that follows it. So is the small r wave of a left
    bundle branch block, but that runs straight into a steep S wave.
    """
    half, start = samples_in(_BLIP_MS, rate_hz), samples_in(_SLOW_START_MS, rate_hz)
    length = samples_in(_PACED_QRS_MS, rate_hz)
    if signals_mv.shape[1] < _FEWEST_BLIPS * 2 * length:
        return []
    sharpness = spatial_rms(ndimage.convolve1d(signals_mv, [1, -4, 6, -4, 1], axis=1))
    is_peak = sharpness == ndimage.maximum_filter1d(sharpness, 4 * start + 1)
    qrs_mv = np.quantile(
        spatial_rms(signals_mv[:, 2 * start :] - signals_mv[:, : -2 * start]), 0.98
    )
    found = []
    for at in np.flatnonzero(is_peak & (sharpness > 4 * np.median(sharpness))).tolist():
        if not start < at < len(sharpness) - length - 2:
            continue
        size_mv = spatial_rms(signals_mv[:, at : at + length + 2] - signals_mv[:, [at - start]])
        is_sharpest = sharpness[at] > 1.2 * sharpness[at + start + 1 : at + length + 2].max()
        starts_slowly = size_mv[half : start + 1].max() < _SLOW_START_SHARE * size_mv.max()
        precedes_qrs = size_mv.max() > max(0.5 * qrs_mv, 1.5 * size_mv[:half].max())
        if is_sharpest and starts_slowly and precedes_qrs:
            # The ringing before a blip can be sharper than the blip itself.
            peak = at + int(size_mv[:half].argmax())
            found.append(slice(peak - half, peak + half))
    return found if len(found) >= _FEWEST_BLIPS else []
