"""MATLAB files of any version, as plain dicts."""

import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.ecgsim_matrix import read_ecgsim_matrix
from cardio_ib_app.files.guard import memory_budget_bytes, read_guarded
from cardio_ib_app.files.hdf5_links import own_datasets
from cardio_ib_app.files.limits import check_file_size

MAX_MATLAB_MB = 1000
MAX_MATLAB_VALUES = 250_000_000

_OBJECT_MARK = 0xDD000000
"""A table, a date or another object is saved as a row of numbers that starts with this."""


def read_matlab(path: str | Path) -> dict[str, Any]:
    """Reads the variables. Structs are dicts, cells are lists, and axes of length 1 are dropped.

    An array of structs is one dict with a list in each field. Sparse matrices stay sparse.
    An object is None. A .mat of ECGSIM's own gives the variable `matrix`.
    """
    path = Path(path)
    found = _read_guarded(_read_variables, path)
    # SciPy calls every object "None".
    names = [name for name in sorted(found) if not name.startswith(("__", "#")) and name != "None"]
    if not names:
        raise InputError(
            f"{path.name} holds no variables that can be read. Save matrices, structs or cells; "
            "a table, a string or another object is passed over."
        )
    return {name: found[name] for name in names}


def matlab_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Returns each variable's shape without reading it, or nothing if they cannot be listed."""
    return {name: tuple(map(int, shape)) for name, shape, _ in _read_guarded(_list_variables, path)}


def _list_variables(path: Path) -> list[Any]:
    from pymatreader import whosmat

    if read_ecgsim_matrix(path) is not None:
        return []
    # Listing would follow its links.
    _count_v73(path)
    try:
        return whosmat(path)
    except TypeError:
        # SciPy reads a file with a string, a date or another object in it, but cannot list it.
        return []


def _count_v73(path: Path) -> int:
    """Counts the values at every depth, which must all be in the file. Other versions give 0."""
    import h5py

    if not h5py.is_hdf5(path):
        return 0
    with h5py.File(path, "r") as file:
        return sum(int(dataset.size or 0) for dataset in own_datasets(file, path.name))


def _read_variables(path: Path) -> Any:
    from pymatreader import read_mat

    if (matrix := read_ecgsim_matrix(path)) is not None:
        return {"matrix": matrix}
    count = sum(math.prod(map(int, shape)) for _, shape, _ in _list_variables(path))
    count = max(count, _count_v73(path))
    if count > MAX_MATLAB_VALUES:
        raise InputError(
            f"{path.name} holds {count:,} values, and MATLAB files are read up to "
            f"{MAX_MATLAB_VALUES:,}. Save only the variables that are needed."
        )
    max_values = min(MAX_MATLAB_VALUES, memory_budget_bytes(path.stat().st_size) // 8)
    # The subsystem holds the insides of the objects.
    return _without_unusable(read_mat(path, ignore_fields=["#subsystem#"]), max_values)


def _without_unusable(value: Any, max_values: int) -> Any:
    """Puts None for each object, and for each sparse matrix that is too large to fill in."""
    if isinstance(value, dict):
        return {name: _without_unusable(field, max_values) for name, field in value.items()}
    if isinstance(value, list):
        return [_without_unusable(cell, max_values) for cell in value]
    if sparse.issparse(value):
        # SciPy writes past the end of its memory for a row number that is out of range.
        value = value.tocsc()
        value.check_format(full_check=True)
        return value if math.prod(value.shape) <= max_values else None
    is_numbers = isinstance(value, np.ndarray) and value.dtype == np.uint32 and value.size > 0
    return None if is_numbers and value.flat[0] == _OBJECT_MARK else value


def _read_guarded(reader: Callable[[Path], Any], path: Path) -> Any:
    check_file_size(path, MAX_MATLAB_MB, "MATLAB files", "Save only the variables that are needed")
    problem = f"{path.name} is cut short, damaged or not a MATLAB file"
    with explained(problem, "Copy it again, or save it from MATLAB with -v7 or -v7.3", str(path)):
        return read_guarded(reader, path, "pymatreader")


def walk_variables(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields every variable, field and cell, named as in MATLAB: `ts{2}.potvals`."""
    for name, value in variables.items():
        yield prefix + name, value
        if isinstance(value, dict):
            yield from walk_variables(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            cells = {f"{name}{{{number}}}": cell for number, cell in enumerate(value, 1)}
            yield from walk_variables(cells, prefix)
