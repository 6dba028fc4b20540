"""Scar, either as a ball whose place and size can be fitted, or as a known map."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.parameters import Block, Derivative, Parameters, Quantity, zeros
from cardio_ib_app.heart_model.state import Activation, HeartState
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.simulation.eikonal.action_potential import logistic
from cardio_ib_app.simulation.scar import Scar

_RADIUS_MM = 25.0
LOG_RADIUS_SD = 0.2
_EDGE_MM = 2.0
_CENTRE_STEP_MM = 25.0


@dataclass(frozen=True, eq=False, kw_only=True)
class ScarBall(Block):
    """A ball of scar with a soft edge: its centre in mm, and the logarithm of its relative size.

    The centre's prior is flat, so the mean follows it. A healed infarct spares the right ventricle.
    """

    owner = "patient"
    name: str = "scar"
    kind: str

    @classmethod
    def around(cls, centre_mm: Array, kind: str, log_radius: float = 0.0) -> Self:
        sd = np.array([*[_CENTRE_STEP_MM] * 3, LOG_RADIUS_SD])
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
        return self.at(np.append(self.centre_mm, random.normal(0, spread * LOG_RADIUS_SD)))

    def shares(self, heart: Ventricles) -> Array:
        """Returns each node's share of scar."""
        offsets_mm = heart.nodes_mm - self.centre_mm
        gaps_mm = np.sqrt(np.einsum("ij,ij->i", offsets_mm, offsets_mm))
        shares = logistic((self._radius_mm(heart) - gaps_mm) / (heart.size * _EDGE_MM))
        is_spared = heart.anatomy.coordinates.in_rv & (self.kind == "healed")
        return np.where((shares < 1e-3) | is_spared, 0, shares).astype(np.float32)

    def apply(self, state: HeartState) -> None:
        state.scar, state.scar_kind = self.shares(state.heart), self.kind

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        heart = state.heart
        offsets_mm = heart.nodes_mm - self.centre_mm
        directions = offsets_mm / (np.linalg.norm(offsets_mm, axis=1, keepdims=True) + 1e-9)
        edge_mm = np.column_stack([directions, np.full(len(directions), self._radius_mm(heart))])
        per_mm = state.scar * (1 - state.scar) / (heart.size * _EDGE_MM)
        return {Quantity.SCAR: per_mm[:, None] * edge_mm}

    def _radius_mm(self, heart: Ventricles) -> float:
        return float(heart.size * _RADIUS_MM * np.exp(self.values[3]))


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
