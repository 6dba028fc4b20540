"""ECGSIM's matrices, which it names .mat although they are not MATLAB's."""

import re
import struct
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array

_MARK = b";;mbfmat"
_TEXT_SHAPE = re.compile(rb"\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")
_REMARKS = re.compile(rb"[\s -~]*")


def read_ecgsim_matrix(path: Path) -> Array | None:
    """Reads a matrix in text or binary, or returns None if the file is not ECGSIM's.

    The file holds the counts of rows and columns, the values row by row, and any remarks.
    """
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"MATLAB") or len(start) < 8:
        return None
    content = path.read_bytes()
    if shape := _TEXT_SHAPE.match(start):
        rows, columns = map(int, shape.groups())
        words = content[shape.end() :].split(maxsplit=rows * columns)
        if len(words) > rows * columns and re.match(rb"[-+.]?\d", words.pop()):
            raise ValueError("more values than it counts")
        return np.array(words, float).reshape(rows, columns)
    # The oldest binary form has no mark, and is known only by its size.
    first = 24 if start.startswith(_MARK) else 8
    rows, columns = struct.unpack_from("<2I", content, first - 8)
    for size in (8,) if start.startswith(_MARK) else (8, 4):
        end = first + size * rows * columns
        if first < end <= len(content) and _REMARKS.fullmatch(content, end):
            values = np.frombuffer(content, f"<f{size}", rows * columns, first)
            return values.reshape(rows, columns).astype(float)
    return None
