"""The grid of maps on an exported page, in the number of columns that suits its room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.gridspec import SubplotSpec

from cardio_ib_app.case.view import Cut
from cardio_ib_app.render.composition import Composition, Viewpoint
from cardio_ib_app.render.maps.keys import Key, keys_in_sight
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.page.blocks import LETTER_IN, Updater, add_letter, plot_grid
from cardio_ib_app.render.page.legends import MapLegend
from cardio_ib_app.render.page.map_view import MapView, marks_seen
from cardio_ib_app.render.page.sheet import Sheet
from cardio_ib_app.render.page.typography import HEADING_PT, SMALL_PT, TEXT_PT, line_in, wrapped
from cardio_ib_app.render.scene.base import Scene

LEAST_VIEW_IN = 0.75
_GOOD_VIEW_IN = 1.5
_LARGEST_VIEW_IN = 4.0
_GAP_IN, _ROW_GAP_IN = 0.1, 0.13
_ONE_LINE_CAPTION_IN = 1.45
_COMPARISON_BONUS = 1.35
"""A comparison keeps its columns, unless others would make the views this much larger."""


@dataclass(frozen=True, eq=False)
class Cell:
    """One map, with a scene for each side that it is seen from."""

    map: Map
    letter: str
    sides: tuple[tuple[Scene, Viewpoint], ...]
    keys: list[Key]

    @property
    def scene(self) -> Scene:
        return self.sides[0][0]

    @property
    def bar_identity(self) -> object:
        """A value that is equal for maps that can share a colour bar."""
        scale = self.scene.scale
        if scale is None or self.map.per_frame:
            return self
        return scale.unit, scale.limits, scale.ticks, scale.colours.tobytes()


def make_cells(
    composition: Composition, scenes: Sequence[dict[Cut | None, Scene]], sheet: Sheet
) -> list[Cell]:
    """Takes each panel's scenes by their cuts. A cell's keys are those of what its sides show."""
    cells = []
    for index, (panel, by_cut) in enumerate(zip(composition.panels, scenes, strict=True)):
        viewpoints = composition.viewpoints(panel.map.subject, "opposite" in sheet.parts)
        sides = tuple((by_cut[each.cut], each) for each in viewpoints)
        keys = [key for scene in by_cut.values() for key in scene.keys]
        marks = [
            mark for scene, each in sides for mark in marks_seen(scene, each.camera, sheet.turn_deg)
        ]
        cells.append(Cell(panel.map, composition.letter(index), sides, keys_in_sight(keys, marks)))
    return cells


class MapGrid:
    """One arrangement of the maps, each seen from one side or from several.

    Its heights are estimates, by which arrangements are compared and the page is sized.
    Constrained layout then gives the text what it needs, and the views what is left.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        sheet: Sheet,
        width_in: float,
        room_in: float,
        columns: int,
        sides_across: int,
    ) -> None:
        self._palette, self.columns = sheet.palette, columns
        sides = [viewpoint for _, viewpoint in cells[0].sides]
        self._sides_across, self._sides_down = sides_across, math.ceil(len(sides) / sides_across)
        self._cell_in = (width_in + _GAP_IN) / columns - _GAP_IN
        side_in = (self._cell_in + _GAP_IN) / sides_across - _GAP_IN
        is_short = side_in >= _ONE_LINE_CAPTION_IN and not any(each.purpose for each in sides)
        self._caption_lines = 1 if is_short else 2
        self._rows = [cells[first : first + columns] for first in range(0, len(cells), columns)]
        self._titles = {cell: self._title(cell) for cell in cells}
        self._legends = self._shared_legends()
        self.empty_cells = len(self._rows) * columns - len(cells)
        self.views: list[MapView] = []

        views_down = len(self._rows) * self._sides_down
        text_in = views_down * (self._caption_lines * line_in(SMALL_PT) + _ROW_GAP_IN) - _ROW_GAP_IN
        for row, legends in zip(self._rows, self._legends, strict=True):
            text_in += 0.03 + line_in(HEADING_PT) * max(len(self._titles[cell]) for cell in row)
            text_in += max((legend.height_in for legend in legends.values()), default=0)
        # A figure grows taller than its room, rather than make its views too small.
        least_in = LEAST_VIEW_IN if sheet.height_in is None else -math.inf
        self.view_in = min(
            max((room_in - text_in) / views_down, least_in), side_in, _LARGEST_VIEW_IN
        )
        self.height_in = text_in + views_down * self.view_in

    def draw(self, area: SubFigure) -> list[Updater]:
        across, down = self._sides_across, self._sides_down
        grid = plot_grid(area, len(self._rows) * down, self.columns * across, _GAP_IN, _ROW_GAP_IN)
        updaters = []
        for index, (row, legends) in enumerate(zip(self._rows, self._legends, strict=True)):
            title_lines = max(len(self._titles[cell]) for cell in row)
            axes: dict[Cell, list[Axes]] = {}
            for column, cell in enumerate(row):
                if cell.map.is_gap:
                    continue
                top, left = index * down, column * across
                if cell.scene.absence:
                    axes[cell] = [_bare_axes(area, grid[top : top + down, left : left + across])]
                    text = "\n".join(wrapped(cell.scene.absence, 0.9 * self._cell_in, TEXT_PT))
                    note = axes[cell][0].text(0.5, 0.5, text, ha="center", va="center")
                    note.set(color=self._palette.muted, in_layout=False)
                else:
                    places = [grid[top + y, left + x] for y in range(down) for x in range(across)]
                    axes[cell] = [_bare_axes(area, place) for place in places]
                    self._add_views(cell, axes[cell])
                # Blank lines bring the row's titles level at the top.
                text = "\n".join([*self._titles[cell], *" " * title_lines][:title_lines])
                title = axes[cell][0].set_title(text, loc="left", size=HEADING_PT)
                add_letter(area, title, cell.letter)
            for cells, legend in legends.items():
                maps = [side for cell in cells for side in axes[cell]]
                legend.draw(area, maps, down * self.view_in, self._palette)
                if cells[0].map.per_frame:
                    updaters.append(_range_updater(legend, cells[0].scene))
        return updaters

    def _title(self, cell: Cell) -> list[str]:
        width_in = self._cell_in - (LETTER_IN if cell.letter else 0)
        return wrapped(cell.scene.title, width_in, HEADING_PT, most_lines=3)

    def _shared_legends(self) -> list[dict[tuple[Cell, ...], MapLegend]]:
        """Returns each row's legends, one for each group of neighbours on one scale.

        A row that is all on the scale of the whole row beneath shares that row's legend.
        """
        scales = [[cell.bar_identity for cell in row] for row in self._rows]
        legends: list[dict[tuple[Cell, ...], MapLegend]] = []
        above: list[Cell] = []
        for row, own, beneath in zip(self._rows, scales, [*scales[1:], []], strict=True):
            legends.append({})
            if own == beneath and len(set(own)) == 1:
                above += row
                continue
            for _, group in groupby(row, lambda cell: cell.bar_identity):
                cells = tuple(group)
                width_in = len(cells) * (self._cell_in + _GAP_IN) - _GAP_IN
                if (scale := cells[0].scene.scale) is not None:
                    legends[-1][cells] = MapLegend(scale, _shared_keys([*above, *cells]), width_in)
            above = []
        return legends

    def _add_views(self, cell: Cell, places: list[Axes]) -> None:
        # The cameras are linked, so one compass serves all the maps of a subject.
        has_compass = all(view.scene.subject != cell.scene.subject for view in self.views)
        self.views += [
            MapView(axes, scene, viewpoint, self._palette, has_compass, self._caption_lines)
            for axes, (scene, viewpoint) in zip(places, cell.sides, strict=False)
        ]


