"""NumPy's .npy and .npz files, as plain dicts."""

from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.guard import read_guarded

MAX_UNPACKED_MB = 1000


def read_numpy(path: Path, mapped: bool = False) -> dict[str, Any]:
    """Reads the arrays by name.

    The one array of a .npy takes the file's name. If `mapped`, it stays on disk and may be any
    size.
    """
    problem = f"{path.name} is cut short, damaged, or holds Python objects, which are not read"
    with explained(problem, "Copy it again, or save only arrays of numbers", str(path)):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            with loaded:
                _check_size(sum(member.file_size for member in loaded.zip.infolist()), path.name)
            return read_guarded(_unpacked, path, "numpy")
        if not mapped:
            _check_size(loaded.nbytes, path.name)
        return {path.stem: loaded if mapped else np.array(loaded)}


def _unpacked(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def _check_size(size_bytes: int, name: str) -> None:
    if size_bytes > MAX_UNPACKED_MB * 1e6:
        raise InputError(
            f"{name} holds {size_bytes / 1e6:,.0f} MB, and NumPy files are read up to "
            f"{MAX_UNPACKED_MB:,} MB. Save only what is needed, in single precision. An ECG may be "
            "any length as .npy."
        )
