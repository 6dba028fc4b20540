"""Surface meshes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import replacing

MESH_SUFFIXES = (".ply", ".stl", ".obj", ".vtp", ".vtk", ".vtu")
MOST_TRIANGLES = 2_000_000


def read_surface(path: Path) -> Surface:
    """Triangles, in the file's own unit. A volume mesh gives its boundary."""
    with _reading(path) as is_ply:
        vertices, faces = _ply_triangles(path) if is_ply else _vtk_triangles(path)
    if not 4 <= len(faces) <= MOST_TRIANGLES:
        raise InputError(
            f"{path.name} has {len(faces):,} triangles. Give a surface of 4 to {MOST_TRIANGLES:,}."
        )
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise InputError(
            f"{path.name} has {len(vertices)} vertices, but its faces use numbers from "
            f"{faces.min()} to {faces.max()}. Export it again, counting from 0."
        )
    if not np.isfinite(vertices).all():
        raise InputError(f"{path.name} has coordinates that are not numbers. Export it again.")
    return Surface(vertices.astype(float), faces.astype(int), path.name)


def read_map(path: Path, name: str | None) -> tuple[Array, Array]:
    """Points or cell centres, and an array on them: that named, or the one named like scar."""
    with _reading(path) as is_ply:
        maps = _ply_maps(path) if is_ply else _vtk_maps(path)
    maps = {key: pair for key, pair in maps.items() if pair[1].shape == (len(pair[0]),)}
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
    import pyvista

    mesh = pyvista.PolyData.from_regular_faces(surface.vertices_mm, surface.faces)
    mesh.point_data.update(point_arrays)
    with replacing(path) as scratch:
        mesh.save(scratch)


@contextmanager
def _reading(path: Path) -> Iterator[bool]:
    """Yields whether the file is a PLY."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(
            f"{path.name} is not a mesh that can be read. Save it as {', '.join(MESH_SUFFIXES)}."
        )
    try:
        yield path.suffix.lower() == ".ply"
    except Exception as error:  # The readers have no error type of their own for a bad file.
        raise InputError(
            f"{path.name} is damaged, or is not a {path.suffix} mesh. Export it again."
        ) from error


def _ply_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    import meshio

    mesh = meshio.ply.read(path)
    return {name: (mesh.points, values) for name, values in mesh.point_data.items()}


def _vtk_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    mesh = _read_vtk(path)
    return {
        name: (np.array(places.points), np.array(values))
        for places in (mesh.cell_centers(), mesh)
        for name, values in places.point_data.items()
        if values.dtype.kind in "biuf"
    }


def _ply_triangles(path: Path) -> tuple[Array, Array]:
    # VTK's reader crashes the process on a truncated PLY.
    import meshio

    mesh = meshio.ply.read(path)
    fans = [
        block.data[:, [0, corner, corner + 1]]
        for block in mesh.cells
        for corner in range(1, block.data.shape[1] - 1)
    ]
    return mesh.points, np.concatenate([np.empty((0, 3), int), *fans])


def _read_vtk(path: Path) -> Any:
    import pyvista

    # VTK reports a damaged file and returns what it has read so far.
    with pyvista.vtk_verbosity("off"), pyvista.VtkErrorCatcher(send_to_logging=False) as caught:
        mesh = pyvista.read(path)
    if caught.events:
        raise ValueError(caught.events[0].alert)
    return mesh


def _vtk_triangles(path: Path) -> tuple[Array, Array]:
    import pyvista

    mesh = _read_vtk(path)
    if not isinstance(mesh, pyvista.PolyData):
        mesh = mesh.extract_surface(algorithm="dataset_surface")
    if mesh.n_cells == 0:
        return np.array(mesh.points), np.empty((0, 3), int)
    triangles = mesh if mesh.is_all_triangles else mesh.triangulate()
    return np.array(triangles.points), np.array(triangles.regular_faces)
