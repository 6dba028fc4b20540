"""What explains a 3-D view on an exported page: marks, keys, the colour bar and the compass."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from cardio_ib_app.render.keys import Key, Mark
from cardio_ib_app.render.maps.scales import Scale
from cardio_ib_app.render.page.paper import (
    SMALL_PT,
    Box,
    Paper,
    line_in,
    text_width_in,
    wrapped,
)
from cardio_ib_app.render.palette import INK

SCALE_IN = 0.25
"""The height of a colour bar with its labels."""
COMPASS_IN = 0.17
"""The compass's radius."""
_BAR_IN, _LONGEST_BAR_IN, _TICK_IN = 0.07, 2.4, 0.03
_SYMBOL_IN, _GAP_IN = 0.14, 0.09
_TAG_PT = 5.0
_CHIP = {"boxstyle": "round,pad=0.15", "facecolor": INK, "edgecolor": "none", "alpha": 0.7}


def _halo(colour: str, width_pt: float) -> list[Any]:
    return [patheffects.withStroke(linewidth=width_pt, foreground=colour)]


def _draw_symbol(paper: Paper, key: Key, x_in: float, y_in: float, size: float = 1.0) -> None:
    edge = paper.palette.muted if key.symbol in ("line", "dot") else INK
    is_faint = math.dist(to_rgb(key.colour), to_rgb(paper.palette.background)) < 0.5
    styles: dict[str, dict[str, Any]] = {
        "line": {"linestyle": "-", "lw": 0.9, "path_effects": _halo(edge, 1.7) * is_faint},
        "patch": {"marker": "s", "markersize": 6 * size, "markeredgewidth": 0},
        "dot": {"marker": "o", "markersize": 3.2 * size, "markeredgecolor": edge},
        "star": {"marker": "*", "markersize": 8 * size, "markeredgecolor": edge},
        "cross": {"marker": "x", "markersize": 3.5 * size, "markeredgewidth": 0.8},
        "ring": {
            "marker": "o",
            "markersize": 7 * size,
            "markerfacecolor": "none",
            "markeredgewidth": 1.0,
            "path_effects": _halo(edge, 1.7),
        },
    }
    plain: dict[str, Any] = {"linestyle": "none", "markeredgewidth": 0.5, "color": key.colour}
    style = plain | styles.get(key.symbol, styles["dot"])
    across_in = [x_in - 0.04, x_in + 0.04] if "marker" not in style else [x_in]
    paper.add(Line2D(across_in, [y_in] * len(across_in), **style))


def draw_marks(paper: Paper, box: Box, marks: Iterable[Mark]) -> None:
    """Hidden places are left out, as is text that would run over other text or the view's edge."""
    taken: list[Box] = []
    for mark in marks:
        key, is_tag = mark.key, mark.key.symbol == "tag"
        x_in, y_in = box.left + mark.across * box.width, box.bottom - mark.up * box.height
        if key.symbol not in ("name", "tag"):
            if not mark.hidden and box.holds(Box.around(x_in, y_in, 0.05, 0.05)):
                _draw_symbol(paper, key, x_in, y_in)
            continue
        size_pt = _TAG_PT if is_tag else SMALL_PT
        # A tag goes above its electrode, where beneath it would touch another or the caption.
        beneath_in = [y_in + 0.1] if y_in + 0.16 < box.bottom else []
        for row_in in [*beneath_in, y_in - 0.1] if is_tag else [y_in]:
            place = Box.around(x_in, row_in, text_width_in(key.text, size_pt), size_pt / 90)
            if box.holds(place) and not any(map(place.meets, taken)):
                taken.append(place)
                style = {"size": size_pt, "color": "white", "bbox": _CHIP}
                paper.text(x_in, row_in, key.text, ha="center", **style)
                break


def _symbol_in(key: Key) -> float:
    return 0.0 if key.symbol in ("name", "tag") else _SYMBOL_IN


def _keys_in(keys: Sequence[Key]) -> float:
    return sum(_symbol_in(key) + text_width_in(key.text, SMALL_PT) + _GAP_IN for key in keys)


def key_rows(keys: Iterable[Key], width_in: float) -> list[list[Key]]:
    rows: list[list[Key]] = []
    for key in keys:
        for index, text in enumerate(wrapped(key.text, width_in - _symbol_in(key), SMALL_PT)):
            part = Key("name" if index else key.symbol, key.colour, text)
            if rows and not index and _keys_in([*rows[-1], part]) - _GAP_IN <= width_in:
                rows[-1].append(part)
            else:
                rows.append([part])
    return rows


