"""Giving a wall, a septum and cavities to a heart known only by its epicardium."""

import numpy as np
from scipy import ndimage

from cardio_ib_app.anatomy.body.axes import TYPICAL_APEX_DIRECTION, find_body_axes
from cardio_ib_app.anatomy.geometry.surfaces import (
    face_areas_mm2,
    face_centres_mm,
    longest_edges_mm,
    principal_axes,
)
from cardio_ib_app.anatomy.geometry.voxels import Lattice
from cardio_ib_app.anatomy.heart.chambers import Chambers, farthest_end_mm
from cardio_ib_app.anatomy.heart.coordinates import heart_frame
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array, normalised

# These are shares of the cube root of the heart's volume, which is about 80 mm in an adult.
_LV_WALL_SHARE = 0.135
_RV_WALL_SHARE = 0.065
_RV_WIDTH_SHARE = 0.3
_TYPICAL_RV_DIRECTION = np.array([-0.7, -0.7, 0.0])
"""The RV usually lies to the right of the LV, and in front of it."""


def assume_axes(
    epicardium: Surface, mouth_mm: Array | None, torso: Surface | None, size_mm: float
) -> Array:
    """Returns rows to the RV, the anterior wall (unless the frame is mirrored) and the base."""
    centre, axes = principal_axes(epicardium)
    face_centres, areas = face_centres_mm(epicardium), face_areas_mm2(epicardium)
    cap = _cap_faces(epicardium, centre, size_mm)
    if cap.any():
        base = np.average(face_centres[cap], axis=0, weights=areas[cap])
        long_axis = normalised(base - farthest_end_mm(face_centres, base))
    elif mouth_mm is not None:
        long_axis = normalised(mouth_mm - farthest_end_mm(face_centres, mouth_mm))
    elif torso is None:
        # The principal axes point to the end that tapers.
        long_axis = -axes[0]
    else:
        typical_apex = TYPICAL_APEX_DIRECTION @ find_body_axes(torso, centre, None)
        long_axis = -axes[0] * np.sign(axes[0] @ typical_apex)

    if torso is None:
        # The RV swells the basal half to one side of the line from the apex.
        offsets = face_centres - centre
        across = offsets - np.outer(offsets @ long_axis, long_axis)
        radii = np.linalg.norm(across, axis=1)
        to_rv = (areas * radii**4 * (offsets @ long_axis > 0)) @ across
    else:
        to_rv = _TYPICAL_RV_DIRECTION @ find_body_axes(torso, centre, -long_axis)
    return heart_frame(long_axis, to_rv)


def assume_chambers(
    epicardium: Surface, heart_axes: Array, size_mm: float, voxel_mm: float
) -> tuple[Chambers, str]:
    """Returns chambers of usual proportions, and a note that says what was assumed."""
    long_axis, centre = heart_axes[2], principal_axes(epicardium)[0]
    height = (face_centres_mm(epicardium) - centre) @ long_axis
    cap = _cap_faces(epicardium, centre, size_mm) & (height > 0)
    if not cap.any():
        cap = height > height.max() - 0.15 * np.ptp(height)
    lattice = Lattice.around(epicardium.vertices_mm, heart_axes, voxel_mm)
    solid = lattice.inside(epicardium)

    # The cap is no muscle, so measure depth in a heart that runs on through it.
    open_ended = solid | np.maximum.accumulate(_face_voxels(lattice, epicardium, cap), axis=2)
    depth_mm = lattice.distance_mm(~open_ended)
    # The heart's own outline, moved away from the RV, gives a septum that bulges into it.
    # The RV narrows to nothing short of the apex.
    where = np.indices(lattice.shape, np.float32)
    narrowing = np.clip((where[2] / lattice.shape[2] - 0.15) / 0.45, 0, 1)
    where[0] += narrowing * _RV_WIDTH_SHARE * size_mm / voxel_mm
    septal_depth_mm = ndimage.map_coordinates(depth_mm, where, order=1)
    lv_wall_mm, rv_wall_mm = _LV_WALL_SHARE * size_mm, _RV_WALL_SHARE * size_mm
    lv_blood = solid & (np.minimum(depth_mm, septal_depth_mm) > lv_wall_mm)
    rv_blood = solid & (depth_mm > rv_wall_mm) & (septal_depth_mm == 0)
    note = (
        f"Only the epicardium is given, so walls of {lv_wall_mm:.0f} mm (LV, septum) and "
        f"{rv_wall_mm:.0f} mm (RV) are assumed."
    )
    wall = solid & ~lv_blood & ~rv_blood
    return Chambers(lattice, wall, lv_blood, rv_blood, long_axis), note


def _cap_faces(surface: Surface, centre_mm: Array, size_mm: float) -> Array:
    """Marks the long triangles that close the base, if they form one patch of some size."""
    longest_mm = longest_edges_mm(surface)
    long = longest_mm > max(2 * np.median(longest_mm), 0.25 * size_mm)
    areas = face_areas_mm2(surface)
    directions = normalised(face_centres_mm(surface) - centre_mm)
    resultant = areas[long] @ directions[long]
    if np.linalg.norm(resultant) < 0.06 * areas.sum():
        return np.zeros_like(long)
    return long & (directions @ normalised(resultant) > 0.3)


def _face_voxels(lattice: Lattice, surface: Surface, faces: Array) -> Array:
    """Marks the voxels that the chosen faces pass through."""
    corners = lattice.indices(surface.vertices_mm)[surface.faces[faces]]
    steps = int(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max()) + 2
    first, second = np.triu_indices(steps + 1)
    shares = np.column_stack([first, second - first, steps - second]) / steps
    mask = np.zeros(lattice.shape, bool)
    mask[tuple(np.rint(shares @ corners).astype(int).reshape(-1, 3).T)] = True
    return ndimage.binary_dilation(mask)
