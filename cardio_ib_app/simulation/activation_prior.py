"""The range of ways in which ventricles activate, as a map from standard normal codes to times.

Training draws codes at random, and `fit` searches for the likeliest that explains an ECG.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.simulation.eikonal import Eikonal, Velocities, Wave
from cardio_ib_app.simulation.purkinje import usual_onsets_ms
from cardio_ib_app.simulation.smooth_fields import smooth_patterns
from cardio_ib_app.simulation.stepper import NEVER_MS
from cardio_ib_app.simulation.tissue import Conduction, fibre_directions

ADULT_MUSCLE_ML = 185.0


@dataclass(frozen=True)
class Kind:
    """A kind of beat. Velocities are medians, in m/s."""

    label: str
    cavities: tuple[int, ...]
    """Those whose lining the bundle branches reach. With none, the beat has one origin."""
    muscle_m_per_s: tuple[float, float]
    layers_m_per_s: tuple[float, float]
    speed_sd: float
    """Of the logarithm of all velocities together."""
    field_sd: float
    """Of the logarithm of the muscle's velocity, from place to place."""
    blocked: int = 0
    """The cavity whose bundle branch is blocked: its lining starts late, and slowly."""
    variation: float = 1.0


KINDS = {
    "sinus": Kind("sinus", (1, 2), (1.1, 0.48), (1.0, 1.0), 0.15, 0.2, 0, 0.4),
    "atypical": Kind("sinus", (1, 2), (1.0, 0.55), (1.0, 1.0), 0.15, 0.25),
    "lbbb": Kind("left bundle branch block", (1, 2), (0.9, 0.42), (0.7, 1.0), 0.15, 0.25, 1),
    "rbbb": Kind("right bundle branch block", (1, 2), (0.9, 0.45), (1.0, 0.6), 0.15, 0.25, 2),
    "ectopic": Kind("paced or ectopic", (), (0.75, 0.48), (1.1, 1.1), 0.3, 0.25),
}

_ANISOTROPY_SD = 0.3
_LAYER_SD = 0.3
_SPEED_FIELD = {"length_mm": 28.0, "count": 20}
_BLOCK_MS = 55.0
_BLOCK_SLOWING = 1.6
_ONSET_FIELD = {"length_mm": 20.0, "count": 20}
_ONSET_FIELD_SD_MS = 12.0
_CAVITY_SD_MS = 7.0
_PURKINJE_SD = 0.3
_ORIGIN_NODES = 10
_SCAR_SLOWING = 1.8
"""The logarithm of how much slower a wave crosses dense scar."""
_HEAD_START_MS = 500.0

# The code's first numbers, before the fields' weights.
SPEED, ANISOTROPY, LEFT_LAYER, RIGHT_LAYER = range(4)
_SPEED_FIELD_PART = slice(4, 4 + int(_SPEED_FIELD["count"]))


@dataclass(frozen=True, eq=False)
class Activation:
    wave: Wave
    code: Array
    source_changes_ms: Array
    """Nodes × (code, then origin): the derivatives of the sources' times."""

    @property
    def times_ms(self) -> Array:
        return self.wave.arrival_ms


