"""How fast the wave travels through the muscle and along the endocardium."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.parameters import Block, Derivative, Quantity, zeros
from cardio_ib_app.heart_model.state import Activation, HeartState
from cardio_ib_app.heart_model.ventricles import FIELD_PATTERNS


@dataclass(frozen=True, eq=False, kw_only=True)
class Speed(Block):
    """The logarithm of a factor on every velocity."""

    owner = "patient"
    name: str = "speed"
    mean: Array = zeros(1)
    sd: Array | float = 0.15

    def apply(self, state: HeartState) -> None:
        state.speed *= float(np.exp(self.values[0]))

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        conduction_ms = activation.wave.arrival_ms - activation.stimulus_delay_ms
        link_ms = np.where(activation.is_source, conduction_ms, activation.travel_ms)
        return {Quantity.LINK_MS: -link_ms[:, None]}


@dataclass(frozen=True, eq=False, kw_only=True)
class Anisotropy(Block):
    """The logarithm of a factor on the velocity across fibres."""

    owner = "patient"
    name: str = "anisotropy"
    mean: Array = zeros(1)
    sd: Array | float = 0.3
    muscle_m_per_s: tuple[float, float]
    """The velocities along and across fibres to which the factor applies."""

    def apply(self, state: HeartState) -> None:
        along, across = self.muscle_m_per_s
        state.muscle_m_per_s = along, across * float(np.exp(self.values[0]))

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.LINK_MS: -(activation.muscle_ms * activation.wave.across_share)[:, None]}


@dataclass(frozen=True, eq=False, kw_only=True)
class FastLayers(Block):
    """The logarithms of factors on the velocities along the left and the right endocardium."""

    owner = "beat"
    name: str = "fast_layers"
    mean: Array = zeros(2)
    sd: Array | float = 0.3
    m_per_s: tuple[float, float]

    def apply(self, state: HeartState) -> None:
        left, right = np.exp(self.values) * self.m_per_s
        state.layers_m_per_s = left, right

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        layer_ms = activation.travel_ms - activation.muscle_ms
        link_ms = np.zeros((len(layer_ms), 2), np.float32)
        for column, nodes in enumerate(state.heart.linings.values()):
            link_ms[nodes, column] = -layer_ms[nodes]
        return {Quantity.LINK_MS: link_ms}


@dataclass(frozen=True, eq=False, kw_only=True)
class VelocityField(Block):
    """The weights of smooth patterns in the logarithm of the muscle's velocity."""

    owner = "patient"
    name: str = "velocity_field"
    mean: Array = zeros(FIELD_PATTERNS)
    sd: Array | float = 0.25

    def apply(self, state: HeartState) -> None:
        state.speed_share *= np.exp(state.heart.patterns @ self.values.astype(np.float32))

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.LINK_MS: activation.link_ms_by(state.heart.patterns)}


@dataclass(frozen=True, eq=False, kw_only=True)
class WallThickness(Block):
    """The logarithms of factors on the thickness of the LV's free wall, the septum and the RV.

    The grid stays as it is. A wavefront's ECG depends on its rim and not on the wall behind it, so
    a thicker wall shows as one that takes longer to cross.
    """

    owner = "patient"
    name: str = "wall_thickness"
    mean: Array = zeros(3)
    sd: Array | float = 0.15

    def apply(self, state: HeartState) -> None:
        state.speed_share /= np.exp(state.heart.walls @ self.values.astype(np.float32))

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.LINK_MS: activation.link_ms_by(-state.heart.walls)}
