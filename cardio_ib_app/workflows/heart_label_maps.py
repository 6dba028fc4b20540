"""Reading a heart from a label map."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.geometry.spaces import LPS, body_axes_in
from cardio_ib_app.anatomy.geometry.surfaces import reduced, remeshed
from cardio_ib_app.anatomy.heart.labels import GivenLabels, HeartLabels, parse_labels
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.anatomy.segmentation.checks import checked_labels
from cardio_ib_app.anatomy.segmentation.label_map import LabelMap
from cardio_ib_app.anatomy.segmentation.torso import make_torso
from cardio_ib_app.anatomy.segmentation.walls import RV_WALL_MM, make_walls
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.label_maps import is_label_map, read_label_map
from cardio_ib_app.workflows.anatomy_units import heart_unit
from cardio_ib_app.workflows.given_heart import GivenHeart

_EDGE_STEPS = 2.4
_REGION_FACES = 8000
_UPRIGHT_DEG = 20.0
_TO_RV = np.array([-0.7, -0.7, 0.0])
"""The RV lies to the right of the LV, and in front of it."""


def read_heart_label_map(paths: Sequence[Path], given: GivenLabels | None) -> GivenHeart:
    """Reads one label map, or a file for each segment, as a smooth wall in the map's frame."""
    if meshes := [path for path in paths if not is_label_map(path)]:
        raise InputError(
            f"{meshes[0].name} is given beside a label map. Give the heart as one or the other."
        )
    label_map = read_label_map(*paths)
    stated = parse_labels(given or "", label_map.segment_names)
    labels, view = checked_labels(label_map, stated)
    long_axis, name = view.chambers.long_axis, label_map.name
    body_axes = body_axes_in(label_map.space or LPS)
    is_upright = _is_upright_stack(label_map, long_axis)
    # A short-axis image is shown from the apex, with the RV on its left.
    to_rv = -body_axes[0] if is_upright else _TO_RV @ body_axes
    walls = make_walls(label_map, labels, view, normalised(to_rv - to_rv @ long_axis * long_axis))
    chambers, lattice = walls.chambers, walls.chambers.lattice

    notes = [*_label_notes(name, stated, labels), *walls.notes]
    has_rv_wall = view.cavity_beside(labels.rv_wall).any()
    if not (labels.rv_blood or has_rv_wall):
        side = "on the left of the slices" if is_upright else "to the patient's right and front"
        notes.append(
            f"No label is the RV, so one of {lattice.volume_ml(chambers.rv_blood):.0f} mL with a "
            f"wall {RV_WALL_MM:g} mm thick is assumed, {side}. The AHA segments follow from it; "
            "if it lies elsewhere, label its blood."
        )
    is_mirrored = is_upright and long_axis[2] < 0
    if is_upright and (is_mirrored or label_map.voxel_mm.max() > 2 * label_map.voxel_mm.min()):
        notes.append(
            f"The axes of {name} are not a patient's, so its slices are taken as seen from the apex"
            + (", which makes its frame a mirror image." if is_mirrored else ".")
        )
    wall = replace(
        remeshed(lattice.outline(chambers.wall), _EDGE_STEPS * lattice.spacing_mm), name=name
    )

    def outline(mask: Array) -> Surface | None:
        return reduced(lattice.outline(mask), _REGION_FACES) if mask.any() else None

    return GivenHeart(
        wall,
        wall,
        heart_unit(name, wall.vertices_mm, "mm"),
        label_map.space,
        tuple(notes),
        lv_blood=outline(chambers.lv_blood),
        rv_blood=outline(chambers.rv_blood),
        scar=outline(walls.scar),
        torso=make_torso(label_map, labels.body) if labels.body else None,
        is_mirrored=is_mirrored,
        long_axis=None if has_rv_wall else view.labelled_axis(labels.lv_blood, labels.rv_blood),
    )


def _is_upright_stack(label_map: LabelMap, long_axis: Array) -> bool:
    """Returns whether short-axis slices lie level, which shows that their orientation was lost."""
    is_level = np.isclose(np.abs(label_map.affine_mm[2, :3] / label_map.voxel_mm).max(), 1.0)
    return bool(is_level and abs(long_axis[2]) > np.cos(np.radians(_UPRIGHT_DEG)))


def _label_notes(name: str, stated: HeartLabels, labels: HeartLabels) -> list[str]:
    notes = [] if labels == stated else [f"The labels of {name} are taken as {labels}."]
    if len(labels.lv_wall) > max(len(stated.lv_wall), 1):
        notes.append(
            "Labels within the wall count as muscle, unless named as scar (--labels scar=N)."
        )
    return notes
