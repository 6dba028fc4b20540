"""Rows and columns, written as a list of their parts."""

from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget


@dataclass(frozen=True)
class Grow:
    """A part that takes a share of the spare room. With none, the room stays empty."""

    part: QWidget | QLayout | None = None
    share: int = 1


@dataclass(frozen=True)
class Gap:
    size_px: int


Part = QWidget | QLayout | Grow | Gap
Margins = tuple[int, int, int, int]
"""The margins at the left, top, right and bottom."""

_FLUSH = (0, 0, 0, 0)
_INHERITED = -1


def hbox(*parts: Part, spacing_px: int = _INHERITED, margins_px: Margins = _FLUSH) -> QBoxLayout:
    return _layout(QBoxLayout.Direction.LeftToRight, parts, spacing_px, margins_px)


def vbox(*parts: Part, spacing_px: int = _INHERITED, margins_px: Margins = _FLUSH) -> QBoxLayout:
    return _layout(QBoxLayout.Direction.TopToBottom, parts, spacing_px, margins_px)


def boxed(layout: QLayout, width_px: int | None = None) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    if width_px is not None:
        widget.setFixedWidth(width_px)
    return widget


def extend(layout: QBoxLayout, parts: Iterable[Part]) -> None:
    for given in parts:
        part, share = (given.part, given.share) if isinstance(given, Grow) else (given, 0)
        if part is None:
            # It has no share, so that it yields to the parts that can grow.
            layout.addStretch()
        elif isinstance(part, Gap):
            layout.addSpacing(part.size_px)
        elif isinstance(part, QLayout):
            layout.addLayout(part, share)
        else:
            layout.addWidget(part, share)


def _layout(
    direction: QBoxLayout.Direction, parts: tuple[Part, ...], spacing_px: int, margins_px: Margins
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(*margins_px)
    layout.setSpacing(spacing_px)
    extend(layout, parts)
    return layout