class ActivationPrior:
    def __init__(self, anatomy: Anatomy) -> None:
        grid = anatomy.grid
        self.positions_mm = grid.positions_mm
        self.size = min(1.0, float(np.cbrt(grid.volumes_ml.sum() / ADULT_MUSCLE_ML)))
        self._spacing_mm, self._tree = grid.spacing_mm, KDTree(grid.positions_mm)
        self._eikonal = Eikonal(anatomy, fibre_directions(anatomy, Conduction.helix_deg))
        cavity = self._eikonal.cavity
        self.patterns = smooth_patterns(grid.positions_mm / self.size, **_SPEED_FIELD)
        self.kinds = [
            name for name, kind in KINDS.items()
            if not kind.cavities or ((cavity == 1).any() and (name == "sinus" or (cavity == 2).any()))
        ]  # fmt: skip

        self._usual_onsets_ms = usual_onsets_ms(anatomy, cavity, self.size)
        self._onset_patterns_ms = {side: self._onset_patterns(cavity == side) for side in (1, 2)}

    def code_size(self, kind: str) -> int:
        onsets = sum(self._onset_patterns_ms[side].shape[1] for side in KINDS[kind].cavities)
        return _SPEED_FIELD_PART.stop + onsets

    def on_muscle(self, point_mm: Array) -> Array:
        """The nearest point that is within half a cell of a node."""
        gap_mm, node = self._tree.query(point_mm)
        share = min(1.0, 0.6 * self._spacing_mm / max(gap_mm, 1e-9))
        return np.asarray(self.positions_mm[node] + share * (point_mm - self.positions_mm[node]))

    def activate(self, kind: str, code: Array, origin_mm: Array, scar: Array | float = 0.0) -> Activation:
        """`scar` is each node's share of it. Only an ectopic beat uses `origin_mm`."""
        usual, count = KINDS[kind], len(self.positions_mm)
        speed = np.exp(usual.speed_sd * code[SPEED])
        along, across = speed * np.array(usual.muscle_m_per_s)
        layers = speed * np.exp(_LAYER_SD * code[[LEFT_LAYER, RIGHT_LAYER]]) * usual.layers_m_per_s
        velocities = Velocities(along, across * np.exp(_ANISOTROPY_SD * code[ANISOTROPY]), (*layers,))
        field = usual.field_sd * self.patterns @ code[_SPEED_FIELD_PART]

        source_ms = np.full(count, NEVER_MS)
        changes_ms = np.zeros((count, len(code) + 3), np.float32)
        first = _SPEED_FIELD_PART.stop
        for side in usual.cavities:
            nodes, patterns_ms = self._eikonal.cavity == side, usual.variation * self._onset_patterns_ms[side]
            part = slice(first, first := first + patterns_ms.shape[1])
            late_ms, slowing = (_BLOCK_MS, _BLOCK_SLOWING) if side == usual.blocked else (0, 1)
            onsets_ms = self._usual_onsets_ms[nodes] + patterns_ms @ code[part]
            source_ms[nodes] = (self.size * late_ms + slowing * onsets_ms) / speed
            changes_ms[nodes, part] = slowing * patterns_ms / speed
        if not usual.cavities:
            gaps_mm, nodes = self._tree.query(origin_mm, _ORIGIN_NODES)
            source_ms[nodes] = gaps_mm / (mean := np.sqrt(along * across))
            changes_ms[nodes, -3:] = normalised(origin_mm - self.positions_mm[nodes]) / mean
        # A shift keeps every time above 0, where the layers open.
        wave = self._eikonal.spread(
            np.where(source_ms < NEVER_MS, source_ms + _HEAD_START_MS, NEVER_MS),
            velocities,
            np.exp(field - _SCAR_SLOWING * scar),
        )
        wave.arrival_ms[:] -= _HEAD_START_MS
        return Activation(wave, code, changes_ms)

    def derivatives_ms(self, kind: str, activation: Activation, scar_changes: Array) -> Array:
        """Of each node's time: by the code, by the origin, and by each column of `scar_changes`."""
        wave = activation.wave
        travel_ms = wave.travel_ms.astype(np.float32)
        muscle_ms = np.where(wave.in_layer, 0, travel_ms)[:, None]
        changes_ms = activation.source_changes_ms * (wave.parents < 0)[:, None]
        changes_ms[:, ANISOTROPY] = -_ANISOTROPY_SD * muscle_ms[:, 0] * wave.across_share
        for column, side in ((LEFT_LAYER, 1), (RIGHT_LAYER, 2)):
            changes_ms[:, column] = -_LAYER_SD * travel_ms * (wave.in_layer & (self._eikonal.cavity == side))
        changes_ms[:, _SPEED_FIELD_PART] = -KINDS[kind].field_sd * muscle_ms * self.patterns
        changes_ms = np.hstack([changes_ms, _SCAR_SLOWING * muscle_ms * scar_changes], dtype=np.float32)
        wave.accumulate(changes_ms)
        changes_ms[:, SPEED] = -KINDS[kind].speed_sd * wave.arrival_ms
        return changes_ms

    def _onset_patterns(self, lining: Array) -> Array:
        """A cavity's delay, its Purkinje network's slowness, and a smooth field."""
        usual_ms = self._usual_onsets_ms[lining]
        spread_ms = usual_ms - usual_ms.min(initial=np.inf)
        field = smooth_patterns(self.positions_mm[lining] / self.size, **_ONSET_FIELD)
        fixed_ms = [np.full(len(usual_ms), self.size * _CAVITY_SD_MS), _PURKINJE_SD * spread_ms]
        return np.column_stack([*fixed_ms, self.size * _ONSET_FIELD_SD_MS * field])
