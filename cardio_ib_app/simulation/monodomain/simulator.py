"""Beats on one heart."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.monodomain.calibration import recovery_rate
from cardio_ib_app.simulation.monodomain.fast_layer import FastLayer
from cardio_ib_app.simulation.monodomain.stepper import NEVER_MS, NodeValues, make_stepper
from cardio_ib_app.simulation.rhythms import Rhythm
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.simulation.tissue import (
    Conduction,
    Repolarisation,
    fibre_directions,
    make_medium,
)


@dataclass(frozen=True, eq=False)
class BeatPlan:
    rhythm: Rhythm
    scar: Scar | None = None
    repolarisation: Repolarisation = field(default_factory=Repolarisation)

    def __post_init__(self) -> None:
        if self.scar and self.rhythm.paced and self.scar.nodes[list(self.rhythm.nodes)].any():
            raise InputError("The pacing site is inside the scar. Move one of them.")


class Simulator:
    def __init__(
        self,
        anatomy: Anatomy,
        conduction: Conduction | None = None,
        device: str = "cpu",
        step_ms: float | None = None,
    ) -> None:
        conduction = conduction or Conduction()
        fibres = fibre_directions(anatomy, conduction.helix_deg)
        self._anatomy = anatomy
        self._fast_layer = FastLayer(anatomy, fibres, conduction)
        self.medium = make_medium(anatomy.grid, fibres, conduction, step_ms)
        self.stepper = make_stepper(self.medium, device)

    def run(self, plans: Sequence[BeatPlan], frames_ms: Array) -> Array:
        """u as beats × frames × nodes, at these times from the first stimulus."""
        return self.stepper.run([self.node_values(plan) for plan in plans], frames_ms)

    def last_arrival_ms(self, plan: BeatPlan) -> float:
        """About when the wave reaches the last muscle, without simulating it."""
        arrival_ms = self._fast_layer.arrival_ms(plan.rhythm, self._speed_share(plan))
        return float(arrival_ms[arrival_ms < NEVER_MS].max())

    def node_values(self, plan: BeatPlan) -> NodeValues:
        speed_share = self._speed_share(plan)
        return NodeValues(
            stimulus_ms=self._fast_layer.stimulus_ms(plan.rhythm, speed_share),
            coupling=speed_share**2,
            recovery_rate=recovery_rate(
                plan.repolarisation.durations_ms(self._anatomy.coordinates)
            ),
        )

    def _speed_share(self, plan: BeatPlan) -> Array:
        grid = self._anatomy.grid
        return plan.scar.speed_share(grid) if plan.scar else np.ones(grid.node_count)
