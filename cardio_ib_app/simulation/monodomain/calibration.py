"""From velocities and durations in physical units to the model's own coefficients."""

from functools import cache

import numpy as np
from scipy import sparse

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.monodomain import aliev_panfilov as cell
from cardio_ib_app.simulation.monodomain.cpu_stepper import CpuStepper
from cardio_ib_app.simulation.monodomain.medium import NEVER_MS, Medium, NodeValues

# Slower fronts are narrower than a cell: they follow the grid's axes, and then stall.
_SLOWEST_CELLS_PER_MS = 0.06
_CABLE_FRONTS = 8
MAX_TRIAL_RATIO = 1.65
"""The largest diffusivity that is tried is this many times the continuum's."""


def continuum_diffusivity(speed_m_per_s: float) -> float:
    """Returns mm² per time unit, from the exact travelling wave of the cubic without recovery."""
    return (speed_m_per_s * cell.TIME_UNIT_MS / (1 - 2 * cell.A)) ** 2 * 2 / cell.K


def check_speed(speed_m_per_s: float, spacing_mm: float) -> None:
    slowest = _SLOWEST_CELLS_PER_MS * spacing_mm
    if not speed_m_per_s >= slowest:
        raise InputError(
            f"A wave of {speed_m_per_s:g} m/s is too slow for a grid of {spacing_mm:g} mm, which "
            f"carries {slowest:.2f} m/s or more. Raise the velocity, or use a finer spacing."
        )


@cache
def diffusivity(speed_m_per_s: float, spacing_mm: float, step_ms: float) -> float:
    """Returns the diffusivity that gives this speed on this grid, by timing waves along a cable."""
    check_speed(speed_m_per_s, spacing_mm)
    trials = continuum_diffusivity(speed_m_per_s) * np.linspace(0.9, MAX_TRIAL_RATIO, 16)
    front_cells = int(np.ceil(20 * speed_m_per_s / spacing_mm))
    count = _CABLE_FRONTS * front_cells
    link = np.full(count - 1, trials[-1] / spacing_mm**2, np.float32)
    cable = sparse.diags_array([link, link], offsets=[-1, 1], format="csr")
    stimulus_ms = np.where(np.arange(count) < front_cells, 0, NEVER_MS)
    beats = [
        NodeValues(stimulus_ms, np.full(count, trial / trials[-1]), np.ones(count))
        for trial in trials
    ]
    frames_ms = step_ms * np.arange(int(1.5 * count * spacing_mm / speed_m_per_s / step_ms))
    first, last = 3 * front_cells, 6 * front_cells
    u = CpuStepper(Medium(cable, step_ms)).run(beats, frames_ms)[:, :, [first, last]]
    arrival_ms = np.array([[_crossing_ms(trace, frames_ms) for trace in beat.T] for beat in u])
    speeds = (last - first) * spacing_mm / (arrival_ms[:, 1] - arrival_ms[:, 0])
    return float(np.interp(speed_m_per_s, speeds, trials))


def recovery_rate(duration_ms: Array) -> Array:
    """Returns the factor on dv/dt that keeps a lone cell above half amplitude for this long."""
    durations_ms, rates = _duration_table()
    return np.asarray(np.interp(duration_ms, durations_ms, rates))


@cache
def _duration_table() -> tuple[Array, Array]:
    rates = np.geomspace(4, 0.5, 16)
    u, v, durations_ms = np.full(16, 0.5), np.zeros(16), np.zeros(16)
    step = 0.05
    while (u >= 0.5).any():
        durations_ms += (u >= 0.5) * step * cell.TIME_UNIT_MS
        u, v = u + step * cell.excitation(u, v), v + step * rates * cell.recovery(u, v)
    return durations_ms, rates


def _crossing_ms(u: Array, frames_ms: Array) -> float:
    return float(np.interp(0.5, np.maximum.accumulate(u), frames_ms))
