"""The diffusion between the grid's nodes, calibrated to the requested velocities."""

import itertools

import numpy as np
from scipy import sparse

from cardio_ib_app.anatomy.heart.links import neighbours, symmetric_matrix
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.monodomain.calibration import (
    MAX_TRIAL_RATIO,
    check_speed,
    continuum_diffusivity,
    diffusivity,
)
from cardio_ib_app.simulation.monodomain.medium import Medium, stable_step_ms
from cardio_ib_app.simulation.tissue import FRAME_MS, Conduction

_SHORTEST_STEP_MS = 0.01


def make_medium(
    grid: Grid, fibres: Array, conduction: Conduction, step_ms: float | None = None
) -> Medium:
    """Returns diffusion that is calibrated to the requested velocities at this spacing and step."""
    speeds = conduction.along_m_per_s, conduction.across_m_per_s
    check_speed(min(speeds), grid.spacing_mm)
    longest_ms = _longest_step_ms(speeds, grid.spacing_mm)
    if step_ms is not None and not _SHORTEST_STEP_MS <= step_ms <= longest_ms:
        raise InputError(
            f"A time step of {step_ms:g} ms cannot be used: at this spacing and velocity, one "
            f"above {longest_ms:.3g} ms may be unstable. Give {_SHORTEST_STEP_MS:g} ms up to that."
        )
    step_ms = _even_step_ms(step_ms or longest_ms)
    along, across = (diffusivity(speed, grid.spacing_mm, step_ms) for speed in speeds)

    directions = fibres @ grid.axes.T
    tensors = across * np.eye(3) + (along - across) * directions[:, :, None] * directions[:, None]
    return Medium(diffusion_links(grid, tensors), step_ms)


def _longest_step_ms(speeds: tuple[float, float], spacing_mm: float) -> float:
    """Returns a step that is stable for the calibration's cable and the diffusivities it finds."""
    along, across = (continuum_diffusivity(speed) for speed in speeds)
    limit_ms = stable_step_ms(2 * max(along + 2 * across, MAX_TRIAL_RATIO * along) / spacing_mm**2)
    step_ms = np.inf
    while step_ms > limit_ms:
        step_ms = _even_step_ms(limit_ms)
        along, across = (diffusivity(speed, spacing_mm, step_ms) for speed in speeds)
        limit_ms = stable_step_ms(2 * (along + 2 * across) / spacing_mm**2)
    return step_ms


def _even_step_ms(most_ms: float) -> float:
    return float(FRAME_MS / np.ceil(FRAME_MS / most_ms - 1e-9))


def diffusion_links(grid: Grid, tensors: Array) -> sparse.csr_array:
    """Returns div(D grad u) as links, each weighted by the muscle that it passes through."""
    entries = []
    for steps, weights in _selling_decomposition(tensors / grid.spacing_mm**2):
        for sign in (1, -1):
            first, second, between = neighbours(grid, sign * steps)
            entries.append((first, second, weights[first] * between / 2))
    conductance = symmetric_matrix(grid.node_count, entries)
    conductance.eliminate_zeros()
    # A sliver would need a tiny step, so it gets enough capacity to be as slow as a full cell.
    full_cell = 2 * np.trace(tensors, axis1=1, axis2=2) / grid.spacing_mm**2
    capacity = np.maximum(grid.node_fill, conductance.sum(axis=1) / full_cell)
    return sparse.csr_array(sparse.diags_array(1 / capacity) @ conductance, dtype=np.float32)


def _selling_decomposition(tensors: Array) -> list[tuple[Array, Array]]:
    """Finds six whole steps e and weights w ≥ 0 for each node, such that D = Σ w e eᵀ.

    With no negative weight, diffusion never overshoots, however the wall cuts the grid.
    """
    basis = np.tile(np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, -1, -1]]), (len(tensors), 1, 1))
    pairs = [(i, j, *sorted({0, 1, 2, 3} - {i, j})) for i, j in itertools.combinations(range(4), 2)]
    tolerance = 1e-9 * np.abs(tensors).max()

    def product(i: int, j: int) -> Array:
        return np.asarray(np.einsum("na,nab,nb->n", basis[:, i], tensors, basis[:, j]))

    settled = False
    while not settled:
        settled = True
        for i, j, k, m in pairs:
            acute = product(i, j) > tolerance
            settled &= not acute.any()
            basis[acute, k] += basis[acute, i]
            basis[acute, m] += basis[acute, i]
            basis[acute, i] *= -1
    return [
        (
            np.cross(basis[:, k], basis[:, m]),
            np.where(product(i, j) < -tolerance, -product(i, j), 0),
        )
        for i, j, k, m in pairs
    ]
