"""A case's document and arrays in HDF5, with a checksum that knows nothing of their meaning.

The checksum is in HDF5's user block: the file's first bytes, which HDF5 itself passes over.
"""

import hashlib
import io
from pathlib import Path
from typing import NamedTuple

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.guard import memory_budget_bytes
from cardio_ib_app.files.hdf5_links import own_datasets

_VERSION = 3
_CHUNK_BYTES = 2**18
_USER_BLOCK_BYTES = 512
_MARK = b"CardioIB case\nsha256 "
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
"""A case saved without a checksum starts with this, which is many bits away from the mark."""


class StoredCase(NamedTuple):
    version: int
    document: str
    arrays: dict[str, Array]
    has_checksum: bool


def case_bytes(document: str, arrays: dict[str, Array]) -> memoryview:
    """Builds the whole file in memory, since HDF5 may crash at exit once it has met a full disk."""
    content = _hdf5_bytes(document, arrays, "gzip")
    # What is saved must open again, however well it compresses.
    if 2 * sum(array.nbytes for array in arrays.values()) > memory_budget_bytes(len(content)):
        content = _hdf5_bytes(document, arrays, None)
    content[:_USER_BLOCK_BYTES] = _user_block(
        hashlib.sha256(content[_USER_BLOCK_BYTES:]).hexdigest()
    )
    return content


def read_stored_case(path: Path) -> StoredCase:
    """Reads the document and the arrays, checking the checksum before HDF5 parses anything."""
    import h5py

    has_checksum = _verify_checksum(path)
    with h5py.File(path, "r") as file:
        version = int(file.attrs["cardio_ib_case"])
        if version > _VERSION:
            raise InputError(
                f"{path.name} was saved by a newer CardioIB, in case format {version}; this "
                f"one reads up to {_VERSION}. Update CardioIB to open it."
            )
        arrays = {one.name[1:]: one[()] for one in own_datasets(file, path.name)}
    return StoredCase(version, arrays.pop("case").decode(), arrays, has_checksum)


def _hdf5_bytes(document: str, arrays: dict[str, Array], compression: str | None) -> memoryview:
    import h5py

    image = io.BytesIO()
    with h5py.File(image, "w", userblock_size=_USER_BLOCK_BYTES) as file:
        file.attrs["cardio_ib_case"] = _VERSION
        file["case"] = document
        for name, array in arrays.items():
            rows = min(len(array), 1 + _CHUNK_BYTES // array[0].nbytes) if array.size else 0
            chunks = (rows, *array.shape[1:]) if rows else None
            dataset = file.create_dataset(
                name, array.shape, array.dtype, chunks=chunks, compression=compression, shuffle=True
            )
            # h5py holds the GIL while it writes, so a whole array would make the window wait.
            for chunk in dataset.iter_chunks() if array.size else ():
                dataset[chunk] = array[chunk]
                dataset.flush()
    return image.getbuffer()


def _user_block(sha256: str) -> bytes:
    return (_MARK + sha256.encode() + b"\n").ljust(_USER_BLOCK_BYTES, b"\0")


def _verify_checksum(path: Path) -> bool:
    """Returns whether the file has a checksum, and refuses a file that fails it."""
    with path.open("rb") as file:
        block = file.read(_USER_BLOCK_BYTES)
        if block.startswith(_HDF5_SIGNATURE):
            return False
        if not block.startswith(_MARK):
            raise ValueError("The file has neither mark.")
        if block != _user_block(hashlib.file_digest(file, "sha256").hexdigest()):
            raise InputError(
                f"{path.name} is damaged, or was changed by another program: it fails its "
                "checksum. Open another copy, or reconstruct the case again."
            )
    return True
