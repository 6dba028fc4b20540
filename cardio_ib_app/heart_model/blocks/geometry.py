"""Where the heart and the electrodes really are."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.parameters import Block, Derivative, Quantity
from cardio_ib_app.heart_model.state import Activation, HeartState


@dataclass(frozen=True, eq=False, kw_only=True)
class Geometry(Block):
    """The code of a `Misplacement`, which turns and shifts the heart and slides the electrodes."""

    owner = "patient"
    name: str = "geometry"
    sd: Array | float = 1.0

    def apply(self, state: HeartState) -> None:
        state.geometry = self.values

    def derivative(self, state: HeartState, activation: Activation) -> Derivative:
        return {Quantity.GEOMETRY: np.eye(len(self.mean))}
