"""Checks and corrections of where the heart and the electrodes lie in the torso."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.anatomy.body.skin import cached_skin
from cardio_ib_app.anatomy.geometry.voxels import voxelised
from cardio_ib_app.anatomy.model import Anatomy, Body, Electrodes, Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError

_LARGEST_TORSO_MM = 2500.0
_MOST_OUTSIDE = 0.02
_MAX_SKIN_DISTANCE_MM = 30.0
_NEAR_SKIN_MM = 10.0
_STANDARD_NAME = re.compile("RA|LA|LL|V[1-6]")
_SAME_FRAME = "Give both in the same frame and unit."


@dataclass(frozen=True, eq=False)
class Placement:
    """The meshes of a preview, in which the torso stays where it is and the heart moves."""

    heart: Surface
    torso: Surface
    electrodes: Electrodes
    body_axes: Array


def preview_placement(anatomy: Anatomy, adjustment: Adjustment) -> Placement:
    """Returns the meshes under this adjustment, unchecked and fast enough to follow a slider."""
    body = anatomy.unadjusted_body
    turn, shift_mm = _heart_motion(anatomy, adjustment)
    heart = replace(anatomy.heart, vertices_mm=anatomy.heart.vertices_mm @ turn + shift_mm)
    return Placement(heart, body.torso, _moved_electrodes(body, adjustment), body.axes)


def apply_placement(anatomy: Anatomy, adjustment: Adjustment) -> Anatomy:
    """Returns the anatomy with its heart and electrodes moved as the adjustment asks.

    The body takes the opposite of the heart's move, so that results stay in the heart's frame.
    """
    unadjusted = body = anatomy.unadjusted_body
    moves = adjustment.moves_heart or adjustment.moves_electrodes
    if moves and anatomy.given_transfer is not None:
        raise InputError(
            "A ready-made transfer matrix fixes where the heart and the electrodes are. To move "
            "them, give a torso and leave the matrix out."
        )
    body = replace(body, electrodes=_moved_electrodes(body, adjustment))
    if adjustment.moves_heart:
        turn, shift_mm = _heart_motion(anatomy, adjustment)
        moved_mm = _vertex_sample_mm(anatomy.heart) @ turn + shift_mm
        if (outside := _share_outside(moved_mm, body.torso)) > _MOST_OUTSIDE:
            raise InputError(
                f"That puts {outside:.0%} of the heart outside the torso. Move it less."
            )

        def move_back(points_mm: Array) -> Array:
            return (points_mm - shift_mm) @ turn.T

        body = Body(
            replace(body.torso, vertices_mm=move_back(body.torso.vertices_mm)),
            replace(body.electrodes, positions_mm=move_back(body.electrodes.positions_mm)),
            tuple(replace(lung, vertices_mm=move_back(lung.vertices_mm)) for lung in body.lungs),
            body.axes @ turn.T,
        )
    return replace(
        anatomy,
        torso=body.torso,
        electrodes=body.electrodes,
        lungs=body.lungs,
        body_axes=body.axes,
        adjustment=adjustment,
        unmoved=unadjusted if moves else None,
    )


def holds_heart(torso: Surface, heart: Surface) -> bool:
    return _misfit(heart, torso) is None


def check_heart_inside(heart: Surface, torso: Surface) -> None:
    if misfit := _misfit(heart, torso):
        raise InputError(f"{misfit} {_SAME_FRAME}")


def _misfit(heart: Surface, torso: Surface) -> str | None:
    length_mm = np.ptp(torso.vertices_mm, axis=0).max()
    if length_mm > _LARGEST_TORSO_MM:
        return f"{torso.name} is {length_mm / 1000:.1f} m long beside {heart.name}."
    if (outside := _share_outside(_vertex_sample_mm(heart), torso)) > _MOST_OUTSIDE:
        return f"{outside:.0%} of the heart in {heart.name} lies outside the torso in {torso.name}."
    return None


def on_skin(electrodes: Electrodes, torso: Surface) -> bool:
    return bool(_skin_distances_mm(electrodes, torso).max() <= _MAX_SKIN_DISTANCE_MM)


def check_on_skin(electrodes: Electrodes, torso: Surface) -> None:
    gaps_mm = _skin_distances_mm(electrodes, torso)
    if gaps_mm.max() > _MAX_SKIN_DISTANCE_MM:
        raise InputError(
            f"{np.sum(gaps_mm > _MAX_SKIN_DISTANCE_MM)} of the {len(gaps_mm)} electrodes in "
            f"{electrodes.name} are not on the torso in {torso.name}: "
            f"{electrodes.names[gaps_mm.argmax()]} is {gaps_mm.max():.0f} mm from it. {_SAME_FRAME}"
        )


def skin_gap_notes(electrodes: Electrodes, torso: Surface) -> list[str]:
    """Returns a note of electrodes that are a little off the skin, or refuses a displaced set.

    The nearest skin is the right place for an electrode that stands off it, as on a thick vest.
    It is the wrong place if they are all displaced one way, and the skin cannot show how far.
    """
    on_skin_mm, normals = cached_skin(torso).nearest(electrodes.positions_mm)
    offsets_mm = electrodes.positions_mm - on_skin_mm
    gaps_mm, heights_mm = np.linalg.norm(offsets_mm, axis=1), np.vecdot(offsets_mm, normals)
    if not _NEAR_SKIN_MM < gaps_mm.max() <= _MAX_SKIN_DISTANCE_MM:
        return []
    shift_mm = np.linalg.lstsq(normals, heights_mm, rcond=0.2)[0]
    is_shifted = np.linalg.norm(heights_mm - normals @ shift_mm) < np.linalg.norm(gaps_mm) / 2
    is_even = gaps_mm.std() < gaps_mm.mean() / 4
    if is_shifted and not is_even and np.mean(gaps_mm**2) > _NEAR_SKIN_MM**2:
        raise InputError(
            f"The electrodes in {electrodes.name} are displaced from the torso in {torso.name}, "
            f"all in one direction by about {np.linalg.norm(shift_mm):.0f} mm. Register them to "
            "the torso, or give both in the same frame."
        )
    return [
        f"In {electrodes.name}, {np.sum(gaps_mm > _NEAR_SKIN_MM)} of the {len(gaps_mm)} electrodes "
        f"are over {_NEAR_SKIN_MM:.0f} mm from the skin, and up to {gaps_mm.max():.0f} mm "
        f"({electrodes.names[gaps_mm.argmax()]}). Each counts as lying on the nearest skin."
    ]


def _skin_distances_mm(electrodes: Electrodes, torso: Surface) -> Array:
    lattice, mask = voxelised(torso)
    return KDTree(lattice.outline(mask).vertices_mm).query(electrodes.positions_mm)[0]


def _vertex_sample_mm(heart: Surface) -> Array:
    return heart.vertices_mm[:: 1 + len(heart.vertices_mm) // 20_000]


def _share_outside(points_mm: Array, torso: Surface) -> float:
    lattice, mask = voxelised(torso)
    return float(np.mean(lattice.sample(mask, points_mm) < 0.25))


def _heart_motion(anatomy: Anatomy, adjustment: Adjustment) -> tuple[Array, Array]:
    """Returns the rotation and shift that take a point of the heart to `point @ turn + shift`."""
    axes, centre_mm = anatomy.unadjusted_body.axes, anatomy.grid.positions_mm.mean(axis=0)
    in_body = Rotation.from_euler("xyz", adjustment.heart_turn_deg, degrees=True).as_matrix()
    turn = axes.T @ in_body.T @ axes
    return turn, centre_mm - centre_mm @ turn + adjustment.heart_shift_mm @ axes


def _moved_electrodes(body: Body, adjustment: Adjustment) -> Electrodes:
    electrodes = body.electrodes
    if not (adjustment.moves_electrodes and electrodes.have_positions):
        return electrodes
    names, skin = list(electrodes.names), cached_skin(body.torso)
    placed = {place.name.upper() for place in adjustment.electrode_places}
    names += sorted(filter(_STANDARD_NAME.fullmatch, placed - set(map(str.upper, names))))
    rows = {name.casefold(): row for row, name in enumerate(names)}

    def row_of(name: str) -> int:
        if name.casefold() not in rows:
            raise InputError(
                f"There is no electrode '{name}' to move. Name one of the {len(names)}, from "
                f"{names[0]} to {names[-1]}."
            )
        return rows[name.casefold()]

    positions_mm, shifts_mm = np.empty((len(names), 3)), np.zeros((len(names), 2))
    positions_mm[: len(electrodes.names)] = electrodes.positions_mm
    shifts_mm += adjustment.electrodes_round_mm, adjustment.electrodes_up_mm
    for place in adjustment.electrode_places:
        positions_mm[row_of(place.name)] = skin.nearest(np.array([place.position_mm], float))[0]
        shifts_mm[row_of(place.name)] = 0
    for shift in adjustment.electrode_shifts:
        shifts_mm[row_of(shift.name)] += shift.round_mm, shift.up_mm
    if (moving := shifts_mm.any(axis=1)).any():
        positions_mm[moving] = skin.slide_mm(positions_mm[moving], body.axes, shifts_mm[moving])
    return replace(electrodes, names=tuple(names), positions_mm=positions_mm)
