"""An exported page, which is laid out once and then drawn at one moment or at many."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from cardio_ib_app.case.view import Cut
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.page import figure, pacing_report, report
from cardio_ib_app.render.page.blocks import Block, Surround, plot, side_by_side, stack
from cardio_ib_app.render.page.map_grid import LEAST_VIEW_IN, MapGrid, best_grid, make_cells
from cardio_ib_app.render.page.map_view import MapView
from cardio_ib_app.render.page.sheet import MM_PER_IN, Sheet
from cardio_ib_app.render.page.typography import page_style
from cardio_ib_app.render.scene.base import Scene
from cardio_ib_app.render.scene.offscreen import OffscreenRenderer, open_renderer
from cardio_ib_app.render.wording import RESEARCH_ONLY

DRAWING = "Drawing the figure"
_TALLEST_IN = 240 / MM_PER_IN
"""A journal's page takes about this much."""
_GAP_IN = 0.1
_SHRINK = 1.12
_LOW_ECG_MM = 40.0
_SMALLEST_VIEW_IN = 0.45
"""A narrower column has no room for a title or a colour bar."""
_MOST_FINE_PIXELS = 420_000
"""Software OpenGL multisamples this many in about a tenth of a second."""


class Page:
    """A page serves one call of `picture`, `save` or `frames`."""

    def __init__(self, composition: Composition, sheet: Sheet, renderer: OffscreenRenderer) -> None:
        renderer.plotter.set_background(sheet.palette.background)
        line_px = max(sheet.dpi / 200, 0.6)
        cuts = dict.fromkeys(side.cut for side in composition.viewpoints("heart", False))
        scenes = [
            {cut: renderer.add(panel, cut, line_px) for cut in cuts} for panel in composition.panels
        ]
        sheet, content, grid = _compose(composition, scenes, sheet)
        self._turns = bool(sheet.turn_deg)
        height_px = round((content.height_in + 2 * sheet.margin_in) * sheet.dpi)
        self.size_in = sheet.width_in, height_px / sheet.dpi
        # Agg cuts a figure's size down to whole pixels, so it must not fall just short of one.
        size_in = self.size_in[0] + 1e-6, self.size_in[1] + 1e-6
        self.figure = Figure(size_in, sheet.dpi, facecolor=sheet.palette.background)
        self._canvas = FigureCanvasAgg(self.figure)
        across, down = sheet.margin_in / size_in[0], sheet.margin_in / size_in[1]
        page = self.figure.add_gridspec(left=across, right=1 - across, bottom=down, top=1 - down)
        self._updaters = content.draw(self.figure, page[0]) or []
        rect = page[0].get_position(self.figure).bounds
        engine = ConstrainedLayoutEngine(h_pad=0.02, w_pad=0, hspace=0, wspace=0, rect=rect)
        engine.execute(self.figure)
        self._views, self._renderer = grid.views, renderer
        for view in self._views:
            view.place_image()

    def picture(self, time_ms: float, progress: Progress = silent) -> Array:
        """Returns the page as rows × columns × RGBA."""
        self._canvas.draw()
        for view in self._reported(progress):
            self._paint(view, time_ms)
        if any(view.scene.moves for view in self._views):
            self._paint_time(time_ms)
        return self._pixels

    def save(self, path: Path, time_ms: float, title: str, progress: Progress = silent) -> None:
        """Writes an SVG or a PDF, in which only the 3-D views are images."""
        for view in self._reported(progress):
            image = view.render(self._renderer, time_ms)
            view.axes.imshow(
                image[..., :3], extent=(0, view.box_in.x1, 0, view.box_in.y1), clip_on=False
            )
        if any(view.scene.moves for view in self._views):
            for update in self._updaters:
                update(time_ms)
        kind = path.suffix.lower()[1:]
        about = {"Title": title, "Creator": "CardioIB"}
        about["Subject" if kind == "pdf" else "Description"] = RESEARCH_ONLY
        self.figure.savefig(path, format=kind, dpi=self.figure.dpi, metadata=about)

    def frames(self, moments: Iterable[tuple[float, float]]) -> Iterator[Array]:
        """Yields the page at each time and angle, in one buffer. Only what moves is drawn again."""
        turns = self._turns
        moving = [view for view in self._views if turns or view.scene.moves]
        fine = sum(math.prod(view.size_px) for view in moving) <= _MOST_FINE_PIXELS
        self._canvas.draw()
        for view in self._views:
            if view not in moving:
                self._paint(view, 0.0)
        angles_deg = range(0, 360, 45) if turns else [0]
        for scene in {view.scene for view in moving}:
            sides = [view for view in moving if view.scene is scene]
            cameras = [view.turned_camera(deg) for view in sides for deg in angles_deg]
            self._renderer.skip_unseen_faces(scene, cameras)
        background = self._canvas.copy_from_bbox(self.figure.bbox)
        for time_ms, turn_deg in moments:
            self._canvas.restore_region(background)
            for view in moving:
                self._paint(view, time_ms, turn_deg if turns else None, fine)
            self._paint_time(time_ms)
            yield self._pixels

    @property
    def _pixels(self) -> Array:
        return np.asarray(self._canvas.buffer_rgba())

    def _reported(self, progress: Progress) -> Iterator[MapView]:
        for index, view in enumerate(self._views):
            progress(Update(DRAWING, 0.3 + 0.6 * index / len(self._views)))
            yield view

    def _paint(
        self, view: MapView, time_ms: float, turn_deg: float | None = None, fine: bool = True
    ) -> None:
        """Copies a view's image onto the pixels, which is much quicker than `imshow`."""
        image = view.render(self._renderer, time_ms, turn_deg, fine)
        (left, bottom), (width, height) = view.corner_px, view.size_px
        self._pixels[::-1][bottom : bottom + height, left : left + width] = image[::-1]
        for artist in view.overlay:
            self.figure.draw_artist(artist)

    def _paint_time(self, time_ms: float) -> None:
        for update in self._updaters:
            self.figure.draw_artist(update(time_ms))


