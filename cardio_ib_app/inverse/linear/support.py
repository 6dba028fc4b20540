"""Which of a linear inverse's times can be given, as judged from those times alone."""

import numpy as np

from cardio_ib_app.analysis.metrics import correlation
from cardio_ib_app.analysis.summary import Withheld
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array

_FASTEST_M_PER_S = 1.7
"""A map of one wave through muscle stays under this, though smoothing has narrowed its times."""
_LEAST_SPREADING_R = 0.8

_TOO_FAST = "this beat spreads faster than muscle conducts, as a sinus beat does"
NO_TMP_TIMES = Withheld(
    "activation",
    f"No activation map: {_TOO_FAST}, and a linear inverse of the TMP cannot time such a beat. "
    "Use the fit.",
)
TOO_FEW_LEADS = Withheld(
    "activation",
    f"No activation map: {_TOO_FAST}, and these leads are too few to time such a beat by its "
    "potentials. Use the fit.",
)
ONLY_AFTER_R_WAVES = Withheld(
    "part_of_activation",
    f"No origin or dyssynchrony, and no time where an electrogram lacks an R wave: {_TOO_FAST}.",
)
NO_ORIGIN = Withheld("origin", "No origin: the activation times do not spread from one place.")


def outruns_muscle(grid: Grid, times_ms: Array, sizes: Array) -> bool:
    """Returns whether a plane wave would need more than muscle's speed to give times this close.

    The conduction system has then started waves all over the endocardium. They cross the wall,
    and a linear inverse cannot tell its two sides apart. `sizes` weighs the times.
    """
    known = np.isfinite(times_ms)
    spread_ms2 = np.cov(times_ms[known], aweights=sizes[known])
    spread_mm2 = np.trace(np.cov(grid.positions_mm.T, aweights=grid.volumes_ml)) / 3
    return bool(spread_mm2 > _FASTEST_M_PER_S**2 * spread_ms2)


def spreads_from_one_place(points_mm: Array, times_ms: Array) -> bool:
    """Returns whether the times rise with the distance from the earliest."""
    known = np.isfinite(times_ms)
    distances_mm = np.linalg.norm(points_mm[known] - points_mm[np.nanargmin(times_ms)], axis=1)
    return bool(correlation(distances_mm, times_ms[known]) >= _LEAST_SPREADING_R)
