"""Stretches that hold no ECG: calibration pulses, clipping, dropouts and missing values."""

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import samples_in

_PULSE_MS = (40.0, 1100.0)
_MIN_PULSE_MV = 0.2
_EDGE_MS = 6.0
"""A pulse's edge may take twice this time, after the device's low-pass filter."""
_CLIPPED_MS = 8.0
_DROPOUT_MS = 1500.0
"""A lead that holds one value for this long has missed a beat."""


def _runs(mask: Array) -> list[tuple[int, int]]:
    """Returns the start and stop of each stretch that is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def bridge_gaps(signals_mv: Array, gaps: Array) -> Array:
    """Draws straight lines across the gaps. A lead that is all gap becomes zero."""
    filled_mv = np.where(gaps, 0.0, signals_mv)
    for row in np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1)):
        missing, known = np.flatnonzero(gaps[row]), np.flatnonzero(~gaps[row])
        filled_mv[row, missing] = np.interp(missing, known, signals_mv[row, known])
    return filled_mv


def calibration_pulses(signals_mv: Array, rate_hz: float) -> tuple[Array, int]:
    """Marks the samples in square pulses of one height in most leads, and counts the pulses."""
    count, half = signals_mv.shape[1], samples_in(_EDGE_MS, rate_hz)
    subset_mv = signals_mv[:: 1 + len(signals_mv) // 32]
    padded_mv = np.pad(subset_mv, ((0, 0), (half, half)), mode="edge")
    steps_mv = padded_mv[:, 2 * half :] - padded_mv[:, : -2 * half]
    step_mv = np.median(steps_mv, axis=0)
    is_shared = np.mean(np.abs(steps_mv - step_mv) < 0.2 * np.abs(step_mv), axis=0) >= 0.65
    edges = [
        start + int(np.abs(step_mv[start:stop]).argmax())
        for start, stop in _runs(is_shared & (np.abs(step_mv) > _MIN_PULSE_MV))
    ]
    pulses = np.zeros(count, dtype=bool)
    if not edges:
        return pulses, 0

    level_mv = np.median(subset_mv - np.median(subset_mv, axis=1, keepdims=True), axis=0)
    shortest, longest = (samples_in(length_ms, rate_hz) for length_ms in _PULSE_MS)
    pulse_count = 0
    # The file's ends may cut a pulse, so they count as edges.
    for rise, fall in zip([0, *edges], [*edges, count - 1], strict=True):
        heights_mv = np.array([step_mv[rise], -step_mv[fall]])[[rise in edges, fall in edges]]
        height_mv, top_mv = heights_mv.mean(), level_mv[rise + 2 * half : fall - half]
        if not shortest <= fall - rise <= longest or not len(top_mv):
            continue
        low, middle, high = np.quantile(top_mv, [0.15, 0.5, 0.85]) / (height_mv or np.inf)
        if np.ptp(heights_mv) < 0.3 * abs(height_mv) and abs(high - low) < 0.2 < middle - 0.4:
            pulses[max(rise - 3 * half, 0) : fall + 4 * half] = True
            pulse_count += 1
    # Devices pad a pulse with zeros, which meet the ECG in a step.
    return ndimage.binary_propagation(pulses, mask=pulses | _all_held(subset_mv)), pulse_count


def dropouts(signals_mv: Array, rate_hz: float) -> Array:
    """Marks, as leads × samples, where a lead holds one value for longer than a beat."""
    held = np.diff(signals_mv, prepend=signals_mv[:, :1]) == 0
    shortest, resting = samples_in(_DROPOUT_MS, rate_hz), _all_held(signals_mv)
    stuck = np.zeros_like(held)
    for row in np.flatnonzero(held.sum(axis=1) >= shortest):
        for start, stop in _runs(held[row]):
            if stop - start >= shortest and not resting[start:stop].all():
                stuck[row, start:stop] = True
    return stuck


def clipping(signals_mv: Array, rate_hz: float) -> Array:
    """Marks, as leads × samples, where a lead runs into its extreme value and stays there."""
    shortest, beside = max(samples_in(_CLIPPED_MS, rate_hz), 3), samples_in(4, rate_hz)
    clipped = np.zeros(signals_mv.shape, dtype=bool)
    for rails_mv in (signals_mv.min(axis=1), signals_mv.max(axis=1)):
        at_rail = signals_mv == rails_mv[:, None]
        for row in np.flatnonzero(at_rail.sum(axis=1) >= shortest):
            lead_mv, rail_mv = signals_mv[row], rails_mv[row]
            span_mv = np.ptp(lead_mv)
            # A computed lead can rest at zero, and never cross it.
            if span_mv == 0 or abs(rail_mv) < 0.1 * span_mv:
                continue
            # Rounding also flattens a peak, but leaves no corner beside it.
            steps_mv = np.abs(np.diff(lead_mv))
            corner_mv = max(0.03 * span_mv, 8 * steps_mv[steps_mv > 0].min())
            for start, stop in _runs(at_rail[row]):
                sides_mv = lead_mv.take([start - beside, stop - 1 + beside], mode="clip")
                if stop - start >= shortest and np.abs(sides_mv - rail_mv).max() > corner_mv:
                    clipped[row, start:stop] = True
    return clipped & ~ndimage.binary_dilation(_all_held(signals_mv)) if clipped.any() else clipped


def _all_held(signals_mv: Array) -> Array:
    """Marks the samples at which nearly every lead repeats a neighbouring value."""
    held = np.mean(np.diff(signals_mv) == 0, axis=0) > 0.9
    return np.append(held, False) | np.insert(held, 0, False)
