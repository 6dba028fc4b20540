"""When the Purkinje network starts each part of the endocardium, in a usual sinus beat."""

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array

# The earliest patches, after Durrer et al., Circulation 1970: cavity (1 left, 2 right), on the RV's
# free wall, height, angle in degrees and delay in ms. The values are set to give a textbook QRS.
_PATCHES = (
    (1, False, 0.42, 24, 0),
    (1, False, 0.39, 88, 10),
    (1, False, 0.31, 308, 3),
    (1, False, 0.47, 178, 10),
    (2, False, 0.44, 34, 12),
    (2, True, 0.74, 50, 1),
)
_M_PER_S = {1: 0.9, 2: 1.5}
"""In a straight line, so a little under the fibres' own velocity."""
_PATCH_WIDTH = 0.1
_MERGING_MS = 2.0


def usual_onsets_ms(anatomy: Anatomy, cavity: Array, size: float) -> Array:
    """For each node of a fast layer, which `cavity` marks; 0 elsewhere."""
    where, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm
    pulls = np.zeros(len(nodes_mm))
    for side, in_rv, height, angle_deg, delay_ms in _PATCHES:
        lining = cavity == side
        wall = lining & (where.in_rv == in_rv)
        if not (wall := wall if wall.any() else lining).any():
            continue
        turn = np.radians((where.angle_deg[wall] - angle_deg + 180) % 360 - 180)
        misses = np.hypot(where.height[wall] - height, 0.35 * turn) ** 2
        weights = np.exp((misses.min() - misses) / (2 * _PATCH_WIDTH**2))
        gaps_mm = np.linalg.norm(nodes_mm[lining] - np.average(nodes_mm[wall], 0, weights), axis=1)
        pulls[lining] += np.exp(-(size * delay_ms + gaps_mm / _M_PER_S[side]) / _MERGING_MS)
    return np.asarray(-_MERGING_MS * np.log(np.where(cavity > 0, pulls, 1)))
