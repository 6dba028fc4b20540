"""How far a real heart and its electrodes may be from where an anatomy has them."""

from copy import copy

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.forward.conductor import Pose
from cardio_ib_app.forward.torso_model import Transfer, torso_model
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.tissue import size_share

POSE_SIZE = 6
"""A code starts with three turns and three shifts."""

# Standard deviations along each axis: a template is another person's heart.
_TURN_DEG = {"own": 6.0, "template": 14.0}
_SHIFT_MM = {"own": 5.0, "template": 10.0}
_ALL_ELECTRODES_MM = {"own": 4.0, "template": 12.0}
_EACH_ELECTRODE_MM = {"own": 4.0, "template": 10.0}
_FEW_ELECTRODES = 12
"""Up to this many electrodes may each be out of place. In a vest such errors average out."""
_STEP = 0.3


class Misplacement:
    """A standard normal code turns and shifts the heart, and slides electrodes over the skin."""

    def __init__(self, anatomy: Anatomy, leads: LeadSet) -> None:
        self.anatomy, self._leads, self._torso = anatomy, leads, torso_model(anatomy)
        whose = "template" if anatomy.is_template else "own"
        self._turn_deg, self._shift_mm = _TURN_DEG[whose], size_share(anatomy) * _SHIFT_MM[whose]
        self._used = np.flatnonzero(np.any(leads.weights, axis=0))
        each = len(self._used) <= _FEW_ELECTRODES
        self._slides_mm = np.column_stack(
            [
                np.full(len(self._used), _ALL_ELECTRODES_MM[whose]),
                _EACH_ELECTRODE_MM[whose] * np.eye(len(self._used))[:, : each * len(self._used)],
            ]
        )
        """The slides as electrodes × patterns, which apply in each of two directions."""
        up, middle_mm = anatomy.body_axes[2], anatomy.torso.vertices_mm.mean(axis=0)
        outward = anatomy.electrodes.positions_mm[self._used] - middle_mm
        self._directions = np.broadcast_arrays(up, normalised(np.cross(up, outward)))
        self.code_size = POSE_SIZE + 2 * self._slides_mm.shape[1]

    def in_channels(self, channels: Array) -> "Misplacement":
        """Returns the same errors in mixtures of the leads, which cost less if they are fewer."""
        mixed, weights = copy(self), channels @ self._leads.referenced(self._leads.weights)
        mixed._leads = LeadSet((), weights, unipolar=False)
        return mixed

    def pose(self, code: Array) -> Pose:
        turn, shift = code[:POSE_SIZE].reshape(2, 3) @ self.anatomy.body_axes
        return Pose((*self._turn_deg * turn,), (*self._shift_mm * shift,))

    def transfer(self, code: Array) -> Transfer:
        return self._torso.transfer(self._leads, self.pose(code), self.electrodes_mm(code))

    def linearised(self, code: Array) -> tuple[Transfer, Array]:
        """Returns the transfer, and its lead field's derivatives as code × leads × nodes."""
        here = self.transfer(code)
        if self.anatomy.given_transfer is not None:
            return here, np.zeros((self.code_size, *here.lead_field.shape), np.float32)
        steps = _STEP * np.eye(self.code_size)[:POSE_SIZE]
        changes = [
            (self.transfer(code + step).lead_field - here.lead_field) / _STEP for step in steps
        ]
        # An electrode's field depends on its own place alone, so all can be moved at once.
        weights, placed_mm = self._leads.weights[:, self._used], self.electrodes_mm(code)
        slid_mm = [placed_mm[self._used] + mm * way for mm in (5, -5) for way in self._directions]
        differences = np.kron([[0.1, -0.1]], np.eye(2 * len(self._used)))
        slides = LeadSet((), differences, unipolar=False)
        fields = self._torso.transfer(slides, self.pose(code), np.vstack(slid_mm)).lead_field
        for per_mm in np.split(fields, 2):
            changes += [self._leads.referenced(weights * mm @ per_mm) for mm in self._slides_mm.T]
        return here, np.array(changes, np.float32)

    def electrodes_mm(self, code: Array) -> Array:
        placed_mm = self.anatomy.electrodes.positions_mm.copy()
        for direction, part in zip(self._directions, np.split(code[POSE_SIZE:], 2), strict=True):
            placed_mm[self._used] += (self._slides_mm @ part)[:, None] * direction
        return placed_mm
