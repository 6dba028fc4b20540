"""Reading a heart from its mesh, or from the meshes of its pieces."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.geometry.surfaces import compacted, joined
from cardio_ib_app.anatomy.heart.atria import has_atria
from cardio_ib_app.anatomy.heart.labels import GivenLabels, HeartLabels, parse_labels
from cardio_ib_app.anatomy.heart.pieces import one_wall
from cardio_ib_app.anatomy.heart.ventricles import heart_solid
from cardio_ib_app.anatomy.segmentation.label_map import LabelMap
from cardio_ib_app.anatomy.segmentation.names import is_anatomical
from cardio_ib_app.anatomy.segmentation.rv_wall import with_rv_wall
from cardio_ib_app.anatomy.segmentation.tagged_mesh import TaggedMesh, ventricle_labels
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.meshes import HEART_WORDS, MeshFile, read_mesh
from cardio_ib_app.signals.lead_names import listed
from cardio_ib_app.workflows.anatomy_units import MM_PER_UNIT, heart_unit, neighbour_unit
from cardio_ib_app.workflows.given_heart import GivenHeart

_ALL_WALL = HeartLabels(lv_wall=(1,))
"""By these labels a user says that a mesh with no tags is all ventricle."""


def read_heart_meshes(
    paths: Sequence[Path], stated_unit: str | None, labels: GivenLabels | None
) -> GivenHeart:
    """Reads the pieces as one wall in mm, without any atria or blood that they hold."""
    files = _read_in_one_space(paths)
    return heart_of(files, stated_unit, parse_labels(labels, _tag_names(files)) if labels else None)


def heart_of(
    files: Sequence[MeshFile], stated_unit: str | None = None, labels: HeartLabels | None = None
) -> GivenHeart:
    """Returns the heart that these meshes, which are in one space, make up."""
    unit, space = _unit(files, stated_unit), _space(files)
    notes = [note for file in files for note in file.notes]
    if stated_unit is None and unit != (files[0].unit or "mm"):
        notes.append(f"From the heart's size, the meshes are in {unit}.")
    files = [file.scaled(MM_PER_UNIT[unit]) for file in files]
    wall, whole = joined([file.surface for file in files]), joined([file.whole for file in files])
    heart, tagged = GivenHeart(wall, whole, unit, space, tuple(notes)), _tagged(files)
    if labels and not tagged and labels != _ALL_WALL:
        raise InputError(
            f"The labels name tags, but the cells of {wall.name} are not sorted by any. Leave them "
            "out (--labels), or save the mesh with a cell array named tags."
        )
    if tagged and (chosen := _chosen_labels(tagged, labels)):
        heart = _cut(heart, tagged, chosen)
    muscle, pools, repairs = one_wall(heart.whole)
    muscle, additions = with_rv_wall(muscle, [*pools, *filter(None, [heart.rv_blood])])
    if changes := (*repairs, *additions):
        heart = replace(heart, wall=compacted(muscle), whole=muscle, notes=heart.notes + changes)
    heart_unit(wall.name, compacted(heart.wall).vertices_mm, "mm")
    if tagged and tagged.is_volume and heart_solid(heart.wall).chambers is None:
        raise _asking_for_labels("has no cavity in the tags that are taken as its wall", tagged)
    if not (labels and labels.lv_wall) and has_atria(heart.wall):
        raise _refusal_of_atria(wall.name, tagged)
    return heart


def tags_as_label_map(*paths: Path) -> LabelMap | None:
    """Returns the tags of a heart's meshes as a label map in mm, or None if they have none."""
    tagged = tagged_in_mm(_read_in_one_space(paths))
    return tagged.label_map if tagged else None


def tagged_in_mm(files: Sequence[MeshFile]) -> TaggedMesh | None:
    """Returns the meshes as one with their tags, or None if they have none."""
    if not _are_tagged(files):
        return None
    mm_per_unit = MM_PER_UNIT[_unit(files, None)]
    return _tagged([file.scaled(mm_per_unit) for file in files])


def _read_in_one_space(paths: Sequence[Path]) -> list[MeshFile]:
    files = [read_mesh(path, HEART_WORDS) for path in paths]
    return [file.in_space(_space(files)) for file in files]


def _space(files: Sequence[MeshFile]) -> str | None:
    return next((file.space for file in files if file.space), None)


