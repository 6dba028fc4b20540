"""Stacks of images as NumPy files."""

from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError, require_file


def read_stack(path: Path) -> Array:
    """Mapped, not read, so that a stack may be larger than the memory."""
    require_file(path)
    try:
        return np.lib.format.open_memmap(path, "r")
    except Exception as error:  # NumPy's header parser raises errors of many types.
        raise InputError(
            f"{path.name} is not one whole array of numbers in NumPy's .npy format. "
            "Write it with numpy.save."
        ) from error
