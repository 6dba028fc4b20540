"""One beat's QRS and ST level as a least-squares problem, free of gain."""

from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.inverse.fit.guess import FREE_MM, START_SD_MS, Guess
from cardio_ib_app.inverse.fit.heart import Heart, View
from cardio_ib_app.inverse.fit.kernels import binned
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.eikonal.action_potential import (
    UPSTROKE_SD,
    logistic,
    upstroke_ms,
    usual_remaining,
)
from cardio_ib_app.simulation.eikonal.activation_prior import Activation

LEAST_ERROR = 0.1
"""No model explains a real ECG better than this, so a closer fit is hardly a better one."""

_BIN_MS = 2.0
_ST_MS = 30.0
_QRS_FRAMES = 32
_BLUR = 0.04
"""Of the frames' span. The model's finest notches are its grid's, so both ECGs are smoothed."""
_QUIET = 0.4
"""Errors grow with the signal, so quiet frames, such as the first, weigh more."""
_OBSERVATIONS_PER_CHANNEL = 6.0
"""How many independent values a channel is taken to hold."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A guess, and what follows from it."""

    guess: Guess
    activation: Activation
    scar: Array
    fields: Array
    matrix: Array
    ecg: Array
    """Frames × channels, weighted, at the gain that fits best."""
    gain: float
    error: float
    """The share of the measured power that is left."""
    cost: float
    """The negative logarithm of the posterior, less a constant."""

    @property
    def times_ms(self) -> Array:
        """From the QRS onset."""
        return self.guess.start_ms + self.activation.times_ms


class Problem:
    def __init__(self, heart: Heart, view: View, beat: Beat) -> None:
        self.heart, self._view = heart, view
        self.qrs_ms = beat.qrs_end_ms - beat.qrs_onset_ms
        frames_ms = np.arange(-8, self.qrs_ms + _ST_MS, max(self.qrs_ms / _QRS_FRAMES, _BIN_MS))
        ecg_mv, recorded = on_frames(beat, frames_ms)
        frames_ms, measured = frames_ms[recorded], (heart.channels @ ecg_mv[:, recorded]).T
        self.sees_st = bool(frames_ms[-1] > self.qrs_ms + _ST_MS / 2)
        self.observations = _OBSERVATIONS_PER_CHANNEL * len(heart.channels)

        blur = np.exp(-(((frames_ms[:, None] - frames_ms) / (_BLUR * self.qrs_ms + 1)) ** 2) / 2)
        blur /= blur.sum(axis=1, keepdims=True)
        sizes = blur @ np.linalg.norm(measured, axis=1, keepdims=True)
        self._weights = (blur / (sizes / sizes.max() + _QUIET)).astype(np.float32)
        self.measured = normalised((self._weights @ measured).ravel()).astype(np.float32)
        self._bins_ms = np.arange(frames_ms[0] - 24, frames_ms[-1] + 24, _BIN_MS)
        self._lags_ms = (frames_ms[:, None] - self._bins_ms).astype(np.float32)
        # After a wide QRS the first muscle has begun to recover, which shifts the ST segment.
        self._sag = usual_remaining(self._lags_ms)

    def try_out(self, guess: Guess) -> Trial:
        heart = self.heart
        if guess.kind.network is None:
            guess = replace(guess, origin_mm=heart.prior.on_muscle(guess.origin_mm))
        if guess.scar_kind:
            guess = replace(guess, scar_centre_mm=heart.prior.on_muscle(guess.scar_centre_mm))
        scar, fields = heart.scar(guess)[0], self._view.fields_at(guess.geometry)
        activation = heart.prior.activate(guess.kind, guess.code, guess.origin_mm, scar)
        matrix = heart.through(fields, heart.living_conductances(guess, scar))
        rise = self._sag * logistic(self._lags_ms / upstroke_ms(guess.upstroke))
        heights = heart.heights(guess, scar)
        ecg = self._ecgs(guess.start_ms + activation.times_ms, rise, matrix, heights[:, None])[:, 0]
        overlap = max(float(ecg @ self.measured), 1e-12)
        gain = overlap / (float(ecg @ ecg) + 1e-30)
        error = max(1 - gain * overlap, 0)
        # The noise's size is not known; this is the likelihood at its best value.
        misfit = self.observations / 2 * np.log(error + LEAST_ERROR**2)
        cost = float(misfit + np.sum(guess.standard_values**2) / 2)
        return Trial(guess, activation, scar, fields, matrix, gain * ecg, gain, error, cost)

    def jacobian(self, trial: Trial) -> Array:
        """Of the ECG by `standard_values`, less what a change of gain would undo."""
        heart, guess, matrix = self.heart, trial.guess, trial.matrix
        scar, scar_changes = heart.scar(guess)
        heights, width_ms = heart.heights(guess, scar)[:, None], upstroke_ms(guess.upstroke)
        upstroke = logistic(self._lags_ms / width_ms)
        rise, steepness = self._sag * upstroke, self._sag * upstroke * (1 - upstroke) / width_ms
        delay = upstroke * np.gradient(self._sag, _BIN_MS, axis=1) - steepness

        def ecgs(kernel: Array, matrix: Array, weights: Array = heights) -> Array:
            return self._ecgs(trial.times_ms, kernel, matrix, weights)

        delays_ms = heart.prior.derivatives_ms(trial.activation, scar_changes)
        delays_ms[:, len(guess.code) :][:, :3] *= FREE_MM
        by_wave = ecgs(delay, matrix * heights, delays_ms)
        by_scar, matrix_changes = by_wave[:, -scar_changes.shape[1] :], self._view.matrix_changes
        plateaus = heart.potentials.plateau_patterns
        if guess.scar_kind == "resting":
            by_scar -= ecgs(rise, matrix, scar_changes)
            plateaus = plateaus * (1 - scar[:, None])
        elif guess.scar_kind == "healed":
            lost = (heart.lost_conductances(scar, change) for change in scar_changes.T)
            by_scar -= np.hstack([ecgs(rise, heart.through(trial.fields, each)) for each in lost])
            cut = heart.conductances - heart.living_conductances(guess, scar)
            matrix_changes = matrix_changes - heart.through(self._view.field_changes, cut)
        columns = trial.gain * np.hstack(
            [
                by_wave,
                ecgs(START_SD_MS * delay, matrix),
                ecgs(-UPSTROKE_SD * steepness * self._lags_ms, matrix),
                ecgs(rise, matrix, plateaus),
                ecgs(rise, matrix_changes),
            ]
        )
        along = normalised(trial.ecg)
        return np.asarray(columns - np.outer(along, along @ columns))

    def _ecgs(self, times_ms: Array, kernel: Array, matrix: Array, weights: Array) -> Array:
        """(Frames × channels) × columns, which are those of `weights` or the matrix's last axis."""
        count = len(self._bins_ms)
        places = np.clip((times_ms - self._bins_ms[0]) / _BIN_MS, 0, count - 1.001)
        sums = binned(places, count, matrix.reshape(len(matrix), -1), weights)
        return np.asarray(self._weights @ kernel @ sums.reshape(count, -1)).reshape(
            len(self.measured), -1
        )
