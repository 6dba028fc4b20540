"""The parts that a page is composed of. Each is drawn in a matplotlib subfigure of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.figure import SubFigure
from matplotlib.gridspec import GridSpec
from matplotlib.text import Annotation, Text
from matplotlib.transforms import offset_copy

from cardio_ib_app.render.page.typography import SMALL_PT, TITLE_PT, line_in, wrapped

LETTER_IN = 0.15
"""The width that a panel's letter takes before its title."""

Updater = Callable[[float], Artist]
"""Sets a moving part of the page to a time in ms, and returns the artist to draw again."""


def _draw_nothing(area: SubFigure) -> None:
    pass


@dataclass(frozen=True)
class Block:
    """A part of a page whose height is known before it is drawn. `Block(height_in)` is a gap."""

    height_in: float
    draw: Callable[[SubFigure], Sequence[Updater] | None] = _draw_nothing


def stack(blocks: Sequence[Block], gap_in: float = 0.0) -> Block:
    """Puts blocks one beneath the other. Those of no height are left out."""
    rows = [row for block in blocks if block.height_in > 0 for row in (Block(gap_in), block)][1:]
    rows = [row for row in rows if row.height_in > 0]
    if len(rows) < 2:
        return rows[0] if rows else Block(0)
    heights_in = [row.height_in for row in rows]

    def draw(area: SubFigure) -> list[Updater]:
        return _draw_each(rows, area, area.add_gridspec(len(rows), 1, height_ratios=heights_in))

    return Block(sum(heights_in), draw)


def side_by_side(blocks: Sequence[Block], widths_in: Sequence[float]) -> Block:
    """Puts blocks beside each other, with their tops level. The widths must fill the room."""
    height_in = max(block.height_in for block in blocks)
    columns = [stack([block, Block(round(height_in - block.height_in, 3))]) for block in blocks]

    def draw(area: SubFigure) -> list[Updater]:
        return _draw_each(columns, area, area.add_gridspec(1, len(blocks), width_ratios=widths_in))

    return Block(height_in, draw)


def _draw_each(blocks: Sequence[Block], area: SubFigure, grid: GridSpec) -> list[Updater]:
    updaters: list[Updater] = []
    for index, block in enumerate(blocks):
        if block.draw is not _draw_nothing:
            updaters += block.draw(area.add_subfigure(grid[index])) or ()
    return updaters


def paragraph(
    text: str,
    width_in: float,
    colour: str | None = None,
    size_pt: float = SMALL_PT,
    weight: str = "normal",
    joint: str = " ",
    most_lines: int | None = None,
    align: str = "left",
) -> Block:
    """Sets text in as many lines as the width needs, which `typography.wrapped` breaks."""
    lines = wrapped(text, width_in, size_pt, weight, joint, most_lines)

    def draw(area: SubFigure) -> None:
        for index, line in enumerate(lines):
            place = float(align == "right"), 1 - (index + 0.77) / len(lines)
            area.text(*place, line, color=colour, size=size_pt, weight=weight, ha=align)

    return Block(len(lines) * line_in(size_pt), draw)


def table(
    rows: Sequence[Sequence[str]],
    widths_in: Sequence[float],
    size_pt: float,
    heading_colour: str,
    headings: str = "top",
) -> Block:
    """Sets a table without rules, whose `headings` are at the "top" or on the "left"."""

    def draw(area: SubFigure) -> None:
        axes = area.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        drawn = axes.table(rows, None, "left", widths_in, edges="open", bbox=(0, 0, 1, 1))
        drawn.auto_set_font_size(False)
        for (row, column), cell in drawn.get_celld().items():
            cell.PAD = 0
            cell.set_fontsize(size_pt)
            if (row if headings == "top" else column) == 0:
                cell.set_text_props(color=heading_colour)

    return Block(len(rows) * line_in(size_pt), draw)


def plot_grid(area: SubFigure, rows: int, columns: int, gap_in: float) -> GridSpec:
    """Returns a grid for axes, which constrained layout keeps this far apart with their labels."""
    page_width_in, page_height_in = area.canvas.figure.get_size_inches()
    wspace, hspace = gap_in * columns / page_width_in, gap_in * rows / page_height_in
    return area.add_gridspec(rows, columns, wspace=wspace, hspace=hspace)


def add_letter(area: SubFigure, title: Text, letter: str) -> None:
    """Puts a panel's letter, if it has one, before its title."""
    if letter:
        title.set_transform(offset_copy(title.get_transform(), area.canvas.figure, x=LETTER_IN))
        before_pt = -72 * LETTER_IN, 0.75
        label = Annotation(letter, (0, 1), before_pt, title, "offset points", va="top")
        label.set(size=TITLE_PT, weight="bold")
        area.add_artist(label)
