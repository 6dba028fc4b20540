"""Finding which lead each of twelve unnamed signals is, from the limb leads' equations."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.filters import samples_in, white_noise_mv
from cardio_ib_app.signals.gaps import bridge_gaps, clipping, dropouts
from cardio_ib_app.signals.lead_names import CHEST_LEADS, INDEPENDENT_LEADS, LIMB_LEADS
from cardio_ib_app.signals.leads import LIMB_FROM_I_AND_II

_LIMB_ORDERS = (
    "I II III aVR aVL aVF",
    "aVL I -aVR II aVF III",  # Cabrera's
    "aVL I aVR II aVF III",
    "I II III -aVR aVL aVF",
    "I II III aVL aVR aVF",
    "I II III aVR aVF aVL",
    "I II III aVL aVF aVR",
    "aVR aVL aVF I II III",
    "aVF aVL aVR I II III",  # Alphabetical
)
_CHEST = " ".join(CHEST_LEADS)
_ORDERS = (
    *(f"{limbs} {_CHEST}" for limbs in _LIMB_ORDERS),
    *(f"{_CHEST} {limbs}" for limbs in _LIMB_ORDERS),
    f"I II {_CHEST} III aVR aVL aVF",  # The measured leads, then the computed ones
    f"I II III {_CHEST} aVR aVL aVF",
    f"I II III {_CHEST} aVF aVL aVR",  # Alphabetical, capitals first
    "I aVR V1 V4 II aVL V2 V5 III aVF V3 V6",  # Along the rows of a printout
)

_MIN_SAMPLES = 8
_MAX_SAMPLES = 60_000
_SMOOTHING_MS = 15.0
_WANDER_MS = 200.0
_FLAT_SHARE = 0.05
"""A lead smaller than this share of the median lead is not held to the equations."""
_LARGEST_MISFIT = 0.25
_MISFIT_MARGIN = 0.05
"""This misfit is allowed beyond the noise, for leads that were filtered or rounded one by one."""


@dataclass(frozen=True)
class LeadOrder:
    """The twelve leads as a file holds them. A minus sign marks one that is upside down."""

    labels: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label.removeprefix("-") for label in self.labels)

    @property
    def signs(self) -> Array:
        return np.array([-1.0 if label.startswith("-") else 1.0 for label in self.labels])

    @property
    def independent_rows(self) -> tuple[int, ...]:
        """Returns the rows of I, II and the chest leads, from which the others follow."""
        return tuple(map(self.names.index, INDEPENDENT_LEADS))

    def __str__(self) -> str:
        return ", ".join(self.labels)


@dataclass(frozen=True, eq=False)
class _Lead:
    wave_mv: Array
    noise_mv: float
    """This is the RMS of the white noise that is left in the wave."""


_COMMON_ORDERS = tuple(LeadOrder(tuple(order.split())) for order in _ORDERS)


def find_lead_order(signals_mv: Array, rate_hz: float, name: str) -> LeadOrder:
    """Returns the one common order in which the six limb leads are the right sums of I and II.

    Raises InputError if there is none, or if orders that mean different ECGs fit alike.
    """
    leads = _good_leads(signals_mv[:, :_MAX_SAMPLES], rate_hz)
    misfits = {order: _misfit(order, leads) for order in _COMMON_ORDERS}
    # Of orders that fit equally, as when aVR is flat, this takes the one listed first.
    best = min(misfits, key=lambda order: round(misfits[order], 4))
    advice = "Give the leads' names in the file's order (--lead-names)"
    if np.isinf(misfits[best]):
        raise InputError(
            f"{name} names no leads, and its 12 fit no common order of the standard leads: in "
            "none of them do the limb leads obey their equations, such as III = II - I. "
            f"{advice}. If they are a vest's, give its electrodes' names or numbers.",
            option="lead-names",
        )
    for order, misfit in misfits.items():
        if misfit <= _tie_limit(misfits[best]) and order.independent_rows != best.independent_rows:
            raise InputError(
                f"{name} names no leads, and its 12 fit two orders equally well: {best}; or "
                f"{order}. {advice}.",
                option="lead-names",
            )
    return best


def _tie_limit(misfit: float) -> float:
    """Returns the largest misfit that cannot be told from this one."""
    return 1.2 * misfit + 0.005


def _good_leads(signals_mv: Array, rate_hz: float) -> dict[int, _Lead]:
    """Returns the leads that hold an ECG, by row, without gaps, offsets, wander or fast noise."""
    gaps = np.isnan(signals_mv)
    filled_mv = bridge_gaps(signals_mv, gaps)
    gaps |= dropouts(filled_mv, rate_hz) | clipping(filled_mv, rate_hz)
    gaps = gaps[:, kept := ~gaps.all(axis=0)]
    rows = np.flatnonzero(gaps.sum(axis=1) < 0.5 * kept.sum())
    # The equations hold at every sample, so they outlast cuts and filters that all leads share.
    whole_mv = filled_mv[rows][:, kept][:, ~gaps[rows].any(axis=0)]
    if not whole_mv.size or whole_mv.shape[1] < _MIN_SAMPLES:
        return {}
    short, long = (samples_in(span_ms, rate_hz) | 1 for span_ms in (_SMOOTHING_MS, _WANDER_MS))
    waves_mv = ndimage.uniform_filter1d(whole_mv, short) - ndimage.uniform_filter1d(whole_mv, long)
    sizes_mv = waves_mv.std(axis=1)
    is_good = sizes_mv > max(_FLAT_SHARE * np.median(sizes_mv), 1e-9)
    return {
        int(rows[at]): _Lead(waves_mv[at], white_noise_mv(whole_mv[[at]]) / np.sqrt(short))
        for at in np.flatnonzero(is_good)
    }


def _misfit(order: LeadOrder, leads: dict[int, _Lead]) -> float:
    """Returns the limb leads' share that no I and II explain, or infinity if noise cannot."""
    rows = {lead: row for lead in LIMB_LEADS if (row := order.names.index(lead)) in leads}
    if len(rows) < 3:
        # Some devices leave the computed leads empty. Any other two leads prove nothing.
        return 0.0 if set(rows) == {"I", "II"} else np.inf
    limbs = np.array([order.signs[row] * leads[row].wave_mv for row in rows.values()])
    noise_share = np.mean([leads[row].noise_mv for row in rows.values()]) / limbs.std()
    limbs /= np.linalg.norm(limbs)
    weights = LIMB_FROM_I_AND_II[[LIMB_LEADS.index(lead) for lead in rows]]
    unexplained = np.eye(len(rows)) - weights @ np.linalg.pinv(weights)
    shuffles = np.array(list(permutations(range(len(rows)))))
    products = (limbs @ limbs.T)[shuffles[:, :, None], shuffles[:, None, :]]
    misfit, *shuffled = np.sqrt(np.abs(np.einsum("ij,sij->s", unexplained, products))).tolist()
    # Where the same signals fit better shuffled, the file is in an uncommon order.
    allowed = min(_MISFIT_MARGIN + 1.5 * noise_share, _tie_limit(min(shuffled)), _LARGEST_MISFIT)
    return float(misfit) if misfit <= allowed else np.inf
