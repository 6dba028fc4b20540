"""The range of ways in which ventricles activate, as a map from standard normal codes to times.

Training draws codes at random, and `fit` searches for the likeliest that explains an ECG.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.simulation.eikonal.solver import Eikonal, Velocities, Wave
from cardio_ib_app.simulation.monodomain.stepper import NEVER_MS
from cardio_ib_app.simulation.purkinje import DURRER, TEXTBOOK, Purkinje, usual_onsets_ms
from cardio_ib_app.simulation.smooth_fields import smooth_patterns
from cardio_ib_app.simulation.tissue import Conduction, fibre_directions, size_share


@dataclass(frozen=True)
class Kind:
    """A kind of beat. Velocities are medians, and their SDs are those of their logarithms."""

    label: str
    share: float
    """Of the beats that a user brings."""
    muscle_m_per_s: tuple[float, float]
    """Along and across fibres."""
    layers_m_per_s: tuple[float, float]
    network: Purkinje | None
    """Without one, the beat starts from one origin."""
    onset_variation: float = 1.0
    speed_sd: float = 0.15
    field_sd: float = 0.25
    """From place to place in the muscle."""
    blocked: int = 0
    """The cavity whose bundle branch is blocked: its lining starts late, and slowly."""
    recovery_follows: float = 0.9
    """How much of a delay in activation is still there in recovery."""


KINDS = {
    "sinus": Kind("sinus", 0.3, (0.85, 0.47), (1.0, 1.0), TEXTBOOK, 0.35, recovery_follows=0.1),
    "atypical": Kind("sinus", 0.12, (1.0, 0.55), (1.0, 1.0), DURRER, recovery_follows=0.3),
    "lbbb": Kind(
        "left bundle branch block", 0.08, (0.7, 0.45), (0.65, 1.0), TEXTBOOK, 0.8, blocked=1
    ),
    "rbbb": Kind(
        "right bundle branch block", 0.08, (0.62, 0.42), (1.0, 0.45), TEXTBOOK, 0.8, blocked=2
    ),
    "ectopic": Kind(
        "paced or ectopic", 0.42, (0.75, 0.5), (0.75, 0.75), None, speed_sd=0.3, field_sd=0.18
    ),
}

_ANISOTROPY_SD = 0.3
_LAYER_SD = 0.3
_FIELD_MM, _FIELD_PATTERNS = 28.0, 20
_ONSET_FIELD_MM, _ONSET_PATTERNS = 20.0, 20
_ONSET_FIELD_SD_MS = 12.0
_CAVITY_SD_MS = 7.0
_PURKINJE_SD = 0.3
_BLOCK_MS = {1: 60.0, 2: 75.0}
_BLOCK_SLOWING = 1.4
_ORIGIN_NODES = 10
_SCAR_SLOWING = 1.8
"""The logarithm of how much slower a wave crosses dense scar."""
_SIDES = (1, 2)

# A code holds these, then the muscle's field, then each cavity's onsets.
SPEED, _ANISOTROPY, _LEFT_LAYER, _RIGHT_LAYER = range(4)
_FIELD = slice(4, 4 + _FIELD_PATTERNS)
_ONSETS = {
    side: slice(start := _FIELD.stop + index * (2 + _ONSET_PATTERNS), start + 2 + _ONSET_PATTERNS)
    for index, side in enumerate(_SIDES)
}


@dataclass(frozen=True, eq=False)
class Activation:
    kind: Kind
    wave: Wave
    speed: float
    """Against the kind's usual."""
    origin_slowness: Array
    """Nodes × 3: how the times of the nodes round an origin change as it moves, in ms per mm."""

    @property
    def times_ms(self) -> Array:
        return self.wave.arrival_ms


