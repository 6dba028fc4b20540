"""The fast endocardial layer, as a stimulus at shortest-path times.

Diffusion at that velocity would need a step many times shorter.
"""

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.simulation.eikonal.solver import Eikonal, Velocities
from cardio_ib_app.simulation.monodomain.stepper import NEVER_MS
from cardio_ib_app.simulation.rhythms import Rhythm
from cardio_ib_app.simulation.tissue import Conduction

# A wave dies unless it starts from about this much muscle.
_CAPTURE_RADIUS_MM = 6.5


class FastLayer:
    def __init__(self, anatomy: Anatomy, fibres: Array, conduction: Conduction) -> None:
        self._positions_mm = anatomy.grid.positions_mm
        self._eikonal = Eikonal(anatomy, fibres)
        self._muscle = conduction.along_m_per_s, conduction.across_m_per_s

    def arrival_ms(self, rhythm: Rhythm, speed_share: Array) -> Array:
        source_ms = np.full(len(speed_share), NEVER_MS)
        np.minimum.at(source_ms, list(rhythm.nodes), rhythm.delays_ms)
        layers = rhythm.lv_m_per_s, rhythm.rv_m_per_s
        velocities = Velocities(*self._muscle, layers, rhythm.layers_open_ms)
        return self._eikonal.spread(source_ms, velocities, speed_share).arrival_ms

    def stimulus_ms(self, rhythm: Rhythm, speed_share: Array) -> Array:
        """When each node is stimulated: those round a site, and those that line a cavity."""
        sites, arrival_ms = list(rhythm.nodes), self.arrival_ms(rhythm, speed_share)
        stimulated = self._eikonal.cavity > 0
        if rhythm.paced:
            gaps_mm = np.linalg.norm(
                self._positions_mm[:, None] - self._positions_mm[sites], axis=2
            )
            stimulated = stimulated | (gaps_mm.min(axis=1) <= _CAPTURE_RADIUS_MM)
        return np.where(stimulated & (speed_share > 0), arrival_ms, NEVER_MS)
