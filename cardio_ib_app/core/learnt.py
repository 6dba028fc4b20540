"""The arrays that were learnt from real recordings, which ship with the package."""

from importlib import resources

import numpy as np

from cardio_ib_app.core.arrays import Array

_IN_USE: dict[str, dict[str, Array]] = {}


def learnt_arrays(name: str) -> dict[str, Array]:
    """Returns the arrays that `cardio-ib learn` wrote under this name."""
    if name not in _IN_USE:
        path = resources.files("cardio_ib_app.resources") / f"{name}.npz"
        with path.open("rb") as file, np.load(file) as arrays:
            _IN_USE[name] = dict(arrays)
    return _IN_USE[name]


def use_learnt(name: str, arrays: dict[str, Array]) -> None:
    """Puts newly learnt arrays in place of the shipped ones, for the rest of this process."""
    _IN_USE[name] = arrays
