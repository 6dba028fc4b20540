"""The symbols of a view's legend, and their places in it."""

from dataclasses import dataclass
from typing import Literal

Symbol = Literal["line", "patch", "dot", "star", "ring", "cross", "name", "tag", "aside"]
"""A "name" is text centred on a place; a "tag" is text just below it. An "aside" is
faint text that is left out where it would lie over the subject."""


@dataclass(frozen=True)
class Key:
    """An entry of a legend. In a legend, a "name" is a remark with no symbol."""

    symbol: Symbol
    colour: str
    text: str


@dataclass(frozen=True)
class Mark:
    """A key's symbol, or its text, at a place in the view."""

    key: Key
    across: float
    up: float
    """`across` and `up` run from 0 to 1, from the lower left corner."""
    hidden: bool
