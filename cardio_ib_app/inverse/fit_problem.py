"""One beat's QRS as a least-squares problem over the prior's codes, the geometry and any scar."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.forward.torso_model import Transfer
from cardio_ib_app.inverse.fit_kernels import binned, through_links
from cardio_ib_app.simulation.activation_prior import KINDS, Activation, ActivationPrior

BIN_MS = 2.0
UPSTROKE_MS = 2.2
"""The logistic time constant of a node's upstroke, which spans a whole cell of the grid."""
_UPSTROKE_SD = 0.15
_START_SD_MS = 12.0
PLATEAU_SD = 0.02
_SCAR_RADIUS_MM = 24.0
_SCAR_RADIUS_SD = 0.25
_SCAR_EDGE_MM = 2.0
_FREE_MM = 25.0
"""Steps of an origin or a scar's centre are measured in this unit; they have no prior."""
QUIET = 0.4
BLUR = 0.04
LEAST_ERROR = 0.08
"""No model explains a real ECG better than this, so a closer fit is no better."""


@dataclass(frozen=True, eq=False)
class Guess:
    kind: str
    code: Array
    origin_mm: Array
    geometry: Array
    plateau: Array
    start_ms: float = 0.0
    """Of the wave, from the QRS onset."""
    upstroke: float = 0.0
    scar_kind: str | None = None
    scar_centre_mm: Array = field(default_factory=lambda: np.zeros(3))
    scar_size: float = 0.0

    @property
    def upstroke_ms(self) -> float:
        return float(UPSTROKE_MS * np.exp(_UPSTROKE_SD * self.upstroke))

    @property
    def standard_values(self) -> Array:
        """In the order of a Jacobian's columns: each is standard normal, or 0 if it is free."""
        scar = [0, 0, 0, self.scar_size]
        timing = [self.start_ms / _START_SD_MS, self.upstroke]
        return np.concatenate([self.code, np.zeros(3), scar, timing, self.plateau, self.geometry])

    def moved(self, step: Array) -> "Guess":
        ends = np.cumsum([len(self.code), 3, 3, 1, 1, 1, len(self.plateau)])
        code, origin, centre, size, start, upstroke, plateau, geometry = np.split(step, ends)
        return replace(
            self,
            code=self.code + code,
            origin_mm=self.origin_mm + _FREE_MM * origin,
            scar_centre_mm=self.scar_centre_mm + _FREE_MM * centre,
            scar_size=self.scar_size + size[0],
            start_ms=self.start_ms + _START_SD_MS * start[0],
            upstroke=self.upstroke + upstroke[0],
            plateau=self.plateau + plateau,
            geometry=self.geometry + geometry,
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """A guess, and what follows from it."""

    guess: Guess
    activation: Activation
    scar: Array
    fields: Array
    matrix: Array
    ecg: Array
    """Frames × channels, at a gain of 1."""
    gain: float
    error: float
    """The share of the measured power that is left."""
    cost: float
    """The negative logarithm of the posterior, less a constant."""

    @property
    def times_ms(self) -> Array:
        return self.guess.start_ms + self.activation.times_ms


class Problem:
    def __init__(
        self,
        prior: ActivationPrior,
        plateaus: Array,
        linearised: tuple[Array, Transfer, Array],
        channels: Array,
        ecg_mv: Array,
        frames_ms: Array,
        observations: float,
    ) -> None:
        """`linearised` is a geometry's code, its transfer and that one's derivatives.

        `channels` is channels × leads. `observations` is how many independent values the ECG holds.
        """
        self.prior, self.plateaus, self.observations = prior, plateaus, observations
        self._geometry, transfer, changes = linearised
        channels = channels.astype(np.float32)
        self._fields = np.ascontiguousarray((channels @ transfer.lead_field).T)
        self._field_changes = np.ascontiguousarray((channels @ changes).transpose(2, 1, 0))
        links = sparse.triu(transfer.links).tocoo()
        self._ends, self._conductances = links.coords, links.data.astype(np.float32)
        self._matrix_changes = self._through(self._field_changes, self._conductances)
        measured = (channels @ ecg_mv).T
        sizes = np.linalg.norm(measured, axis=1, keepdims=True)
        blur = np.exp(-(((frames_ms[:, None] - frames_ms) / (BLUR * np.ptp(frames_ms))) ** 2) / 2)
        blur /= blur.sum(axis=1, keepdims=True)
        self._weights = (blur / (blur @ sizes / sizes.max() + QUIET)).astype(np.float32)
        self.measured = normalised((self._weights @ measured).ravel()).reshape(measured.shape)
        self._bins_ms = np.arange(frames_ms[0] - 24, frames_ms[-1] + 24, BIN_MS)
        self._lags_ms = (frames_ms[:, None] - self._bins_ms).astype(np.float32)
        self._ones = np.ones((len(plateaus), 1), np.float32)

    def try_out(self, guess: Guess) -> Trial:
        if not KINDS[guess.kind].cavities:
            guess = replace(guess, origin_mm=self.prior.on_muscle(guess.origin_mm))
        scar = self._scar(guess)[0]
        activation = self.prior.activate(guess.kind, guess.code, guess.origin_mm, scar)
        shift = (guess.geometry - self._geometry).astype(np.float32)
        fields = self._fields + (self._field_changes.reshape(-1, len(shift)) @ shift).reshape(self._fields.shape)
        matrix = self._through(fields, self._living_conductances(guess, scar))
        places = self._places(guess.start_ms + activation.times_ms)
        sums = binned(places, len(self._bins_ms), matrix, self._heights(guess, scar))[..., 0]
        ecg = self._weights @ expit(self._lags_ms / guess.upstroke_ms) @ sums
        overlap = max(float(np.vdot(ecg, self.measured)), 1e-12)
        gain = overlap / (float(np.vdot(ecg, ecg)) + 1e-30)
        error = max(1 - gain * overlap, 0)
        misfit = self.observations / 2 * np.log(error + LEAST_ERROR**2)
        cost = float(misfit + np.sum(guess.standard_values**2) / 2)
        return Trial(guess, activation, scar, fields, matrix, ecg, gain, error, cost)

    def plain(self, trial: Trial) -> Array:
        sums = binned(self._places(trial.times_ms), len(self._bins_ms), trial.matrix, self._heights(trial.guess, trial.scar))[..., 0]
        return expit(self._lags_ms / trial.guess.upstroke_ms) @ sums

    def jacobian(self, trial: Trial) -> Array:
        """Of the ECG at its best gain, as (frames × channels) × `standard_values`."""
        guess, count = trial.guess, len(self._bins_ms)
        scar, scar_changes = self._scar(guess)
        heights, places = self._heights(guess, scar), self._places(trial.times_ms)
        rise = expit(self._lags_ms / np.float32(guess.upstroke_ms))
        slope = rise * (1 - rise) / np.float32(guess.upstroke_ms)

        def ecgs(kernel: Array, matrix: Array, weights: Array) -> Array:
            sums = binned(places, count, matrix.reshape(len(matrix), -1), weights)
            return (self._weights @ kernel @ sums.reshape(count, -1)).reshape(trial.ecg.size, -1)

        delays_ms = self.prior.derivatives_ms(guess.kind, trial.activation, scar_changes)
        delays_ms[:, len(guess.code) :][:, :3] *= _FREE_MM
        by_timing = ecgs(-slope, trial.matrix * heights, delays_ms)
        kernels = np.array([_START_SD_MS * slope, _UPSTROKE_SD * slope * self._lags_ms])
        by_shape = [ecgs(-kernel, trial.matrix, heights) for kernel in kernels]
        by_plateau = ecgs(rise, trial.matrix, self.plateaus * (1 - scar[:, None] * (guess.scar_kind == "resting")))
        matrix_changes = self._matrix_changes
        if guess.scar_kind == "resting":
            by_timing[:, -4:] -= ecgs(rise, trial.matrix, scar_changes)
        elif guess.scar_kind == "healed":
            first, second = self._ends
            lost = scar_changes[first] * (1 - scar[second, None]) + scar_changes[second] * (1 - scar[first, None])
            for column, share in enumerate(lost.T, -4):
                by_timing[:, column] -= ecgs(rise, self._through(trial.fields, share * self._conductances), heights)[:, 0]
            cut = self._conductances - self._living_conductances(guess, scar)
            matrix_changes = matrix_changes - self._through(self._field_changes, cut)
        by_geometry = ecgs(rise, matrix_changes, heights)
        columns = trial.gain * np.hstack([by_timing, *by_shape, by_plateau, by_geometry])
        along = normalised(trial.ecg.ravel())
        return np.asarray(columns - np.outer(along, along @ columns))

    def _places(self, times_ms: Array) -> Array:
        return np.clip((times_ms - self._bins_ms[0]) / BIN_MS, 0, len(self._bins_ms) - 1.001)

    def _through(self, fields: Array, conductances: Array) -> Array:
        flat = fields.reshape(len(fields), -1)
        return np.asarray(through_links(flat, *self._ends, conductances)).reshape(fields.shape)

    def _heights(self, guess: Guess, scar: Array) -> Array:
        heights = 1 + self.plateaus @ guess.plateau.astype(np.float32)
        return (heights * (1 - scar) if guess.scar_kind == "resting" else heights)[:, None]

    def _living_conductances(self, guess: Guess, scar: Array) -> Array:
        if guess.scar_kind != "healed":
            return self._conductances
        first, second = self._ends
        return np.asarray(self._conductances * (1 - scar[first]) * (1 - scar[second]))

    def _scar(self, guess: Guess) -> tuple[Array, Array]:
        """Each node's share of scar, and its derivatives by the centre and the size."""
        count = len(self.plateaus)
        if guess.scar_kind is None:
            return np.zeros(count, np.float32), np.zeros((count, 4), np.float32)
        offsets_mm = self.prior.positions_mm - guess.scar_centre_mm
        gaps_mm = np.sqrt(np.einsum("ij,ij->i", offsets_mm, offsets_mm)) + 1e-9
        radius_mm = self.prior.size * _SCAR_RADIUS_MM * np.exp(_SCAR_RADIUS_SD * guess.scar_size)
        edge_mm = self.prior.size * _SCAR_EDGE_MM
        share = expit((radius_mm - gaps_mm) / edge_mm)
        share[share < 1e-3] = 0
        reaches_mm = np.column_stack([_FREE_MM * offsets_mm / gaps_mm[:, None], np.full(count, _SCAR_RADIUS_SD * radius_mm)])
        changes = (share * (1 - share) / edge_mm)[:, None] * reaches_mm
        return share.astype(np.float32), changes.astype(np.float32)


def descend(problem: Problem, trial: Trial, steps: int) -> Trial:
    """Levenberg-Marquardt, with the noise's size estimated from the misfit at each step."""
    damping = 3.0
    for _ in range(steps):
        curvature, slope = _quadratic(problem, trial)
        for _ in range(4):
            step = np.linalg.solve(curvature + damping * np.eye(len(slope)), slope)
            better = problem.try_out(trial.guess.moved(step))
            if better.cost < trial.cost:
                break
            damping = 5 * damping + 1
        else:
            return trial
        trial, gained, damping = better, trial.cost - better.cost, damping / 3
        if gained < 0.03:
            break
    return trial


def surprise(problem: Problem, trial: Trial) -> float:
    """The negative logarithm of the evidence, by Laplace's method: flexibility has its price."""
    return float(trial.cost + np.linalg.slogdet(_quadratic(problem, trial)[0])[1] / 2)


def _quadratic(problem: Problem, trial: Trial) -> tuple[Array, Array]:
    jacobian = problem.jacobian(trial)
    precision = problem.observations / (trial.error + LEAST_ERROR**2)
    residual = (problem.measured - trial.gain * trial.ecg).ravel().astype(np.float32)
    curvature = precision * (jacobian.T @ jacobian) + np.eye(jacobian.shape[1])
    return curvature, precision * (residual @ jacobian) - trial.guess.standard_values
