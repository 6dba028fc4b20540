"""Where the panels of an exported page go, for any number of them and any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from cardio_ib_app.render.keys import Key
from cardio_ib_app.render.page.annotations import SCALE_IN, key_rows
from cardio_ib_app.render.page.paper import HEADING_PT, LETTER_IN, SMALL_PT, line_in, wrapped
from cardio_ib_app.render.scene.base import Scene

GUTTER_IN = 0.1
LEAST_VIEW_IN = 0.75
_GOOD_VIEW_IN = 1.5
_LARGEST_VIEW_IN = 4.0
_ONE_LINE_CAPTION_IN = 1.45
_MOST_TITLE_LINES = 3
_SCREEN_BONUS = 1.35
"""Rows and columns that mean something are kept, unless the views would be this much larger."""


@dataclass(frozen=True, eq=False)
class Cell:
    scene: Scene
    letter: str
    per_frame: bool
    is_gap: bool

    @property
    def legend(self) -> object:
        """Equal for panels that can share a colour bar."""
        scale = self.scene.scale
        if scale is None or self.per_frame or self.scene.absence:
            return self
        return scale.unit, scale.limits, scale.ticks, scale.colours.tobytes()


@dataclass(frozen=True)
class Run:
    """Neighbours with one colour bar."""

    cells: list[Cell]
    keys: list[list[list[Key]]]
    """The rows of keys: for all of them together, or else for each."""


@dataclass(frozen=True)
class Row:
    runs: list[Run]
    titles: dict[Cell, list[str]]

    @property
    def heading_in(self) -> float:
        return 0.03 + max(map(len, self.titles.values())) * line_in(HEADING_PT)

    @property
    def legend_in(self) -> float:
        key_lines = max(len(rows) for run in self.runs for rows in run.keys)
        return SCALE_IN + key_lines * line_in(SMALL_PT)


@dataclass(frozen=True)
class Arrangement:
    rows: list[Row]
    cell_in: float
    sides_across: int
    sides_down: int
    view_height_in: float = 0.0

    @property
    def side_in(self) -> float:
        """The width that a view and its caption have."""
        return self.cell_in / self.sides_across

    @property
    def view_in(self) -> float:
        return min(self.side_in, self.view_height_in)

    @property
    def caption_lines(self) -> int:
        return 1 if self.side_in >= _ONE_LINE_CAPTION_IN else 2

    @property
    def side_height_in(self) -> float:
        return self.view_height_in + self.caption_lines * line_in(SMALL_PT) + 0.05

    def row_in(self, row: Row) -> float:
        return row.heading_in + self.sides_down * self.side_height_in + row.legend_in

    @property
    def height_in(self) -> float:
        return sum(self.row_in(row) + GUTTER_IN for row in self.rows) - GUTTER_IN

    def within(self, room_in: float) -> "Arrangement":
        """With square views, or as near to it as there is room for."""
        spare_in = (room_in - self.height_in) / (len(self.rows) * self.sides_down)
        view_in = min(self.view_height_in + spare_in, self.side_in, _LARGEST_VIEW_IN)
        return replace(self, view_height_in=view_in)


def arrange(
    cells: Sequence[Cell],
    sides: int,
    size_in: tuple[float, float],
    fills: bool,
    columns: int | None,
    screen_columns: int | None,
) -> Arrangement:
    """`size_in` is the room. A page that `fills` it gets the largest views, and others good ones.

    `columns` is the user's choice, and `screen_columns` that of a grid whose order has a meaning.
    """
    width_in, room_in = size_in

    def merit(option: tuple[int, int]) -> tuple[float, float]:
        found, (count, _) = options[option], option
        view_in = found.view_in if fills else min(found.view_in, _GOOD_VIEW_IN)
        gaps = len(found.rows) * count - len(cells)
        weight = _SCREEN_BONUS if count == screen_columns else 1 - 0.3 * gaps / count
        is_kept = count == screen_columns and not fills and view_in >= LEAST_VIEW_IN
        return math.inf if is_kept else round(weight * view_in, 2), -found.height_in

    counts = {math.ceil(len(cells) / rows) for rows in range(1, len(cells) + 1)}
    counts = {min(columns, len(cells))} if columns else counts | {screen_columns or 1}
    options = {
        (count, across): _in_columns(cells, count, width_in, across, sides // across).within(
            room_in
        )
        for count in counts
        for across in {1, sides}
    }
    return options[max(options, key=merit)]


def _in_columns(
    cells: Sequence[Cell], columns: int, width_in: float, sides_across: int, sides_down: int
) -> Arrangement:
    cell_in = (width_in + GUTTER_IN) / columns - GUTTER_IN

    def run(members: list[Cell]) -> Run:
        each = [[] if cell.scene.absence else cell.scene.keys for cell in members]
        # A symbol means the same in every view, but a remark may be true of only one.
        if len({tuple(key for key in keys if key.symbol == "name") for keys in each}) > 1:
            return Run(members, [key_rows(keys, cell_in) for keys in each])
        meanings: dict[object, list[Key]] = {}
        for key in {key: None for keys in each for key in keys}:
            look = key if key.symbol == "name" else (key.symbol, key.colour)
            meanings.setdefault(look, []).append(key)
        shared = [
            replace(alike[0], text=" or ".join(key.text for key in alike))
            for alike in meanings.values()
        ]
        return Run(members, [key_rows(shared, len(members) * (cell_in + GUTTER_IN) - GUTTER_IN)])

    def title(cell: Cell) -> list[str]:
        text_in = cell_in - LETTER_IN * bool(cell.letter)
        return wrapped(cell.scene.title, text_in, HEADING_PT, most_lines=_MOST_TITLE_LINES)

    rows = []
    for first in range(0, len(cells), columns):
        members = cells[first : first + columns]
        runs = [run(list(alike)) for _, alike in groupby(members, lambda cell: cell.legend)]
        rows.append(Row(runs, {cell: title(cell) for cell in members}))
    return Arrangement(rows, cell_in, sides_across, sides_down)
