"""The model's beats as the Aliev-Panfilov engine plays them.

The fast endocardial layer is a stimulus at the eikonal times, because diffusion at its velocity
would need a time step many times shorter.
"""

from collections.abc import Sequence

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.blocks.action_potential import Duration
from cardio_ib_app.heart_model.blocks.conduction import Anisotropy
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.simulation.eikonal.solver import NEVER_MS
from cardio_ib_app.simulation.monodomain.calibration import recovery_rate
from cardio_ib_app.simulation.monodomain.diffusion import make_medium
from cardio_ib_app.simulation.monodomain.medium import NodeValues
from cardio_ib_app.simulation.monodomain.stepper import make_stepper
from cardio_ib_app.simulation.tissue import Conduction

LONE_CELL_DURATION = Duration(mean=np.array([270.0, 21.0, 34.0, -10.0]), pinned=True)
"""The gradients are steeper than in tissue, because coupling between cells evens them out."""

_CAPTURE_RADIUS_MM = 6.5
"""A wave dies unless it starts from about this much muscle."""


class Monodomain:
    """Simulates beats in one heart. Its velocities are fixed, since they set the time step."""

    def __init__(
        self,
        anatomy: Anatomy,
        conduction: Conduction | None = None,
        device: str = "cpu",
        step_ms: float | None = None,
    ) -> None:
        conduction = conduction or Conduction()
        self.heart = Ventricles(anatomy, conduction.helix_deg)
        self._muscle = Anisotropy(
            muscle_m_per_s=(conduction.along_m_per_s, conduction.across_m_per_s)
        )
        self.medium = make_medium(anatomy.grid, self.heart.fibres, conduction, step_ms)
        self.stepper = make_stepper(self.medium, device)

    def run(self, beats: Sequence[Parameters], frames_ms: Array) -> Array:
        """Returns u as beats × frames × nodes, at these times from the first stimulus."""
        return self.stepper.run([self.node_values(beat) for beat in beats], frames_ms)

    def last_arrival_ms(self, parameters: Parameters) -> float:
        """Estimates when the wave reaches the last muscle, without simulating it."""
        return float(self._beat(parameters).times_ms.max())

    def node_values(self, parameters: Parameters) -> NodeValues:
        """Returns a beat as the stepper needs it, with stimuli on the linings and at each site."""
        beat = self._beat(parameters)
        state, nodes_mm = beat.state, self.heart.nodes_mm
        # A varied conduction system may start early, but the simulation starts at time 0.
        times_ms = beat.times_ms - min(beat.times_ms.min(), 0)
        is_stimulated = self.heart.eikonal.cavity > 0
        for site in (source.nodes[0] for source in state.sources.values() if source.is_stimulus):
            if state.speed_share[site] == 0:
                raise InputError("The pacing site is inside the scar. Move one of them.")
            is_stimulated |= np.linalg.norm(nodes_mm - nodes_mm[site], axis=1) <= _CAPTURE_RADIUS_MM
        return NodeValues(
            stimulus_ms=np.where(is_stimulated & beat.is_excited, times_ms, NEVER_MS),
            coupling=state.speed_share**2,
            recovery_rate=recovery_rate(state.duration_ms),
        )

    def _beat(self, parameters: Parameters) -> ModelBeat:
        """Puts this engine's own velocities and cells in place of the eikonal engine's."""
        own = [one for one in parameters.all_of(Duration) if one.pinned] or [LONE_CELL_DURATION]
        return ModelBeat(self.heart, parameters.with_blocks(self._muscle, *own))
