"""Finding the QRS complexes of a recording across all its leads, and grouping them by shape."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import samples_in, slopes_per_ms, smoothed, spatial_rms

_REFRACTORY_MS = 200.0
_LONGEST_PAUSE_MS = 2000.0
_MIN_QRS_SLOPE_SHARE = 0.33
"""P waves stay beneath this share of a typical QRS's slope envelope; steep T waves do not."""
_MIN_WIDE_SLOPE_SHARE = 0.15
_MIN_WIDE_SWING_SHARE = 0.4
"""A wide complex may be that much slower, if it swings by this share of what a typical QRS does."""
_SWING_SMOOTHING_MS = 18.0
_PRECEDES_MS = 300.0
_HALF_SHAPE_MS = 90.0
_LARGEST_SHIFT_MS = 60.0
_SHAPE_TOLERANCE = 0.5
"""Complexes of one shape differ by at most this share of the larger of them."""
_ONE_BEAT_MS = 700.0
_ONE_BEAT_SHAPE_TOLERANCE = 0.15
"""In so short a file, a second complex that is not a close copy of the first is its T wave."""


@dataclass(frozen=True, eq=False)
class WaveShape:
    """Steep waves that look alike: QRS complexes of one origin, or their T waves."""

    samples: Array
    """These are the samples of the same moment in each wave, in order."""
    sharpness: float
    swing: float
    """This is the slope of the coarsely smoothed wave, which grows with its height and width."""


def slope_envelope(signals_mv: Array, rate_hz: float) -> Array:
    """Returns how fast the leads change, whatever their signs, averaged over about a QRS."""
    return smoothed(spatial_rms(slopes_per_ms(signals_mv, rate_hz, 5.0)), rate_hz, 15.0)


def swing_envelope(signals_mv: Array, rate_hz: float) -> Array:
    """Returns how far the leads move in about a QRS, which is large for a wide, slow one too."""
    slopes = slopes_per_ms(signals_mv, rate_hz, _SWING_SMOOTHING_MS)
    return smoothed(spatial_rms(slopes), rate_hz, 15.0)


def first_complex(signals_mv: Array, rate_hz: float) -> int:
    """Returns a sample in the first wave too steep for a P wave. A later T may be steeper."""
    envelope = slope_envelope(signals_mv, rate_hz)
    rise = int(np.argmax(envelope >= _MIN_QRS_SLOPE_SHARE * envelope.max()))
    return rise + int(envelope[rise : rise + samples_in(60, rate_hz)].argmax())


def find_shapes(signals_mv: Array, rate_hz: float) -> list[WaveShape]:
    """Clusters the steep waves by matching each with a running mean of every shape so far."""
    slopes = slopes_per_ms(signals_mv, rate_hz, 6.0)
    curvature = smoothed(spatial_rms(np.gradient(slopes, axis=1)), rate_hz, 15.0)
    is_short = signals_mv.shape[1] < samples_in(_ONE_BEAT_MS, rate_hz)
    tolerance = _ONE_BEAT_SHAPE_TOLERANCE if is_short else _SHAPE_TOLERANCE
    half, shift = samples_in(_HALF_SHAPE_MS, rate_hz), samples_in(_LARGEST_SHIFT_MS, rate_hz)
    margin = half + shift
    padded = np.pad(slopes, ((0, 0), (margin, margin)))

    swing = swing_envelope(signals_mv, rate_hz)
    peaks = _envelope_peaks(slope_envelope(signals_mv, rate_hz), swing, rate_hz)
    templates: list[Array] = []
    groups: list[list[int]] = []
    # A complex that the file's edge cuts makes a poor template, so those come last.
    for peak in sorted(peaks, key=lambda at: not half <= at < slopes.shape[1] - half):
        stretch = padded[:, peak : peak + 2 * margin + 1]
        matches = [_match_template(stretch, template) for template in templates]
        best = min(range(len(matches)), key=lambda index: matches[index][0], default=None)
        if best is None or matches[best][0] > tolerance:
            templates.append(stretch[:, shift:-shift].copy())
            groups.append([peak])
            continue
        offset = matches[best][1]
        groups[best].append(int(np.clip(peak + offset - shift, 0, slopes.shape[1] - 1)))
        member = stretch[:, offset : offset + 2 * half + 1]
        templates[best] += (member - templates[best]) / len(groups[best])
    return [
        WaveShape(np.unique(group), *np.median([curvature[group], swing[group]], axis=1).tolist())
        for group in groups
    ]


def dominant_shape(shapes: list[WaveShape], rate_hz: float) -> WaveShape:
    """Returns the sharpest common shape, as T waves and bigeminy are as frequent as sinus beats."""
    most = max(len(shape.samples) for shape in shapes)
    common = [shape for shape in shapes if len(shape.samples) >= 0.6 * most]

    def is_atrial(shape: WaveShape) -> bool:
        """An atrial pacing artefact can be sharper than the far larger QRS that follows it."""
        larger = [other.samples for other in shapes if other.swing > 3 * shape.swing]
        ahead_ms = (np.concatenate([[], *larger]) - shape.samples[:, None]) * 1000 / rate_hz
        return bool(((ahead_ms > 0) & (ahead_ms < _PRECEDES_MS)).any(axis=1).mean() > 0.5)

    return max(common, key=lambda shape: (not is_atrial(shape), shape.sharpness))


def _envelope_peaks(envelope: Array, swing: Array, rate_hz: float) -> list[int]:
    def share_of_typical(values: Array) -> Array:
        # Neither one artefact nor one large ectopic beat moves the median of the local maxima.
        maxima = ndimage.maximum_filter1d(values, samples_in(_LONGEST_PAUSE_MS, rate_hz))
        return values / max(np.median(maxima), 1e-30)

    slope_share = share_of_typical(envelope)
    is_large = share_of_typical(swing) >= _MIN_WIDE_SWING_SHARE
    is_steep = slope_share >= np.where(is_large, _MIN_WIDE_SLOPE_SHARE, _MIN_QRS_SLOPE_SHARE)
    refractory = samples_in(_REFRACTORY_MS, rate_hz)
    highest = envelope == ndimage.maximum_filter1d(envelope, 2 * refractory + 1)
    peaks = np.flatnonzero(highest & is_steep)
    return peaks[np.diff(peaks, prepend=-refractory) >= refractory].tolist()


def _match_template(stretch: Array, template: Array) -> tuple[float, int]:
    """Returns the least relative difference of `template` from a part of `stretch`, and where."""
    products = sum(np.correlate(row, part) for row, part in zip(stretch, template, strict=True))
    powers = np.convolve(np.square(stretch).sum(axis=0), np.ones(template.shape[1]), "valid")
    template_power = np.square(template).sum()
    larger = np.maximum(np.maximum(powers, template_power), 1e-30)
    differences = (powers + template_power - 2 * products) / larger
    offset = int(differences.argmin())
    return float(np.sqrt(max(differences[offset], 0))), offset