def best_grid(
    composition: Composition, cells: Sequence[Cell], sheet: Sheet, width_in: float, room_in: float
) -> MapGrid:
    """Returns the grid with the largest views, or for a figure the shortest with good ones."""
    compared = composition.columns if len(composition.results) > 1 else None
    is_figure = sheet.height_in is None

    def merit(grid: MapGrid) -> tuple[float, float]:
        view_in = min(grid.view_in, _GOOD_VIEW_IN) if is_figure else grid.view_in
        if grid.columns != compared:
            view_in *= 1 - 0.3 * grid.empty_cells / grid.columns
        elif is_figure and view_in >= LEAST_VIEW_IN:
            return math.inf, -grid.height_in
        else:
            view_in *= _COMPARISON_BONUS
        return round(view_in, 2), -grid.height_in if is_figure else grid.height_in

    counts = _row_lengths(len(cells)) | {compared or 1}
    counts = {min(sheet.columns, len(cells))} if sheet.columns else counts
    shapes = list(product(counts, _row_lengths(len(cells[0].sides))))
    if composition.sides and (is_figure or len(cells) > 1):
        # The sides that were asked for stand in a row, as far as they can.
        most = (width_in + _GAP_IN) // (LEAST_VIEW_IN + _GAP_IN)
        longest = max((across for columns, across in shapes if columns * across <= most), default=1)
        shapes = [(columns, across) for columns, across in shapes if across == longest]
    return max((MapGrid(cells, sheet, width_in, room_in, *shape) for shape in shapes), key=merit)


def _row_lengths(count: int) -> set[int]:
    """Returns the lengths of row that share this many things out most evenly."""
    return {math.ceil(count / rows) for rows in range(1, count + 1)}


def _shared_keys(cells: Sequence[Cell]) -> list[Key]:
    """Returns each symbol once. A remark that holds for only some of the maps names them."""
    meanings: dict[object, list[Key]] = {}
    for key in dict.fromkeys(key for cell in cells for key in cell.keys):
        letters = [cell.letter for cell in cells if key in cell.keys]
        if key.symbol == "name" and len(letters) < len(cells):
            key = replace(key, text=f"({', '.join(letters)}) {key.text}")
        look = key if key.symbol == "name" else (key.symbol, key.colour, key.is_hidden)
        meanings.setdefault(look, []).append(key)
    return [
        replace(alike[0], text=" or ".join(key.text for key in alike))
        for alike in meanings.values()
    ]


def _bare_axes(area: SubFigure, place: SubplotSpec) -> Axes:
    axes = area.add_subplot(place)
    axes.set_axis_off()
    return axes


def _range_updater(legend: MapLegend, scene: Scene) -> Updater:
    """Keeps a colour bar's ticks on the range of the frame that the scene shows."""

    def update(time_ms: float) -> Artist:
        assert scene.scale is not None
        return legend.set_range(scene.scale)

    # An animated artist is left out of the background that a movie's frames share.
    update(0.0).set_animated(True)
    return update
