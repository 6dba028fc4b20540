"""The limits on a mesh, checked from its file's size and header so that a refusal is quick."""

import mmap
import re
from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.limits import check_file_size

MAX_TRIANGLES = 2_000_000
MAX_CELLS = 10_000_000
MAX_MESH_MB = 600

# By suffix: the patterns of the counts that a file states, and their limits.
_STATED_COUNTS = {
    ".ply": {rb"element face\s+(\d+)": MAX_TRIANGLES},
    ".vtp": {rb'NumberOfPolys="\s*(\d+)': MAX_TRIANGLES},
    ".vtu": {rb'NumberOfCells="\s*(\d+)': MAX_CELLS},
    # Version 5 counts one more than there are.
    ".vtk": {rb"\nPOLYGONS +(\d+)": MAX_TRIANGLES + 1, rb"\nCELLS +(\d+)": MAX_CELLS + 1},
    ".msh": {rb"\$Elements\s+(?:\d+ )?(\d+)": MAX_CELLS},
    ".elem": {rb"\A\s*(\d+)": MAX_CELLS},
}
# Formats that state no count: what each cell has once, and how many of them are allowed.
_CELL_MARKERS = {
    ".obj": (b"\nf ", MAX_TRIANGLES),
    ".stl": (b"endfacet", MAX_TRIANGLES),
    ".fac": (b"\n", MAX_TRIANGLES + 100),
    ".tri": (b"\n", 3 * MAX_TRIANGLES // 2 + 1000),
}


def check_mesh_size(path: Path) -> None:
    """Refuses a mesh file that is missing, empty or too large, without parsing it."""
    check_file_size(path, MAX_MESH_MB, "meshes", "Decimate it, or save it in a binary format")
    suffix = path.suffix.lower()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for pattern, limit in _STATED_COUNTS.get(suffix, {}).items():
            if found := re.search(pattern, data):
                _check_count(int(found[1]), limit, path.name)
        if suffix == ".stl" and len(data) == 84 + 50 * int.from_bytes(data[80:84], "little"):
            _check_count((len(data) - 84) // 50, MAX_TRIANGLES, path.name)
        elif suffix in _CELL_MARKERS:
            marker, limit = _CELL_MARKERS[suffix]
            blocks = iter(lambda: data.read(1 << 24), b"")
            _check_count(sum(block.count(marker) for block in blocks), limit, path.name)


def _check_count(count: int, limit: int, name: str) -> None:
    if count > limit:
        raise InputError(
            f"{name} has about {count:,} cells, and meshes are read up to {MAX_TRIANGLES:,} "
            f"triangles or {MAX_CELLS:,} tetrahedra. Decimate it."
        )
