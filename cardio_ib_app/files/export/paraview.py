"""Maps as VTK's XML files, and a time series as ParaView's collection of them."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyvista as pv

from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.files.anatomy.vtk_formats import vtk_xml
from cardio_ib_app.files.export.mesh_data import MeshData

_FRAME_NAME = re.compile(r"frame-\d+\.vt[pu]")
_CORNERS = np.array([[x, y, z] for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
"""The corners of a cube, in the order of VTK's hexahedron."""


def frames_folder(collection: Path) -> Path:
    return collection.with_name(f"{collection.stem}-frames")


def check_only_frames(collection: Path) -> None:
    """Refuses a collection whose folder of frames holds anything else, which would be lost."""
    folder = frames_folder(collection)
    names = [entry.name for entry in folder.glob("*")]
    if folder.is_file() or not all(map(_FRAME_NAME.fullmatch, names)):
        raise InputError(
            f"The frames of {collection.name} go into {folder}, which holds something else. "
            "Choose another name."
        )


def write_instant(data: MeshData, time_ms: float, path: Path) -> None:
    """Writes a .vtp of the surface, with point data, or a .vtu of the volume, with cell data."""
    path.write_text(_xml(_mesh(data), data, time_ms), "utf-8")


def write_collection(data: MeshData, path: Path, progress: Progress) -> None:
    """Writes a .pvd file, and its frames in a new folder beside it."""
    folder, mesh = frames_folder(path), _mesh(data)
    folder.mkdir()
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    for index, time_ms in enumerate(data.time_ms):
        progress(Update("Writing the frames", index / len(data.time_ms)))
        name = f"frame-{index:04d}.{'vtu' if data.is_volume else 'vtp'}"
        (folder / name).write_text(_xml(mesh, data, time_ms), "utf-8")
        place = {"timestep": f"{time_ms:.10g}", "part": "0", "file": f"{folder.name}/{name}"}
        ElementTree.SubElement(collection, "DataSet", place)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _mesh(data: MeshData) -> pv.DataSet:
    heart = data.anatomy.heart
    if data.is_volume:
        return _cubes(data.anatomy.grid)
    return pv.PolyData.from_regular_faces(heart.vertices_mm, heart.faces)


def _cubes(grid: Grid) -> pv.UnstructuredGrid:
    # A mirrored grid would turn every cube inside out.
    order = _CORNERS if np.linalg.det(grid.axes) > 0 else np.roll(_CORNERS, 4, axis=0)
    corners = (grid.cells[:, None] + order).reshape(-1, 3)
    shared, cubes = np.unique(corners, axis=0, return_inverse=True)
    points_mm = grid.origin_mm + grid.spacing_mm * (shared - 0.5) @ grid.axes
    return pv.UnstructuredGrid({pv.CellType.HEXAHEDRON: cubes.reshape(-1, 8)}, points_mm)


def _xml(mesh: pv.DataSet, data: MeshData, time_ms: float) -> str:
    (mesh.cell_data if data.is_volume else mesh.point_data).update(data.at(time_ms))
    for name, value in {"time_ms": time_ms, **data.facts}.items():
        mesh.field_data[name] = [value]
    return vtk_xml(mesh)
