"""What the libraries take on trust in a MATLAB file: v5's type tags, and v7.3's links."""

import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from cardio_ib_app.core.errors import InputError

_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_VALUE_ARRAYS = {4: 1, 5: 3, **dict.fromkeys(range(6, 16), 1)}
"""By class (text, sparse, numeric), how many arrays follow the flags, shape and name."""
_COMPLEX = 0x800
_BLOCK_BYTES = 1 << 16


def check_matlab_v5(path: Path) -> None:
    """Raises for a damaged file, which would crash SciPy. Other versions pass."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        order = {b"\0\1IM": "<", b"\1\0MI": ">"}.get(content[124:128])
        if order is None:
            if content[:10] == b"MATLAB 5.0":
                raise ValueError("The version mark is damaged")
            return
        for kind, start, stop in _elements(content, order, 128, len(content)):
            if kind == _COMPRESSED:
                _check_checksum(content, start, stop)
            else:
                _check_matrix(content, order, start, stop)


def count_matlab_v73(path: Path) -> int:
    """The values at every depth, which must all be in the file. Other versions give 0."""
    import h5py

    if not h5py.is_hdf5(path):
        return 0
    links: dict[str, object] = {}
    with h5py.File(path, "r") as file:
        file.visititems_links(links.__setitem__)
        hard = [file[name] for name, link in links.items() if isinstance(link, h5py.HardLink)]
        arrays = [item for item in hard if isinstance(item, h5py.Dataset)]
        # HDF5 would open any file that is named, and gives zeros for a virtual one that is lost.
        if len(hard) < len(links) or any(one.external or one.is_virtual for one in arrays):
            raise InputError(
                f"{path.name} has links, or values that lie in another file, which MATLAB does "
                "not write. Save the values themselves."
            )
        return sum(int(array.size or 0) for array in arrays)


def _elements(
    content: mmap.mmap, order: str, start: int, stop: int
) -> Iterator[tuple[int, int, int]]:
    """Each one's type, and where its bytes start and stop."""
    while start + 8 <= stop:
        kind, size = struct.unpack_from(f"{order}II", content, start)
        if kind >> 16:
            # Up to four bytes are packed into the tag.
            yield kind & 0xFFFF, start + 4, start + 8
            start += 8
            continue
        if start + 8 + size > stop:
            raise ValueError("An element runs past its end")
        yield kind, start + 8, start + 8 + size
        start += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _check_matrix(content: mmap.mmap, order: str, start: int, stop: int) -> None:
    parts = list(_elements(content, order, start, stop))
    if not parts:
        return
    (flags,) = struct.unpack_from(f"{order}I", content, start + 8)
    if arrays := _VALUE_ARRAYS.get(flags & 0xFF):
        is_whole = len(parts) == 3 + arrays + bool(flags & _COMPLEX)
        if not is_whole or any(kind not in _VALUE_TYPES for kind, _, _ in parts):
            raise ValueError("A matrix is not as its flags describe it")
    for kind, first, last in parts:
        if kind == _MATRIX:
            _check_matrix(content, order, first, last)


def _check_checksum(content: mmap.mmap, start: int, stop: int) -> None:
    """SciPy uses the bytes as they are unpacked, before zlib can find them wrong."""
    unpacker = zlib.decompressobj()
    for first in range(start, stop, _BLOCK_BYTES):
        unpacker.decompress(content[first : min(first + _BLOCK_BYTES, stop)])
