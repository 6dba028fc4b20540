"""The parts that a page is composed of. Each is drawn in a cell of a matplotlib `GridSpec`.

Only blocks with plots get a subfigure, since each one slows constrained layout down.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure
from matplotlib.gridspec import GridSpec, GridSpecBase, SubplotSpec
from matplotlib.patches import Rectangle
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox, offset_copy

from cardio_ib_app.render.page.typography import SMALL_PT, TITLE_PT, line_in, wrapped

LETTER_IN = 0.15
"""The width that a panel's letter takes before its title."""
_BASELINE = 0.77
"""The share of a line's height that lies above its baseline."""

Updater = Callable[[float], Artist]
"""Sets a moving part of the page to a time in ms, and returns the artist to draw again."""


@dataclass(frozen=True)
class Block:
    """A part of a page whose height is known before it is drawn. `Block(height_in)` is a gap."""

    height_in: float
    draw: Callable[[Figure, SubplotSpec], Sequence[Updater] | None] = lambda figure, cell: None


@dataclass(frozen=True)
class Surround:
    """All that a page holds apart from its maps."""

    above: list[Block]
    below: list[Block]
    beside: Block = Block(0)
    beside_in: float = 0.0
    """This is the width of the block that stands to the right of the maps."""


def stack(blocks: Sequence[Block], gap_in: float = 0.0) -> Block:
    """Puts blocks one beneath the other. Those of no height are left out."""
    rows = [row for block in blocks if block.height_in > 0 for row in (Block(gap_in), block)][1:]
    rows = [row for row in rows if row.height_in > 0]
    if len(rows) < 2:
        return rows[0] if rows else Block(0)
    heights_in = [row.height_in for row in rows]

    def draw(figure: Figure, cell: SubplotSpec) -> list[Updater]:
        grid = cell.subgridspec(len(rows), 1, hspace=0, height_ratios=heights_in)
        return _draw_each(rows, figure, grid)

    return Block(sum(heights_in), draw)


def side_by_side(blocks: Sequence[Block], widths_in: Sequence[float]) -> Block:
    """Puts blocks beside each other, with their tops level. The widths must fill the room."""
    height_in = max(block.height_in for block in blocks)
    columns = [stack([block, Block(round(height_in - block.height_in, 3))]) for block in blocks]

    def draw(figure: Figure, cell: SubplotSpec) -> list[Updater]:
        grid = cell.subgridspec(1, len(blocks), wspace=0, width_ratios=widths_in)
        return _draw_each(columns, figure, grid)

    return Block(height_in, draw)


def _draw_each(blocks: Sequence[Block], figure: Figure, grid: GridSpecBase) -> list[Updater]:
    drawn = [block.draw(figure, grid[index]) for index, block in enumerate(blocks)]
    return [update for updaters in drawn for update in updaters or ()]


def plot(height_in: float, draw: Callable[[SubFigure], Sequence[Updater] | None]) -> Block:
    """Returns a block that `draw` fills with axes, which constrained layout then arranges."""
    return Block(height_in, lambda figure, cell: draw(figure.add_subfigure(cell)))


def shaded(block: Block, colour: str, alpha: float = 1.0, share: float = 1.0) -> Block:
    """Tints the ground of a block, over this share of its width from the left."""

    def draw(figure: Figure, cell: SubplotSpec) -> Sequence[Updater] | None:
        box = cell.get_position(figure)
        size = share * box.width, box.height
        figure.add_artist(Rectangle(box.min, *size, color=colour, alpha=alpha, lw=0, zorder=0))
        return block.draw(figure, cell)

    return Block(block.height_in, draw)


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

    def draw(figure: Figure, cell: SubplotSpec) -> None:
        box = cell.get_position(figure)
        for index, line in enumerate(lines):
            x, y = (
                box.x1 if align == "right" else box.x0,
                box.y1 - box.height * (index + _BASELINE) / len(lines),
            )
            figure.text(x, y, line, color=colour, size=size_pt, weight=weight, ha=align)

    return Block(len(lines) * line_in(size_pt), draw)


def table(
    rows: Sequence[Sequence[str]],
    widths_in: Sequence[float],
    size_pt: float,
    heading_colour: str,
    headings: str = "top",
    numbers: bool = False,
) -> Block:
    """Sets a table without rules, whose `headings` are at the "top" or on the "left".

    If it is of `numbers`, all its columns but the first are set flush right.
    """

    def draw(figure: Figure, cell: SubplotSpec) -> None:
        axes = figure.add_axes(cell.get_position(figure).bounds)
        axes.set_axis_off()
        drawn = axes.table(rows, None, "left", widths_in, edges="open", bbox=Bbox.unit())
        drawn.auto_set_font_size(False)
        for (row, column), entry in drawn.get_celld().items():
            entry.PAD = 0
            entry.set_fontsize(size_pt)
            if numbers and column:
                entry.set_text_props(ha="right")
            if (row if headings == "top" else column) == 0:
                entry.set_text_props(color=heading_colour)

    return Block(len(rows) * line_in(size_pt), draw)


def plot_grid(
    area: SubFigure, rows: int, columns: int, across_in: float, down_in: float
) -> GridSpec:
    """Returns a grid for axes, which constrained layout keeps this far apart with their labels."""
    page_width_in, page_height_in = area.canvas.figure.get_size_inches()
    wspace, hspace = across_in * columns / page_width_in, down_in * rows / page_height_in
    return area.add_gridspec(rows, columns, wspace=wspace, hspace=hspace)


def add_letter(area: SubFigure, title: Text, letter: str) -> None:
    """Puts a panel's letter, if it has one, before its title."""
    if letter:
        title.set_transform(offset_copy(title.get_transform(), area.canvas.figure, x=LETTER_IN))
        before_pt = -72 * LETTER_IN, 0.75
        label = Annotation(letter, (0, 1), before_pt, title, "offset points", va="top")
        label.set(size=TITLE_PT, weight="bold")
        area.add_artist(label)
