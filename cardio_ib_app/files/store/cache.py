"""Places in the user's cache folder, named by the inputs of what they hold."""

import hashlib
from pathlib import Path

from cardio_ib_app.files.store.archive import take_apart
from cardio_ib_app.files.store.user_folders import user_folder
from cardio_ib_app.synthesis.recipe import PHYSICS_VERSION


def digest(*values: object) -> str:
    """The same for equal dataclasses, in any process."""
    text, arrays = take_apart([PHYSICS_VERSION, *values])
    hashed = hashlib.sha256(text.encode())
    for array in arrays.values():
        hashed.update(array.tobytes())
    return hashed.hexdigest()[:16]


def cache_path(kind: str, *inputs: object) -> Path:
    return user_folder("cache") / kind / digest(*inputs)
