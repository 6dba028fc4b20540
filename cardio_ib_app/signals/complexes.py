"""Finding the QRS complexes of a recording across all its leads, and grouping them by shape."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import samples_in, slopes_per_ms, smoothed, spatial_rms

_REFRACTORY_MS = 200.0
_LONGEST_PAUSE_MS = 2000.0
_LEAST_STRENGTH = 0.33
"""Of a typical QRS. P waves stay beneath it; steep T waves do not."""
_HALF_SHAPE_MS = 90.0
_LARGEST_SHIFT_MS = 60.0
_SAME_SHAPE = 0.5
"""The largest difference between complexes of one shape, relative to the larger of them."""
_ONE_BEAT_MS = 700.0
_SAME_SHAPE_IN_ONE_BEAT = 0.15
"""In so short a file, a second complex that is not a close copy of the first is its T wave."""


@dataclass(frozen=True, eq=False)
class Shape:
    """Steep waves that look alike: QRS complexes of one origin, or their T waves."""

    samples: Array
    """The same moment in each of them, in order."""
    sharpness: float


def strength(signals_mv: Array, rate_hz: float) -> Array:
    """How fast the leads change, whatever their signs, averaged over about a QRS."""
    return smoothed(spatial_rms(slopes_per_ms(signals_mv, rate_hz, 5.0)), rate_hz, 15.0)


def first_complex(signals_mv: Array, rate_hz: float) -> int:
    """A sample in the first wave that is too steep for a P wave. A later T may be steeper."""
    level = strength(signals_mv, rate_hz)
    rise = int(np.argmax(level >= _LEAST_STRENGTH * level.max()))
    return rise + int(level[rise : rise + samples_in(60, rate_hz)].argmax())


def find_shapes(signals_mv: Array, rate_hz: float) -> list[Shape]:
    slopes = slopes_per_ms(signals_mv, rate_hz, 6.0)
    bends = smoothed(spatial_rms(np.gradient(slopes, axis=1)), rate_hz, 15.0)
    is_short = signals_mv.shape[1] < samples_in(_ONE_BEAT_MS, rate_hz)
    tolerance = _SAME_SHAPE_IN_ONE_BEAT if is_short else _SAME_SHAPE
    half, shift = samples_in(_HALF_SHAPE_MS, rate_hz), samples_in(_LARGEST_SHIFT_MS, rate_hz)
    margin = half + shift
    padded = np.pad(slopes, ((0, 0), (margin, margin)))

    peaks = _peaks(strength(signals_mv, rate_hz), rate_hz)
    templates: list[Array] = []
    groups: list[list[int]] = []
    # A complex that the file's edge cuts makes a poor template, so those come last.
    for peak in sorted(peaks, key=lambda at: not half <= at < slopes.shape[1] - half):
        stretch = padded[:, peak : peak + 2 * margin + 1]
        fits = [_best_fit(stretch, template) for template in templates]
        best = min(range(len(fits)), key=lambda index: fits[index][0], default=None)
        if best is None or fits[best][0] > tolerance:
            templates.append(stretch[:, shift:-shift].copy())
            groups.append([peak])
            continue
        offset = fits[best][1]
        groups[best].append(int(np.clip(peak + offset - shift, 0, slopes.shape[1] - 1)))
        member = stretch[:, offset : offset + 2 * half + 1]
        templates[best] += (member - templates[best]) / len(groups[best])
    return [Shape(np.unique(group), float(np.median(bends[group]))) for group in groups]


def dominant_shape(shapes: list[Shape]) -> Shape:
    """The sharpest of the common shapes: T waves and bigeminy are as frequent as the sinus QRS."""
    most = max(len(shape.samples) for shape in shapes)
    common = [shape for shape in shapes if len(shape.samples) >= 0.6 * most]
    return max(common, key=lambda shape: shape.sharpness)


def _peaks(level: Array, rate_hz: float) -> list[int]:
    # Neither one artefact nor one large ectopic beat moves the median of the local maxima.
    typical = np.median(ndimage.maximum_filter1d(level, samples_in(_LONGEST_PAUSE_MS, rate_hz)))
    refractory = samples_in(_REFRACTORY_MS, rate_hz)
    highest = level == ndimage.maximum_filter1d(level, 2 * refractory + 1)
    peaks = np.flatnonzero(highest & (level >= _LEAST_STRENGTH * typical))
    return peaks[np.diff(peaks, prepend=-refractory) >= refractory].tolist()


def _best_fit(stretch: Array, template: Array) -> tuple[float, int]:
    """The least relative difference of `template` from a part of `stretch`, and where it starts."""
    products = sum(np.correlate(row, part) for row, part in zip(stretch, template, strict=True))
    powers = np.convolve(np.square(stretch).sum(axis=0), np.ones(template.shape[1]), "valid")
    template_power = np.square(template).sum()
    larger = np.maximum(np.maximum(powers, template_power), 1e-30)
    differences = (powers + template_power - 2 * products) / larger
    offset = int(differences.argmin())
    return float(np.sqrt(max(differences[offset], 0))), offset
