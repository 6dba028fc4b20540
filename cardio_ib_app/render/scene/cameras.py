"""Where to look from. Directions point from the subject towards the viewer."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

# By its full name, which waits if another thread is importing it. `pyvista.Camera` would fail.
from pyvista.plotting import Camera as VtkCamera
from scipy.spatial.transform import Rotation

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.view import Camera, Vector
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.render.scene.sides import BASE, SIDES
from cardio_ib_app.render.scene.surfaces import outward_from_centre

MARGIN = 1.01
HEART_VIEW_DEG = (30, 0)
"""This left anterior oblique view shows both ventricles and the apex."""
TORSO_VIEW_DEG = (15, 0)
_THICKEST_WALL_MM = 13.0


def direction_from(body_axes: Array, left_deg: float, cranial_deg: float) -> Array:
    """Takes a catheter lab's angles: round from the front to the patient's left, and then up."""
    round_rad, up_rad = np.radians([left_deg, cranial_deg])
    level = np.cos(up_rad)
    return [np.sin(round_rad) * level, -np.cos(round_rad) * level, np.sin(up_rad)] @ body_axes


def view_name(anatomy: Anatomy, direction: ArrayLike) -> str:
    towards = normalised(np.asarray(direction))
    if towards @ anatomy.coordinates.long_axis > np.cos(np.radians(0.5)):
        return BASE
    left, back, head = anatomy.body_axes @ towards
    round_deg = round(float(np.degrees(np.arctan2(left, -back))))
    up_deg = round(float(np.degrees(np.arcsin(np.clip(head, -1, 1)))))
    if abs(up_deg) >= 80:
        return "Superior" if up_deg > 0 else "Inferior"
    side, angle_deg = "L" if round_deg > 0 else "R", abs(round_deg)
    oblique = f"{side}AO {angle_deg}°" if angle_deg < 90 else f"{side}PO {180 - angle_deg}°"
    lateral = "Left lateral" if round_deg > 0 else "Right lateral"
    name = {0: "Anterior", 90: lateral, 180: "Posterior"}.get(angle_deg, oblique)
    return f"{name}, {'cranial' if up_deg > 0 else 'caudal'} {abs(up_deg)}°" if up_deg else name


def best_view_direction(anatomy: Anatomy, origin_mm: Array | None, scar: Array | None) -> Array:
    """Returns the view that best faces the origin and the scar, and is otherwise familiar."""
    candidates = np.array(
        [
            direction_from(anatomy.body_axes, left_deg, cranial_deg)
            for left_deg in range(-165, 181, 15)
            for cranial_deg in range(-60, 46, 15)
        ]
    )
    score = 0.15 * candidates @ direction_from(anatomy.body_axes, *HEART_VIEW_DEG)

    def seen(points_mm: Array) -> Array:
        # Saturating, so that two things seen well beat one seen head-on.
        return np.tanh(2 * candidates @ outward_from_centre(anatomy, points_mm).T).mean(axis=1)

    if origin_mm is not None:
        # An origin in the outflow tracts faces some sides from which other muscle still hides it.
        is_bare = depths_mm(anatomy, origin_mm, candidates) <= _THICKEST_WALL_MM
        score += seen(origin_mm[None]) + 0.8 * is_bare
    if scar is not None and scar.any():
        score += 1.5 * seen(anatomy.grid.positions_mm[scar])
    return candidates[np.argmax(score)]


def depths_mm(anatomy: Anatomy, place_mm: Array, directions: Array) -> Array:
    """Returns how far from a place the last of the muscle lies, in each of these directions."""
    offsets_mm = anatomy.grid.positions_mm - place_mm
    along_mm = directions @ offsets_mm.T
    in_line = np.vecdot(offsets_mm, offsets_mm) - along_mm**2 < anatomy.grid.spacing_mm**2
    return np.asarray(along_mm.max(axis=1, where=in_line, initial=0))


def as_vector(values: ArrayLike) -> Vector:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


def facing(body_axes: Array, direction: Array) -> Camera:
    """Returns a camera with the head up or, from above or below, with the left on the right."""
    left, _, head = body_axes
    right = left if abs(head @ direction) > 0.999 else np.cross(head, direction)
    return Camera(as_vector(direction), as_vector(normalised(np.cross(direction, right))))


def side_camera(anatomy: Anatomy, side: str) -> Camera:
    """Returns the camera that looks from one of `SIDES`."""
    axes, angles_deg = anatomy.body_axes, SIDES[side][1]
    if angles_deg is None:
        return facing(axes, anatomy.coordinates.long_axis)
    return facing(axes, direction_from(axes, *angles_deg))


def opposite(camera: Camera) -> Camera:
    return replace(camera, direction=as_vector(np.negative(camera.direction)))


def turned(camera: Camera, head: Array, angle_deg: float) -> Camera:
    """Returns the camera carried round the body's long axis, towards the patient's left."""
    rotation = Rotation.from_rotvec(angle_deg * np.asarray(head), degrees=True)
    direction, up, pan_mm = rotation.apply([camera.direction, camera.up, camera.pan_mm])
    return Camera(as_vector(direction), as_vector(up), camera.zoom, as_vector(pan_mm))


def compass(body_axes: Array, camera: Camera) -> list[tuple[str, float, float, float]]:
    """Returns left, anterior and superior as unit arrows: across, up, and towards the viewer."""
    frame = np.array([np.cross(camera.up, camera.direction), camera.up, camera.direction])
    arrows = body_axes * [[1], [-1], [1]] @ frame.T
    return [(letter, *as_vector(arrow)) for letter, arrow in zip("LAS", arrows, strict=True)]


def _bounding_sphere_centre(points_mm: Array) -> Array:
    """Finds it by Bădoiu and Clarkson's ever shorter steps towards the furthest point."""
    centre_mm = points_mm[0]
    for step in range(2, 80):
        offsets_mm = points_mm - centre_mm
        centre_mm = centre_mm + offsets_mm[np.vecdot(offsets_mm, offsets_mm).argmax()] / step
    return np.asarray(centre_mm)


