"""The text meshes that no library reads: map3d, ECGSIM and openCARP."""

import struct
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.cells import Cells, check_size

PAIRED_SUFFIXES = (".pts", ".fac", ".elem")

Line = tuple[int, str]

# After the mark: the rows and columns of the vertices, then those of the triangles.
_BINARY_MARK, _BINARY_HEADER = b";;mbftri", struct.Struct("<16x2Ix2I")

# openCARP's cells, and their corners in VTK's order.
_ELEMENTS = {
    "Ln": ("line", [0, 1]),
    "Tr": ("triangle", [0, 1, 2]),
    "Qd": ("quad", [0, 1, 2, 3]),
    "Tt": ("tetra", [0, 1, 2, 3]),
    "Py": ("pyramid", [0, 1, 2, 3, 4]),
    "Pr": ("wedge", [0, 1, 2, 3, 5, 4]),
    "Hx": ("hexahedron", [0, 1, 2, 3, 4, 7, 6, 5]),
}


def read_pair(path: Path) -> Cells:
    """From either file of a pair: the points with map3d's faces or openCARP's elements."""
    is_points = path.suffix.lower() == ".pts"
    points_path = path if is_points else _partner(path, (".pts",))
    cells_path = _partner(path, (".fac", ".elem")) if is_points else path
    check_size(cells_path)
    points = read_points(points_path)
    if cells_path.suffix.lower() == ".elem":
        return Cells(points, _elements(cells_path), first=0, unit="µm", cells_path=cells_path)
    # A fourth column is map3d's group number.
    faces = _numbers(_lines(cells_path), (3, 4), int, cells_path.name)[:, :3]
    return Cells(points, [("triangle", faces)], first=1, cells_path=cells_path)


def read_points(path: Path) -> Array:
    """x, y and z on each line. openCARP puts their count first."""
    check_size(path)
    lines = _lines(path)
    if len(lines[0][1].split()) == 1:
        lines = _counted(lines, path.name, to_end=True)
    return _numbers(lines, (3, 4), float, path.name)[:, :3]


def read_ecgsim(path: Path) -> Cells:
    """A count and that many numbered vertices, then the same for the triangles."""
    if (content := path.read_bytes()).startswith(_BINARY_MARK):
        return _binary_ecgsim(content)
    lines = _lines(path)
    vertex_lines = _counted(lines, path.name, to_end=False)
    rest = lines[len(vertex_lines) + 1 :]
    face_lines = _counted(rest, path.name, to_end=False)
    # Remarks may follow, but more numbers mean that the count is wrong.
    after = rest[len(face_lines) + 1 :]
    if after and after[0][1][0].isdigit():
        _counted(rest, path.name, to_end=True)
    vertices = _numbers(vertex_lines, (4,), float, path.name)
    if (skips := np.diff(vertices[:, 0]) != 1).any():
        raise InputError(
            f"Line {vertex_lines[skips.argmax() + 1][0]} of {path.name} breaks the numbering of "
            "the vertices. Number them in order."
        )
    faces = _numbers(face_lines, (4,), int, path.name)[:, 1:]
    return Cells(vertices[:, 1:], [("triangle", faces)], first=1)


def _binary_ecgsim(content: bytes) -> Cells:
    """Unlike the text, it counts its vertices from 0."""
    vertex_count, axes, face_count, corners = _BINARY_HEADER.unpack_from(content)
    points = np.frombuffer(content, "<f8", vertex_count * axes, _BINARY_HEADER.size)
    faces = np.frombuffer(content, "<i4", face_count * corners, _BINARY_HEADER.size + points.nbytes)
    return Cells(points.reshape(vertex_count, 3), [("triangle", faces.reshape(face_count, 3))])


def _partner(path: Path, suffixes: Sequence[str]) -> Path:
    for suffix in (*suffixes, *map(str.upper, suffixes)):
        if path.with_suffix(suffix).is_file():
            return path.with_suffix(suffix)
    names = " or ".join(path.stem + suffix for suffix in suffixes)
    raise InputError(f"{path.name} is half of a mesh. Put {names} in the same folder.")


def _lines(path: Path) -> list[Line]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    lines = [(number, line) for number, line in numbered if line and line[0] not in "#%"]
    if not lines:
        raise InputError(f"{path.name} is empty. Export it again.")
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text, as a {path.suffix} is. Export it again.")
    return lines


def _counted(lines: list[Line], name: str, to_end: bool) -> list[Line]:
    """The lines that the first one counts."""
    if not lines:
        raise InputError(f"{name} ends before its triangles. Export it again.")
    count, found = int(_numbers(lines[:1], (1,), int, name)[0, 0]), len(lines) - 1
    if not 0 < count <= found or (to_end and count != found):
        raise InputError(
            f"Line {lines[0][0]} of {name} announces {count:,} rows, but {found:,} follow. It "
            "may have been cut short; export it again."
        )
    return lines[1 : count + 1]


def _numbers(lines: list[Line], widths: Sequence[int], kind: type, name: str) -> Array:
    """Whole numbers may be written as 1.0e+00, as MATLAB saves them."""

    def parsed(part: list[Line], width: int) -> Array | None:
        try:
            values = np.loadtxt([text for _, text in part], ndmin=2, comments=None)
        except ValueError:
            return None
        whole = kind is float or ((np.abs(values) < 2**31) & (values == values.round())).all()
        return values.astype(kind) if values.shape[1] == width and whole else None

    usual = len(lines[len(lines) // 2][1].split())
    width = usual if usual in widths else widths[0]
    if (values := parsed(lines, width)) is not None:
        return values
    while len(lines) > 1:
        half = len(lines) // 2
        lines = lines[:half] if parsed(lines[:half], width) is None else lines[half:]
    needed = f"{width} {'whole ' * (kind is int)}numbers separated by spaces"
    raise InputError(
        f"Line {lines[0][0]} of {name} reads '{lines[0][1][:50]}', but needs "
        f"{needed if width > 1 else 'a count of rows'}. Correct it, or export the file again."
    )


def _elements(path: Path) -> list[tuple[str, Array]]:
    by_code: dict[str, list[Line]] = defaultdict(list)
    for number, line in _counted(_lines(path), path.name, to_end=True):
        if line[:2] not in _ELEMENTS or len(line) == 2:
            raise InputError(
                f"Line {number} of {path.name} reads '{line[:50]}', but needs one of "
                f"{', '.join(_ELEMENTS)} and its vertices. Correct it, or export the file again."
            )
        by_code[line[:2]].append((number, line[2:]))
    blocks = []
    for code, lines in by_code.items():
        kind, corners = _ELEMENTS[code]
        # The region's tag may follow the vertices.
        numbers = _numbers(lines, (len(corners) + 1, len(corners)), int, path.name)
        blocks.append((kind, numbers[:, corners]))
    return blocks
