"""The type of an exported page: its sizes and style, and text fitted to a width."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.textpath import text_to_path

from cardio_ib_app.render.palette import Palette

# Journals ask for type of 5 to 8 points at the printed size.
TINY_PT, SMALL_PT, TEXT_PT, HEADING_PT, TITLE_PT = 5.0, 5.5, 6.0, 7.0, 8.0
DOT = "  ·  "
_LEADING = 1.35
_BETWEEN_WORDS = re.compile(r"(?<!\d) | (?!(?:%|ms|mm|mV)(?!\w))")
"""This matches any space but one between a number and its unit."""


def line_in(size_pt: float) -> float:
    """Returns the height of a line of text."""
    return _LEADING * size_pt / 72


def printable(text: str) -> str:
    """Replaces control characters by spaces, since they would make an SVG file invalid."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


@lru_cache(maxsize=4096)
def text_width_in(text: str, size_pt: float, weight: str = "normal") -> float:
    font = FontProperties(family=_fonts(), size=size_pt, weight=weight)
    return text_to_path.get_text_width_height_descent(printable(text), font, False)[0] / 72


def elided(text: str, width_in: float, size_pt: float, weight: str = "normal") -> str:
    """Returns the text without as much of its middle as it takes to fit the width."""
    shown, kept = text, len(text)
    while kept > 2 and (needed_in := text_width_in(shown, size_pt, weight)) > width_in:
        kept = max(min(kept - 1, int(kept * width_in / needed_in)), 2)
        shown = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return printable(shown)


def wrapped(
    text: str,
    width_in: float,
    size_pt: float,
    weight: str = "normal",
    joint: str = " ",
    most_lines: int | None = None,
) -> list[str]:
    """Breaks text into lines, at `joint` where that is enough and otherwise between words.

    matplotlib's own wrapping neither shortens an overlong word nor limits the number of lines.
    """
    joint_in = text_width_in(f"n{joint}n", size_pt, weight) - text_width_in("nn", size_pt, weight)
    lines: list[str] = []
    used_in = width_in
    for part in filter(None, _BETWEEN_WORDS.split(text) if joint == " " else text.split(joint)):
        part_in = text_width_in(part, size_pt, weight)
        if lines and used_in + joint_in + part_in <= width_in:
            lines[-1] += joint + printable(part)
            used_in += joint_in + part_in
        elif part_in > width_in and joint != " ":
            lines += wrapped(part, width_in, size_pt, weight)
            used_in = width_in
        else:
            lines.append(elided(part, width_in, size_pt, weight))
            used_in = part_in
    if most_lines is not None and len(lines) > most_lines:
        rest = joint.join(lines[most_lines - 1 :])
        lines[most_lines - 1 :] = [elided(rest, width_in, size_pt, weight)]
    return lines


def label_step(places_in: Sequence[float], labels: Sequence[str]) -> int:
    """Returns the least n for which every nth label of an axis is clear of its neighbours."""
    halves_in = np.array([text_width_in(label, SMALL_PT) / 2 + 0.015 for label in labels])
    starts_in, ends_in = places_in - halves_in, places_in + halves_in
    steps = (n for n in range(1, len(labels)) if all(ends_in[::n][:-1] < starts_in[::n][1:]))
    return next(steps, max(len(labels), 1))


@cache
def _fonts() -> list[str]:
    """Returns those that journals ask for, if they are installed, and then matplotlib's own."""
    wanted = [name for name in ("Arial", "Liberation Sans") if name in get_font_names()]
    return [*wanted, "DejaVu Sans"]


def page_style(palette: Palette) -> dict[Any, Any]:
    """Returns matplotlib's settings for a page in these colours."""
    ticks = {"color": palette.muted, "labelcolor": palette.text, "labelsize": SMALL_PT}
    ticks |= {"major.width": 0.5, "major.size": 2, "major.pad": 1.5}
    return {
        "font.family": _fonts(),
        "font.size": TEXT_PT,
        "text.parse_math": False,
        "text.usetex": False,
        # Unhinted text has the same width at any dpi, so the preview is true to the file.
        "text.hinting": "no_hinting",
        "text.color": palette.text,
        # Text stays text, in TrueType, and each view stays an image of its own.
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.image_inline": True,
        "image.composite_image": False,
        "image.interpolation": "none",
        "image.aspect": "auto",
        "image.origin": "upper",
        # A page is laid out once, and not again at each drawing.
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "savefig.bbox": "standard",
        "axes.facecolor": "none",
        "axes.edgecolor": palette.muted,
        "axes.labelcolor": palette.text,
        "axes.labelpad": 1.5,
        "axes.linewidth": 0.5,
        "axes.titlepad": 3,
        "axes.titley": 1,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.fontsize": SMALL_PT,
        "legend.title_fontsize": SMALL_PT,
        "legend.frameon": False,
        "legend.borderpad": 0,
        "legend.labelspacing": 0.3,
        "legend.handlelength": 1.1,
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.2,
        **{f"{axis}tick.{name}": value for axis in "xy" for name, value in ticks.items()},
    }
