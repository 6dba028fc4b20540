"""How probable each wrong wiring of the standard electrodes is, given the beat that they recorded.

A small network scores how much a beat looks rightly wired. Each wiring is undone in turn, and the
scores of the results, with the wirings' prior odds, give the probabilities.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import softmax

from cardio_ib_app.analysis.faults.whole_beat import WholeBeat
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.lead_names import CHEST_LEADS, STANDARD_ELECTRODES

_QRS_FRAMES_SD = np.linspace(-2.1, 2.1, 8)
"""The QRS is sampled at these multiples of its own spread in time."""
_T_FRAMES = np.array([0.65, 1.0])
"""The ST segment and T wave are sampled at these shares of the time to the T wave's peak."""
_SMALL_P, _SMALL_T = 0.03, 0.1
"""A wave of under this share of the QRS's size is mostly noise, and counts for less."""
_P, _QRS, _T = slice(0, 3), slice(3, 11), slice(11, 13)
_PAIRS = np.triu_indices(len(STANDARD_ELECTRODES))


@dataclass(frozen=True)
class Wiring:
    cause: str | None
    """This is the value of `trust.cause`, which is None for the right wiring."""
    places: tuple[tuple[str, str], ...]
    """Each misplaced cable is paired with the place on the body to which it was attached."""
    odds: float
    """These are the prior odds against the right wiring."""
    sign: int = 1

    @property
    def order(self) -> list[int]:
        """Returns the cable at each of the standard places."""
        cables = {place: cable for cable, place in self.places}
        return [STANDARD_ELECTRODES.index(cables.get(it, it)) for it in STANDARD_ELECTRODES]

    def applied(self, potentials: Array) -> Array:
        """Returns what the nine cables record of the potentials at the standard places."""
        return self.sign * potentials[..., np.argsort(self.order), :]

    def undone(self, potentials: Array) -> Array:
        return self.sign * potentials[..., self.order, :]


def _swap(first: str, second: str) -> tuple[tuple[str, str], ...]:
    return (first, second), (second, first)


# Swaps are made in about one recording in fifty, and mostly between neighbours.
WIRINGS = (
    Wiring(None, (), 1.0),
    Wiring("swapped_arms", _swap("RA", "LA"), 0.02),
    Wiring("swapped_left_arm_and_leg", _swap("LA", "LL"), 0.02),
    Wiring("swapped_right_arm_and_left_leg", _swap("RA", "LL"), 0.004),
    Wiring("rotated_limbs", (("RA", "LA"), ("LA", "LL"), ("LL", "RA")), 0.001),
    Wiring("rotated_limbs", (("RA", "LL"), ("LL", "LA"), ("LA", "RA")), 0.001),
    Wiring("inverted_polarity", (), 0.004, sign=-1),
    Wiring(
        "swapped_chest_electrodes", tuple(zip(CHEST_LEADS, CHEST_LEADS[::-1], strict=True)), 5e-4
    ),
    *(
        Wiring("swapped_chest_electrodes", _swap(f"V{a}", f"V{b}"), 2e-3 if b == a + 1 else 5e-4)
        for a, b in combinations(range(1, 7), 2)
    ),
)


def potentials_mv(leads_mv: Array) -> Array:
    """Returns the nine potentials against Wilson's terminal, from I, II and V1 to V6."""
    limbs_mv = np.vstack([np.zeros_like(leads_mv[0]), leads_mv[:2]])
    return np.vstack([limbs_mv - limbs_mv.mean(axis=0), leads_mv[2:]])


def frames(beat: WholeBeat) -> Array:
    """Returns a beat of the nine potentials as frames of P, QRS and T, each wave of like size."""
    centre_ms, spread_ms = beat.qrs_spread_ms
    qrs = beat.at(centre_ms + spread_ms * _QRS_FRAMES_SD)
    size_mv = np.sqrt(np.mean(qrs**2)) + 1e-12

    def scaled(wave_mv: Array, small: float) -> Array:
        return wave_mv / np.sqrt(np.mean(wave_mv**2) + (small * size_mv) ** 2)

    t_wave_mv = beat.at(beat.t_peak_ms * _T_FRAMES)
    return np.hstack(
        [scaled(beat.p_wave_mv(), _SMALL_P), qrs / size_mv, scaled(t_wave_mv, _SMALL_T)]
    )


def without_p_wave(beats: Array) -> Array:
    beats = beats.copy()
    beats[..., _P] = 0
    return beats


def features(beats: Array, predictors: Array) -> Array:
    """Returns the network's inputs for `frames`, which may have leading axes.

    They are the frames, the correlations between the electrodes, and how far each electrode is
    from what `predictors` expect of it, given the others.
    """
    waves = beats[..., _QRS.start :]
    products = waves @ waves.mT / waves.shape[-1]
    sizes = np.sqrt(np.diagonal(products, axis1=-2, axis2=-1) + 0.003)
    correlations = products / (sizes[..., None] * sizes[..., None, :])
    misses = [
        np.log(np.mean((beats[..., wave] - predictors @ beats[..., wave]) ** 2, axis=-1) + 0.003)
        for wave in (_QRS, _T)
    ]
    flat = beats.reshape(*beats.shape[:-2], -1)
    return np.concatenate([flat, correlations[..., *_PAIRS], np.log(sizes), *misses], axis=-1)


def regression(covariance: Array, known: Array) -> Array:
    """Returns the weights that predict all nine potentials from those that `known` marks."""
    weights = np.zeros_like(covariance)
    inverse = np.linalg.inv(covariance[np.ix_(known, known)] + 1e-3 * np.eye(known.sum()))
    weights[:, known] = covariance[:, known] @ inverse
    return weights


def wiring_features(beats: Array, covariance: Array) -> Array:
    """Returns the features with each of `WIRINGS` undone, along a new second axis from the end."""
    places = np.arange(len(covariance))
    # The limbs sum to zero, so each is predicted from the chest alone.
    predictors = [
        regression(covariance, (places != at) & ((places > 2) | (at > 2))) for at in places
    ]
    undone = np.stack([wiring.undone(beats) for wiring in WIRINGS], axis=-3)
    return features(undone, np.array([rows[at] for at, rows in enumerate(predictors)]))


def wiring_probabilities(
    beats: Array, learnt: Mapping[str, Array], missing: Collection[str] = ()
) -> Array:
    """Returns the probability of each of `WIRINGS` for `frames`, which may have leading axes.

    Chest electrodes that are `missing` are predicted from the others, and are not accused.
    """
    if missing:
        known = ~np.isin(STANDARD_ELECTRODES, list(missing))
        beats = np.where(known[:, None], beats, regression(learnt["covariance"], known) @ beats)
    inputs = (wiring_features(beats, learnt["covariance"]) - learnt["mean"]) / learnt["sd"]
    hidden = np.maximum(inputs @ learnt["hidden_weights"] + learnt["hidden_biases"], 0)
    log_odds = hidden @ learnt["output_weights"] + np.log([wiring.odds for wiring in WIRINGS])
    unseen = [any(cable in missing for cable, _ in wiring.places) for wiring in WIRINGS]
    return np.asarray(softmax(np.where(unseen, -np.inf, log_odds), axis=-1))