def draw_keys(paper: Paper, box: Box, rows: list[list[Key]]) -> None:
    for index, row in enumerate(rows):
        x_in = box.left + (box.width - _keys_in(row) + _GAP_IN) / 2
        y_in = box.top + (index + 0.5) * line_in(SMALL_PT)
        for key in row:
            if _symbol_in(key):
                _draw_symbol(paper, key, x_in + 0.4 * _SYMBOL_IN, y_in, size=0.72)
            paper.text(x_in + _symbol_in(key), y_in, key.text, size=SMALL_PT)
            x_in += _keys_in([key])


def draw_scale(paper: Paper, box: Box, scale: Scale) -> None:
    """As shapes, so that it stays sharp and editable in SVG and PDF."""
    unit_in = text_width_in(scale.unit, SMALL_PT) + 0.04
    # The same room for any labels, or a bar that follows the frame would shake.
    before_in = min(0.16, 0.14 * box.width)
    width_in = min(box.width - before_in - max(before_in, unit_in), _LONGEST_BAR_IN)
    left_in = min(box.left + (box.width - width_in) / 2, box.right - unit_in - width_in)
    bar = Box(left_in, box.top, width_in, _BAR_IN)
    edges_in = np.linspace(bar.left, bar.right, len(scale.colours) + 1)
    # Each band runs on under the next ones, or viewers would show seams between them.
    bands = [
        [(start, bar.top), (end, bar.top), (end, bar.bottom), (start, bar.bottom)]
        for start, end in zip(
            edges_in[:-1], np.minimum(edges_in[1:] + 0.02, bar.right), strict=True
        )
    ]
    paper.add(PolyCollection(bands, facecolors=scale.colours, linewidths=0))
    paper.rectangle(bar, fill=False, edgecolor=paper.palette.muted, linewidth=0.5)
    paper.text(bar.right + 0.04, bar.top + _BAR_IN / 2, scale.unit, size=SMALL_PT)
    ticks = [
        (bar.left + float(scale.fraction(value)) * width_in, text) for value, text in scale.ticks
    ]
    lines = [[(x_in, bar.bottom), (x_in, bar.bottom + _TICK_IN)] for x_in, _ in ticks]
    paper.add(LineCollection(lines, colors=paper.palette.muted, linewidths=0.5))
    for x_in, text in _with_room(ticks):
        paper.text(x_in, bar.bottom + _TICK_IN + 0.055, text, ha="center", size=SMALL_PT)


def _with_room(ticks: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """Every label, or every second or third, and so on."""
    for step in range(1, len(ticks)):
        places_in = np.array([x_in for x_in, _ in ticks[::step]])
        halves_in = np.array([text_width_in(text, SMALL_PT) / 2 for _, text in ticks[::step]])
        if np.all(np.diff(places_in) > halves_in[:-1] + halves_in[1:] + 0.03):
            return ticks[::step]
    return ticks[:1]


def draw_compass(
    paper: Paper,
    box: Box,
    corner: tuple[int, int],
    arms: Sequence[tuple[str, float, float, float]],
    backed: bool,
) -> None:
    """The body's axes as they point in the view. One that points at the viewer is left out."""
    palette = paper.palette
    x_in = box.right - COMPASS_IN if corner[0] else box.left + COMPASS_IN
    y_in = box.bottom - COMPASS_IN if corner[1] else box.top + COMPASS_IN
    if backed:
        paper.add(
            Circle((x_in, y_in), COMPASS_IN, color=palette.background, alpha=0.8, linewidth=0)
        )
    lines = []
    taken: list[Box] = []
    for letter, across, up, _ in sorted(arms, key=lambda arm: -np.hypot(arm[1], arm[2])):
        length = float(np.hypot(across, up))
        if length < 0.3:
            continue
        arm_in = 0.48 * COMPASS_IN * length
        tip_in, label_in = (
            (x_in + reach_in * across / length, y_in - reach_in * up / length)
            for reach_in in (arm_in, arm_in + 0.05)
        )
        if not any(map((place := Box.around(*label_in, 0.06, 0.065)).meets, taken)):
            taken.append(place)
            lines.append([(x_in, y_in), tip_in])
            paper.text(*label_in, letter, ha="center", size=_TAG_PT)
    paper.add(LineCollection(lines, colors=palette.muted, linewidths=0.6, capstyle="round"))