def _tag_names(files: Sequence[MeshFile]) -> dict[int, str]:
    return {tag: name for file in files for tag, name in file.tag_names.items()}


def _unit(files: Sequence[MeshFile], stated: str | None) -> str:
    """Returns the unit in which the meshes are a heart or, if tags can cut one out, a body."""
    surface = compacted(joined([file.whole for file in files]))
    try:
        return heart_unit(surface.name, surface.vertices_mm, stated)
    except InputError:
        if not _are_tagged(files):
            raise
        return stated or neighbour_unit(surface.vertices_mm, "mm")


def _are_tagged(files: Sequence[MeshFile]) -> bool:
    """Returns whether all the meshes' cells have tags, and those are not all the same."""
    tags = {tag for file in files for tag in file.tagged_faces}
    return len(tags) > 1 and all(file.tagged_faces for file in files)


def _tagged(files: Sequence[MeshFile]) -> TaggedMesh | None:
    """Returns the meshes as one, if they are tagged."""
    if not _are_tagged(files):
        return None
    blocks, start = defaultdict(list), 0
    for file in files:
        for tag, faces in file.tagged_faces.items():
            blocks[tag].append(faces + start)
        start += len(file.whole.vertices_mm)
    return TaggedMesh(
        joined([file.whole for file in files]),
        {tag: np.concatenate(faces) for tag, faces in blocks.items()},
        _tag_names(files),
        all(file.is_volume for file in files),
        _space(files),
    )


def _chosen_labels(mesh: TaggedMesh, given: HeartLabels | None) -> HeartLabels | None:
    """Returns the given labels, with those that are found if they do not name the wall."""
    if given is None:
        return ventricle_labels(mesh)
    given = mesh.as_tags(given)
    if unknown := given.values - mesh.faces.keys():
        raise _asking_for_labels(f"has no tag {min(unknown)}", mesh)
    if given.lv_wall:
        return given
    found = ventricle_labels(mesh) or HeartLabels(lv_wall=tuple(sorted(mesh.faces)))
    others = (tuple(tag for tag in part if tag not in given.values) for part in astuple(found))
    return HeartLabels(*(own or other for own, other in zip(astuple(given), others, strict=True)))


def _cut(heart: GivenHeart, mesh: TaggedMesh, labels: HeartLabels) -> GivenHeart:
    """Returns the heart as the parts that the labels name."""
    if not labels.lv_wall:
        raise _asking_for_labels("needs the tags of its LV's wall", mesh)
    wall_tags = mesh.wall_tags(labels)
    if wall_tags != mesh.faces.keys():
        whole = mesh.surface(wall_tags)
        left_out = listed([str(tag) for tag in sorted(mesh.faces.keys() - labels.values)])
        without = f", without the tags {left_out}" if left_out else ""
        note = f"Cut {whole.name} to its ventricles as {labels}{without}."
        heart = replace(heart, wall=compacted(whole), whole=whole, notes=(*heart.notes, note))
    return replace(
        heart,
        lv_blood=mesh.closed(labels.lv_blood),
        rv_blood=mesh.closed(labels.rv_blood),
        scar=mesh.closed(labels.scar),
        torso=mesh.outside() if labels.body else None,
    )


def _refusal_of_atria(name: str, mesh: TaggedMesh | None) -> InputError:
    problem = "has more chambers than the two ventricles"
    if mesh:
        return _asking_for_labels(problem, mesh)
    return InputError(
        f"{name} {problem}, and no tags to tell them apart, so its atria would count as "
        "ventricle. Cut it at the valves, or give a mesh with tags or the label map. If it has no "
        f"atria, say so with the labels {_ALL_WALL} (--labels)."
    )


def _asking_for_labels(problem: str, mesh: TaggedMesh) -> InputError:
    names = {tag: f"{name}, " for tag, name in mesh.names.items() if is_anatomical(name)}
    tags = [f"{tag} ({names.get(tag, '')}{ml:,.0f} mL)" for tag, ml in mesh.volumes_ml.items()]
    first, second = sorted(mesh.faces)[:2]
    return InputError(
        f"{mesh.whole.name} {problem}. Its tags are {', '.join(tags)}. Name the "
        f"ventricles, as in lv_wall={first},rv_wall={second} (--labels).",
        "labels",
    )
