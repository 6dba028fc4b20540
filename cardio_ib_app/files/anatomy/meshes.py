"""Meshes in any of the formats, checked and as triangles."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.geometry.surfaces import compacted, rim_edges, welded
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy import meshio_formats as mesh_meshio
from cardio_ib_app.files.anatomy import vtk_formats as mesh_vtk
from cardio_ib_app.files.anatomy.cells import MOST_TRIANGLES, Cells, check_size, triangles
from cardio_ib_app.files.anatomy.matlab import matlab_meshes, read_matlab_mesh
from cardio_ib_app.files.anatomy.text import PAIRED_SUFFIXES, read_ecgsim, read_pair
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.guard import read_guarded

_READERS: dict[str, Callable[[Path], Cells]] = {
    ".ply": partial(read_guarded, mesh_meshio.read_ply, library="meshio"),
    ".obj": partial(read_guarded, mesh_meshio.read_obj, library="meshio"),
    ".stl": partial(read_guarded, mesh_vtk.read_stl, library="pyvista"),
    **dict.fromkeys(
        (".vtp", ".vtk", ".vtu"), partial(read_guarded, mesh_vtk.read_vtk, library="pyvista")
    ),
    ".msh": partial(read_guarded, mesh_meshio.read_gmsh, library="meshio"),
    ".tri": read_ecgsim,
    **dict.fromkeys(PAIRED_SUFFIXES, read_pair),
}
MESH_SUFFIXES = tuple(_READERS)
"""Those that always mean a mesh. A .mat may hold one too: ask `is_mesh_file`."""
MAP_SUFFIXES = (".ply", ".vtp", ".vtk", ".vtu")
HEART_WORDS = ("heart", "ventric", "myocard", "epi", "endo", "sock", "cage")
_UNCOUNTED_SUFFIXES = (".obj", ".pts", ".fac")
_LINED_SUFFIXES = (".obj", ".ply", ".vtk", ".tri", *PAIRED_SUFFIXES)
_FARTHEST = 1e12


@dataclass(frozen=True, eq=False)
class MeshFile:
    whole: Surface
    """With every vertex in the file, in its order and its unit."""
    is_volume: bool
    unit: str | None
    """Where the format fixes one."""
    notes: tuple[str, ...]

    @property
    def surface(self) -> Surface:
        return compacted(self.whole) if self.is_volume else self.whole


def is_mesh_file(path: Path) -> bool:
    """By its suffix, or for a MATLAB file, which may be an ECG instead, by what it holds."""
    suffix = path.suffix.lower()
    if suffix != ".mat":
        return suffix in MESH_SUFFIXES
    try:
        return bool(matlab_meshes(path))
    except InputError:
        return False


def read_surface(path: Path) -> Surface:
    """Triangles, in the file's own unit. A volume mesh gives its boundary."""
    return read_mesh(path).surface


def read_mesh(path: Path, words: Sequence[str] = ()) -> MeshFile:
    """`words` pick one by name from a MATLAB file that holds several."""
    suffix = path.suffix.lower()
    with reading_mesh(path, (*MESH_SUFFIXES, ".mat")):
        cells = read_matlab_mesh(path, words) if suffix == ".mat" else _READERS[suffix](path)
        points = np.array(cells.points, float).reshape(len(cells.points), 3)
        if not (np.abs(points) < _FARTHEST).all():
            raise InputError(f"{path.name} has coordinates that are not numbers. Export it again.")
        first = _first_number(cells, path.name)
        faces = triangles(points, [(kind, c.astype(int) - first) for kind, c in cells.blocks])
    if not 4 <= len(faces) <= MOST_TRIANGLES:
        raise InputError(
            f"{path.name} has {len(faces):,} triangles. Give a surface of 4 to {MOST_TRIANGLES:,}."
        )
    whole = Surface(points, faces, path.name)
    if suffix in _UNCOUNTED_SUFFIXES and cells.unit is None:
        _check_not_cut_short(whole)
    if suffix in _LINED_SUFFIXES and not cells.is_volume:
        _check_last_line(whole, cells.cells_path or path)
    note = f"The faces of {path.name} count their vertices from {first}, and were read so."
    return MeshFile(whole, cells.is_volume, cells.unit, (note,) * (first != cells.first))


