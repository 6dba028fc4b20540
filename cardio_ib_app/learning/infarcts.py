"""Random healed infarcts in the coronary territories, of irregular shape and any depth."""

import numpy as np

from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.simulation.scar import Scar, patch_nodes

TERRITORIES = {
    "anteroseptal": (7, 8, 8, 13, 14, 17),
    "anterior": (7, 13, 17),
    "lateral": (6, 11, 12, 16),
    "inferior": (3, 4, 9, 10, 10, 15),
    "inferolateral": (4, 5, 10, 11),
}
"""An infarct of each wall is centred near one of these segments."""

_SHARES = (0.3, 0.13, 0.12, 0.3, 0.15)
_RADII_MM = (20.0, 40.0)
_SECOND_PLACE_SHARE = 0.15
_TRANSMURAL_SHARE = 0.65


def draw_infarct(anatomy: Anatomy, random: np.random.Generator, wall: str | None = None) -> Scar:
    """Draws an infarct of this wall, or else of one or two walls at random."""
    count = 1 + (random.random() < _SECOND_PLACE_SHARE)
    walls = [wall] if wall else random.choice(list(TERRITORIES), count, replace=False, p=_SHARES)
    return Scar(np.any([_patch(anatomy, str(one), random) for one in walls], axis=0))


def _patch(anatomy: Anatomy, wall: str, random: np.random.Generator) -> Array:
    centre_mm = random.normal(segment_centre_mm(anatomy, random.choice(TERRITORIES[wall])), 5.0)
    shape = random.uniform(*_RADII_MM), random.uniform(0.1, 0.4), int(random.integers(2**31))
    depth = 1.0 if random.random() < _TRANSMURAL_SHARE else random.uniform(0.45, 0.9)
    place = anatomy.coordinates
    return patch_nodes(anatomy, centre_mm, *shape) & (place.depth <= depth) & ~place.in_rv
