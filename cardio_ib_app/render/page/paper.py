"""A matplotlib figure that is drawn on in inches from its top left, with type of fixed sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from cardio_ib_app.render.palette import Palette

# Journals ask for type of 5 to 8 points at the printed size.
SMALL_PT, TEXT_PT, HEADING_PT, TITLE_PT = 5.5, 6.0, 7.0, 8.0
DOT = "  ·  "
LETTER_IN = 0.15
_LEADING = 1.35
_HALF_CAPITAL = 0.36
_ROUNDING_PX = 1e-4
"""Agg cuts a figure's size down to whole pixels."""


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, width, height)

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Paper:
    def __init__(self, width_in: float, height_in: float, dpi: float, palette: Palette) -> None:
        self.palette = palette
        size_in = width_in + _ROUNDING_PX / dpi, height_in + _ROUNDING_PX / dpi
        self.figure = Figure(size_in, dpi, facecolor=palette.background)
        self.inches = Affine2D().scale(1, -1).translate(0, size_in[1]) + self.figure.dpi_scale_trans

    def text(self, left_in: float, down_in: float, text: str, **style: Any) -> None:
        """`down_in` is the middle of the line."""
        # From the baseline, so that words with and without tall letters line up.
        down_in += _HALF_CAPITAL * style.get("size", TEXT_PT) / 72
        self.add(Text(left_in, down_in, printable(text), **style))

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.inches)
        self.figure.add_artist(artist)

    def heading(self, left_in: float, top_in: float, letter: str, lines: Sequence[str]) -> None:
        """A panel's letter, if it has one, and its title."""
        if letter:
            self.text(left_in, top_in + line_in(HEADING_PT) / 2, letter, size=8, weight="bold")
        for index, line in enumerate(lines):
            down_in = top_in + (index + 0.5) * line_in(HEADING_PT)
            self.text(left_in + LETTER_IN * bool(letter), down_in, line, size=HEADING_PT)

    def rectangle(self, box: Box, **style: Any) -> None:
        self.add(Rectangle(box[:2], box.width, box.height, **style))

    def axes(self, box: Box) -> Axes:
        across, down = self.figure.get_size_inches()
        return self.figure.add_axes(
            (box.left / across, 1 - box.bottom / down, box.width / across, box.height / down)
        )


@dataclass(frozen=True)
class Block:
    """A band across the page, whose height is known before it is drawn."""

    height_in: float
    draw: Callable[[Paper, Box], object] = lambda paper, box: None


class Line(NamedTuple):
    text: str
    colour: str
    size_pt: float = SMALL_PT
    weight: str = "normal"


def text_block(lines: Sequence[Line]) -> Block:
    def draw(paper: Paper, box: Box) -> None:
        top_in = box.top
        for text, colour, size_pt, weight in lines:
            middle_in = top_in + line_in(size_pt) / 2
            paper.text(box.left, middle_in, text, color=colour, size=size_pt, weight=weight)
            top_in += line_in(size_pt)

    return Block(sum(line_in(line.size_pt) for line in lines), draw)


def line_in(size_pt: float) -> float:
    return _LEADING * size_pt / 72


def printable(text: str) -> str:
    """A control character in a name would make an SVG file invalid."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


@lru_cache(maxsize=4096)
def text_width_in(text: str, size_pt: float, weight: str = "normal") -> float:
    font = FontProperties(family=_fonts(), size=size_pt, weight=weight)
    return text_to_path.get_text_width_height_descent(printable(text), font, False)[0] / 72


def elided(text: str, width_in: float, size_pt: float, weight: str = "normal") -> str:
    """Without as much of its middle as it takes to fit."""
    shown, kept = text, len(text)
    while kept > 2 and (needed_in := text_width_in(shown, size_pt, weight)) > width_in:
        kept = max(min(kept - 1, int(kept * width_in / needed_in)), 2)
        shown = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return shown


def wrapped(
    text: str,
    width_in: float,
    size_pt: float,
    weight: str = "normal",
    joint: str = " ",
    most_lines: int | None = None,
) -> list[str]:
    """Broken at `joint` where that is enough, and otherwise between words."""
    joint_in = text_width_in(f"n{joint}n", size_pt, weight) - text_width_in("nn", size_pt, weight)
    lines: list[str] = []
    used_in = width_in
    for part in filter(None, text.split(joint)):
        part_in = text_width_in(part, size_pt, weight)
        if lines and used_in + joint_in + part_in <= width_in:
            lines[-1] += joint + part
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


@cache
def _fonts() -> list[str]:
    """What journals ask for, if it is installed. Matplotlib brings the last."""
    wanted = [name for name in ("Arial", "Liberation Sans") if name in get_font_names()]
    return [*wanted, "DejaVu Sans"]


def paper_style(palette: Palette) -> dict[Any, Any]:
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
        "savefig.bbox": "standard",
        "axes.facecolor": "none",
        "axes.edgecolor": palette.muted,
        "axes.labelcolor": palette.text,
        "axes.labelpad": 1.5,
        "axes.linewidth": 0.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        **{f"{axis}tick.color": palette.muted for axis in "xy"},
        **{f"{axis}tick.labelcolor": palette.text for axis in "xy"},
        **{f"{axis}tick.labelsize": SMALL_PT for axis in "xy"},
        **{f"{axis}tick.major.{part}": size
           for axis in "xy" for part, size in (("width", 0.5), ("size", 2), ("pad", 1.5))},
    }  # fmt: skip
