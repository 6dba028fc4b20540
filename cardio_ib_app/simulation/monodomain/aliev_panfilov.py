"""The Aliev-Panfilov cell. `u` is the TMP from 0 at rest to 1, and `v` its recovery.

These functions use arithmetic alone, so the same text serves NumPy, numba and torch.
"""

from typing import Any

TIME_UNIT_MS = 12.9
REST_MV = -85.0
AMPLITUDE_MV = 100.0
K = 8.0
A = 0.15
E0 = 0.002
M1 = 0.2
M2 = 0.3

STIFFNESS = K * (1 - A) + 0.5
"""The fastest rate of the cell's own dynamics, per time unit, limits the step."""
STIMULUS_RISE_MS = 12.0
"""A stimulus lifts u about as fast as the natural upstroke does."""
RESTING_U = 1e-9
"""Resting just above 0 keeps u out of the subnormal numbers, on which processors are slow."""


def drive(u: Any, v: Any) -> Any:
    """Returns the factor that both equations share, so that a stepper works it out once."""
    return u * (K * (1.0 + A) - K * u) - v


def excitation(u: Any, v: Any) -> Any:
    """Returns du/dt = k u (u - a)(1 - u) - u v."""
    return u * (drive(u, v) - K * A)


def recovery(u: Any, v: Any) -> Any:
    """Returns dv/dt = ε(u, v) (-v - k u (u - a - 1))."""
    return epsilon(u, v) * drive(u, v)


def epsilon(u: Any, v: Any) -> Any:
    return E0 + M1 * (v / (u + M2))


def stimulus_floor(since_ms: Any) -> Any:
    """Returns a stimulated node's least u: up to 1 and down again, and negative at other times."""
    return 1.0 - abs(since_ms - STIMULUS_RISE_MS) * (1.0 / STIMULUS_RISE_MS)
