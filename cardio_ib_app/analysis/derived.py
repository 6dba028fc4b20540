"""Maps that follow from a result's own: recovery, duration and conduction velocity."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardio_ib_app.analysis.caveats import gives_durations
from cardio_ib_app.analysis.maps import peak_ms, slopes
from cardio_ib_app.analysis.results import Epicardial, Reconstruction, Truth
from cardio_ib_app.anatomy.heart.links import ALL_STEPS, neighbours, symmetric_matrix
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.recording import Beat

_SMOOTHING_MS = 10.0
_SHORTEST_APD_MS = 80.0
"""No action potential is shorter."""
_T_WAVE_MS = 200.0
"""An electrogram that ends sooner than this after the QRS may have no T wave."""
_MIN_RECOVERED_SHARE = 0.5
_MIN_SPREAD_SHARE = 0.1
"""Along a direction in which the neighbours spread less than this share, no slope is taken."""
_FASTEST_M_S = 10.0


@dataclass(frozen=True, eq=False)
class Derived:
    """Maps on the nodes, or on an epicardial result's envelope, with NaN where there is none."""

    repolarisation_ms: Array | None
    """Times count from the QRS onset. There are none if the recording ends too soon."""
    duration_ms: Array | None
    velocity_m_s: Array | None
    """There is none if the method narrows its times, which would make the wave too fast."""


def derive(grid: Grid, beat: Beat, result: Reconstruction | Truth) -> Derived | None:
    """Returns the maps, or None if the activation times that they rest on are withheld."""
    if isinstance(result, Reconstruction) and result.withheld and result.withheld.has_no_map:
        return None
    if isinstance(result, Reconstruction) and (maps := result.epicardial):
        activation_ms = maps.activation_ms
        recovery_ms = _t_wave_upslope_ms(maps, result.time_ms, beat)
    else:
        activation_ms, tmp_mv = result.fields["activation_ms"], result.fields.get("tmp_mv")
        recovery_ms = None
        if tmp_mv is not None:
            recovery_ms = repolarisation_ms(tmp_mv, result.time_ms, activation_ms)
    velocity = None
    if gives_durations(result):
        links = symmetric_matrix(grid.node_count, [neighbours(grid, step) for step in ALL_STEPS])
        velocity = conduction_velocity_m_s(grid.positions_mm, links, activation_ms)
    duration_ms = None if recovery_ms is None else recovery_ms - activation_ms
    return Derived(recovery_ms, duration_ms, velocity)


def repolarisation_ms(tmp_mv: Array, time_ms: Array, activation_ms: Array) -> Array | None:
    """Returns each node's steepest fall, if it is half way back to rest by the last frame."""
    active = np.isfinite(activation_ms)
    rest_mv, peak_mv = tmp_mv.min(axis=1), tmp_mv.max(axis=1)
    recovered = active & (tmp_mv[:, -1] < (rest_mv + peak_mv) / 2)
    if not active.any() or recovered.sum() < _MIN_RECOVERED_SHARE * active.sum():
        return None
    late = time_ms > _SHORTEST_APD_MS + activation_ms[:, None]
    fall = np.where(late, -slopes(tmp_mv, time_ms, _SMOOTHING_MS), 0)
    recovered &= fall.max(axis=1) > 0
    if not recovered.any():
        return None
    return np.where(recovered, peak_ms(fall, time_ms), np.nan)


def _t_wave_upslope_ms(maps: Epicardial, time_ms: Array, beat: Beat) -> Array | None:
    """Applies Wyatt's rule: an electrogram rises most steeply as the muscle beneath it recovers."""
    qrs_end_ms = beat.qrs_end_ms - beat.zero_ms
    if time_ms[-1] < qrs_end_ms + _T_WAVE_MS:
        return None
    late = time_ms > qrs_end_ms + _SHORTEST_APD_MS / 2
    recovery_ms = peak_ms(
        slopes(maps.potentials_mv, time_ms, _SMOOTHING_MS)[:, late], time_ms[late]
    )
    return np.where(np.isfinite(maps.activation_ms), recovery_ms, np.nan)


def conduction_velocity_m_s(points_mm: Array, links: sparse.csr_array, times_ms: Array) -> Array:
    """Returns one over the slope of a plane fitted to each point's linked neighbours.

    The slope's size is then averaged over them, since it falls to nothing where waves meet.
    """
    count, has_time = len(points_mm), np.isfinite(times_ms)
    first, second = links.nonzero()
    both = has_time[first] & has_time[second]
    first, second = first[both], second[both]
    steps_mm, steps_ms = points_mm[second] - points_mm[first], times_ms[second] - times_ms[first]
    summing = sparse.csr_array(
        (np.ones(len(first)), (first, np.arange(len(first)))), (count, len(first))
    )
    spread = summing @ (steps_mm[:, :, None] * steps_mm[:, None]).reshape(-1, 9)
    inverse = np.linalg.pinv(spread.reshape(-1, 3, 3), _MIN_SPREAD_SHARE, hermitian=True)
    slopes = inverse @ (summing @ (steps_mm * steps_ms[:, None]))[..., None]
    slowness = np.linalg.norm(slopes[..., 0], axis=1)
    linked = summing.sum(axis=1)
    slowness = (slowness + summing @ slowness[second]) / (1 + linked)
    return np.where(linked > 0, 1 / np.maximum(slowness, 1 / _FASTEST_M_S), np.nan)
