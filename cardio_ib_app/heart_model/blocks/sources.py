"""Where and when the wave starts."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.anatomy.model import LV, RV
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.heart_model.parameters import Block, Derivative, Place, Quantity, zeros
from cardio_ib_app.heart_model.state import Activation, HeartState, Source
from cardio_ib_app.heart_model.ventricles import FIELD_PATTERNS, Ventricles
from cardio_ib_app.simulation.purkinje import DURRER, Purkinje

_FOCUS_NODES = 10
_CAVITY_SD_MS = 7.0
_PURKINJE_SLOWNESS_SD = 0.3
_LINING_FIELD_SD_MS = 12.0
_BLOCK_MS = {LV: 60.0, RV: 75.0}
_BLOCK_SLOWING = 1.4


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
    delay_ms: float = 0.0

    def apply(self, state: HeartState) -> None:
        gaps_mm, nodes = state.heart.tree.query(self.values, _FOCUS_NODES)
        state.sources[self.name] = Source(nodes, gaps_mm / self.m_per_s, self.delay_ms, True)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        nodes = activation.starts_from(self.name)
        link_ms = np.zeros((len(nodes), 3), np.float32)
        link_ms[nodes] = normalised(self.values - state.heart.nodes_mm[nodes])
        return {Quantity.LINK_MS: link_ms / (self.m_per_s * state.speed)}


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeSources(Block):
    """The delays in ms at which some chosen nodes start the wave."""

    owner = "beat"
    name: str = "node_sources"
    sd: Array | float = 6.0
    nodes: tuple[int, ...]
    is_stimulus: bool

    def apply(self, state: HeartState) -> None:
        for number, (node, delay_ms) in enumerate(zip(self.nodes, self.values, strict=True)):
            source = Source(np.array([node]), np.zeros(1), delay_ms, self.is_stimulus)
            state.sources[f"{self.name}_{number}"] = source

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        names = (f"{self.name}_{number}" for number in range(len(self.nodes)))
        return {Quantity.LINK_MS: np.column_stack([activation.starts_from(one) for one in names])}


@dataclass(frozen=True, eq=False, kw_only=True)
class PurkinjeOnsets(Block):
    """When the Purkinje network starts one cavity's lining.

    The values are standard normal: the cavity's delay, the network's slowness, and the weights of
    a smooth field.
    """

    owner = "beat"
    mean: Array = zeros(2 + FIELD_PATTERNS)
    side: int
    network: Purkinje
    is_blocked: bool = False
    """Whether this cavity's bundle branch is blocked, so that its lining starts late and slowly."""

    def apply(self, state: HeartState) -> None:
        heart = state.heart
        nodes = heart.linings[self.side]
        usual_ms = heart.purkinje_onsets_ms[self.network][nodes]
        late_ms = heart.size * _BLOCK_MS[self.side] * self.is_blocked
        onsets_ms = late_ms + self._slowing * (usual_ms + self._patterns_ms(heart) @ self.values)
        state.sources[self.name] = Source(nodes, onsets_ms)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        heart = state.heart
        link_ms = np.zeros((heart.node_count, len(self.mean)), np.float32)
        link_ms[heart.linings[self.side]] = self._patterns_ms(heart) * (self._slowing / state.speed)
        link_ms[~activation.starts_from(self.name)] = 0
        return {Quantity.LINK_MS: link_ms}

    @property
    def _slowing(self) -> float:
        return _BLOCK_SLOWING if self.is_blocked else 1.0

    def _patterns_ms(self, heart: Ventricles) -> Array:
        usual_ms = heart.purkinje_onsets_ms[DURRER][heart.linings[self.side]]
        return np.column_stack(
            [
                np.full(len(usual_ms), heart.size * _CAVITY_SD_MS),
                _PURKINJE_SLOWNESS_SD * (usual_ms - usual_ms.min(initial=np.inf)),
                heart.size * _LINING_FIELD_SD_MS * heart.lining_patterns[self.side],
            ]
        )
