"""One beat's QRS and ST level as a least-squares problem that is free of gain."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.heart_model.qrs import BIN_MS, LeadFields, Qrs, QrsModel
from cardio_ib_app.heart_model.rhythms import RHYTHMS, Rhythm
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat

LEAST_ERROR = 0.1
"""No model explains a real ECG better than this, so a closer fit is hardly a better one."""
ST_MS = 30.0
"""How much of the ST segment is fitted with the QRS."""

_QRS_FRAMES = 32
_BLUR = 0.04
"""Both ECGs are smoothed over this share of the QRS, since the model's finest notches are false."""
_QUIET = 0.4
"""Errors grow with the signal, so quiet frames, such as the first, weigh more."""
_OBSERVATIONS_PER_CHANNEL = 6.0
"""The number of independent values that a channel is taken to hold."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model beat, and how well it explains the measured one."""

    qrs: Qrs
    gain: float
    error: float
    """The share of the measured power that is left unexplained."""
    cost: float
    """The negative logarithm of the posterior, less a constant."""

    @property
    def beat(self) -> ModelBeat:
        return self.qrs.beat

    @property
    def parameters(self) -> Parameters:
        return self.beat.parameters

    @property
    def rhythm(self) -> Rhythm:
        return RHYTHMS[self.parameters.rhythm]

    @property
    def scar_kind(self) -> str | None:
        return self.beat.state.scar_kind


class Objective:
    """cost = observations / 2 · log(error + LEAST_ERROR²) + |z|² / 2, for the z-scores z.

    The noise's size is unknown, and the first term is the likelihood at its best value.
    """

    def __init__(self, setup: FitSetup, fields: LeadFields, beat: Beat) -> None:
        self.setup, self.heart = setup, setup.heart
        self.qrs_ms = beat.qrs_end_ms - beat.qrs_onset_ms
        frames_ms = np.arange(-8, self.qrs_ms + ST_MS, max(self.qrs_ms / _QRS_FRAMES, BIN_MS))
        ecg_mv, recorded = on_frames(beat, frames_ms)
        frames_ms, measured = frames_ms[recorded], (setup.channels @ ecg_mv[:, recorded]).T
        self.observations = _OBSERVATIONS_PER_CHANNEL * len(setup.channels)
        blur = np.exp(-(((frames_ms[:, None] - frames_ms) / (_BLUR * self.qrs_ms + 1)) ** 2) / 2)
        blur /= blur.sum(axis=1, keepdims=True)
        sizes = blur @ np.linalg.norm(measured, axis=1, keepdims=True)
        mixing = blur / (sizes / sizes.max() + _QUIET)
        self.measured = normalised((mixing @ measured).ravel()).astype(np.float32)
        self._model = QrsModel(fields, frames_ms, mixing)

    def evaluate(self, parameters: Parameters) -> Candidate:
        qrs = self._model.qrs(ModelBeat(self.heart, parameters))
        overlap = max(float(qrs.signal @ self.measured), 1e-12)
        gain = overlap / (float(qrs.signal @ qrs.signal) + 1e-30)
        error = max(1 - gain * overlap, 0)
        misfit = self.observations / 2 * np.log(error + LEAST_ERROR**2)
        return Candidate(qrs, gain, error, float(misfit + np.sum(parameters.z_scores**2) / 2))

    def after_step(self, candidate: Candidate, step: Array) -> Candidate:
        return self.evaluate(candidate.parameters.moved(step, self.heart))

    def quadratic(self, candidate: Candidate) -> tuple[Array, Array]:
        """Returns the cost's Gauss-Newton Hessian, and its negative gradient."""
        jacobian = candidate.gain * self._model.jacobian(candidate.qrs)
        # A change of gain undoes whatever lies along the signal itself.
        along = normalised(candidate.qrs.signal)
        jacobian -= np.outer(along, along @ jacobian)
        residual = self.measured - candidate.gain * candidate.qrs.signal
        precision = self.observations / (candidate.error + LEAST_ERROR**2)
        hessian = precision * (jacobian.T @ jacobian) + np.eye(jacobian.shape[1])
        return hessian, precision * (residual @ jacobian) - candidate.parameters.z_scores
