"""Getting an anatomy: a built-in one, or a patient's from files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.anatomy.surfaces import joined
from cardio_ib_app.anatomy.templates import template_meshes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.files.electrodes import read_electrodes
from cardio_ib_app.files.meshes import read_map, read_surface

_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
# The ends are under a factor of ten apart, so at most one unit fits.
_HEART_LENGTH_MM = (30.0, 250.0)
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
    torso: str | Path,
    electrodes: str | Path,
    mesh_unit: str | None = None,
    *,
    lungs: Sequence[str | Path] = (),
    spacing_mm: float | None = None,
    progress: Progress = silent,
) -> Anatomy:
    """A patient's anatomy. The heart is a closed wall, its pieces, or an epicardium alone."""
    heart_paths = [Path(path) for path in ([heart] if isinstance(heart, str | Path) else heart)]
    pieces = [read_surface(path) for path in heart_paths]
    unit = _checked_unit(joined(pieces).name, joined(pieces).vertices_mm, mesh_unit)

    def in_mm(surface: Surface) -> Surface:
        return replace(surface, vertices_mm=surface.vertices_mm * _MM_PER_UNIT[unit])

    inferred = mesh_unit is None and unit != "mm"
    return build_anatomy(
        [in_mm(piece) for piece in pieces],
        in_mm(read_surface(Path(torso))),
        read_electrodes(Path(electrodes), mm_per_unit=_MM_PER_UNIT[unit]),
        name=heart_paths[0].absolute().parent.name,
        lungs=[in_mm(read_surface(Path(path))) for path in lungs],
        spacing_mm=spacing_mm,
        notes=[f"From the heart's size, the meshes are in {unit}."] if inferred else [],
        progress=progress,
    )


def read_heart_map(path: Path, name: str | None) -> tuple[Array, Array]:
    """Points in mm, and their values, from an array on a mesh of the heart."""
    points, values = read_map(path, name)
    return points * _MM_PER_UNIT[_checked_unit(path.name, points, None)], values


def _checked_unit(name: str, points: Array, stated: str | None) -> str:
    if stated is not None and stated not in _MM_PER_UNIT:
        raise InputError(f"There is no mesh unit '{stated}'. Choose mm, cm or m.", "mesh-unit")
    length = np.ptp(points, axis=0).max()
    shortest_mm, longest_mm = _HEART_LENGTH_MM
    for unit in [stated] if stated else _MM_PER_UNIT:
        if shortest_mm <= length * _MM_PER_UNIT[unit] <= longest_mm:
            return unit
    raise InputError(
        f"{name} is {length:.3g} {stated or 'units'} across, but a heart must be "
        f"{shortest_mm:.0f} to {longest_mm:.0f} mm. Check that it is the heart, in mm, cm or m."
    )
