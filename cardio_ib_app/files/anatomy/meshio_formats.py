"""PLY, OBJ and Gmsh, tidied for meshio and checked for damage that it passes over."""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.cells import Cells

# PLY's words that meshio lacks or, as uchar in a binary file, takes for a signed number.
_PLY_SYNONYMS = {
    b"vertex_index": b"vertex_indices",
    b"char": b"int8",
    b"uchar": b"uint8",
    b"int16": b"short",
    b"ushort": b"uint16",
    b"float64": b"double",
}


def read_ply(path: Path) -> Cells:
    mesh = _ply_mesh(path)
    return Cells(mesh.points, [(block.type, block.data) for block in mesh.cells])


def read_obj(path: Path) -> Cells:
    # VTK's reader repeats and reorders vertices that have several normals, and meshio refuses them.
    import meshio

    text = path.read_text(encoding="utf-8-sig", errors="replace")
    text = re.sub(r"\\[ \t]*\n", " ", re.sub("#.*", "", text))
    if re.search(r"(?m)^[ \t]*surf\s", text):
        raise InputError(
            f"{path.name} holds free-form surfaces, such as NURBS. Export it as polygons."
        )
    text = re.sub(r"(?m)^[ \t]*v[tn]\b.*$", "", text)
    # Any vertex may have a weight or a colour, and meshio needs them all alike.
    text = re.sub(r"(?m)^([ \t]*v(?:[ \t]+\S+){3})(?:[ \t]+[-+.\deE]+){1,4}[ \t]*$", r"\1", text)
    if re.search(r"(?m)^[ \t]*f[ \t].*-", text):
        text = "\n".join(_counted_from_the_start(text.split("\n")))
    mesh = meshio.obj.read(io.StringIO(text))
    # meshio has taken 1 from each number.
    return Cells(mesh.points[:, :3], [(it.type, it.data + 1) for it in mesh.cells], first=1)


def read_gmsh(path: Path) -> Cells:
    import meshio

    # meshio only prints a warning when the last section is cut short.
    if not re.search(rb"\$EndElements\s*(\$|$)", path.read_bytes()):
        raise ValueError("the elements have no end")
    with redirect_stderr(io.StringIO()):
        mesh = meshio.gmsh.read(path)
    # Version 2 lists a cell once for each physical group that it is in.
    return Cells(mesh.points, [(kind, _once(cells)) for kind, cells in mesh.cells_dict.items()])


def ply_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    mesh = _ply_mesh(path)
    return {name: (mesh.points, values) for name, values in mesh.point_data.items()}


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


def _once(cells: Array) -> Array:
    corners = np.sort(cells, axis=1)
    order = np.lexsort(corners.T)
    is_first = np.append(True, np.diff(corners[order], axis=0).any(axis=1))
    return np.asarray(cells[np.sort(order[is_first[: len(cells)]])])


def _ply_mesh(path: Path) -> Any:
    # VTK's reader crashes the process on a truncated PLY, and meshio hangs on a truncated header.
    import meshio

    header, end, body = path.read_bytes().partition(b"\nend_header")
    if not end:
        raise ValueError("the header has no end")
    # A comment may be in any encoding.
    header = re.sub(rb"\n(comment|obj_info).*", b"", header)
    header = re.sub(rb"\w+", lambda word: _PLY_SYNONYMS.get(word[0], word[0]), header)
    if unread := _beyond_meshio(header):
        raise InputError(
            f"{path.name} holds {unread}, which cannot be read from PLY. Export only its "
            "vertices and faces, or save it as .vtp or .obj."
        )
    mesh = meshio.ply.read(io.BytesIO(header + end + body))
    stated = re.search(rb"element face\s+(\d+)", header)
    if stated and int(stated[1]) != sum(map(len, mesh.cells)):
        raise ValueError("fewer faces than the header states")
    return mesh


def _beyond_meshio(ply_header: bytes) -> str | None:
    """What PLY allows, but meshio would take for damage."""
    is_binary = b"format binary" in ply_header
    of_vertices, _, of_faces = ply_header.partition(b"element face")
    names = re.findall(rb"property\s+\w+\s+(\w+)", of_vertices)
    types = re.findall(rb"property\s+(\w+)", of_faces)
    if re.search(rb"element (?!vertex|face)", ply_header):
        return "edges, strips or materials"
    if len(types) > 1 and (is_binary or b"list" in types[1:]):
        return "values on its faces"
    if is_binary and re.search(rb"property.*\sshort\s", ply_header):
        return "binary numbers of the type short"
    if names and names[:3] != [b"x", b"y", b"z"]:
        return "vertices that do not begin with x, y and z"
    return None
