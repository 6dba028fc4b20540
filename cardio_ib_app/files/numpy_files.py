"""NumPy's .npy and .npz files, as plain dicts."""

from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.errors import InputError

MAX_NUMPY_MB = 1000
"""Once unpacked."""


def read_numpy(path: Path, mapped: bool = False) -> dict[str, Any]:
    """A .npy's array takes the file's name. If `mapped`, it stays on disk and may be any size."""
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            with loaded:
                _check_size(sum(member.file_size for member in loaded.zip.infolist()), path.name)
                return dict(loaded)
        if not mapped:
            _check_size(loaded.nbytes, path.name)
        return {path.stem: loaded if mapped else np.array(loaded)}
    except InputError:
        raise
    except Exception:  # NumPy and zipfile raise many types, and name no file.
        raise InputError(
            f"{path.name} is cut short, damaged, or holds Python objects, which are not read. "
            "Copy it again, or save only arrays of numbers."
        ) from None


def _check_size(size_bytes: int, name: str) -> None:
    if size_bytes > MAX_NUMPY_MB * 1e6:
        raise InputError(
            f"{name} holds {size_bytes / 1e6:,.0f} MB, and NumPy files are read up to "
            f"{MAX_NUMPY_MB:,} MB. Save only what is needed, in single precision. An ECG may be "
            "any length as .npy."
        )
