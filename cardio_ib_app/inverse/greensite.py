"""Greensite's method: each leading time course of the ECG is inverted with its own λ."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.analysis.maps import from_earliest, in_mv, scar_probability, upstroke_ms
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.forward.torso_model import Transfer, torso_model
from cardio_ib_app.inverse.regularisation import Tikhonov
from cardio_ib_app.inverse.reprojection import reprojected_mv, result_frames_ms
from cardio_ib_app.signals.recording import Beat, LeadSet

# The stretch after the QRS in which all living muscle is on its plateau.
_ST_MS = 60.0


@dataclass(frozen=True)
class Settings:
    model_error: float = 0.05
    """The share of each time course that the torso model is not expected to explain."""
    weakest_course: float = 0.02
    """Time courses below this share of the strongest are dropped."""


@dataclass(frozen=True, eq=False)
class Prepared:
    settings: Settings
    transfer: Transfer
    tikhonov: Tikhonov


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Prepared:
    progress(Update("Modelling the torso", 0.0))
    transfer = torso_model(anatomy).transfer(leads)
    progress(Update("Factoring the transfer matrix", 0.7))
    return Prepared(settings, transfer, Tikhonov.factor(transfer.matrix(), transfer.links))


def solve(prepared: Prepared, anatomy: Anatomy, beat: Beat) -> Reconstruction:
    time_ms = result_frames_ms(beat)
    ecg_mv = resampled(beat.leads.referenced(beat.signals_mv), beat.time_ms, time_ms)
    pattern = invert(prepared.tikhonov, ecg_mv, prepared.settings)
    u = _with_offset(pattern, time_ms, beat)

    qrs = (time_ms >= beat.qrs_onset_ms) & (time_ms <= beat.qrs_end_ms)
    activation_ms = upstroke_ms(pattern[:, qrs], time_ms[qrs])
    fields = {"tmp_mv": in_mv(np.clip(u, 0, 1))}
    if time_ms[-1] >= beat.qrs_end_ms + _ST_MS:
        fields["scar_probability"] = scar_probability(u, time_ms)
        activation_ms[fields["scar_probability"] >= 0.5] = np.nan
    fields["activation_ms"] = from_earliest(activation_ms)
    return Reconstruction(
        "greensite",
        time_ms,
        fields,
        reprojected_mv(prepared.transfer, beat, pattern.astype(np.float32), time_ms),
        ("A linear method fits any ECG closely, so its ECG correlation is no sign of accuracy.",),
    )


def invert(tikhonov: Tikhonov, ecg_mv: Array, settings: Settings) -> Array:
    """The TMP's departure from its mean over the heart, as nodes × frames in mV."""
    maps, sizes, courses = np.linalg.svd(ecg_mv, full_matrices=False)
    kept = sizes > settings.weakest_course * sizes[0]
    noise = 0.0 if kept.all() else sizes[~kept][0]
    columns = maps[:, kept] * sizes[kept]
    strengths = [
        tikhonov.strength_for(column, np.hypot(settings.model_error * size, noise))
        for column, size in zip(columns.T, sizes[kept], strict=True)
    ]
    return np.asarray(tikhonov.solve(columns, np.array(strengths)) @ courses[kept])


def _with_offset(pattern: Array, time_ms: Array, beat: Beat) -> Array:
    """u from the pattern, which lacks the offset that H cannot see and is shrunk by λ.

    At its widest the pattern spans a whole action potential. Its lowest level is at rest before
    the QRS and after the T wave, its highest is on the plateau in between, and it moves evenly
    from one to the other across each wave.
    """
    low, high = np.percentile(pattern, [3, 97], axis=0)
    spread = (high - low) / max((high - low).max(), 1e-30)
    after_st = np.flatnonzero(time_ms >= beat.qrs_end_ms + _ST_MS)
    corners_ms, levels = [beat.qrs_onset_ms, beat.qrs_end_ms], [0, 1]
    if len(after_st) > 1:
        # The T wave is where the pattern is still changing.
        change = np.cumsum(np.abs(np.diff(spread[after_st])))
        corners_ms += list(
            np.interp(np.array([0.1, 0.9]) * change[-1], change, time_ms[after_st[1:]])
        )
        levels += [1, 0]
    excited = np.interp(time_ms, corners_ms, levels)
    scale = max((high - low).max(), 1e-30)
    return np.asarray(
        excited * (1 + (pattern - high) / scale) + (1 - excited) * (pattern - low) / scale
    )
