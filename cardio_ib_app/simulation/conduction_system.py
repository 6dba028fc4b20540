"""The conduction system: when each fascicle starts each part of the endocardium."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from cardio_ib_app.anatomy.model import LV, RV, Anatomy
from cardio_ib_app.core.arrays import Array


class Fascicle(IntEnum):
    LEFT_ANTERIOR = 0
    LEFT_SEPTAL = 1
    LEFT_POSTERIOR = 2
    RIGHT_BUNDLE = 3

    @property
    def cavity(self) -> int:
        return RV if self is Fascicle.RIGHT_BUNDLE else LV


class Exit(NamedTuple):
    """A place at which a fascicle reaches the endocardium."""

    fascicle: Fascicle
    height: float
    angle_deg: float
    delay_ms: float
    on_rv_free_wall: bool = False


@dataclass(frozen=True)
class ConductionSystem:
    exits: tuple[Exit, ...]
    m_per_s: tuple[float, float]
    """The velocity in a straight line across each cavity, a little under the fibres' own."""


DURRER = ConductionSystem(
    (
        Exit(Fascicle.LEFT_SEPTAL, 0.5, 10, 0),
        Exit(Fascicle.LEFT_ANTERIOR, 0.5, 85, 5),
        Exit(Fascicle.LEFT_ANTERIOR, 0.45, 165, 11),
        Exit(Fascicle.LEFT_POSTERIOR, 0.35, 295, 3),
        Exit(Fascicle.LEFT_POSTERIOR, 0.45, 200, 11),
        Exit(Fascicle.RIGHT_BUNDLE, 0.4, 20, 12),
        Exit(Fascicle.RIGHT_BUNDLE, 0.5, 30, 12, on_rv_free_wall=True),
    ),
    (1.6, 1.1),
)
"""The early sites follow Durrer et al., Circulation 1970."""
TEXTBOOK = ConductionSystem(
    (
        Exit(Fascicle.LEFT_SEPTAL, 0.44, 11, 3),
        Exit(Fascicle.LEFT_ANTERIOR, 0.53, 95, 0),
        Exit(Fascicle.LEFT_ANTERIOR, 0.54, 214, 14),
        Exit(Fascicle.LEFT_POSTERIOR, 0.27, 295, 1),
        Exit(Fascicle.LEFT_POSTERIOR, 0.25, 185, 12),
        Exit(Fascicle.RIGHT_BUNDLE, 0.52, 27, 15),
        Exit(Fascicle.RIGHT_BUNDLE, 0.53, 34, 16, on_rv_free_wall=True),
    ),
    (0.68, 1.31),
)
"""These exits were moved until the templates gave real people's mean QRS in each rhythm."""

_EXIT_WIDTH = 0.1
_MERGING_MS = 2.0
_TERRITORY_EDGE_MS = 4.0
_RADIUS_SHARE = 0.35
"""A ventricle's radius as a share of its length."""


class Onsets(NamedTuple):
    """What the conduction system does to the nodes of one cavity's lining."""

    times_ms: Array
    territories: Array
    """The share of each node that each fascicle supplies, as nodes × fascicles."""


def lining_onsets(system: ConductionSystem, anatomy: Anatomy, nodes: Array, size: float) -> Onsets:
    """Returns when the system starts these nodes, which line one cavity of a heart of this size."""
    if not len(nodes):
        return Onsets(np.zeros(0), np.zeros((0, len(Fascicle))))
    place, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm[nodes]
    cavity = int(place.lining[nodes[0]])
    exits = [one for one in system.exits if one.fascicle.cavity == cavity]
    times_ms = np.empty((len(nodes), len(exits)))
    for column, one in enumerate(exits):
        turn = np.radians((place.angle_deg[nodes] - one.angle_deg + 180) % 360 - 180)
        misses = (place.height[nodes] - one.height) ** 2 + (_RADIUS_SHARE * turn) ** 2
        # Any node of the right wall is nearer than every node of the other.
        misses = misses + 10 * (place.in_rv[nodes] != one.on_rv_free_wall)
        exit_mm = softmax(-misses / (2 * _EXIT_WIDTH**2)) @ nodes_mm
        gaps_mm = np.linalg.norm(nodes_mm - exit_mm, axis=1)
        times_ms[:, column] = size * one.delay_ms + gaps_mm / system.m_per_s[cavity - 1]
    fascicles = np.eye(len(Fascicle))[[one.fascicle for one in exits]]
    return Onsets(
        -_MERGING_MS * logsumexp(-times_ms / _MERGING_MS, axis=1),
        softmax(-times_ms / _TERRITORY_EDGE_MS, axis=1) @ fascicles,
    )
