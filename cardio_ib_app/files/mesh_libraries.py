"""The meshes that VTK or meshio reads. Each format goes to a reader that reports damage."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.mesh_cells import Cells

# VTK's numbers for the cells, linear and quadratic.
_VTK_CELLS = {
    **dict.fromkeys((5, 22), "triangle"),
    **dict.fromkeys((7, 9), "polygon"),
    **dict.fromkeys((10, 24), "tetra"),
    **dict.fromkeys((11, 12, 25, 29), "hexahedron"),
    **dict.fromkeys((13, 26), "wedge"),
    **dict.fromkeys((14, 27), "pyramid"),
    23: "quad",
}
_VTK_VERTEX, _VTK_VOXEL = 1, 11
# PLY's words that meshio lacks or, as uchar in a binary file, takes for a signed number.
_PLY_SYNONYMS = {
    b"vertex_index": b"vertex_indices",
    b"char": b"int8",
    b"uchar": b"uint8",
    b"ushort": b"uint16",
    b"float64": b"double",
}


def read_ply(path: Path) -> Cells:
    return _from_meshio(_ply_mesh(path))


def read_obj(path: Path) -> Cells:
    # VTK's reader repeats and reorders vertices that have several normals, and meshio refuses them.
    import meshio

    text = path.read_text(encoding="utf-8-sig", errors="replace")
    text = re.sub(r"(?m)^[ \t]*v[tn]\s.*$", "", text)
    if re.search(r"(?m)^[ \t]*f[ \t].*-", text):
        text = "\n".join(_counted_from_the_start(text.split("\n")))
    mesh = meshio.obj.read(io.StringIO(text))
    # meshio has taken 1 from each number.
    return Cells(mesh.points[:, :3], [(it.type, it.data + 1) for it in mesh.cells], first=1)


def _counted_from_the_start(obj_lines: list[str]) -> Iterator[str]:
    """A negative number counts back from the last vertex above its face."""
    count = 0
    for line in obj_lines:
        kind, *corners = line.split() or [""]
        count += kind == "v"
        if kind == "f":
            numbers = (int(corner.partition("/")[0]) for corner in corners)
            yield " ".join(["f", *(str(n + count + 1 if n < 0 else n) for n in numbers)])
        else:
            yield line


def read_gmsh(path: Path) -> Cells:
    import meshio

    # meshio only prints a warning when the last section is cut short.
    if not re.search(rb"\$EndElements\s*(\$|$)", path.read_bytes()):
        raise ValueError("the elements have no end")
    with redirect_stderr(io.StringIO()):
        return _from_meshio(meshio.gmsh.read(path))


def read_vtk(path: Path) -> Cells:
    import pyvista

    mesh = vtk_dataset(path)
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
            order = [0, 1, 3, 2, 4, 5, 7, 6] if code == _VTK_VOXEL else slice(None)
            blocks.append((_VTK_CELLS[code], cells[:, order]))
    return Cells(np.array(mesh.points), blocks)


def vtk_dataset(path: Path) -> Any:
    import pyvista

    # VTK reports a damaged file and returns what it has read so far.
    catcher = pyvista.VtkErrorCatcher(send_to_logging=False)
    with _pyvista_unlogged(), pyvista.vtk_verbosity("off"), catcher as caught:
        mesh = pyvista.read(path)
    if caught.events:
        raise ValueError(caught.events[0].alert)
    if isinstance(mesh, pyvista.UnstructuredGrid) and mesh.n_cells == 0:
        raise ValueError("cut short before its cells")
    if path.suffix.lower() == ".stl":
        _check_stl_is_whole(path)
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


def ply_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    mesh = _ply_mesh(path)
    return {name: (mesh.points, values) for name, values in mesh.point_data.items()}


def vtk_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    mesh = vtk_dataset(path)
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


def _ply_mesh(path: Path) -> Any:
    # VTK's reader crashes the process on a truncated PLY, and meshio hangs on a truncated header.
    import meshio

    header, end, body = path.read_bytes().partition(b"\nend_header")
    if not end:
        raise ValueError("the header has no end")
    # A comment may be in any encoding.
    header = re.sub(rb"\n(comment|obj_info).*", b"", header)
    header = re.sub(rb"\w+", lambda word: _PLY_SYNONYMS.get(word[0], word[0]), header)
    has_face_values = header.partition(b"element face")[2].count(b"property") > 1
    if re.search(rb"element (?!vertex|face)", header) or (
        b"format binary" in header and has_face_values
    ):
        raise InputError(
            f"{path.name} holds edges, materials or values on its faces, which cannot be read "
            "from PLY. Export only its vertices and faces, or save it as .vtp or .obj."
        )
    mesh = meshio.ply.read(io.BytesIO(header + end + body))
    stated = re.search(rb"element face\s+(\d+)", header)
    if stated and int(stated[1]) != sum(map(len, mesh.cells)):
        raise ValueError("fewer faces than the header states")
    return mesh


def _from_meshio(mesh: Any) -> Cells:
    return Cells(mesh.points, [(block.type, block.data) for block in mesh.cells])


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


def _check_stl_is_whole(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        count = int.from_bytes(file.read(84)[80:], "little")
        file.seek(max(size - 1000, 0))
        if size < 84 + 50 * count and b"endsolid" not in file.read().lower():
            raise ValueError("cut short")
