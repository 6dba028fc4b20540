"""PLY, OBJ and Gmsh, read by meshio. Use `read_guarded` to read them.

VTK's readers would round a PLY's coordinates and drop its maps, and repeat an OBJ's vertices.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.cells import Cells
from cardio_ib_app.files.text import read_text

# PLY's words that meshio lacks or, as uchar in a binary file, takes for a signed number.
_PLY_SYNONYMS = {
    b"vertex_index": b"vertex_indices",
    b"char": b"int8",
    b"uchar": b"uint8",
    b"int16": b"short",
    b"ushort": b"uint16",
    b"float64": b"double",
}
# What a PLY's header may declare, but meshio would misread or take for damage.
_PLY_UNSUPPORTED = {
    rb"element (?!vertex|face)": "edges, strips or materials",
    rb"format binary.*element face.*property.*property": "values on its faces",
    rb"element face.*property.*property\s+list": "values on its faces",
    rb"format binary.*\sshort\s": "binary numbers of the type short",
    rb"element vertex\s+\d+\s(?!\s*property\s+\w+\s+x(\s+\w+){2}\s+y(\s+\w+){2}\s+z\b)": (
        "vertices that do not begin with x, y and z"
    ),
}
# Comments, normals and texture coordinates, and a vertex's weight or colour. meshio refuses them
# unless every vertex has the same.
_OBJ_EXTRAS = r"(?m)#.*|^[ \t]*v[tn]\b.*|^([ \t]*v(?:[ \t]+[^\s#]+){3})(?:[ \t]+[-+.\deE]+){1,4}"


def read_ply(path: Path) -> Cells:
    mesh = _read_ply(path)
    return Cells(mesh.points, [(block.type, block.data) for block in mesh.cells])


def read_ply_maps(path: Path) -> dict[str, tuple[Array, Array]]:
    """Returns each of the vertices' properties by its name, after the vertices."""
    mesh = _read_ply(path)
    return {name: (mesh.points, values) for name, values in mesh.point_data.items()}


def read_obj(path: Path) -> Cells:
    import meshio

    text = re.sub(r"\\[ \t]*\n", " ", re.sub(_OBJ_EXTRAS, r"\1", read_text(path)))
    if re.search(r"(?m)^[ \t]*surf\s", text):
        raise InputError(
            f"{path.name} holds free-form surfaces, such as NURBS. Export it as polygons."
        )
    if re.search(r"(?m)^[ \t]*f[ \t].*-", text):
        text = "\n".join(_with_absolute_indices(text.split("\n")))
    mesh = meshio.obj.read(io.StringIO(text))
    # meshio has taken 1 from each number.
    blocks = [(block.type, block.data + 1) for block in mesh.cells]
    return Cells(mesh.points[:, :3], blocks, index_base=1)


def read_gmsh(path: Path) -> Cells:
    import meshio

    # meshio only prints a warning when the last section is cut short.
    if not re.search(rb"\$EndElements\s*(\$|$)", path.read_bytes()):
        raise ValueError("the elements have no end")
    mesh = meshio.gmsh.read(path)
    # Version 2 lists a cell once for each physical group that it is in.
    blocks = [
        (shape, cells[np.sort(np.unique(np.sort(cells), axis=0, return_index=True)[1])])
        for shape, cells in mesh.cells_dict.items()
    ]
    return Cells(mesh.points, blocks)


def _with_absolute_indices(obj_lines: list[str]) -> Iterator[str]:
    """Yields the lines without negative indices, which count back from the last vertex above."""
    count = 0
    for line in obj_lines:
        kind, *corners = line.split() or [""]
        count += kind == "v"
        if kind == "f":
            numbers = (int(corner.partition("/")[0]) for corner in corners)
            line = " ".join(["f", *(str(n + count + 1 if n < 0 else n) for n in numbers)])
        yield line


def _read_ply(path: Path) -> Any:
    import meshio

    header, end, body = path.read_bytes().partition(b"\nend_header")
    if not end:
        raise ValueError("the header has no end, on which meshio would hang")
    # A comment may be in any encoding.
    header = re.sub(rb"\n(comment|obj_info).*", b"", header)
    header = re.sub(rb"\w+", lambda word: _PLY_SYNONYMS.get(word[0], word[0]), header)
    for pattern, feature in _PLY_UNSUPPORTED.items():
        if re.search(pattern, header, re.DOTALL):
            raise InputError(
                f"{path.name} holds {feature}, which cannot be read from PLY. Export only its "
                "vertices and faces, or save it as .vtp or .obj."
            )
    mesh = meshio.ply.read(io.BytesIO(header + end + body))
    stated = re.search(rb"element face\s+(\d+)", header)
    if stated and int(stated[1]) != sum(map(len, mesh.cells)):
        raise ValueError("fewer faces than the header states")
    return mesh
