"""What the heart model works out once for an anatomy, whatever the parameters."""

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.heart.segments import SEPTAL_SEGMENTS
from cardio_ib_app.anatomy.model import LV, RV, Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.simulation.conduction_system import (
    DURRER,
    ConductionSystem,
    Onsets,
    lining_onsets,
)
from cardio_ib_app.simulation.eikonal.solver import Eikonal
from cardio_ib_app.simulation.smooth_fields import smooth_patterns
from cardio_ib_app.simulation.tissue import Conduction, fibre_directions, inwardness, size_share

FIELD_PATTERNS = 20
"""The number of patterns in a smooth field over the muscle or over a cavity's lining."""
PLATEAU_PATTERNS = 6
_MUSCLE_FIELD_MM = 28.0
_LINING_FIELD_MM = 20.0
_SLOWNESS_MS = 40.0
"""A weight of this much on the slowness doubles the time that the Purkinje network takes."""


class Ventricles:
    """An anatomy's muscle as a graph, with the smooth patterns in which its properties vary."""

    def __init__(self, anatomy: Anatomy, helix_deg: float = Conduction.helix_deg) -> None:
        self.anatomy, self.nodes_mm = anatomy, anatomy.grid.positions_mm
        self.node_count = anatomy.grid.node_count
        self.size = size_share(anatomy)
        """The heart's length as a share of an adult's, up to 1."""
        self.tree = KDTree(self.nodes_mm)
        self.fibres = fibre_directions(anatomy, helix_deg)
        self.inwardness = inwardness(anatomy.coordinates)
        self.eikonal = Eikonal(anatomy, self.fibres)
        self.linings = {side: np.flatnonzero(self.eikonal.cavity == side) for side in (LV, RV)}
        """The nodes of each cavity's fast endocardial layer."""
        adult_mm = self.nodes_mm / self.size
        self.patterns = smooth_patterns(adult_mm, _MUSCLE_FIELD_MM, FIELD_PATTERNS)
        smooth = self.patterns[:, 1 : 1 + PLATEAU_PATTERNS]
        self.plateau_patterns = np.column_stack([smooth, 2 * self.inwardness]).astype(np.float32)
        """The broadest patterns that are not uniform, and then a transmural one."""
        in_rv = anatomy.coordinates.in_rv
        in_septum = np.isin(anatomy.coordinates.segment, SEPTAL_SEGMENTS)
        self.walls = np.column_stack([~in_rv & ~in_septum, in_septum, in_rv]).astype(np.float32)
        """Marks the LV's free wall, the septum and the RV, as nodes × 3."""
        self._onsets: dict[tuple[ConductionSystem, int], Onsets] = {}
        self.lining_patterns = {side: self._lining_patterns(side) for side in self.linings}
        """For each cavity, a slowness of its Purkinje network and then smooth patterns."""

    def onsets(self, system: ConductionSystem, side: int) -> Onsets:
        """Returns when a conduction system starts one cavity's lining."""
        if (onsets := self._onsets.get((system, side))) is None:
            onsets = lining_onsets(system, self.anatomy, self.linings[side], self.size)
            self._onsets[system, side] = onsets
        return onsets

    def on_muscle(self, point_mm: Array) -> Array:
        """Returns the nearest point that lies within about half a cell of a node."""
        gap_mm, node = self.tree.query(point_mm)
        share = min(1.0, 0.6 * self.anatomy.grid.spacing_mm / max(gap_mm, 1e-9))
        return np.asarray(self.nodes_mm[node] + share * (point_mm - self.nodes_mm[node]))

    def _lining_patterns(self, side: int) -> Array:
        usual_ms = self.onsets(DURRER, side).times_ms
        slowness = (usual_ms - usual_ms.min(initial=np.inf)) / _SLOWNESS_MS
        adult_mm = self.nodes_mm[self.linings[side]] / self.size
        smooth = self.size * smooth_patterns(adult_mm, _LINING_FIELD_MM, FIELD_PATTERNS)
        return np.column_stack([slowness, smooth]).astype(np.float32)
