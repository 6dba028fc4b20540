"""Frozen dataclasses as JSON and named arrays, which case and model files both store."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

import cattrs
import numpy as np
from scipy import sparse

from cardio_ib_app.core.arrays import Array

Value = TypeVar("Value")


def take_apart(value: object) -> tuple[str, dict[str, Array]]:
    arrays: dict[str, Array] = {}

    def named(array: Array) -> str:
        name = f"array{len(arrays)}"
        arrays[name] = np.ascontiguousarray(array)
        return name

    converter = cattrs.Converter()
    converter.register_unstructure_hook_func(lambda kind: kind == Array, named)
    converter.register_unstructure_hook(
        sparse.csr_array,
        lambda matrix: [*map(named, (matrix.data, matrix.indices, matrix.indptr)), matrix.shape],
    )
    return json.dumps(converter.unstructure(value), default=np.generic.item), arrays


def put_together(kind: type[Value], text: str, arrays: Mapping[str, Any]) -> Value:
    def matrix(parts: list[Any], _: type) -> sparse.csr_array:
        *names, shape = parts
        built = sparse.csr_array(tuple(np.asarray(arrays[name]) for name in names), tuple(shape))
        built.check_format()
        return built

    converter = cattrs.Converter()
    converter.register_structure_hook_func(
        lambda kind: kind == Array, lambda name, _: np.asarray(arrays[name])
    )
    converter.register_structure_hook(sparse.csr_array, matrix)
    return converter.structure(json.loads(text), kind)
