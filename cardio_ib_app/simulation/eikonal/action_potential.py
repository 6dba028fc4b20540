"""A sharp action potential: a logistic upstroke, a plateau, and two logistic falls."""

import numpy as np
from numba import njit

from cardio_ib_app.core.arrays import Array

UPSTROKE_MS = 2.2
"""The time constant of a node's upstroke, in which the front crosses a whole cell of the grid."""
DURATION_MS = 262.0

_PLATEAU = 0.97
_EPICARDIAL_NOTCH = 0.025
_DROOP_MS = 150.0
_FALLS = ((0.28, 60.0, 48.0), (0.72, 0.0, 20.0))
"""A slow fall through the plateau and a quick one, as a share, a lead in ms and a time constant."""


def logistic(values: Array) -> Array:
    """Returns the logistic function within 1e-6, without denormals and faster than NumPy could."""
    return _logistic(np.asarray(values, np.float32).ravel()).reshape(values.shape)


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _logistic(values: Array) -> Array:
    """Finds exp(x) as the 16th power of a series, since a call to exp would not be vectorised."""
    shares, one, limit = np.empty_like(values), np.float32(1), np.float32(18)
    for at in range(len(values)):
        x, power = min(max(values[at], -limit), limit), one
        for order in range(7, 0, -1):
            power = one + power * x * np.float32(1 / (16 * order))
        for _ in range(4):
            power *= power
        shares[at] = one - one / (one + power)
    return shares


def usual_plateau(inwardness: Array) -> Array:
    """Returns each node's plateau, which is a little lower towards the epicardium."""
    return (_PLATEAU + _EPICARDIAL_NOTCH * inwardness).astype(np.float32)


def droop_shape(since_ms: Array) -> Array:
    """Returns how much of its plateau's early fall a cell has made this long after its upstroke."""
    return np.asarray(np.maximum(2 * logistic(since_ms * (2 / _DROOP_MS)) - 1, 0))


def repolarisation(until_ms: Array, width: float = 1.0) -> Array:
    """Returns the share of its plateau that a cell still has, this long before it recovers."""
    return np.asarray(
        sum(share * logistic((until_ms - lead) / (width * tau)) for share, lead, tau in _FALLS)
    )


def repolarisation_slopes(until_ms: Array, width: float) -> tuple[Array, Array]:
    """Returns the derivatives of `repolarisation` by the time and by the width's logarithm."""
    by_time, by_log_width = np.zeros((2, *until_ms.shape), until_ms.dtype)
    for share, lead_ms, tau_ms in _FALLS:
        fall = logistic((until_ms - lead_ms) / (width * tau_ms))
        slope = share * fall * (1 - fall) / (width * tau_ms)
        by_time += slope
        by_log_width -= slope * (until_ms - lead_ms)
    return by_time, by_log_width
