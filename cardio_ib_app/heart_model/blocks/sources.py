"""Where and when the wave starts."""

from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.anatomy.model import LV, RV
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.heart_model.parameters import Block, Derivative, Place, Quantity, zeros
from cardio_ib_app.heart_model.state import Activation, HeartState, Source
from cardio_ib_app.heart_model.ventricles import FIELD_PATTERNS
from cardio_ib_app.simulation.conduction_system import ConductionSystem, Fascicle

_FOCUS_NODES = 10
_LININGS = {LV: "left_lining", RV: "right_lining"}
"""The names of the sources through which the conduction system starts each cavity."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Onset(Block):
    """The time in ms from the QRS onset to the first impulse."""

    owner = "beat"
    name: str = "onset"
    mean: Array = zeros(1)
    sd: Array | float = 12.0

    def apply(self, state: HeartState) -> None:
        state.onset_ms += float(self.values[0])

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.LINK_MS: activation.is_source[:, None]}


@dataclass(frozen=True, eq=False, kw_only=True)
class Focus(Place):
    """The position in mm of a pacing site or an ectopic focus, which may lie between nodes."""

    owner = "beat"
    name: str = "focus"
    m_per_s: float
    """The velocity from the focus to the nodes round it."""

    def apply(self, state: HeartState) -> None:
        gaps_mm, nodes = state.heart.tree.query(self.values, _FOCUS_NODES)
        state.sources[self.name] = Source(nodes, gaps_mm / self.m_per_s, is_stimulus=True)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        nodes = activation.starts_from(self.name)
        link_ms = np.zeros((len(nodes), 3), np.float32)
        link_ms[nodes] = normalised(self.values - state.heart.nodes_mm[nodes])
        return {Quantity.LINK_MS: link_ms / (self.m_per_s * state.speed)}


@dataclass(frozen=True, eq=False, kw_only=True)
class FocusDelay(Block):
    """The time in ms at which a focus fires. It must come after that focus among the blocks."""

    owner = "beat"
    mean: Array = zeros(1)
    sd: Array | float = 25.0
    focus: str

    def apply(self, state: HeartState) -> None:
        state.sources[self.focus] = replace(state.sources[self.focus], delay_ms=self.values[0])

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.LINK_MS: activation.starts_from(self.focus)[:, None]}


@dataclass(frozen=True, eq=False, kw_only=True)
class Fascicles(Block):
    """How late each `Fascicle` is, in an adult's ms.

    A blocked one is so late that a wave from elsewhere reaches most of its territory first.
    """

    owner = "beat"
    name: str = "fascicles"
    system: ConductionSystem
    slowing: tuple[float, float] = (1.0, 1.0)
    """A factor on how long each cavity's lining takes to start, which a blocked branch changes."""

    def apply(self, state: HeartState) -> None:
        heart = state.heart
        for (side, nodes), slowing in zip(heart.linings.items(), self.slowing, strict=True):
            usual_ms, territories = heart.onsets(self.system, side)
            late_ms = heart.size * territories @ self.values
            state.sources[_LININGS[side]] = Source(nodes, slowing * usual_ms + late_ms)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        heart = state.heart
        link_ms = np.zeros((heart.node_count, len(Fascicle)), np.float32)
        for side, nodes in heart.linings.items():
            starts = activation.starts_from(_LININGS[side])[nodes, None]
            link_ms[nodes] = starts * heart.onsets(self.system, side).territories
        return {Quantity.LINK_MS: link_ms * (heart.size / state.speed)}


@dataclass(frozen=True, eq=False, kw_only=True)
class PurkinjeField(Block):
    """How one cavity's Purkinje network differs from the usual one. It must follow `Fascicles`.

    The values are in ms: the weight of a slowness of the whole network, then of smooth patterns.
    """

    owner = "patient"
    mean: Array = zeros(1 + FIELD_PATTERNS)
    side: int

    def apply(self, state: HeartState) -> None:
        source = state.sources[_LININGS[self.side]]
        onsets_ms = source.conduction_ms + state.heart.lining_patterns[self.side] @ self.values
        state.sources[_LININGS[self.side]] = replace(source, conduction_ms=onsets_ms)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        heart, nodes = state.heart, state.heart.linings[self.side]
        starts = activation.starts_from(_LININGS[self.side])[nodes, None]
        link_ms = np.zeros((heart.node_count, len(self.mean)), np.float32)
        link_ms[nodes] = starts * heart.lining_patterns[self.side] / np.float32(state.speed)
        return {Quantity.LINK_MS: link_ms}
