"""Which steep waves are heartbeats, and which of those share a shape."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.complexes import WaveShape, dominant_shape, slope_envelope
from cardio_ib_app.signals.filters import samples_in, slopes_per_ms

_REFRACTORY_MS = 270.0
"""No beat follows another sooner, so a wave this close before a QRS is a P wave or an artefact."""
_T_WAVE_MS = 360.0
_LATE_T_WAVE_MS = 560.0
_SHARP_SHARE = 0.45
"""A T wave with this share of the dominant QRS's sharpness comes early."""
_EARLY_SLOPE_SHARE = 0.33
_HALF_MS = 80.0
_SHIFT_MS = 60.0
_MIN_SPREAD_SHARE = 0.2
"""A beat moves most leads by this share of what the dominant one does. An artefact moves few."""
_DOMINANT_CORRELATION = 0.85
_PREMATURE_CORRELATION = 0.95
_GROUP_CORRELATION = 0.8
"""These three limits are correlations of the slopes, in the median lead."""
_PREMATURE_SHARE = 0.9


def group_beats(signals_mv: Array, rate_hz: float, shapes: list[WaveShape]) -> list[Array]:
    """Returns the dominant beats' samples, then each ectopic shape's, from the commonest."""
    dominant = dominant_shape(shapes, rate_hz)
    if len(shapes) == 1:
        return [dominant.samples]
    half, shift = samples_in(_HALF_MS, rate_hz), samples_in(_SHIFT_MS, rate_hz)
    slopes = slopes_per_ms(signals_mv, rate_hz, 6.0)
    padded = np.pad(slopes, ((0, 0), (half + shift, half + shift)))

    def around(sample: int, margin: int = 0) -> Array:
        return padded[:, sample + shift - margin : sample + shift + 2 * half + margin + 1]

    dominant_slopes = np.median([around(sample) for sample in dominant.samples], axis=0)
    groups: list[list[int]] = []
    for sample in _ectopic_candidates(signals_mv, rate_hz, shapes, dominant):
        # A complex that the file's edge cuts differs in shape for no other reason.
        is_cut = not half + shift <= sample < slopes.shape[1] - half - shift
        if is_cut or not _is_heartbeat(around(sample), dominant_slopes):
            continue
        stretch = around(sample, shift)
        # Noise distorts a beat that comes on time, so an early one need differ less.
        is_early = _is_premature(sample, dominant.samples)
        most_alike = _PREMATURE_CORRELATION if is_early else _DOMINANT_CORRELATION
        if _best_correlation(stretch, dominant_slopes)[0] > most_alike:
            continue
        matches = [_best_correlation(stretch, around(group[0])) for group in groups]
        if matches and max(matches)[0] > _GROUP_CORRELATION:
            groups[matches.index(max(matches))].append(sample + max(matches)[1] - shift)
        else:
            groups.append([sample])
    return [dominant.samples, *map(np.array, sorted(groups, key=len, reverse=True))]


def _ectopic_candidates(
    signals_mv: Array, rate_hz: float, shapes: list[WaveShape], dominant: WaveShape
) -> list[int]:
    """Returns the waves of other shapes that are neither the P wave nor the T wave of a beat."""
    envelope = slope_envelope(signals_mv, rate_hz)
    # So soon after a beat, a slow wave is its T wave or a movement, however large.
    slowest_early = _EARLY_SLOPE_SHARE * np.median(envelope[dominant.samples])
    waves = [(int(at), shape) for shape in shapes for at in shape.samples]
    beats: list[tuple[int, WaveShape]] = []
    for sample, shape in sorted(waves, key=lambda wave: wave[0]):
        last, last_shape = beats[-1] if beats else (0, None)
        lag_ms = (sample - last) * 1000 / rate_hz
        ahead_ms = (dominant.samples - sample) * 1000 / rate_hz
        is_sharp = shape.sharpness > _SHARP_SHARE * dominant.sharpness
        if shape is dominant:
            is_beat = True
        elif ((ahead_ms > 0) & (ahead_ms < _REFRACTORY_MS)).any():
            is_beat = False
        elif lag_ms > _LATE_T_WAVE_MS or (is_sharp and (lag_ms > _T_WAVE_MS or not beats)):
            is_beat = True
        elif lag_ms < _T_WAVE_MS and envelope[sample] < slowest_early:
            is_beat = False
        elif last_shape is dominant:
            # A T wave follows every beat, and an ectopic beat only some.
            lagged = envelope.take(dominant.samples + sample - last, mode="clip")
            is_beat = np.quantile(lagged, 0.25) < 0.4 * envelope[sample] and len(lagged) > 2
        else:
            is_beat = shape is last_shape
        if is_beat:
            beats.append((sample, shape))
    kinds = [shape for _, shape in beats]
    return [
        sample
        for sample, shape in beats
        if shape is not dominant and kinds.count(shape) >= len(shape.samples) / 2
    ]


def _is_premature(sample: int, dominant: Array) -> bool:
    earlier = dominant[dominant < sample]
    if len(dominant) < 3 or not len(earlier):
        return False
    return bool(sample - earlier[-1] < _PREMATURE_SHARE * np.median(np.diff(dominant)))


def _is_heartbeat(slopes: Array, dominant_slopes: Array) -> bool:
    """Rejects a loose electrode, which moves one lead or all alike, and a lasting step."""

    def spread(values: Array) -> float:
        return float(np.median(np.linalg.norm(values - np.median(values, axis=0), axis=1)))

    returns = np.abs(slopes.sum(axis=1)).sum() < 0.85 * np.abs(slopes).sum()
    return bool(returns) and spread(slopes) > _MIN_SPREAD_SHARE * spread(dominant_slopes)


def _best_correlation(stretch: Array, template: Array) -> tuple[float, int]:
    """Returns the median lead's correlation where `template` best fits `stretch`, and where."""
    parts = np.lib.stride_tricks.sliding_window_view(stretch, template.shape[1], axis=1)
    products = np.einsum("lot,lt->lo", parts, template)
    powers = np.einsum("lot,lot->lo", parts, parts) * np.square(template).sum(axis=1)[:, None]
    correlations = np.median(products / np.sqrt(powers + 1e-30), axis=0)
    return float(correlations.max()), int(correlations.argmax())
