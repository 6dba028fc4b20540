"""The parts of a body that the user did not give: a torso, its electrodes, a whole body's trunk."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from cardio_ib_app.anatomy.body.skin import Skin
from cardio_ib_app.anatomy.geometry.sealing import sealed
from cardio_ib_app.anatomy.geometry.surfaces import length_mm, principal_axes, remeshed
from cardio_ib_app.anatomy.geometry.voxels import Lattice
from cardio_ib_app.anatomy.heart.coordinates import heart_frame
from cardio_ib_app.anatomy.model import Body, Electrodes, Surface
from cardio_ib_app.anatomy.templates.meshes import (
    standard_torso,
    standard_torso_electrodes,
    torso_field,
)
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.errors import InputError

# The standard template's heart, as `find_ventricles` sees it, and its chest at that height.
_HEART_CENTRE_MM = np.array([28.0, -28.3, -9.9])
_TO_SEPTUM = np.array([-0.664, -0.724, 0.185])
_TO_BASE = np.array([-0.586, 0.659, 0.472])
_CHEST_MM = np.array([307.8, 208.6])
_CLEARANCE_MM = 10.0
_END_MARGIN_MM = 25.0
_LONGEST_TRUNK_MM = 950.0
_TRUNK_BOX = np.array([[-0.19, -0.16, -0.15], [0.145, 0.16, 0.15]])
"""The trunk's corners lie up, across and through the body from the heart, in adult heights."""
_ADULT_MM = 1750.0


def template_body(heart_mm: Array, centre_mm: Array, heart_axes: Array) -> tuple[Body, str]:
    """Returns the standard torso and electrodes moved round this heart, and a note of that."""
    axes = heart_frame(normalised(_TO_BASE), _TO_SEPTUM).T @ heart_axes
    offsets_mm = (heart_mm - centre_mm) @ axes.T
    # A large heart is moved in from the chest wall, and the chest grows.
    for step in range(100):
        scale = 1 + step / 100
        place_mm = _HEART_CENTRE_MM * [max(1 - step / 40, 0), max(1 - step / 25, 0), 1]
        if scale * torso_field(place_mm + offsets_mm / scale).min() > _CLEARANCE_MM:
            break

    def to_heart_frame(points_mm: Array) -> Array:
        return centre_mm + scale * (points_mm - place_mm) @ axes

    torso, (names, positions_mm) = standard_torso(), standard_torso_electrodes()
    grown = f", enlarged by {step}%" if step else ""
    return Body(
        Surface(to_heart_frame(torso.vertices_mm), torso.faces, "the standard torso"),
        Electrodes(names, to_heart_frame(positions_mm), "the standard torso"),
        (),
        axes,
    ), f"No torso is given, so the heart lies in the standard one{grown}, with its electrodes."


def standard_electrodes(torso: Surface, body_axes: Array, heart_centre_mm: Array) -> Electrodes:
    """Returns the template's vest and 12-lead electrodes, scaled and set on this torso's skin."""
    closed = sealed(torso).surface
    skin = Skin(closed)
    middle_mm, chest_mm = _chest_section(skin, body_axes, heart_centre_mm)
    scale = np.append(chest_mm / _CHEST_MM, np.sqrt(np.prod(chest_mm / _CHEST_MM)))
    names, template_mm = standard_torso_electrodes()
    targets_mm = (template_mm - [0, 0, _HEART_CENTRE_MM[2]]) * scale
    # A short torso takes the rows closer together; those near the heart move least.
    for side in (-1, 1):
        room_mm = skin.ray_length_mm(middle_mm, side * body_axes[2]) - _END_MARGIN_MM
        heights_mm = side * targets_mm[:, 2]
        if 0 < room_mm < heights_mm.max():
            knee_mm = min(50.0, room_mm / 2)
            squeezed_mm = np.interp(heights_mm, [knee_mm, heights_mm.max()], [knee_mm, room_mm])
            targets_mm[:, 2] = side * np.minimum(heights_mm, squeezed_mm)

    places_mm = middle_mm + targets_mm @ body_axes
    for index, (left_mm, back_mm, up_mm) in enumerate(targets_mm):
        start_mm = middle_mm + up_mm * body_axes[2]
        direction = normalised(np.array([left_mm, back_mm, 0]) @ body_axes)
        ray_length_mm = skin.ray_length_mm(start_mm, direction)
        # A long ray has entered an arm. The nearest skin then serves, as it does for RA and LA.
        if names[index] not in ("RA", "LA") and ray_length_mm < 1.3 * np.hypot(left_mm, back_mm):
            places_mm[index] = start_mm + ray_length_mm * direction
    return Electrodes(names, skin.nearest(places_mm)[0], f"the electrodes set on {torso.name}")


def _chest_section(skin: Skin, body_axes: Array, heart_centre_mm: Array) -> tuple[Array, Array]:
    """Returns the middle of the chest at the heart's height, and its width and depth."""
    middle_mm, spans_mm = heart_centre_mm.copy(), np.empty(2)
    for axis in (1, 0, 1):
        # The narrowest of a few levels counts, since an arm may touch the side at the highest.
        levels_mm = (0, -30, -60) if axis == 0 else (0,)
        ray_lengths_mm = [
            [
                skin.ray_length_mm(middle_mm + level_mm * body_axes[2], side * body_axes[axis])
                for level_mm in levels_mm
            ]
            for side in (-1, 1)
        ]
        behind_mm, ahead_mm = np.fmin.reduce(ray_lengths_mm, axis=1)
        middle_mm += (ahead_mm - behind_mm) / 2 * body_axes[axis]
        spans_mm[axis] = behind_mm + ahead_mm
        if np.isnan(spans_mm[axis]):
            raise InputError("The torso does not surround the heart. Give the chest's whole skin.")
    return middle_mm, spans_mm


def cut_trunk(body: Surface, heart_centre_mm: Array) -> Surface:
    """Returns a whole body cut at the neck, the upper arms and the hips, or a torso as it is."""
    if length_mm(body.vertices_mm) < _LONGEST_TRUNK_MM:
        return body
    closed = sealed(body).surface
    centre_mm, axes = principal_axes(closed)
    # Arms may be spread, but the heart is always well towards the head from the centre.
    axes = axes * np.sign(axes[0] @ (heart_centre_mm - centre_mm))
    middle_mm = heart_centre_mm - (axes[1] @ (heart_centre_mm - centre_mm)) * axes[1]
    lattice = Lattice.around(middle_mm + _ADULT_MM * _TRUNK_BOX @ axes, axes, 4.0, margin=0)
    parts = ndimage.label(lattice.inside(closed))[0]
    trunk = parts == parts[tuple(np.rint(lattice.indices(heart_centre_mm)).astype(int))]
    fine = lattice.outline(ndimage.binary_fill_holes(trunk))
    return replace(remeshed(fine, edge_mm=9.0), name=body.name)
