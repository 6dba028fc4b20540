"""Places in the user's cache folder, named by the inputs of what they hold."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.store.archive import take_apart
from cardio_ib_app.files.store.user_folders import user_folder
from cardio_ib_app.synthesis.recipe import PHYSICS_VERSION


def digest(*values: object) -> str:
    """Returns a short hash that is the same for equal dataclasses, in any process."""
    text, arrays = take_apart([PHYSICS_VERSION, *values])
    hashed = hashlib.sha256(text.encode())
    for array in arrays.values():
        hashed.update(array.tobytes())
    return hashed.hexdigest()[:16]


def cache_path(kind: str, *inputs: object) -> Path:
    return user_folder("cache") / kind / digest(*inputs)


class CachedArrays:
    """Named arrays in the cache. If they cannot be written or read, they are only made again."""

    def __init__(self, kind: str, *inputs: object) -> None:
        self._path = cache_path(kind, *inputs).with_suffix(".safetensors")

    def load(self) -> dict[str, Array] | None:
        try:
            return load(self._path.read_bytes())
        except (OSError, SafetensorError):
            return None

    def save(self, arrays: dict[str, Array]) -> None:
        in_rows = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        with suppress(InputError), replacing(self._path) as scratch:
            scratch.write_bytes(save(in_rows))

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