class ActivationPrior:
    def __init__(self, anatomy: Anatomy) -> None:
        grid = anatomy.grid
        self.anatomy, self.size = anatomy, size_share(anatomy)
        self._tree = KDTree(grid.positions_mm)
        self._eikonal = Eikonal(anatomy, fibre_directions(anatomy, Conduction.helix_deg))
        self.patterns = smooth_patterns(grid.positions_mm / self.size, _FIELD_MM, _FIELD_PATTERNS)
        cavity = self._eikonal.cavity
        self._linings = {side: np.flatnonzero(cavity == side) for side in _SIDES}
        has_left, has_right = (len(nodes) > 0 for nodes in self._linings.values())
        self.kinds = {
            name: kind
            for name, kind in KINDS.items()
            if kind.network is None or (has_left and (has_right or not kind.blocked))
        }
        self._usual_ms = {
            network: usual_onsets_ms(network, anatomy, cavity, self.size)
            for network in (DURRER, TEXTBOOK)
        }
        self._onset_patterns_ms = {side: self._onset_patterns(side) for side in _SIDES}

    @staticmethod
    def code_size(kind: Kind) -> int:
        return _FIELD.stop if kind.network is None else _ONSETS[_SIDES[-1]].stop

    def on_muscle(self, point_mm: Array) -> Array:
        """The nearest point that is within about half a cell of a node."""
        gap_mm, node = self._tree.query(point_mm)
        share = min(1.0, 0.6 * self.anatomy.grid.spacing_mm / max(gap_mm, 1e-9))
        return np.asarray(self._tree.data[node] + share * (point_mm - self._tree.data[node]))

    def activate(
        self, kind: Kind, code: Array, origin_mm: Array, scar: Array, passable: Array | float = 1.0
    ) -> Activation:
        """`scar` is each node's share of it. Only an ectopic beat uses `origin_mm`.

        Scar only slows a wave. `passable` multiplies the muscle's velocity, and 0 blocks it.
        """
        speed = float(np.exp(kind.speed_sd * code[SPEED]))
        along, across = speed * np.array(kind.muscle_m_per_s)
        left, right = speed * np.exp(_LAYER_SD * code[_LEFT_LAYER:][:2]) * kind.layers_m_per_s
        source_ms, slowness = np.full(len(scar), NEVER_MS), np.zeros((len(scar), 3), np.float32)
        if kind.network is None:
            gaps_mm, nodes = self._tree.query(origin_mm, _ORIGIN_NODES)
            source_ms[nodes] = gaps_mm / (mean := np.sqrt(along * across))
            slowness[nodes] = normalised(origin_mm - self._tree.data[nodes]) / mean
        else:
            for side, nodes in self._linings.items():
                blocked = side == kind.blocked
                late_ms, slowing = (_BLOCK_MS[side], _BLOCK_SLOWING) if blocked else (0, 1)
                patterns_ms = kind.onset_variation * self._onset_patterns_ms[side]
                onsets_ms = self._usual_ms[kind.network][nodes] + patterns_ms @ code[_ONSETS[side]]
                source_ms[nodes] = (self.size * late_ms + slowing * onsets_ms) / speed
        across *= np.exp(_ANISOTROPY_SD * code[_ANISOTROPY])
        speed_share = np.exp(kind.field_sd * self.patterns @ code[_FIELD] - _SCAR_SLOWING * scar)
        wave = self._eikonal.spread(
            source_ms, Velocities(along, across, (left, right)), passable * speed_share
        )
        return Activation(kind, wave, speed, slowness)

    def derivatives_ms(self, activation: Activation, scar_changes: Array) -> Array:
        """Of each node's time: by the code, by the origin, and by each column of `scar_changes`."""
        kind, wave, size = activation.kind, activation.wave, self.code_size(activation.kind)
        changes_ms = np.zeros((len(scar_changes), size + 3 + scar_changes.shape[1]), np.float32)
        changes_ms[:, size : size + 3] = activation.origin_slowness
        for side, nodes in self._linings.items() if kind.network else ():
            scale = kind.onset_variation * (_BLOCK_SLOWING if side == kind.blocked else 1)
            changes_ms[nodes, _ONSETS[side]] = self._onset_patterns_ms[side] * (
                scale / activation.speed
            )
        changes_ms[wave.parents >= 0] = 0

        travel_ms = wave.travel_ms.astype(np.float32)
        muscle_ms = np.where(wave.in_layer, 0, travel_ms)[:, None]
        changes_ms[:, _ANISOTROPY] = -_ANISOTROPY_SD * muscle_ms[:, 0] * wave.across_share
        for column, nodes in zip((_LEFT_LAYER, _RIGHT_LAYER), self._linings.values(), strict=True):
            changes_ms[nodes, column] = -_LAYER_SD * (travel_ms * wave.in_layer)[nodes]
        changes_ms[:, _FIELD] = -kind.field_sd * muscle_ms * self.patterns
        changes_ms[:, size + 3 :] = _SCAR_SLOWING * muscle_ms * scar_changes
        wave.accumulate(changes_ms)
        changes_ms[:, SPEED] = -kind.speed_sd * wave.arrival_ms
        return changes_ms

    def _onset_patterns(self, side: int) -> Array:
        """The cavity's delay, its Purkinje network's slowness, and a smooth field."""
        nodes = self._linings[side]
        usual_ms = self._usual_ms[DURRER][nodes]
        field = smooth_patterns(
            self._tree.data[nodes] / self.size, _ONSET_FIELD_MM, _ONSET_PATTERNS
        )
        return np.column_stack(
            [
                np.full(len(nodes), self.size * _CAVITY_SD_MS),
                _PURKINJE_SD * (usual_ms - usual_ms.min(initial=np.inf)),
                self.size * _ONSET_FIELD_SD_MS * field,
            ]
        )
