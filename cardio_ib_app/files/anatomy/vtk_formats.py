"""STL and VTK's own formats, checked for damage that VTK passes over or crashes on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.cells import Cells

# VTK's numbers for the cells, of any order.
_VTK_CELLS = {
    **dict.fromkeys((5, 22, 34, 69, 76), "triangle"),
    **dict.fromkeys((8, 23, 28, 30, 70, 77), "quad"),
    **dict.fromkeys((7, 9), "polygon"),
    **dict.fromkeys((10, 24, 71, 78), "tetra"),
    **dict.fromkeys((11, 12, 25, 29, 33, 72, 79), "hexahedron"),
    **dict.fromkeys((13, 26, 31, 32, 73, 80), "wedge"),
    **dict.fromkeys((14, 27, 37, 74, 81), "pyramid"),
}
_VTK_POINTS_AND_LINES = (0, 1, 2, 3, 4, 21, 35, 68, 75)
_VTK_VERTEX, _VTK_STRIP = 1, 6
# A pixel and a voxel list their corners row by row.
_VTK_ORDERS = {8: [0, 1, 3, 2], 11: [0, 1, 3, 2, 4, 5, 7, 6]}


def read_stl(path: Path) -> Cells:
    """VTK finds no triangles in text in capitals, or in a binary file with spare bytes."""
    content = path.read_bytes()
    count = int.from_bytes(content[80:84], "little")
    held, spare = divmod(len(content) - 84, 50)
    if held < count and b"endsolid" not in content[-1000:].lower():
        raise ValueError("cut short")
    with TemporaryDirectory() as folder:
        tidy = Path(folder, "mesh.stl")
        tidy.write_bytes(content.lower() if held < count else content[: len(content) - spare])
        return read_vtk(tidy)


def read_vtk(path: Path) -> Cells:
    import pyvista

    mesh = _dataset(path)
    if isinstance(mesh, pyvista.ImageData | pyvista.RectilinearGrid):
        raise InputError(
            f"{path.name} is an image, not a mesh. Extract the surface from it, and save that."
        )
    if isinstance(mesh, pyvista.PolyData):
        if mesh.n_strips:
            _check_numbers(_listed(mesh.GetStrips())[1], mesh.n_points)
            mesh = mesh.triangulate()
        offsets, corners = _listed(mesh.GetPolys())
        types = np.full(len(offsets) - 1, 7)
    else:
        mesh = _unstructured(mesh)
        (offsets, corners), types = _listed(mesh.GetCells()), mesh.celltypes
    sizes, blocks = np.diff(offsets), []
    for code, size in (
        divmod(key, 1 << 32) for key in np.unique((types.astype(int) << 32) + sizes)
    ):
        cells = corners[offsets[:-1][(types == code) & (sizes == size), None] + np.arange(size)]
        if code == _VTK_VERTEX and size > 1:
            raise ValueError("the last cell's type has lost a digit")
        if code in _VTK_CELLS:
            blocks.append((_VTK_CELLS[code], cells[:, _VTK_ORDERS.get(code, slice(None))]))
        elif code == _VTK_STRIP:
            # Every second triangle of a strip is listed the other way round.
            steps = [[at + at % 2, at + 1 - at % 2, at + 2] for at in range(size - 2)]
            blocks.append(("triangle", cells[:, steps].reshape(-1, 3)))
        elif code not in _VTK_POINTS_AND_LINES:
            kind = pyvista.CellType(code).name.lower().replace("_", " ")
            raise InputError(
                f"{path.name} has cells of the type {kind}, which cannot be read. Save it as "
                "triangles or tetrahedra."
            )
    return Cells(np.array(mesh.points), blocks)


def _dataset(path: Path) -> Any:
    import pyvista

    # VTK reports a damaged file and returns what it has read so far.
    catcher = pyvista.VtkErrorCatcher(send_to_logging=False)
    with _pyvista_unlogged(), pyvista.vtk_verbosity("off"), catcher as caught:
        mesh = pyvista.read(path)
    if caught.events:
        raise ValueError(caught.events[0].alert)
    if isinstance(mesh, pyvista.UnstructuredGrid) and mesh.n_cells == 0:
        raise ValueError("cut short before its cells")
    return mesh


def vtk_xml(mesh: Any) -> str:
    """A .vtp or .vtu as a string, since VTK's own writing crashes the process on a full disk."""
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter, vtkXMLUnstructuredGridWriter

    writer = vtkXMLPolyDataWriter() if mesh.IsA("vtkPolyData") else vtkXMLUnstructuredGridWriter()
    writer.SetInputData(mesh)
    writer.SetCompressionLevel(1)
    writer.WriteToOutputStringOn()
    writer.Write()
    return str(writer.GetOutputString())


def vtk_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    mesh = _dataset(path)
    cells = mesh.GetPolys() if hasattr(mesh, "GetPolys") else None
    _check_numbers(_listed(cells or _unstructured(mesh).GetCells())[1], mesh.n_points)
    return {
        name: (np.array(places.points), np.array(values))
        for places in (mesh.cell_centers(), mesh)
        for name, values in places.point_data.items()
        if values.dtype.kind in "biuf"
    }


@contextmanager
def _pyvista_unlogged() -> Iterator[None]:
    """Its readers log VTK's errors to the root logger, beside our own message."""

    def is_not_pyvistas(record: logging.LogRecord) -> bool:
        return "pyvista" not in record.pathname

    logging.root.addFilter(is_not_pyvistas)
    try:
        yield
    finally:
        logging.root.removeFilter(is_not_pyvistas)


def _unstructured(mesh: Any) -> Any:
    """The cast runs a filter, which unchecked cells would crash."""
    return mesh if mesh.IsA("vtkUnstructuredGrid") else mesh.cast_to_unstructured_grid()


def _listed(cells: Any) -> tuple[Array, Array]:
    from vtkmodules.util.numpy_support import vtk_to_numpy

    return vtk_to_numpy(cells.GetOffsetsArray()), vtk_to_numpy(cells.GetConnectivityArray())


def _check_numbers(corners: Array, point_count: int) -> None:
    """Before any of VTK's filters, which would crash."""
    if len(corners) and not 0 <= corners.min() <= corners.max() < point_count:
        raise ValueError("a cell uses a vertex that is not there")
