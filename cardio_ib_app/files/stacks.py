"""Stacks of images as NumPy files."""

from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import require_file
from cardio_ib_app.files.damage import explained


def read_stack(path: Path) -> Array:
    """Maps a stack into memory without reading it, so that it may be of any size."""
    require_file(path)
    problem = f"{path.name} is not one whole array of numbers in NumPy's .npy format"
    with explained(problem, "Write it with numpy.save", str(path)):
        return np.lib.format.open_memmap(path, "r")
