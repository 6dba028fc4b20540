"""Where a result's activation times differ from others."""

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.analysis.maps import interpolated
from cardio_ib_app.analysis.results import Measured, Reconstruction, Samples, Truth
from cardio_ib_app.analysis.scoring import MIN_SCORED_POINTS, true_activation_ms
from cardio_ib_app.anatomy.heart.grid import interpolation_matrix
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.epicardial_surface import inverse_distance_weights
from cardio_ib_app.signals.recording import Beat


def activation_error_ms(
    anatomy: Anatomy,
    beat: Beat,
    result: Reconstruction,
    truth: Truth | None,
    measured: Measured | None,
) -> Array | None:
    """Returns the errors on the nodes, or on an epicardial result's envelope.

    Measured times are preferred to simulated ones. The common shift that the scores allow is taken
    out, and there is no map if the two sets of times hardly overlap.
    """
    maps, grid = result.epicardial, anatomy.grid
    points_mm = maps.envelope.surface.vertices_mm if maps else grid.positions_mm
    if measured and (times := true_activation_ms(measured, beat)):
        true_ms = interpolate_samples(times, points_mm, grid.spacing_mm)
    elif truth is not None:
        true_ms = truth.fields["activation_ms"]
        true_ms = interpolated(interpolation_matrix(grid, points_mm), true_ms) if maps else true_ms
    else:
        return None
    difference_ms = (maps.activation_ms if maps else result.fields["activation_ms"]) - true_ms
    if np.isfinite(difference_ms).sum() < MIN_SCORED_POINTS:
        return None
    return difference_ms - np.nanmedian(difference_ms)


def interpolate_samples(samples: Samples, points_mm: Array, min_reach_mm: float) -> Array:
    """Interpolates samples, with NaN farther from all of them than they are from each other."""
    known = np.isfinite(samples.values)
    if known.sum() < MIN_SCORED_POINTS:
        return np.full(len(points_mm), np.nan)
    known_mm = samples.points_mm[known]
    tree = KDTree(known_mm)
    reach_mm = max(float(np.median(tree.query(known_mm, [MIN_SCORED_POINTS])[0])), min_reach_mm)
    values = inverse_distance_weights(known_mm, points_mm) @ samples.values[known]
    return np.where(tree.query(points_mm)[0] <= reach_mm, values, np.nan)
