"""Telling bad leads from sound ones. The limits are wide: a sound lead must never be lost."""

import numpy as np
from scipy.spatial.distance import cdist

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.filters import smoothed

_FLAT_SHARE = {True: 0.005, False: 0.02}
"""Of a typical lead's span, on a vest and off it. A vest's lead may lie beside the reference."""
_WILD_SPAN = 25.0
_NOISIER = 5.0
"""How many times a typical lead's noise a noisy one has."""
_NOISE_SHARE = 0.04
"""Noise beneath this share of a lead's span does no harm, however clean the others are."""
_NEIGHBOURS = 6
_LEAST_VEST = 24
"""Fewer electrodes lie too far apart to predict each other."""
_UNLIKE = 3.0
"""Sound leads mostly score under 1.3, but one right over a paced site can pass 2."""


def flat_leads(signals_mv: Array, rate_hz: float, unipolar: bool) -> Array:
    swings_mv = np.ptp(smoothed(signals_mv, rate_hz, 4.0), axis=1)
    return np.asarray(swings_mv <= _FLAT_SHARE[unipolar] * np.quantile(swings_mv, 0.6) + 1e-9)


def noisy_leads(signals_mv: Array, rate_hz: float, unipolar: bool) -> Array:
    signals_mv = signals_mv - signals_mv.mean(axis=1, keepdims=True)
    if unipolar:
        signals_mv = signals_mv - np.median(signals_mv[:: 1 + len(signals_mv) // 32], axis=0)
    smooth_mv = smoothed(signals_mv, rate_hz, 3.0)
    noise_mv = 1.48 * np.median(np.abs(signals_mv - smooth_mv), axis=1)
    swings_mv = np.ptp(smooth_mv, axis=1)
    typical_mv = np.median(swings_mv)
    is_noisy = (noise_mv > _NOISIER * np.quantile(noise_mv, 0.4)) & (
        noise_mv > _NOISE_SHARE * np.maximum(swings_mv, typical_mv)
    )
    return np.asarray(is_noisy | (swings_mv > _WILD_SPAN * typical_mv))


def unlike_neighbours(beat_mv: Array, positions_mm: Array) -> list[int]:
    """The rows that miss the map of all the others by far more than their neighbours vary."""
    rows = np.flatnonzero(np.isfinite(positions_mm).all(axis=1))
    if len(np.unique(positions_mm[rows], axis=0)) < _LEAST_VEST:
        return []
    beat_mv = beat_mv[rows, :: 1 + beat_mv.shape[1] // 150]
    beat_mv = beat_mv - np.median(beat_mv, axis=0)
    least_mv = 0.3 * np.median(np.linalg.norm(beat_mv, axis=1)) + 1e-12
    distances_mm = cdist(positions_mm[rows], positions_mm[rows])
    # Kriging with a linear variogram. Its inverse gives every leave-one-out error at once.
    inverse = np.linalg.inv(100 * distances_mm.max() - distances_mm + np.eye(len(rows)))
    np.fill_diagonal(distances_mm, np.inf)
    found: list[int] = []
    sound = np.arange(len(rows))
    while len(found) <= len(rows) // 4:
        misses_mv = inverse[sound] @ beat_mv / inverse[sound, sound, None]
        nearest = np.argpartition(distances_mm[sound], _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        expected_mv = beat_mv[sound] - misses_mv
        spread_mv = np.linalg.norm(beat_mv[nearest] - expected_mv[:, None], axis=2)
        miss_mv = np.linalg.norm(misses_mv, axis=1)
        scores = miss_mv / np.maximum(np.median(spread_mv, axis=1), least_mv)
        if scores.max() < _UNLIKE:
            return sorted(found)
        # One at a time, since a bad lead makes its neighbours look wrong too.
        worst = sound[np.argmax(miss_mv * (scores >= _UNLIKE))]
        found.append(int(rows[worst]))
        sound = sound[sound != worst]
        distances_mm[:, worst] = np.inf
        inverse -= np.outer(inverse[worst], inverse[worst] / inverse[worst, worst])
    # So many point to wrong positions, not to bad leads. The trust check reports those.
    return []
