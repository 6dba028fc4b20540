"""Each node's ventricle, depth, height and angle, from the geometry alone."""

import numpy as np
from scipy import ndimage

from cardio_ib_app.anatomy.heart.chambers import Chambers
from cardio_ib_app.anatomy.heart.segments import label_segments
from cardio_ib_app.anatomy.model import LV, RV, Coordinates, Grid
from cardio_ib_app.core.arrays import Array, normalised

_MIN_APEX_HEIGHT = 0.1
BAND_MM = 6.0
"""A band of muscle across the right cavity has at most this radius."""


def heart_frame(long_axis: Array, to_rv: Array, handedness: float = 1.0) -> Array:
    """Returns unit rows to the RV, the anterior wall and the base. A mirror's handedness is -1."""
    anterior = normalised(np.cross(long_axis, to_rv))
    return np.array([np.cross(anterior, long_axis), handedness * anterior, long_axis])


def heart_axes(chambers: Chambers, body_axes: Array) -> Array:
    """Returns unit rows towards the middle of the septum, the anterior wall and the base."""
    lattice, long_axis = chambers.lattice, chambers.long_axis
    lv_mm = lattice.positions_mm(np.argwhere(chambers.lv_blood))
    rv_mm = lattice.positions_mm(np.argwhere(chambers.rv_blood))
    # The outflow tract leans forward, so judge by the RV below the LV's basal third.
    rv_mm = rv_mm[rv_mm @ long_axis < np.percentile(lv_mm @ long_axis, 65)]
    if len(rv_mm):
        to_septum = normalised(rv_mm - lv_mm.mean(axis=0)).mean(axis=0)
    else:
        to_septum = -body_axes[0] - body_axes[1]
    return heart_frame(long_axis, to_septum, np.sign(np.linalg.det(body_axes)))


def find_coordinates(chambers: Chambers, axes: Array, grid: Grid) -> Coordinates:
    lattice, nodes_mm = chambers.lattice, grid.positions_mm

    def distance_and_direction(mask: Array) -> tuple[Array, Array]:
        """Returns each node's distance from the mask, and the direction away from it."""
        field_mm = lattice.distance_mm(mask)
        slopes = np.gradient(ndimage.gaussian_filter(field_mm, 2.0))
        slope = np.column_stack([lattice.sample(part, nodes_mm) for part in slopes])
        return lattice.sample(field_mm, nodes_mm), normalised(slope @ lattice.axes)

    to_lv_mm, from_lv = distance_and_direction(chambers.lv_blood)
    to_rv_mm, from_rv = distance_and_direction(chambers.rv_blood)
    outside = ~(chambers.wall | chambers.lv_blood | chambers.rv_blood)
    to_outside_mm = lattice.sample(lattice.distance_mm(outside), nodes_mm)

    # The septum lies between the cavities; the RV's free wall has both on one side.
    nearer_rv = to_rv_mm < to_lv_mm
    lv_wall_mm = np.percentile(to_lv_mm[~nearer_rv], 90)
    beyond_rv = (np.sum(from_lv * from_rv, axis=1) > 0) & (to_lv_mm > lv_wall_mm)
    in_rv = nearer_rv & (beyond_rv | (to_lv_mm > 2 * lv_wall_mm))
    # Muscle that crosses the right cavity, as the moderator band does, has blood on every side.
    amid_rv = lattice.sample(lattice.depth_in_closing_mm(chambers.rv_blood, BAND_MM), nodes_mm) > 1
    in_rv |= nearer_rv & amid_rv
    inner_mm = np.where(in_rv, to_rv_mm, to_lv_mm)
    outer_mm = np.where(in_rv, to_outside_mm, np.minimum(to_outside_mm, to_rv_mm))

    lv_mm = lattice.positions_mm(np.argwhere(chambers.lv_blood))
    septal, anterior, along = axes @ (nodes_mm - lv_mm.mean(axis=0)).T
    apex_mm, base_mm = along[~in_rv].min(), np.percentile(along[~in_rv], 99)
    height = np.clip((along - apex_mm) / (base_mm - apex_mm), 0, 1)
    cavity_tip_mm = np.min((lv_mm - lv_mm.mean(axis=0)) @ axes[2])
    apex_height = max((cavity_tip_mm - apex_mm) / (base_mm - apex_mm), _MIN_APEX_HEIGHT)
    angle_deg = np.degrees(np.arctan2(anterior, septal)) % 360

    touches_blood = np.minimum(to_lv_mm, to_rv_mm) < max(0.5 * grid.spacing_mm, 1.5)
    return Coordinates(
        long_axis=axes[2],
        depth=inner_mm / np.maximum(inner_mm + outer_mm, 1e-6),
        height=height,
        angle_deg=angle_deg,
        outward=np.where(in_rv[:, None], from_rv, from_lv),
        lining=((touches_blood | amid_rv) * np.where(nearer_rv, RV, LV)).astype(np.int8),
        ventricle=np.where(in_rv, RV, LV).astype(np.int8),
        segment=label_segments(height, angle_deg, in_rv, apex_height),
    )
