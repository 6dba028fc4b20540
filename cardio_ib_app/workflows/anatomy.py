"""Getting an anatomy: a built-in one, or a patient's from files; and correcting it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.anatomy.build import adjusted, build_anatomy
from cardio_ib_app.anatomy.geometry.surfaces import compacted, joined
from cardio_ib_app.anatomy.model import Anatomy, Electrodes, Surface
from cardio_ib_app.anatomy.templates.meshes import template_meshes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, portion, silent
from cardio_ib_app.files.anatomy.electrodes import read_electrodes
from cardio_ib_app.files.anatomy.meshes import (
    HEART_WORDS,
    MeshFile,
    distinct_meshes,
    read_map,
    read_mesh,
)
from cardio_ib_app.files.anatomy.transfer import read_transfer
from cardio_ib_app.workflows.anatomy_transfer import in_mv_per_mv, with_electrodes
from cardio_ib_app.workflows.anatomy_units import (
    MM_PER_UNIT,
    heart_unit,
    named_unit,
    neighbour_unit,
)
from cardio_ib_app.workflows.case_folders import TORSO_WORDS

_templates: dict[tuple[str, float | None], Anatomy] = {}


def template_anatomy(
    name: str = "standard", *, spacing_mm: float | None = None, progress: Progress = silent
) -> Anatomy:
    """A built-in anatomy: "standard", "slender" or "dilated"."""
    if (name, spacing_mm) not in _templates:
        heart, torso, electrodes = template_meshes(name)
        _templates[name, spacing_mm] = build_anatomy(
            [heart],
            torso,
            electrodes,
            name=name,
            spacing_mm=spacing_mm,
            is_template=True,
            progress=progress,
        )
    return _templates[name, spacing_mm]


def read_anatomy(
    heart: str | Path | Sequence[str | Path],
    torso: str | Path | None = None,
    electrodes: str | Path | None = None,
    *,
    mesh_unit: str | None = None,
    lungs: str | Path | Sequence[str | Path] = (),
    transfer: str | Path | None = None,
    transfer_kind: str | None = None,
    adjustment: Adjustment | None = None,
    spacing_mm: float | None = None,
    index_base: int | None = None,
    progress: Progress = silent,
) -> Anatomy:
    """A patient's anatomy. The heart is a closed wall, its pieces, or an epicardium alone.

    Without a torso it lies in the standard one, and without electrodes the standard ones are set.
    `transfer` is a matrix to use in place of a torso, for a `transfer_kind` of "tmp" or
    "potentials". `index_base` is 0 or 1, for electrodes given as the torso's vertex numbers.
    """
    paths, lung_paths = _mesh_paths(heart), _mesh_paths(lungs)
    _check_parts(paths, torso, electrodes or next(iter(lung_paths), None), transfer, transfer_kind)
    progress(Update("Reading the meshes", 0.0))
    stated = named_unit(mesh_unit)
    files = [read_mesh(path, HEART_WORDS) for path in paths]
    given = joined([file.surface for file in files])
    unit = heart_unit(given.name, compacted(given).vertices_mm, stated)
    notes = [note for file in files for note in file.notes]
    if stated is None and unit != (files[0].unit or "mm"):
        notes.append(f"From the heart's size, the meshes are in {unit}.")

    def beside_heart(path: str | Path, words: Sequence[str]) -> tuple[MeshFile, str]:
        file = read_mesh(Path(path), words)
        own = stated or neighbour_unit(file.surface.vertices_mm, unit, is_lung="lung" in words)
        notes.extend(file.notes)
        if own not in (unit, file.unit):
            notes.append(f"From its size, {file.whole.name} is in {own}.")
        return replace(file, whole=_in_mm(file.whole, own)), own

    skin, skin_unit = beside_heart(torso, TORSO_WORDS) if torso else (None, unit)
    inner = [beside_heart(path, ["lung"])[0] for path in lung_paths]
    placed: Electrodes | None = None
    if electrodes:
        numbered_mm = skin.whole.vertices_mm if skin else None
        placed = read_electrodes(electrodes, MM_PER_UNIT[skin_unit], numbered_mm, index_base)

    matrix = None
    if transfer:
        # A matrix may have a column for every node of a volume mesh.
        whole, name = joined([file.whole for file in files]), Path(transfer).name
        counts = len(given.vertices_mm), len(whole.vertices_mm)
        matrix, is_named = read_transfer(Path(transfer), counts, transfer_kind)
        given = given if matrix.matrix.shape[1] == counts[0] else whole
        matrix, placed = with_electrodes(matrix, is_named, placed, name)
        matrix, remarks = in_mv_per_mv(matrix, given.vertices_mm, name)
        notes += remarks
    return build_anatomy(
        [_in_mm(given, unit)],
        skin.surface if skin else None,
        placed,
        # Not the folder's name, which is often the patient's.
        name="own meshes",
        lungs=[file.surface for file in inner],
        given_transfer=matrix,
        adjustment=adjustment,
        spacing_mm=spacing_mm,
        notes=notes,
        progress=portion(progress, 0.15, 1.0),
    )


def adjust_anatomy(anatomy: Anatomy, adjustment: Adjustment) -> Anatomy:
    """The anatomy with these corrections in place of any earlier ones.

    The heart stays in its own frame, and the body moves round it. The nodes stay too, unless the
    walls were assumed and the axis or the ventricles are corrected.
    """
    return anatomy if adjustment == anatomy.adjustment else adjusted(anatomy, adjustment)


def read_heart_map(path: Path, name: str | None) -> tuple[Array, Array]:
    """Points in mm, and their values, from an array on a mesh of the heart."""
    points, values = read_map(path, name)
    return points * MM_PER_UNIT[heart_unit(path.name, points, None)], values


def _mesh_paths(given: str | Path | Sequence[str | Path]) -> list[Path]:
    return distinct_meshes([*map(Path, [given] if isinstance(given, str | Path) else given)])


def _in_mm(surface: Surface, unit: str) -> Surface:
    return replace(surface, vertices_mm=surface.vertices_mm * MM_PER_UNIT[unit])


def _check_parts(
    heart: Sequence[Path],
    torso: str | Path | None,
    needs_torso: str | Path | None,
    transfer: str | Path | None,
    transfer_kind: str | None,
) -> None:
    if not heart:
        raise InputError("No heart is given. Give its mesh, or choose a built-in anatomy.")
    if transfer_kind and not transfer:
        raise InputError("A transfer kind is given, but no matrix. Give it with --transfer.")
    if needs_torso and not (torso or transfer):
        raise InputError(
            f"{Path(needs_torso).name} belongs to a torso, and none is given. Give the torso or a "
            "transfer matrix, or leave that file out to use the standard torso."
        )