class Framing:
    """Fits a subject in a view, at a size that stays as it is turned."""

    def __init__(self, points_mm: Array, upright: Array | None = None) -> None:
        """A torso is mostly turned about its `upright` axis, and so can fill more of the view."""
        self.centre_mm = (points_mm.min(axis=0) + points_mm.max(axis=0)) / 2
        if upright is None:
            self.centre_mm = _bounding_sphere_centre(points_mm[:: len(points_mm) // 500 + 1])
        offsets_mm = points_mm - self.centre_mm
        self._reach_mm = float(np.linalg.norm(offsets_mm, axis=1).max())
        self._half_width_mm = self._half_height_mm = self._reach_mm
        if upright is not None:
            self._half_width_mm = np.linalg.norm(np.cross(offsets_mm, upright), axis=1).max()
            self._half_height_mm = max(
                1.04 * np.abs(offsets_mm @ upright).max(), self._half_width_mm
            )

    def aim(self, vtk_camera: VtkCamera, camera: Camera, aspect: float) -> None:
        focus_mm = self.centre_mm + camera.pan_mm
        distance_mm = 4 * self._reach_mm + np.linalg.norm(camera.pan_mm)
        vtk_camera.parallel_projection = True
        # pyvista's `position` would measure every actor, for a clipping range that is set below.
        vtk_camera.SetPosition(focus_mm + distance_mm * np.array(camera.direction))
        vtk_camera.focal_point = focus_mm
        vtk_camera.up = camera.up
        vtk_camera.parallel_scale = self._scale_mm(aspect) / camera.zoom
        depth_mm = distance_mm + np.dot(camera.pan_mm, camera.direction)
        vtk_camera.clipping_range = (depth_mm - 2 * self._reach_mm, depth_mm + 2 * self._reach_mm)

    def read(self, vtk_camera: VtkCamera, aspect: float) -> Camera:
        direction = np.array(vtk_camera.GetViewPlaneNormal())
        up = normalised(np.cross(direction, np.cross(vtk_camera.up, direction)))
        zoom = float(self._scale_mm(aspect) / vtk_camera.parallel_scale)
        pan_mm = np.subtract(vtk_camera.focal_point, self.centre_mm)
        return Camera(as_vector(direction), as_vector(up), zoom, as_vector(pan_mm))

    def _scale_mm(self, aspect: float) -> float:
        return MARGIN * max(self._half_height_mm, self._half_width_mm / aspect)
