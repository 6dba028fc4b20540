"""What the linear methods share: from the pattern that H can see to a result."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.analysis.maps import in_mv, scar_probability, upstroke_ms
from cardio_ib_app.analysis.results import Reconstruction, counted_from
from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.forward.torso_model import Transfer, torso_model
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.linear.regularisation import Tikhonov
from cardio_ib_app.inverse.reprojection import ST_MS, reprojected_mv
from cardio_ib_app.signals.recording import Beat, LeadSet


@dataclass(frozen=True, eq=False)
class Linear:
    transfer: Transfer
    tikhonov: Tikhonov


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
    return Linear(transfer, tikhonov)


def result(
    method: str, transfer: Transfer, beat: Beat, pattern_mv: Array, chosen: Regularisation
) -> Reconstruction:
    """Makes a result from the pattern, which is the TMP less its mean over the heart."""
    time_ms, pattern = result_frames_ms(beat), pattern_mv.astype(np.float32)
    ecg_mv = reprojected_mv(transfer, beat, pattern, time_ms)
    maps = fields(pattern, time_ms, beat)
    found = Reconstruction(time_ms, maps, method, ecg_mv, regularisation=chosen)
    return counted_from(found, beat.zero_ms)


def fields(pattern_mv: Array, time_ms: Array, beat: Beat) -> dict[str, Array]:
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
