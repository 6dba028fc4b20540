"""Frozen dataclasses as a JSON document and named arrays, which case and model files both store."""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import cattrs
import numpy as np
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override
from scipy import sparse

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.privacy import Privacy

Value = TypeVar("Value")

_arrays: ContextVar[Mapping[str, Array]] = ContextVar("arrays")
"""This holds the arrays of the file that the thread is reading."""


class Schema:
    """The keys of a file, which stay as they are when the code's names change.

    The table gives a string of words for each dataclass, one for each of its fields:

    - `key` saves the field of that name.
    - `key=field` saves a field whose name differs from its key.
    - `-field` never saves the field, which opens with its default.

    A file that lacks a key opens with the field's default, and unknown keys are ignored.
    """

    def __init__(self, table: Mapping[type, str]) -> None:
        self._table = table
        self._converter = converter = _new_converter()
        converter.register_unstructure_hook_factory(
            is_dataclass, lambda kind: make_dict_unstructure_fn(kind, converter, **self._keys(kind))
        )
        converter.register_structure_hook_factory(
            is_dataclass, lambda kind: make_dict_structure_fn(kind, converter, **self._keys(kind))
        )

    def unstructure(self, value: object) -> Any:
        """Returns the value as dictionaries, lists and arrays, under the file's keys."""
        return self._converter.unstructure(value)

    def structure(self, document: Any, arrays: Mapping[str, Array], kind: type[Value]) -> Value:
        """Builds a value from a file's parsed document and the arrays that it names."""
        token = _arrays.set(arrays)
        try:
            return self._converter.structure(document, kind)
        finally:
            _arrays.reset(token)

    def _keys(self, kind: type) -> dict[str, Any]:
        overrides = {}
        for word in self._table.get(kind, "").split():
            key, _, name = word.removeprefix("-").partition("=")
            overrides[name or key] = override(rename=key, omit=word.startswith("-"))
        if unmatched := overrides.keys() ^ {field.name for field in fields(kind)}:
            # `explained` takes an error of this type for a fault of the program, not of the file.
            raise AttributeError(
                f"The fields of {kind.__name__} and its saved keys differ in {sorted(unmatched)}. "
                "Give a new field a key in the schema's table, and write a renamed one as "
                "key=field."
            )
        return overrides


def take_apart(value: object, *, share_arrays: bool = False) -> tuple[str, dict[str, Array]]:
    """Returns a value's JSON text, and the arrays that the text names.

    Any dataclass is written under its fields' own names, so what is to be saved goes through a
    `Schema` first. With `share_arrays`, an array that occurs in several places is named only once.
    """
    arrays: dict[str, Array] = {}
    names_by_id: dict[int, str] = {}

    def plain(part: Array | np.generic) -> object:
        if not isinstance(part, np.ndarray):
            return np.generic.item(part)
        name = f"array{len(arrays)}"
        if share_arrays:
            name = names_by_id.setdefault(id(part), name)
        arrays[name] = np.ascontiguousarray(part)
        return name

    return json.dumps(_by_field_names.unstructure(value), default=plain), arrays


def _new_converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    converter.register_unstructure_hook_func(lambda kind: kind == Array, np.asarray)
    converter.register_unstructure_hook(
        sparse.csr_array, lambda matrix: [matrix.data, matrix.indices, matrix.indptr, matrix.shape]
    )
    converter.register_structure_hook_func(lambda kind: kind == Array, _array)
    converter.register_structure_hook(sparse.csr_array, _matrix)
    return converter


def _array(name: str, _: object = None) -> Array:
    return np.asarray(_arrays.get()[name])


def _matrix(parts: list[Any], _: type) -> sparse.csr_array:
    *names, shape = parts
    matrix = sparse.csr_array(tuple(map(_array, names)), tuple(shape))
    matrix.check_format()
    return matrix


# One converter serves every call, because it compiles a function for each class that it meets.
_by_field_names = _new_converter()
_by_field_names.register_unstructure_hook(Privacy, lambda _: None)
