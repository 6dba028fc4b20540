"""The physical quantities that parameters set, and the wave of activation that follows."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.simulation.eikonal.action_potential import UPSTROKE_MS, usual_plateau
from cardio_ib_app.simulation.eikonal.solver import NEVER_MS, Velocities, Wave
from cardio_ib_app.simulation.tissue import Conduction

SCAR_SLOWING = 1.8
"""The logarithm of how many times slower a wave crosses dense scar, unless that blocks it."""


@dataclass(frozen=True, eq=False)
class Source:
    """Some nodes from which a wave starts, unless another wave reaches them first."""

    nodes: Array
    conduction_ms: Array
    """The time that the impulse takes to reach each node, which a faster heart shortens."""
    delay_ms: float = 0.0
    """The time at which the impulse is given, which does not depend on the heart's speed."""
    is_stimulus: bool = False


@dataclass(eq=False)
class HeartState:
    """Everything that decides one beat. It starts as a usual heart, and each block changes it."""

    heart: Ventricles
    speed_share: Array
    """Each node's conduction velocity as a share of the muscle's. Zero blocks a wave."""
    scar: Array
    """Each node's share of scar, from 0 to 1."""
    plateau: Array
    """The height of each node's action potential, where 1 is the full amplitude."""
    duration_ms: Array
    """The duration of each node's action potential, before activation times shift it."""
    sources: dict[str, Source] = field(default_factory=dict)
    """The sources of the wave, by the names of the blocks that set them."""
    muscle_m_per_s: tuple[float, float] = (Conduction.along_m_per_s, Conduction.across_m_per_s)
    layers_m_per_s: tuple[float, float] = (1.0, 1.0)
    speed: float = 1.0
    """A factor on every velocity."""
    onset_ms: float = 0.0
    """The time of the first impulse on the beat's clock."""
    scar_kind: str | None = None
    upstroke_ms: float = UPSTROKE_MS
    droop: float = 0.0
    """The share of its plateau that a cell loses early, beyond what is usual."""
    recovery_lag: float = 0.9
    """The share of a delay in activation that is still there in recovery."""
    recovery_width: float = 1.0
    geometry: Array | None = None
    """The code of a `Misplacement`, or None if the heart and electrodes are where they belong."""

    @classmethod
    def usual(cls, heart: Ventricles) -> "HeartState":
        count = heart.node_count
        plateau = usual_plateau(heart.inwardness)
        return cls(heart, np.ones(count), np.zeros(count, np.float32), plateau, np.zeros(count))


class Activation:
    """The eikonal wave of one state, with the link by which it reached each node."""

    def __init__(self, state: HeartState) -> None:
        self.heart = state.heart
        count = self.heart.node_count
        source_ms, self._source_numbers = np.full(count, NEVER_MS), np.full(count, -1)
        self._source_names = list(state.sources)
        self.stimulus_delay_ms = np.zeros(count)
        for number, source in enumerate(state.sources.values()):
            times_ms = source.delay_ms + source.conduction_ms / state.speed
            is_first = times_ms < source_ms[source.nodes]
            nodes = source.nodes[is_first]
            source_ms[nodes], self._source_numbers[nodes] = times_ms[is_first], number
            self.stimulus_delay_ms[nodes] = source.delay_ms
        along, across, left, right = (
            state.speed * m_per_s for m_per_s in (*state.muscle_m_per_s, *state.layers_m_per_s)
        )
        speed_share = state.speed_share
        if state.scar_kind is not None:
            speed_share = speed_share * np.exp(-SCAR_SLOWING * state.scar)
        velocities = Velocities(along, across, (left, right))
        self._speed_share, self.source_ms = speed_share, source_ms
        self.wave: Wave = self.heart.eikonal.spread(source_ms, velocities, speed_share)

    def met_by(self, other: "Activation", late_ms: float = 0.0) -> "Activation":
        """Returns the first arrival of this wave or a delayed other one. It has no derivatives."""
        other_ms = other.wave.arrival_ms + np.where(other.wave.arrival_ms < NEVER_MS, late_ms, 0)
        both = copy(self)
        both.wave = replace(self.wave, arrival_ms=np.minimum(self.wave.arrival_ms, other_ms))
        return both

    @cached_property
    def is_source(self) -> Array:
        """Marks the nodes at which a wave starts."""
        return np.asarray((self.wave.parents < 0) & (self._source_numbers >= 0))

    @cached_property
    def travel_ms(self) -> Array:
        """The time spent on the last link to each node, which is zero at a source."""
        return self.wave.travel_ms.astype(np.float32)

    @cached_property
    def muscle_ms(self) -> Array:
        """The time on each node's last link if that is through muscle, and otherwise zero."""
        return np.where(self.wave.in_layer, 0, self.travel_ms)

    def link_ms_by(self, log_speed_slopes: Array) -> Array:
        """Turns changes in the nodes' log velocities into changes in the times on their links."""
        slopes = log_speed_slopes.take(self._slower_ends, axis=0)
        slopes *= -self.muscle_ms[:, None]
        return slopes

    @cached_property
    def _slower_ends(self) -> Array:
        """For each node, the end of its last link whose velocity the link has."""
        parents, share = self.wave.parents, self._speed_share
        return np.where(share[parents] < share, parents, np.arange(len(parents)))

    def starts_from(self, source_name: str) -> Array:
        """Marks the nodes at which this source starts a wave."""
        is_own = self._source_numbers == self._source_names.index(source_name)
        return np.asarray(self.is_source & is_own)
