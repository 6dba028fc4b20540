"""What the linear methods share: from the pattern that H can see to a result."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from cardio_ib_app.analysis.electrograms import qrs_frames
from cardio_ib_app.analysis.maps import in_mv, scar_probability, slopes, upstroke_ms
from cardio_ib_app.analysis.results import Reconstruction, counted_from
from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.anatomy.heart.links import isotropic_links
from cardio_ib_app.anatomy.model import Anatomy, Grid
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.forward.torso_model import Transfer, torso_model
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.linear.regularisation import Tikhonov
from cardio_ib_app.inverse.linear.support import (
    NO_ORIGIN,
    NO_TMP_TIMES,
    outruns_muscle,
    spreads_from_one_place,
)
from cardio_ib_app.inverse.linear.timing import Smoother, centre_ms, widened
from cardio_ib_app.inverse.reprojection import ST_MS, reprojected_mv
from cardio_ib_app.signals.recording import Beat, LeadSet

_SMOOTHING_MS = 3.0
_SMOOTHING_SHARE = 0.14
"""Times are smoothed over this share of the cube root of the muscle's volume."""


@dataclass(frozen=True, eq=False)
class Linear:
    transfer: Transfer
    tikhonov: Tikhonov
    grid: Grid
    smoother: Smoother


def frames_mv(beat: Beat, time_ms: Array) -> Array:
    return resampled(beat.leads.referenced(beat.signals_mv), beat.time_ms, time_ms)


def factor(anatomy: Anatomy, leads: LeadSet, order: int, progress: Progress) -> Linear:
    progress(Update("Modelling the torso", 0.0))
    transfer = torso_model(anatomy).transfer(leads)
    progress(Update("Factoring the transfer matrix", 0.7))
    if order == 1:
        tikhonov = Tikhonov.of_gradient(transfer.matrix(), transfer.links)
    else:
        tikhonov = Tikhonov.factor(transfer.matrix(), transfer.links if order else None)
    return Linear(transfer, tikhonov, anatomy.grid, _grid_smoother(anatomy.grid))


def _grid_smoother(grid: Grid) -> Smoother:
    reach_mm = _SMOOTHING_SHARE * (1000 * grid.volumes_ml.sum()) ** (1 / 3)
    laplacian = sparse.csr_array(csgraph.laplacian(isotropic_links(grid).astype(float)))
    return Smoother(grid.node_fill + 1e-3, (reach_mm / grid.spacing_mm) ** 2 * laplacian)


def result(
    method: str, factors: Linear, beat: Beat, pattern_mv: Array, chosen: Regularisation
) -> Reconstruction:
    """Makes a result from the pattern, which is the TMP less its mean over the heart.

    The scar is not assessed, because what `study_fields` reads as scar is seldom where any is.
    """
    time_ms, pattern, grid = result_frames_ms(beat), pattern_mv.astype(np.float32), factors.grid
    qrs = qrs_frames(time_ms, beat)
    rises = slopes(pattern[:, qrs], time_ms[qrs], _SMOOTHING_MS)
    activation_ms = factors.smoother(centre_ms(rises, time_ms[qrs]))
    unknown, withheld = np.full(grid.node_count, np.nan, np.float32), None
    if outruns_muscle(grid, activation_ms, grid.volumes_ml):
        activation_ms, withheld = unknown, NO_TMP_TIMES
    elif not spreads_from_one_place(grid.positions_mm, activation_ms):
        withheld = NO_ORIGIN
    maps = {
        "tmp_mv": in_mv(np.clip(_with_offset(pattern, time_ms, beat), 0, 1)),
        "activation_ms": widened(activation_ms, rises, time_ms[qrs]),
        "scar_probability": unknown,
    }
    ecg_mv = reprojected_mv(factors.transfer, beat, pattern, time_ms)
    found = Reconstruction(time_ms, maps, method, ecg_mv, regularisation=chosen, withheld=withheld)
    return counted_from(found, beat.zero_ms)


def study_fields(pattern_mv: Array, time_ms: Array, beat: Beat) -> dict[str, Array]:
    """Returns the maps as the paper reads every method's, with nothing smoothed or withheld."""
    pattern = pattern_mv.astype(np.float32, copy=False)
    u = _with_offset(pattern, time_ms, beat)
    qrs = (time_ms >= beat.qrs_onset_ms) & (time_ms <= beat.qrs_end_ms)
    activation_ms = upstroke_ms(pattern[:, qrs], time_ms[qrs])
    maps = {"tmp_mv": in_mv(np.clip(u, 0, 1))}
    if time_ms[-1] >= beat.qrs_end_ms + ST_MS:
        maps["scar_probability"] = scar_probability(u, time_ms)
        activation_ms[maps["scar_probability"] >= 0.5] = np.nan
    return maps | {"activation_ms": activation_ms}


def _with_offset(pattern: Array, time_ms: Array, beat: Beat) -> Array:
    """Returns u from the pattern, which lacks the offset that H cannot see and is shrunk by λ.

    At its widest the pattern spans a whole action potential. Its lowest level is at rest before
    the QRS and after the T wave, its highest is on the plateau in between, and it moves evenly
    from one to the other across each wave.
    """
    low, high = np.sort(pattern, axis=0)[(np.array([0.03, 0.97]) * len(pattern)).astype(int)]
    scale = max((high - low).max(), 1e-30)
    spread = (high - low) / scale
    after_st = np.flatnonzero(time_ms >= beat.qrs_end_ms + ST_MS)
    corners_ms, levels = [beat.qrs_onset_ms, beat.qrs_end_ms], [0, 1]
    if len(after_st) > 1:
        # The T wave is where the pattern is still changing.
        change = np.cumsum(np.abs(np.diff(spread[after_st])))
        t_wave_ms = np.interp(np.array([0.1, 0.9]) * change[-1], change, time_ms[after_st[1:]])
        corners_ms += list(t_wave_ms)
        levels += [1, 0]
    excited = np.interp(time_ms, corners_ms, levels).astype(np.float32)
    return np.asarray(
        excited * (1 + (pattern - high) / scale) + (1 - excited) * (pattern - low) / scale
    )