def _compose(
    composition: Composition, scenes: list[dict[Cut | None, Scene]], sheet: Sheet
) -> tuple[Sheet, Block, MapGrid]:
    """Returns a sheet that has room for the maps, all that goes on it, and the maps' grid."""
    around = _surround(composition, sheet)
    above, below = around.above, around.below
    room_in = (sheet.height_in or _TALLEST_IN) - 2 * sheet.margin_in
    room_in -= stack([*above, *below], _GAP_IN).height_in + _GAP_IN
    cells = make_cells(composition, scenes, sheet)
    width_in = sheet.text_width_in - (around.beside_in and around.beside_in + _GAP_IN)
    grid = best_grid(composition, cells, sheet, width_in, room_in)
    is_cramped = grid.view_in < LEAST_VIEW_IN or around.beside.height_in > max(room_in, 0)
    if is_cramped and (roomier := _roomier(sheet)):
        return _compose(composition, scenes, roomier)
    if grid.view_in < _SMALLEST_VIEW_IN:
        raise InputError(
            f"The page has no room for {len(cells)} views in this layout. Choose other "
            "columns, fewer parts or a wider page."
        )
    maps = plot(grid.height_in, grid.draw)
    if around.beside_in:
        maps = side_by_side([maps, Block(0), around.beside], [width_in, _GAP_IN, around.beside_in])
    spare_in = 0 if sheet.height_in is None else round(room_in - maps.height_in, 4)
    # A report's spare height goes before its last line, and a movie's round its maps.
    if sheet.is_report:
        below[-1] = stack([Block(spare_in), below[-1]])
    else:
        maps = stack([Block(spare_in / 2), maps, Block(spare_in / 2)])
    return sheet, stack([*above, maps, *below], _GAP_IN), grid


def _surround(composition: Composition, sheet: Sheet) -> Surround:
    if not sheet.is_report:
        return figure.surround(composition, sheet)
    return (report if composition.plan is None else pacing_report).surround(composition, sheet)


def _roomier(sheet: Sheet) -> Sheet | None:
    """Returns a report with a lower ECG or a part less, or a movie with smaller type, if any."""
    if sheet.is_report:
        if sheet.tallest_ecg_mm > _LOW_ECG_MM:
            return replace(sheet, tallest_ecg_mm=_LOW_ECG_MM)
        spare = [part for part in ("opposite", "bullseye", "traces") if part in sheet.parts]
        return replace(sheet, parts=sheet.parts - {spare[0]}) if spare else None
    if sheet.height_in is None or sheet.width_in > 20:
        return None
    width_in, height_in = _SHRINK * sheet.width_in, _SHRINK * sheet.height_in
    return replace(sheet, width_in=width_in, height_in=height_in, dpi=sheet.dpi / _SHRINK)


@contextmanager
def open_page(
    composition: Composition, sheet: Sheet, renderer: OffscreenRenderer | None = None
) -> Iterator[Page]:
    """Lays out a page. A `renderer` that is kept open makes later pages quicker."""
    with matplotlib.rc_context(page_style(sheet.palette)), ExitStack() as contexts:
        renderer = renderer or contexts.enter_context(open_renderer())
        contexts.callback(renderer.clear)
        yield Page(composition, sheet, renderer)