def distinct_meshes(paths: Sequence[Path]) -> list[Path]:
    """Both files of a pair, such as heart.pts and heart.fac, name one mesh."""
    cells = {path.with_suffix("") for path in paths if path.suffix.lower() in PAIRED_SUFFIXES[1:]}
    return [
        path
        for path in dict.fromkeys(paths)
        if path.suffix.lower() != ".pts" or path.with_suffix("") not in cells
    ]


def read_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    """Every array on a mesh by its name, after the points or cell centres that it is on."""
    with reading_mesh(path, MAP_SUFFIXES):
        if path.suffix.lower() == ".ply":
            return read_guarded(mesh_meshio.ply_maps, path, "meshio")
        return read_guarded(mesh_vtk.vtk_maps, path, "pyvista")


def read_map(path: Path, name: str | None) -> tuple[Array, Array]:
    """Points or cell centres, and an array on them: that named, or the one named like scar."""
    maps = {key: pair for key, pair in read_maps(path).items() if pair[1].shape == (len(pair[0]),)}
    found = [
        key for key in maps if (key.lower() == name.lower() if name else "scar" in key.lower())
    ]
    if len(found) != 1:
        raise InputError(
            f"{path.name} has no single array named {name or 'like scar'}. Name one of its arrays "
            f"of numbers: {', '.join(maps) or 'it has none'}."
        )
    return maps[found[0]]


def write_surface(surface: Surface, point_arrays: dict[str, Array], path: Path) -> None:
    """As VTP."""
    import pyvista

    mesh = pyvista.PolyData.from_regular_faces(surface.vertices_mm, surface.faces)
    mesh.point_data.update(point_arrays)
    with replacing(path) as scratch:
        scratch.write_text(mesh_vtk.vtk_xml(mesh), "utf-8")


@contextmanager
def reading_mesh(path: Path, suffixes: Sequence[str]) -> Iterator[None]:
    if path.is_file() and path.suffix.lower() not in suffixes:
        raise InputError(
            f"{path.name} is not a mesh that can be read. Save it as {', '.join(suffixes)}."
        )
    problem = f"{path.name} is cut short, damaged or not a {path.suffix} mesh"
    with explained(problem, "Export it again", str(path)), warnings.catch_warnings(action="ignore"):
        check_size(path)
        yield


def _first_number(cells: Cells, name: str) -> int:
    """The format's own, unless the numbers fit only the other."""
    blocks, count = [block for _, block in cells.blocks if block.size], len(cells.points)
    if not blocks:
        return cells.first
    if not all((block == np.round(block)).all() for block in blocks):
        raise InputError(f"{name} has vertex numbers that are not whole. Export it again.")
    low, high = min(block.min() for block in blocks), max(block.max() for block in blocks)
    if cells.first <= low and high < count + cells.first:
        return cells.first
    if (low, high) == (1 - cells.first, count - cells.first):
        return 1 - cells.first
    raise InputError(
        f"{name} has {count:,} vertices, but its faces use numbers from {low:.0f} to {high:.0f}. "
        "It may have been cut short; export it again."
    )


def _check_not_cut_short(surface: Surface) -> None:
    """These formats state no count, but lost faces leave a ragged hole and spare vertices."""
    spare = len(surface.vertices_mm) - len(compacted(surface).vertices_mm)
    if spare and len(rim_edges(welded(surface))):
        raise InputError(
            f"{surface.name} is open, and {spare:,} of its {len(surface.vertices_mm):,} vertices "
            "are in no triangle, so it seems cut short. Export it again, or remove those vertices."
        )


def _check_last_line(surface: Surface, path: Path) -> None:
    """A last number that lost its last digits is still a number, but tears the surface."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 8, 0))
        if not re.fullmatch(rb"[\w\s./-]*[\w/ ]", file.read()):
            return
    whole = welded(surface)
    if np.isin(whole.faces[-1:], rim_edges(whole)).any():
        raise InputError(
            f"{path.name} stops within a line, at a hole in the surface, so it seems cut short. "
            "Export it again, or if it is whole, end its last line."
        )
