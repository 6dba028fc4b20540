"""Recognising a torso that is in the other of RAS and LPS than its heart."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.anatomy.body.mirroring import best_fitting, fits_skin, mirrorings
from cardio_ib_app.anatomy.body.placement import holds_heart
from cardio_ib_app.anatomy.geometry.spaces import HALF_TURN
from cardio_ib_app.anatomy.geometry.voxels import voxelised
from cardio_ib_app.anatomy.heart.ventricles import heart_solid
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array, normalised

_LEAST_OFFSET_MM = 15.0
"""A heart lies at least this far from the middle of the chest, on the side that it points to."""
_LEAST_LEAN_MM = 4.0
"""Above the heart, the breastbone slopes backward, and the middle of the chest goes with it."""


def is_half_turned(
    heart: Surface, torso: Surface, is_upright: bool, electrodes_mm: Array | None
) -> bool:
    """Returns whether the torso fits the heart better after half a turn about z.

    A scanner's origin is often within the chest, and the torso then holds the heart both ways
    round. If z is known to be upright, the heart's place decides. Failing that, any electrodes
    that are known to be in the heart's space do, or else the lean of the chest.
    """
    turned = replace(torso, vertices_mm=torso.vertices_mm * HALF_TURN)
    if not holds_heart(torso, heart):
        return holds_heart(turned, heart)
    is_amiss = is_upright and _faces_backward(heart, torso, by_lean=electrodes_mm is None)
    if electrodes_mm is not None and not is_amiss:
        given, other, *_ = mirrorings(electrodes_mm, torso)
        is_amiss = fits_skin(other) and given not in best_fitting([given, other])
    return is_amiss and holds_heart(turned, heart)


def _faces_backward(heart: Surface, torso: Surface, by_lean: bool) -> bool:
    """Returns whether the heart lies on its apex's side of the chest only once that is turned.

    If the heart's place does not tell, `by_lean` asks whether the chest leans towards the apex.
    """
    solid, (lattice, mask) = heart_solid(heart), voxelised(torso)
    if solid.chambers is None:
        return False
    inside_mm = lattice.positions_mm(np.argwhere(mask))
    is_level = np.abs(inside_mm[:, 2] - solid.centre_mm[2]) < solid.size_mm / 2
    middle_mm = inside_mm[is_level].mean(axis=0)
    to_apex = normalised(solid.chambers.long_axis * (-1, -1, 0))
    given_mm, turned_mm = (solid.centre_mm - [middle_mm, middle_mm * HALF_TURN]) @ to_apex
    if (given_mm < _LEAST_OFFSET_MM) != (turned_mm < _LEAST_OFFSET_MM) or not by_lean:
        return bool(given_mm < _LEAST_OFFSET_MM < turned_mm)
    rises_mm = inside_mm[:, 2] - solid.centre_mm[2]
    is_central = np.abs(inside_mm[:, 0] - middle_mm[0]) < solid.size_mm / 2
    is_upper = is_central & (rises_mm > solid.size_mm) & (rises_mm < 2 * solid.size_mm)
    if not is_upper.any():
        return False
    lean_mm = inside_mm[is_upper, 1].mean() - inside_mm[is_central & is_level, 1].mean()
    return bool(lean_mm * np.sign(to_apex[1]) > _LEAST_LEAN_MM)
