"""The inputs of a stepper: the conducting medium, and each beat's values at its nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.monodomain.aliev_panfilov import STIFFNESS, TIME_UNIT_MS

NEVER_MS = 1e6
"""A node that gets no stimulus has this stimulus time."""


def stable_step_ms(leak: float) -> float:
    """Returns the longest stable Euler step, given the largest sum of one node's links."""
    return 2 * TIME_UNIT_MS / (2 * leak + STIFFNESS)


@dataclass(frozen=True, eq=False)
class Medium:
    """The diffusion between nodes and the time step, which all beats on one heart share."""

    links: sparse.csr_array
    """Diffusion adds `links[i, j] (u[j] - u[i])` to du[i]/dt, per time unit."""
    step_ms: float

    def __post_init__(self) -> None:
        longest_ms = stable_step_ms(self.links.sum(axis=1).max())
        if not 0 < self.step_ms <= longest_ms * (1 + 1e-6):
            raise InputError(
                f"A time step of {self.step_ms:g} ms is unstable at this spacing and velocity. "
                f"Use a positive step of at most {longest_ms:.3g} ms."
            )

    def steps(self, frames_ms: Array) -> Array:
        """Returns how many steps lie before each frame."""
        return np.rint(frames_ms / self.step_ms).astype(np.int64)


@dataclass(frozen=True, eq=False)
class NodeValues:
    """The values that one beat sets at each node."""

    stimulus_ms: Array
    coupling: Array
    """This scales diffusion into the node, from 1 in healthy muscle to 0 in scar."""
    recovery_rate: Array
    """This scales dv/dt, and so sets the duration of the action potential."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Beats side by side as nodes × beats, with the step folded into the rates."""

    stimulus_ms: Array
    coupling: Array
    leak: Array
    """This sums a node's links to living neighbours, since no current crosses into scar."""
    recovery_rate: Array

    @classmethod
    def of(cls, medium: Medium, beats: Sequence[NodeValues]) -> "Batch":
        def stacked(name: str) -> Array:
            return np.array([getattr(beat, name) for beat in beats], np.float32).T

        step = np.float32(medium.step_ms / TIME_UNIT_MS)
        coupling = stacked("coupling")
        leak = medium.links @ (coupling > 0).astype(np.float32)
        return cls(stacked("stimulus_ms"), step * coupling, leak, step * stacked("recovery_rate"))
