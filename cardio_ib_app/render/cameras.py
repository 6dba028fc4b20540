"""Where to look from. Directions point from the subject towards the viewer."""

import numpy as np
import pyvista as pv
from numpy.typing import ArrayLike

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.render.surfaces import Shell, outward_from_centre

MARGIN = 1.08
HEART_VIEW_DEG = (30, 0)
"""Left anterior oblique: both ventricles and the apex."""
TORSO_VIEW_DEG = (15, 0)


def direction_from(body_axes: Array, left_deg: float, cranial_deg: float) -> Array:
    """The angles of a catheter lab: round from the front to the patient's left, then up."""
    round_rad, up_rad = np.radians([left_deg, cranial_deg])
    level = np.cos(up_rad)
    return [np.sin(round_rad) * level, -np.cos(round_rad) * level, np.sin(up_rad)] @ body_axes


def view_name(body_axes: Array, direction: ArrayLike) -> str:
    left, back, head = body_axes @ normalised(np.asarray(direction))
    round_deg = round(float(np.degrees(np.arctan2(left, -back))))
    up_deg = round(float(np.degrees(np.arcsin(np.clip(head, -1, 1)))))
    if abs(up_deg) >= 80:
        return "Superior" if up_deg > 0 else "Inferior"
    side, angle_deg = "L" if round_deg > 0 else "R", abs(round_deg)
    oblique = f"{side}AO {angle_deg}°" if angle_deg < 90 else f"{side}PO {180 - angle_deg}°"
    lateral = "Left lateral" if round_deg > 0 else "Right lateral"
    name = {0: "Anterior", 90: lateral, 180: "Posterior"}.get(angle_deg, oblique)
    return f"{name}, {'cranial' if up_deg > 0 else 'caudal'} {abs(up_deg)}°" if up_deg else name


def telling_direction(anatomy: Anatomy, origin_mm: Array | None, scar: Array | None) -> Array:
    """The view that best faces the origin and the scar, and is otherwise a familiar one."""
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
        score += seen(origin_mm[None])
    if scar is not None and scar.any():
        score += 1.5 * seen(anatomy.grid.positions_mm[scar])
    return candidates[np.argmax(score)]


def aim(camera: pv.Camera, shell: Shell, direction: Array, head: Array, aspect: float) -> None:
    """Fills a view of this width-to-height ratio with the shell, head up."""
    right = normalised(np.cross(head, direction))
    frame = np.array([right, np.cross(direction, right), direction])
    seen_mm = shell.points_mm @ frame.T
    width_mm, height_mm, _ = size_mm = np.ptp(seen_mm, axis=0)
    centre_mm = (seen_mm.min(axis=0) + size_mm / 2) @ frame
    reach_mm = np.linalg.norm(size_mm)
    camera.parallel_projection = True
    camera.position = centre_mm + 2 * reach_mm * direction
    camera.focal_point = centre_mm
    camera.up = frame[1]
    camera.parallel_scale = MARGIN * max(height_mm, width_mm / aspect) / 2
    camera.clipping_range = (reach_mm, 3 * reach_mm)
