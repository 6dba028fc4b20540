"""Fitting the T wave, once the activation is settled."""

import numpy as np
from scipy.optimize import least_squares

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.fit.heart import Heart
from cardio_ib_app.inverse.fit.problem import Trial
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.eikonal.action_potential import risen

_FRAME_MS = 12.0
_SHORTEST_MS = 100.0
_PRECISION = 40.0
"""The reciprocal of the share of a T wave's size that counts as one standard error."""
_DURATIONS = np.arange(-5.0, 7.0)


def fit_recovery(heart: Heart, trial: Trial, beat: Beat) -> Array:
    """The recovery code; the usual one if the recording ends too soon to say."""
    potentials, guess, times_ms = heart.potentials, trial.guess, trial.times_ms
    usual = np.zeros(potentials.recovery_size)
    frames_ms = np.arange(0, beat.time_ms[-1] - beat.qrs_onset_ms, _FRAME_MS / 2)
    in_qrs = frames_ms <= beat.qrs_end_ms - beat.qrs_onset_ms
    if np.count_nonzero(~in_qrs) * _FRAME_MS / 2 < _SHORTEST_MS:
        return usual
    measured = heart.channels @ on_frames(beat, frames_ms)[0]
    plateaus = heart.heights(guess, trial.scar)[:, None] * risen(
        times_ms, guess.upstroke, frames_ms
    )
    qrs = trial.matrix.T @ plateaus[:, in_qrs]
    gain = np.vdot(qrs, measured[:, in_qrs]) / (np.vdot(qrs, qrs) + 1e-30)

    later = np.flatnonzero(~in_qrs)[::2]
    frames_ms, measured, plateaus = frames_ms[later], measured[:, later], plateaus[:, later]
    # A flat T wave is known no better than the noise allows.
    scale = _PRECISION / (np.linalg.norm(measured) + 0.05 * abs(gain) * np.linalg.norm(qrs) + 1e-30)
    matrix = np.float32(scale * gain) * trial.matrix.T

    def residuals(code: Array) -> Array:
        left = potentials.remaining(guess.kind, times_ms, code, frames_ms)
        return np.concatenate([(matrix @ (plateaus * left) - scale * measured).T.ravel(), code])

    def jacobian(code: Array) -> Array:
        by_time, times, by_width = potentials.remaining_changes(
            guess.kind, times_ms, code, frames_ms
        )
        rows = [
            np.column_stack([matrix * slope @ times, matrix @ widening])
            for slope, widening in zip((plateaus * by_time).T, (plateaus * by_width).T, strict=True)
        ]
        return np.vstack([*rows, np.eye(len(code))])

    starts = _DURATIONS[:, None] * np.eye(len(usual))[0]
    start = min(starts, key=lambda code: float(np.sum(residuals(code) ** 2)))
    return np.asarray(least_squares(residuals, start, jacobian, ftol=1e-2, max_nfev=15).x)
