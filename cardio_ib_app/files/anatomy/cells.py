"""What every mesh reader returns, the limits on it, and the triangles that it gives."""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError, require_file

MOST_TRIANGLES = 2_000_000
MOST_CELLS = 10_000_000
MOST_MESH_MB = 600

_SIDES = {
    "tetra": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]],
    "pyramid": [[0, 3, 2, 1], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]],
    "wedge": [[0, 1, 2], [3, 5, 4], [0, 3, 4, 1], [1, 4, 5, 2], [2, 5, 3, 0]],
    "hexahedron": [
        *([0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4]),
        *([1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]),
    ],
}
# By suffix: what precedes a count of cells, the count itself, and its limit.
_HEADERS = {
    ".ply": [(b"element face", rb"\s+(\d+)", MOST_TRIANGLES)],
    ".vtp": [(b"NumberOfPolys=", rb'"\s*(\d+)', MOST_TRIANGLES)],
    ".vtu": [(b"NumberOfCells=", rb'"\s*(\d+)', MOST_CELLS)],
    # Version 5 counts one more than there are.
    ".vtk": [
        (b"\nPOLYGONS", rb" +(\d+)", MOST_TRIANGLES + 1),
        (b"\nCELLS", rb" +(\d+)", MOST_CELLS + 1),
    ],
    ".msh": [(b"$Elements", rb"\s+(?:\d+ )?(\d+)", MOST_CELLS)],
    ".elem": [(b"", rb"\s*(\d+)", MOST_CELLS)],
}
# Formats that state no count: what each cell has once, and how many of them are allowed.
_TALLIES = {
    ".obj": (b"\nf ", MOST_TRIANGLES),
    ".stl": (b"endfacet", MOST_TRIANGLES),
    ".fac": (b"\n", MOST_TRIANGLES + 100),
    ".tri": (b"\n", 3 * MOST_TRIANGLES // 2 + 1000),
}


@dataclass(frozen=True, eq=False)
class Cells:
    points: Array
    blocks: list[tuple[str, Array]]
    """Cells of one shape, named as meshio names it, with vertex numbers as the file has them."""
    first: int = 0
    """The number that the format gives its first vertex."""
    unit: str | None = None
    cells_path: Path | None = None
    """Where the cells have a file of their own."""

    @property
    def is_volume(self) -> bool:
        return any(_shape(kind) in _SIDES for kind, _ in self.blocks)


def check_size(path: Path) -> None:
    """Refuses a file that is missing, empty or too large, without parsing it."""
    require_file(path)
    size, suffix = path.stat().st_size, path.suffix.lower()
    if size == 0:
        raise InputError(f"{path.name} is empty. Export it again.")
    if size > MOST_MESH_MB * 1e6:
        raise InputError(
            f"{path.name} is {size / 1e6:,.0f} MB, and meshes are read up to {MOST_MESH_MB} MB. "
            "Decimate it, or save it in a binary format."
        )
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for marker, count, most in _HEADERS.get(suffix, []):
            start = data.find(marker) + len(marker)
            if start >= len(marker) and (found := re.match(count, data[start : start + 40])):
                check_count(int(found[1]), most, path.name)
        if suffix == ".stl" and size == 84 + 50 * int.from_bytes(data[80:84], "little"):
            check_count((size - 84) // 50, MOST_TRIANGLES, path.name)
        elif suffix in _TALLIES:
            marker, most = _TALLIES[suffix]
            blocks = iter(lambda: data.read(1 << 24), b"")
            check_count(sum(block.count(marker) for block in blocks), most, path.name)


def check_count(count: int, most: int, name: str) -> None:
    if count > most:
        raise InputError(
            f"{name} has about {count:,} cells, and meshes are read up to {MOST_TRIANGLES:,} "
            f"triangles or {MOST_CELLS:,} tetrahedra. Decimate it."
        )


def triangles(points: Array, blocks: list[tuple[str, Array]]) -> Array:
    """The boundary of the volume cells if there are any, or else the surface's own cells."""
    sides: dict[int, list[Array]] = {}
    for kind, cells in blocks:
        if _shape(kind) == "tetra":
            # Meshers differ in which way round they list the corners.
            first, *others = (points[cells[:, corner]] for corner in range(4))
            inverted = np.vecdot(np.cross(others[0] - first, others[1] - first), others[2] - first)
            cells = np.where(inverted[:, None] < 0, cells[:, [1, 0, 2, 3]], cells[:, :4])
        for side in _SIDES.get(_shape(kind), []):
            sides.setdefault(len(side), []).append(cells[:, side].astype(np.int32))
    corners = {"triangle": 3, "quad": 4, "polygon": None}
    polygons = [_boundary(points, np.concatenate(group)) for group in sides.values()] or [
        cells[:, : corners[_shape(kind)]] for kind, cells in blocks if _shape(kind) in corners
    ]
    return np.concatenate([np.empty((0, 3), int), *(_cut(points, block) for block in polygons)])


def _cut(points: Array, polygons: Array) -> Array:
    """Each as a fan from its first corner, unless it is concave so that the fan folds over."""
    steps = np.array([[0, at, at + 1] for at in range(1, polygons.shape[1] - 1)], int)
    fans = polygons[:, steps.reshape(-1, 3)].swapaxes(0, 1)
    if len(fans) < 2:
        return fans.reshape(-1, 3)
    first, second, third = (points[fans[..., corner]] for corner in range(3))
    areas = np.cross(second - first, third - first)
    whole = areas.sum(axis=0)
    folds = (np.vecdot(areas, whole) < -1e-6 * np.vecdot(whole, whole)).any(axis=0)
    if not folds.any():
        return fans.reshape(-1, 3)
    import pyvista

    concave = pyvista.PolyData.from_regular_faces(points, polygons[folds]).triangulate()
    return np.concatenate([fans[:, ~folds].reshape(-1, 3), concave.regular_faces.reshape(-1, 3)])


def _shape(kind: str) -> str:
    """A cell of higher order lists its corners first."""
    return kind.rstrip("0123456789")


def _boundary(points: Array, sides: Array) -> Array:
    # Imported here so that the reader process, which needs only `Cells`, starts without SciPy.
    from cardio_ib_app.anatomy.geometry.surfaces import merged_numbers

    sides = sides[_unshared(sides)]
    if not len(sides):
        return sides
    # Each piece of a partitioned mesh has its own copy of the points where it meets another.
    used, corners = np.unique(sides, return_inverse=True)
    return np.asarray(
        sides[_unshared(merged_numbers(points[used])[1][corners].reshape(sides.shape))]
    )


def _unshared(polygons: Array) -> Array:
    """The rows whose corners no other row has."""
    corners = np.sort(polygons, axis=1)
    order = np.lexsort(corners.T)
    differs = np.concatenate([[True], np.diff(corners[order], axis=0).any(axis=1), [True]])
    return np.sort(order[differs[:-1] & differs[1:]])
