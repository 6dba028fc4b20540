"""Fitting the T wave, once the activation is settled."""

import numpy as np
from scipy.optimize import least_squares

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.blocks.action_potential import Duration
from cardio_ib_app.inverse.fit.objective import Candidate
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat

_FRAME_MS = 12.0
_SHORTEST_MS = 100.0
_PRECISION = 40.0
"""The reciprocal of the share of a T wave's size that counts as one standard error."""
_DURATION_Z_SCORES = np.arange(-5.0, 7.0)


def with_usual_recovery(candidate: Candidate) -> ModelBeat:
    """Returns the candidate's beat, pinned, with the free blocks of a usual T wave."""
    parameters = candidate.parameters.pinned().with_blocks(*candidate.rhythm.recovery_blocks())
    return candidate.beat.with_same_wave(parameters)


def fit_recovery(setup: FitSetup, candidate: Candidate, beat: Beat) -> ModelBeat:
    """Returns the candidate's beat with its T wave, which is the usual one if none was recorded."""
    usual = with_usual_recovery(candidate)
    frames_ms = np.arange(0, beat.time_ms[-1] - beat.qrs_onset_ms, _FRAME_MS / 2)
    in_qrs = frames_ms <= beat.qrs_end_ms - beat.qrs_onset_ms
    if np.count_nonzero(~in_qrs) * _FRAME_MS / 2 < _SHORTEST_MS:
        return usual
    measured = setup.channels @ on_frames(beat, frames_ms)[0]
    matrix = candidate.qrs.matrix.T * usual.source_plateau
    qrs = matrix @ usual.upstroke(frames_ms[in_qrs])
    gain = np.vdot(qrs, measured[:, in_qrs]) / (np.vdot(qrs, qrs) + 1e-30)
    later = np.flatnonzero(~in_qrs)[::2]
    frames_ms, measured = frames_ms[later], measured[:, later]
    # A flat T wave is known no better than the noise allows.
    scale = _PRECISION / (np.linalg.norm(measured) + 0.05 * abs(gain) * np.linalg.norm(qrs) + 1e-30)
    matrix = np.float32(scale * gain) * matrix

    def beat_at(z_scores: Array) -> ModelBeat:
        return usual.with_same_wave(usual.parameters.moved(z_scores, setup.heart))

    def residuals(z_scores: Array) -> Array:
        misfit = matrix @ beat_at(z_scores).excitation(frames_ms) - scale * measured
        return np.concatenate([misfit.T.ravel(), z_scores])

    def jacobian(z_scores: Array) -> Array:
        return np.vstack([beat_at(z_scores).t_wave_jacobian(matrix, frames_ms), identity])

    identity = np.eye(len(usual.parameters.z_scores))
    longer = identity[usual.parameters.columns[usual.parameters[Duration]].start]
    start = min(
        np.outer(_DURATION_Z_SCORES, longer), key=lambda z: float(np.sum(residuals(z) ** 2))
    )
    return beat_at(least_squares(residuals, start, jacobian, ftol=1e-2, max_nfev=15).x)
