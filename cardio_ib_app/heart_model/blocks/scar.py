"""Scar, as a ball or a patch that can be fitted, or as a known map."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.parameters import Block, Derivative, Parameters, Quantity, zeros
from cardio_ib_app.heart_model.state import Activation, HeartState
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.simulation.eikonal.action_potential import logistic
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.simulation.smooth_fields import smooth_patterns

_RADIUS_MM = 25.0
_LOG_RADIUS_SD = 0.2
_EDGE_MM = 2.0
_CENTRE_STEP_MM = 25.0
_PATTERNS = 12
_PATTERN_MM = 16.0
_OUTLINE_SD_MM = 6.0
_REACH_MM = 14.0
"""A patch's outline can move about this far."""
_DEPTH = (1.2, 0.35)
"""The mean and the SD of how far through the wall a patch reaches, where 1 is the epicardium."""
_DEPTH_EDGE = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedScar(Block):
    """A scar with a soft edge, so that it has derivatives. A healed one spares the RV."""

    owner = "patient"
    name: str = "scar"
    kind: str

    @abstractmethod
    def outline_mm(self, heart: Ventricles) -> Array:
        """Returns how far each node lies within the outline, which is negative outside it."""

    def shares(self, heart: Ventricles) -> Array:
        """Returns each node's share of scar."""
        shares = self._within_outline(heart) * self._within_depth(heart)
        is_spared = heart.anatomy.coordinates.in_rv & (self.kind == "healed")
        return np.where((shares < 1e-3) | is_spared, 0, shares).astype(np.float32)

    def apply(self, state: HeartState) -> None:
        state.scar, state.scar_kind = self.shares(state.heart), self.kind

    def _within_outline(self, heart: Ventricles) -> Array:
        return logistic(self.outline_mm(heart) / (heart.size * _EDGE_MM))

    def _within_depth(self, heart: Ventricles) -> Array | float:
        return 1.0

    def _per_mm(self, state: HeartState) -> Array:
        """Returns the shares' derivatives by a widening of the outline, as a column."""
        slopes = state.scar * (1 - self._within_outline(state.heart))
        return np.asarray(slopes[:, None] / (state.heart.size * _EDGE_MM))


@dataclass(frozen=True, eq=False, kw_only=True)
class ScarBall(FittedScar):
    """A ball of scar: its centre in mm, and the logarithm of its relative size.

    The centre's prior is flat, so the mean follows it.
    """

    @classmethod
    def around(cls, centre_mm: Array, kind: str, log_radius: float = 0.0) -> Self:
        sd = np.array([*[_CENTRE_STEP_MM] * 3, _LOG_RADIUS_SD])
        return cls(mean=np.zeros(4), sd=sd, kind=kind).at(np.append(centre_mm, log_radius))

    @property
    def centre_mm(self) -> Array:
        return self.values[:3]

    def at(self, values: Array | float) -> Self:
        mean = np.multiply(values, [1, 1, 1, 0])
        return replace(self, mean=mean, offset=values - mean)

    def moved(self, step: Array, heart: Ventricles) -> Self:
        values = self.values + self.sd * step
        return self.at(np.append(heart.on_muscle(values[:3]), values[3]))

    def drawn(self, random: np.random.Generator, spread: float = 1.0) -> Self:
        return self.at(np.append(self.centre_mm, random.normal(0, spread * _LOG_RADIUS_SD)))

    def outline_mm(self, heart: Ventricles) -> Array:
        offsets_mm = heart.nodes_mm - self.centre_mm
        gaps_mm = np.sqrt(np.einsum("ij,ij->i", offsets_mm, offsets_mm))
        return np.asarray(self._radius_mm(heart) - gaps_mm)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        heart = state.heart
        offsets_mm = heart.nodes_mm - self.centre_mm
        directions = offsets_mm / (np.linalg.norm(offsets_mm, axis=1, keepdims=True) + 1e-9)
        edge_mm = np.column_stack([directions, np.full(len(directions), self._radius_mm(heart))])
        return {Quantity.SCAR: self._per_mm(state) * edge_mm}

    def _radius_mm(self, heart: Ventricles) -> float:
        return float(heart.size * _RADIUS_MM * np.exp(self.values[3]))


@dataclass(frozen=True, eq=False, kw_only=True)
class ScarPatch(FittedScar):
    """A scar of any shape, in any number of places, which reaches out from the endocardium.

    The values are its depth, and then the weights in mm of smooth patterns that move its outline.
    """

    first_outline_mm: Array
    patterns: Array

    @classmethod
    def within(cls, heart: Ventricles, outline_mm: Array, kind: str, freedom: float = 1.0) -> Self:
        """Returns a patch that starts with this outline. `freedom` scales its prior's spread."""
        is_near = outline_mm > -_REACH_MM * heart.size
        patterns = np.zeros((heart.node_count, _PATTERNS), np.float32)
        adult_mm = heart.nodes_mm[is_near] / heart.size
        patterns[is_near] = heart.size * smooth_patterns(adult_mm, _PATTERN_MM, _PATTERNS)
        return cls(
            mean=np.append(_DEPTH[0], np.zeros(_PATTERNS)),
            sd=freedom * np.append(_DEPTH[1], np.full(_PATTERNS, _OUTLINE_SD_MM)),
            kind=kind,
            first_outline_mm=outline_mm,
            patterns=patterns,
        )

    def outline_mm(self, heart: Ventricles) -> Array:
        return np.asarray(self.first_outline_mm + self.patterns @ self.values[1:])

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        by_depth = state.scar * (1 - self._within_depth(state.heart)) / _DEPTH_EDGE
        return {Quantity.SCAR: np.column_stack([by_depth, self._per_mm(state) * self.patterns])}

    def _within_depth(self, heart: Ventricles) -> Array:
        return logistic((self.values[0] - heart.anatomy.coordinates.depth) / _DEPTH_EDGE)


@dataclass(frozen=True, eq=False, kw_only=True)
class KnownScar(Block):
    """A scar of any shape that is given, and so has no values."""

    owner = "patient"
    name: str = "scar"
    mean: Array = zeros(0)
    sd: Array | float = 1.0
    pinned: bool = True
    scar: Scar
    blocks_waves: bool = True
    """Whether it stops a wave and has a slow border zone. If not, it only slows a wave."""

    def apply(self, state: HeartState) -> None:
        state.scar, state.scar_kind = self.scar.nodes.astype(np.float32), self.scar.kind
        if self.blocks_waves:
            state.speed_share = state.speed_share * self.scar.speed_share(state.heart.anatomy.grid)

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {}


def with_scar(parameters: Parameters, scar: Scar | None) -> Parameters:
    """Returns the parameters with this known scar, if there is one."""
    return parameters if scar is None else parameters.with_blocks(KnownScar(scar=scar))


def known_scar(parameters: Parameters) -> Scar | None:
    return next((block.scar for block in parameters.all_of(KnownScar)), None)
