"""The shape of the action potential: its upstroke, plateau and recovery."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.parameters import Block, Derivative, Quantity, prior_mean, zeros
from cardio_ib_app.heart_model.state import Activation, HeartState
from cardio_ib_app.heart_model.ventricles import FIELD_PATTERNS, PLATEAU_PATTERNS, Ventricles
from cardio_ib_app.simulation.eikonal.action_potential import DURATION_MS


@dataclass(frozen=True, eq=False, kw_only=True)
class Upstroke(Block):
    """The logarithm of a factor on the upstroke's time constant."""

    owner = "beat"
    name: str = "upstroke"
    mean: Array = zeros(1)
    sd: Array | float = 0.15

    def apply(self, state: HeartState) -> None:
        state.upstroke_ms *= float(np.exp(self.values[0]))

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.LOG_UPSTROKE: np.ones((1, 1))}


@dataclass(frozen=True, eq=False, kw_only=True)
class Plateau(Block):
    """The weights of smooth patterns, and a transmural one, in the plateau's height.

    Plateaus of unequal height shift the ST segment, as they do in healthy people.
    """

    owner = "patient"
    name: str = "plateau"
    mean: Array = zeros(PLATEAU_PATTERNS + 1)
    sd: Array | float = 0.012

    def apply(self, state: HeartState) -> None:
        state.plateau += state.heart.plateau_patterns @ self.values.astype(np.float32)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.PLATEAU: state.heart.plateau_patterns}


@dataclass(frozen=True, eq=False, kw_only=True)
class Droop(Block):
    """How much the plateau falls early on.

    After a wide QRS the first muscle has fallen further than the last, which shifts the ST segment
    against the QRS. Without this block a fit would explain that shift as scar.
    """

    owner = "patient"
    name: str = "droop"
    mean: Array = zeros(1)
    sd: Array | float = 0.1

    def apply(self, state: HeartState) -> None:
        state.droop = float(self.values[0])

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.DROOP: np.ones((1, 1))}


@dataclass(frozen=True, eq=False, kw_only=True)
class Duration(Block):
    """The action potential's duration in ms, and its gradients.

    The gradients say how much longer it is at the endocardium, at the base and in the right
    ventricle. Their means give an upright T wave after a normal QRS.
    """

    owner = "patient"
    name: str = "duration"
    mean: Array = prior_mean(DURATION_MS, 24.0, 24.0, 0.0)
    sd: Array | float = prior_mean(28.0, 8.0, 12.0, 8.0)

    def apply(self, state: HeartState) -> None:
        state.duration_ms = state.duration_ms + self._gradients(state.heart) @ self.values

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.RECOVERY_MS: self._gradients(state.heart)}

    @staticmethod
    def _gradients(heart: Ventricles) -> Array:
        place = heart.anatomy.coordinates
        return np.column_stack(
            [np.ones(heart.node_count), heart.inwardness, place.height - 0.5, place.in_rv]
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class DurationField(Block):
    """The weights in ms of smooth patterns in the action potential's duration."""

    owner = "patient"
    name: str = "duration_field"
    mean: Array = zeros(FIELD_PATTERNS)
    sd: Array | float = 7.0

    def apply(self, state: HeartState) -> None:
        state.duration_ms = state.duration_ms + state.heart.patterns @ self.values

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.RECOVERY_MS: state.heart.patterns}


@dataclass(frozen=True, eq=False, kw_only=True)
class RecoveryLag(Block):
    """The share of a delay in activation that is still there in recovery."""

    owner = "beat"
    name: str = "recovery_lag"
    sd: Array | float = 0.15

    def apply(self, state: HeartState) -> None:
        state.recovery_lag = float(self.values[0])

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        times_ms = activation.wave.arrival_ms
        return {Quantity.RECOVERY_MS: (times_ms - times_ms.mean())[:, None]}


@dataclass(frozen=True, eq=False, kw_only=True)
class RecoveryWidth(Block):
    """The logarithm of a factor on how long a cell takes to recover."""

    owner = "patient"
    name: str = "recovery_width"
    mean: Array = zeros(1)
    sd: Array | float = 0.2

    def apply(self, state: HeartState) -> None:
        state.recovery_width *= float(np.exp(self.values[0]))

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.LOG_RECOVERY_WIDTH: np.ones((1, 1))}
