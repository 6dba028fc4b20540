"""When the Purkinje network starts each part of the endocardium, in a usual sinus beat."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy, Coordinates
from cardio_ib_app.core.arrays import Array


@dataclass(frozen=True)
class Purkinje:
    patches: tuple[tuple[int, bool, float, float, float], ...]
    """Each start, as its cavity, whether on the RV's free wall, its height, angle and delay."""
    m_per_s: tuple[float, float]
    """The velocity in a straight line across each cavity, a little under the fibres' own."""


DURRER = Purkinje(
    (
        (1, False, 0.5, 10, 0),
        (1, False, 0.5, 85, 5),
        (1, False, 0.35, 295, 3),
        (1, False, 0.45, 180, 10),
        (2, False, 0.4, 20, 12),
        (2, True, 0.5, 30, 12),
    ),
    (1.6, 1.1),
)
"""The early sites follow Durrer et al., Circulation 1970."""
TEXTBOOK = Purkinje(
    (
        (1, False, 0.41, 14, 0),
        (1, False, 0.49, 106, 7),
        (1, False, 0.34, 301, 4),
        (1, False, 0.42, 194, 11),
        (2, False, 0.65, 41, 8),
        (2, True, 0.54, 38, 12),
    ),
    (1.0, 1.8),
)
"""These are the same patches, moved until the templates give the textbook's normal QRS."""

_PATCH_WIDTH = 0.1
_MERGING_MS = 2.0
_RADIUS_SHARE = 0.35
"""A ventricle's radius against its length."""


def gaps_along_wall(where: Coordinates, height: float, angle_deg: float) -> Array:
    """Returns the distance from each node to this place, as a share of the heart's length."""
    turn = np.radians((where.angle_deg - angle_deg + 180) % 360 - 180)
    return np.asarray(np.hypot(where.height - height, _RADIUS_SHARE * turn))


def usual_onsets_ms(network: Purkinje, anatomy: Anatomy, cavity: Array, size: float) -> Array:
    """Returns the onset of each node in a fast layer, which `cavity` marks, and 0 elsewhere."""
    where, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm
    pulls = np.zeros(len(nodes_mm))
    for side, in_rv, height, angle_deg, delay_ms in network.patches:
        lining = cavity == side
        wall = lining & (where.in_rv == in_rv)
        if not (wall := wall if wall.any() else lining).any():
            continue
        misses = gaps_along_wall(where, height, angle_deg)[wall] ** 2
        weights = np.exp((misses.min() - misses) / (2 * _PATCH_WIDTH**2))
        gaps_mm = np.linalg.norm(nodes_mm[lining] - np.average(nodes_mm[wall], 0, weights), axis=1)
        pulls[lining] += np.exp(
            -(size * delay_ms + gaps_mm / network.m_per_s[side - 1]) / _MERGING_MS
        )
    return np.asarray(-_MERGING_MS * np.log(np.where(cavity > 0, pulls, 1)))
