"""The QRS of a model beat and its Jacobian, without forming the TMP.

Until the T wave, every node has nearly the same action potential. So each node's column of H is
laid down at its activation time, and the sum is convolved with that one action potential.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.kernels import binned, binned_pairs, through_links
from cardio_ib_app.heart_model.parameters import Quantity
from cardio_ib_app.simulation.eikonal.action_potential import (
    DURATION_MS,
    droop_shape,
    logistic,
    repolarisation,
)

BIN_MS = 2.0
_MARGIN_MS = 24.0


class LeadFields:
    """The lead fields of some channels, linearised in the errors of geometry round one code."""

    def __init__(self, misplacement: Misplacement, channels: Array, geometry: Array) -> None:
        transfer, slopes = misplacement.linearised(geometry)
        links = sparse.triu(transfer.links).tocoo()
        self._ends, self._conductances = links.coords, links.data.astype(np.float32)
        self._misplacement, self._channels, self._geometry = misplacement, channels, geometry
        self._fields = np.ascontiguousarray((channels @ transfer.lead_field).T)
        self._field_slopes = np.ascontiguousarray((channels @ slopes).transpose(2, 1, 0))
        self._matrix_slopes = self._through(self._field_slopes, self._conductances)

    def solved_at(self, geometry: Array) -> "LeadFields":
        """Returns the fields solved again at this code. Their derivatives change little, and stay."""
        moved = copy(self)
        field = self._channels @ self._misplacement.transfer(geometry).lead_field
        moved._geometry, moved._fields = geometry, np.ascontiguousarray(field.T)
        return moved

    def matrix(self, beat: ModelBeat) -> Array:
        """Returns H as nodes × channels, at the beat's geometry and through its scar."""
        return self._through(self._fields_of(beat), self._living_conductances(beat))

    def matrix_by_geometry(self, beat: ModelBeat) -> Array:
        """Returns H's derivatives, as nodes × channels × the geometry's code."""
        if beat.living is None:
            return self._matrix_slopes
        lost = self._conductances - self._living_conductances(beat)
        return np.asarray(self._matrix_slopes - self._through(self._field_slopes, lost))

    def matrix_by_scar(self, beat: ModelBeat, scar_slopes: Array) -> Array:
        """Returns H's derivatives for these changes of a healed scar, along a last axis."""
        (first, second), fields, living = self._ends, self._fields_of(beat), 1 - beat.state.scar
        lost = (
            slope[first] * living[second] + slope[second] * living[first] for slope in scar_slopes.T
        )
        return np.stack([self._through(fields, -self._conductances * one) for one in lost], axis=2)

    def _fields_of(self, beat: ModelBeat) -> Array:
        geometry = 0 if beat.state.geometry is None else beat.state.geometry
        shift = (geometry - self._geometry).astype(np.float32)
        changes = self._field_slopes.reshape(-1, len(shift)) @ shift
        return np.asarray(self._fields + changes.reshape(self._fields.shape))

    def _living_conductances(self, beat: ModelBeat) -> Array:
        if (living := beat.living) is None:
            return self._conductances
        return np.asarray(self._conductances * living[self._ends[0]] * living[self._ends[1]])

    def _through(self, fields: Array, conductances: Array) -> Array:
        flat = fields.reshape(len(fields), -1)
        return np.asarray(through_links(flat, *self._ends, conductances)).reshape(fields.shape)


@dataclass(frozen=True, eq=False)
class Qrs:
    """A beat's QRS, as (frames × channels) in one vector, and the H that gave it."""

    beat: ModelBeat
    matrix: Array
    signal: Array


