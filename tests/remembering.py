"""Sparing tests a slow, pure function that they call again and again with equal arguments."""

from dataclasses import dataclass, field, is_dataclass
from functools import lru_cache

import numpy as np


def remembered(function, most=16):
    @lru_cache(most)
    def answer(call):
        return function(*call.arguments, **call.keywords)

    def asked(*arguments, **keywords):
        found = answer(_Call(_content((arguments, keywords)), arguments, keywords))
        return found.copy() if isinstance(found, np.ndarray) else found

    return asked


@dataclass(frozen=True)
class _Call:
    content: tuple
    arguments: tuple = field(compare=False)
    keywords: dict = field(compare=False)


def _content(value):
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, value.tobytes()
    if is_dataclass(value):
        return _content([getattr(value, name) for name in value.__dataclass_fields__])
    if isinstance(value, dict):
        return _content(list(value.items()))
    if isinstance(value, list | tuple):
        return tuple(map(_content, value))
    return value
