"""The symbols of a view's legend, and their places in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

Symbol = Literal["line", "patch", "dot", "star", "ring", "cross", "name", "tag", "aside"]
"""A "name" is text centred on a place; a "tag" is text just below it. An "aside" is
faint text that is left out where it would lie over the subject."""
HIDDEN_OPACITY = 0.45
_OF_PLACES = ("star", "ring", "cross")


@dataclass(frozen=True)
class Key:
    """An entry of a legend. In a legend, a "name" is a remark with no symbol."""

    symbol: Symbol
    colour: str
    text: str
    is_hidden: bool = False
    """The symbol then stands for a place behind muscle or skin, and is drawn faintly."""

    def hidden(self) -> "Key":
        return replace(self, text=f"{self.text}, hidden", is_hidden=True)


@dataclass(frozen=True)
class Mark:
    """A key's symbol, or its text, at a place in the view."""

    key: Key
    across: float
    up: float
    """`across` and `up` run from 0 to 1, from the lower left corner."""


def keys_in_sight(keys: Sequence[Key], marks: Sequence[Mark]) -> list[Key]:
    """Returns the legend of a view with these marks.

    The key of a marked place says if the place is hidden, and goes if it is not drawn at all.
    """
    drawn = {(mark.key.symbol, mark.key.colour, mark.key.is_hidden) for mark in marks}
    return [
        shown
        for key in keys
        for shown in ((key, key.hidden()) if key.symbol in _OF_PLACES else (key,))
        if key.symbol not in _OF_PLACES or (key.symbol, key.colour, shown.is_hidden) in drawn
    ]
