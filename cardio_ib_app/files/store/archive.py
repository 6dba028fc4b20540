"""Frozen dataclasses as JSON and named arrays, which case and model files both store."""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, TypeVar

import cattrs
import numpy as np
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override
from scipy import sparse

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.recording import Recording

Value = TypeVar("Value")

_arrays: ContextVar[Mapping[str, Any]] = ContextVar("arrays")
"""Those of the file that this thread is reading."""


def take_apart(value: object) -> tuple[str, dict[str, Array]]:
    arrays: dict[str, Array] = {}

    def plain(part: Array | np.generic) -> object:
        if not isinstance(part, np.ndarray):
            return np.generic.item(part)
        name = f"array{len(arrays)}"
        arrays[name] = np.ascontiguousarray(part)
        return name

    return json.dumps(_converter.unstructure(value), default=plain), arrays


def put_together(kind: type[Value], text: str, arrays: Mapping[str, Any]) -> Value:
    token = _arrays.set(arrays)
    try:
        return _converter.structure(json.loads(text, object_hook=_with_ventricles), kind)
    finally:
        _arrays.reset(token)


def _with_ventricles(part: dict[str, Any]) -> dict[str, Any]:
    """Format 1 numbered the right ventricle as an 18th segment."""
    if "lining" not in part or "ventricle" in part:
        return part
    sector = _array(part["segment"])
    ventricle = np.where(sector == 18, 2, 1).astype(np.int8)
    return part | {"ventricle": ventricle, "segment": np.where(sector == 18, np.int8(0), sector)}


def _array(name: str | Array, _: object = None) -> Array:
    return np.asarray(_arrays.get()[name] if isinstance(name, str) else name)


def _matrix(parts: list[Any], _: type) -> sparse.csr_array:
    *names, shape = parts
    built = sparse.csr_array(tuple(map(_array, names)), tuple(shape))
    built.check_format()
    return built


# Shared, because a converter compiles a function for each class that it meets.
_converter = cattrs.Converter()
_converter.register_unstructure_hook_func(lambda kind: kind == Array, np.asarray)
_converter.register_unstructure_hook(
    sparse.csr_array, lambda matrix: [matrix.data, matrix.indices, matrix.indptr, matrix.shape]
)
_converter.register_structure_hook_func(lambda kind: kind == Array, _array)
_converter.register_structure_hook(sparse.csr_array, _matrix)
# What a header says of the patient is never saved.
_converter.register_unstructure_hook(
    Recording, make_dict_unstructure_fn(Recording, _converter, privacy=override(omit=True))
)
_converter.register_structure_hook(
    Recording, make_dict_structure_fn(Recording, _converter, privacy=override(omit=True))
)