class QrsModel:
    """Gives the QRS at some frames. `mixing` is a matrix that filters and weights those frames."""

    def __init__(self, fields: LeadFields, frames_ms: Array, mixing: Array) -> None:
        self._fields, self._mixing = fields, mixing.astype(np.float32)
        self._bins_ms = np.arange(frames_ms[0] - _MARGIN_MS, frames_ms[-1] + _MARGIN_MS, BIN_MS)
        self._lags_ms = (frames_ms[:, None] - self._bins_ms).astype(np.float32)
        # After a wide QRS the first muscle has begun to recover, which shifts the ST segment.
        self._usual_sag = repolarisation(DURATION_MS - self._lags_ms)
        self._droop = self._usual_sag * droop_shape(self._lags_ms)

    def qrs(self, beat: ModelBeat) -> Qrs:
        matrix = self._fields.matrix(beat)
        potential = self._sag(beat) * logistic(self._lags_ms / beat.state.upstroke_ms)
        signal = self._signals(beat, potential, matrix, beat.source_plateau[:, None])
        return Qrs(beat, matrix, signal[:, 0])

    def signals_of_pairs(
        self,
        usual: Qrs,
        times_ms: Array,
        pairs: Array,
        delays_ms: Array,
        span_ms: tuple[float, float],
    ) -> Array:
        """Returns a rough signal for each pair of activation maps, in the heart of `usual`.

        The second of a pair is delayed, and the merged wave is stretched to fill `span_ms`.
        """
        first, last = (np.array(span_ms) - self._bins_ms[0]) / BIN_MS
        matrix = usual.matrix * usual.beat.source_plateau[:, None]
        delays_ms = delays_ms.astype(np.float32)
        sums = binned_pairs(times_ms, pairs, delays_ms, first, last, len(self._bins_ms), matrix)
        potential = self._usual_sag * logistic(self._lags_ms / usual.beat.state.upstroke_ms)
        return np.asarray(self._mixing @ potential @ sums).reshape(len(pairs), -1)

    def jacobian(self, qrs: Qrs) -> Array:
        """Returns the signal's derivatives by the free values, per standard deviation."""
        beat, matrix, plateau = qrs.beat, qrs.matrix, qrs.beat.source_plateau[:, None]
        upstroke = logistic(self._lags_ms / beat.state.upstroke_ms)
        potential = self._sag(beat) * upstroke
        steepness = potential * (1 - upstroke) / beat.state.upstroke_ms
        jacobian = np.zeros((len(qrs.signal), len(beat.parameters.z_scores)), np.float32)
        for quantity, (places, slopes) in beat.derivatives().items():
            match quantity:
                case Quantity.LINK_MS:
                    by_delay = upstroke * np.gradient(self._sag(beat), BIN_MS, axis=1) - steepness
                    columns = self._signals(beat, by_delay, matrix * plateau, slopes)
                case Quantity.PLATEAU:
                    columns = self._signals(beat, potential, matrix, slopes)
                case Quantity.LOG_UPSTROKE:
                    by_width = -steepness * self._lags_ms
                    columns = self._signals(beat, by_width, matrix, plateau) @ slopes
                case Quantity.DROOP:
                    columns = self._signals(beat, -self._droop * upstroke, matrix, plateau) @ slopes
                case Quantity.SCAR:
                    by_scar = self._fields.matrix_by_scar(beat, slopes)
                    columns = self._signals(beat, potential, by_scar, plateau)
                case Quantity.GEOMETRY:
                    by_geometry = self._fields.matrix_by_geometry(beat)
                    columns = self._signals(beat, potential, by_geometry, plateau) @ slopes
                case _:
                    continue  # Recovery shows only in the T wave.
            jacobian[:, places] += columns
        return jacobian

    def _sag(self, beat: ModelBeat) -> Array:
        return np.asarray(self._usual_sag - beat.state.droop * self._droop)

    def _signals(self, beat: ModelBeat, waveform: Array, matrix: Array, weights: Array) -> Array:
        """Returns a signal for each column of `weights`, or of the matrix's third axis."""
        count = len(self._bins_ms)
        places = np.clip((beat.times_ms - self._bins_ms[0]) / BIN_MS, 0, count - 1.001)
        sums = binned(places, count, matrix.reshape(len(matrix), -1), weights)
        signals = self._mixing @ waveform @ sums.reshape(count, -1)
        return np.asarray(signals).reshape(len(self._mixing) * matrix.shape[1], -1)
