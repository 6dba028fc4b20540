"""Surface meshes."""

from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import replacing

MESH_SUFFIXES = (".ply", ".stl", ".obj", ".vtp", ".vtk", ".vtu")
MOST_TRIANGLES = 2_000_000


def read_surface(path: Path) -> Surface:
    """Triangles, in the file's own unit. A volume mesh gives its boundary."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(
            f"{path.name} is not a mesh that can be read. Save it as {', '.join(MESH_SUFFIXES)}."
        )
    try:
        vertices, faces = _read_ply(path) if path.suffix.lower() == ".ply" else _read_vtk(path)
    except Exception as error:  # The readers have no error type of their own for a bad file.
        raise InputError(
            f"{path.name} is damaged, or is not a {path.suffix} mesh. Export it again."
        ) from error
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


def write_surface(surface: Surface, point_arrays: dict[str, Array], path: Path) -> None:
    import pyvista

    mesh = pyvista.PolyData.from_regular_faces(surface.vertices_mm, surface.faces)
    mesh.point_data.update(point_arrays)
    with replacing(path) as scratch:
        mesh.save(scratch)


def _read_ply(path: Path) -> tuple[Array, Array]:
    # VTK's reader crashes the process on a truncated PLY.
    import meshio

    mesh = meshio.ply.read(path)
    fans = [
        block.data[:, [0, corner, corner + 1]]
        for block in mesh.cells
        for corner in range(1, block.data.shape[1] - 1)
    ]
    return mesh.points, np.concatenate([np.empty((0, 3), int), *fans])


def _read_vtk(path: Path) -> tuple[Array, Array]:
    import pyvista

    # VTK reports a damaged file and returns what it has read so far.
    with pyvista.vtk_verbosity("off"), pyvista.VtkErrorCatcher(send_to_logging=False) as caught:
        mesh = pyvista.read(path)
    if caught.events:
        raise ValueError(caught.events[0].alert)
    if not isinstance(mesh, pyvista.PolyData):
        mesh = mesh.extract_surface(algorithm="dataset_surface")
    if mesh.n_cells == 0:
        return np.array(mesh.points), np.empty((0, 3), int)
    triangles = mesh if mesh.is_all_triangles else mesh.triangulate()
    return np.array(triangles.points), np.array(triangles.regular_faces)
