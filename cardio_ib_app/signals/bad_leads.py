"""The detection of bad leads. The limits are wide, since a good lead must never be lost."""

import numpy as np
from scipy.spatial.distance import cdist

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import smoothed

_FLAT_SHARE, _VEST_FLAT_SHARE = 0.02, 0.005
"""A flat lead spans under this share of a typical one. A vest's may lie beside the reference."""
_MAX_SPAN_RATIO = 25.0
_MAX_NOISE_RATIO = 5.0
"""A noisy lead has this many times a typical lead's noise."""
_NOISE_SHARE = 0.04
"""Noise beneath this share of a lead's span does no harm, however clean the others are."""
_NEIGHBOURS = 6
_MIN_VEST_ELECTRODES = 24
"""Fewer electrodes lie too far apart to predict each other."""
_OUTLIER_SCORE = 3.0
"""Good leads mostly score under 1.3, but one right over a paced site can pass 2."""


def flat_leads(signals_mv: Array, rate_hz: float, unipolar: bool) -> Array:
    spans_mv = np.ptp(smoothed(signals_mv, rate_hz, 4.0), axis=1)
    share = _VEST_FLAT_SHARE if unipolar else _FLAT_SHARE
    return spans_mv <= share * np.quantile(spans_mv, 0.6) + 1e-9


def noisy_leads(signals_mv: Array, rate_hz: float, unipolar: bool) -> Array:
    signals_mv = signals_mv - signals_mv.mean(axis=1, keepdims=True)
    if unipolar:
        signals_mv = signals_mv - np.median(signals_mv[:: 1 + len(signals_mv) // 32], axis=0)
    smooth_mv = smoothed(signals_mv, rate_hz, 3.0)
    noise_mv = 1.48 * np.median(np.abs(signals_mv - smooth_mv), axis=1)
    spans_mv = np.ptp(smooth_mv, axis=1)
    typical_mv = np.median(spans_mv)
    is_noisy = noise_mv > _MAX_NOISE_RATIO * np.quantile(noise_mv, 0.4)
    is_noisy &= noise_mv > _NOISE_SHARE * np.maximum(spans_mv, typical_mv)
    return is_noisy | (spans_mv > _MAX_SPAN_RATIO * typical_mv)


def unlike_neighbours(beat_mv: Array, positions_mm: Array) -> list[int]:
    """Returns the rows that miss the map of the others by far more than their neighbours vary."""
    rows = np.flatnonzero(np.isfinite(positions_mm).all(axis=1))
    if len(np.unique(positions_mm[rows], axis=0)) < _MIN_VEST_ELECTRODES:
        return []
    beat_mv = beat_mv[rows, :: 1 + beat_mv.shape[1] // 150]
    beat_mv = beat_mv - np.median(beat_mv, axis=0)
    floor_mv = 0.3 * np.median(np.linalg.norm(beat_mv, axis=1)) + 1e-12
    distances_mm = cdist(positions_mm[rows], positions_mm[rows])
    # This is kriging with a linear variogram. Its inverse gives every leave-one-out error at once.
    inverse = np.linalg.inv(100 * distances_mm.max() - distances_mm + np.eye(len(rows)))
    np.fill_diagonal(distances_mm, np.inf)
    outliers: list[int] = []
    good = np.arange(len(rows))
    while len(outliers) <= len(rows) // 4:
        residuals_mv = inverse[good] @ beat_mv / inverse[good, good, None]
        nearest = np.argpartition(distances_mm[good], _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        expected_mv = beat_mv[good] - residuals_mv
        spread_mv = np.linalg.norm(beat_mv[nearest] - expected_mv[:, None], axis=2)
        error_mv = np.linalg.norm(residuals_mv, axis=1)
        scores = error_mv / np.maximum(np.median(spread_mv, axis=1), floor_mv)
        if scores.max() < _OUTLIER_SCORE:
            return sorted(outliers)
        # Leads are dropped one at a time, since a bad lead makes its neighbours look wrong too.
        worst = good[np.argmax(error_mv * (scores >= _OUTLIER_SCORE))]
        outliers.append(int(rows[worst]))
        good = good[good != worst]
        distances_mm[:, worst] = np.inf
        inverse -= np.outer(inverse[worst], inverse[worst] / inverse[worst, worst])
    # So many outliers mean wrong positions, not bad leads, and the trust check reports those.
    return []
