"""An exported page: a composition's views, and the traces, bull's-eye and text round them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.page import footer, report
from cardio_ib_app.render.page.arrangement import LEAST_VIEW_IN, Arrangement, Cell, arrange
from cardio_ib_app.render.page.footer import letter
from cardio_ib_app.render.page.lower_row import lower_blocks
from cardio_ib_app.render.page.panels import Panels, Placer, Shot
from cardio_ib_app.render.page.paper import Block, Box, Paper, paper_style
from cardio_ib_app.render.page.sheet import MM_PER_IN, Sheet
from cardio_ib_app.render.scene.offscreen import Studio, open_studio
from cardio_ib_app.render.wording import RESEARCH_ONLY, number

TALLEST_IN = 240 / MM_PER_IN
"""About the most that a journal's page takes."""
_BETWEEN_IN = 0.1
_SHRINK = 1.12
_SMALLEST_VIEW_IN = 0.3
_MOST_FINE_PIXELS = 420_000
"""Software OpenGL multisamples this many in about a tenth of a second."""
DRAWING = "Drawing the figure"


class Page:
    """Use it once: for a `picture`, to `save` it, or for `frames`."""

    def __init__(self, composition: Composition, sheet: Sheet, studio: Studio) -> None:
        studio.plotter.set_background(sheet.palette.background)
        panels, cut = composition.panels, composition.view.cut
        cells = [
            Cell(
                studio.add(panel, cut, max(sheet.dpi / 200, 0.6)),
                letter(composition, index),
                panel.map.per_frame,
                panel.map.is_gap,
            )
            for index, panel in enumerate(panels)
        ]
        self._traces: list[Axes] = []
        sheet, above, layout, below = self._fit(composition, sheet, cells)
        margin_in, blocks = sheet.margin_in, [*above, Block(layout.height_in), *below]
        height_in = _stacked_in(blocks) - _BETWEEN_IN + 2 * margin_in
        spare_in = 0.0 if sheet.height_in is None else sheet.height_in - height_in
        self._sheet = sheet
        size_in = sheet.width_in, round((height_in + spare_in) * sheet.dpi) / sheet.dpi
        self.paper = Paper(*size_in, sheet.dpi, sheet.palette)
        self._canvas = FigureCanvasAgg(self.paper.figure)
        # A movie's spare height goes round its views, and a report's before its last line.
        gaps = [len(blocks) - 1] if sheet.is_report else [len(above), len(above) + 1]
        top_in = margin_in
        for index, block in enumerate(blocks):
            top_in += spare_in / len(gaps) * (index in gaps)
            box = Box(margin_in, top_in, sheet.text_width_in, block.height_in)
            block.draw(self.paper, box)
            if index == len(above):
                self._panels = Panels(self.paper, box, layout, composition, studio)
            top_in += block.height_in + _BETWEEN_IN

    @property
    def size_in(self) -> tuple[float, float]:
        width_in, height_in = self.paper.figure.get_size_inches()
        return float(width_in), float(height_in)

    def picture(self, time_ms: float, progress: Progress = silent) -> Array:
        """Rows × columns × RGBA."""
        self._canvas.draw()
        with self._painting():
            self._draw_instant(self._paste, time_ms, progress)
        return self._pixels

    def save(self, path: Path, time_ms: float, title: str, progress: Progress = silent) -> None:
        """As SVG or PDF, in which only the 3-D views are images."""
        self._draw_instant(self._embed, time_ms, progress)
        kind = path.suffix.lower()[1:]
        about = {"Title": title, "Creator": "CardioIB"}
        about["Subject" if kind == "pdf" else "Description"] = RESEARCH_ONLY
        self.paper.figure.savefig(path, format=kind, dpi=self._sheet.dpi, metadata=about)

    def frames(self, moments: Iterable[tuple[float, float]], turns: bool) -> Iterator[Array]:
        """The page at each time and angle, in one buffer. Only what moves is drawn again."""
        moving = [shot for shot in self._panels.shots if turns or shot.scene.moves]
        moving_in2 = sum(shot.box.width * shot.box.height for shot in moving)
        fine = moving_in2 * self._sheet.dpi**2 <= _MOST_FINE_PIXELS
        self._canvas.draw()
        with self._painting():
            for shot in self._panels.shots:
                if shot not in moving:
                    self._panels.draw_shot(shot, self._paste, 0.0)
        for scene in {shot.scene for shot in moving}:
            self._panels.rehearse(scene, turns)
        still = self._canvas.copy_from_bbox(self.paper.figure.bbox)
        for time_ms, turn_deg in moments:
            self._canvas.restore_region(still)
            with self._painting():
                for shot in moving:
                    turn = turn_deg if turns else None
                    self._panels.draw_shot(shot, self._paste, time_ms, turn, fine)
                self._draw_time(time_ms)
                self._draw_clock(time_ms)
            yield self._pixels

    def _fit(
        self, composition: Composition, sheet: Sheet, cells: list[Cell]
    ) -> tuple[Sheet, list[Block], Arrangement, list[Block]]:
        """The sheet that has room, and what goes above the views and below them."""
        width_in = sheet.text_width_in
        above, below = (report if sheet.is_report else footer).text_blocks(composition, sheet)
        lower = lower_blocks(composition, sheet, self._traces.extend)
        below = [*lower, *below]
        room_in = (sheet.height_in or TALLEST_IN) - 2 * sheet.margin_in - _stacked_in(above + below)
        is_grid = len(footer.results(composition)) > 1
        layout = arrange(
            cells,
            2 if "opposite" in sheet.parts else 1,
            (width_in, room_in),
            sheet.height_in is not None,
            sheet.columns,
            composition.columns if is_grid else None,
        )
        if layout.view_in < LEAST_VIEW_IN and (roomier := _roomier(sheet)):
            return self._fit(composition, roomier, cells)
        if sheet.height_in is None:
            least_in = min(LEAST_VIEW_IN, layout.side_in)
            layout = replace(layout, view_height_in=max(layout.view_height_in, least_in))
        if layout.view_in < _SMALLEST_VIEW_IN:
            raise InputError(
                f"The page has no room for {len(cells)} views in this layout. Choose other "
                "columns, fewer parts or a wider page."
            )
        return sheet, above, layout, below

    def _draw_instant(self, place: Placer, time_ms: float, progress: Progress) -> None:
        shots: list[Shot] = self._panels.shots
        for index, shot in enumerate(shots):
            progress(Update(DRAWING, 0.3 + 0.6 * index / len(shots)))
            self._panels.draw_shot(shot, place, time_ms)
        if any(shot.scene.moves for shot in shots):
            self._draw_time(time_ms)

    def _draw_time(self, time_ms: float) -> None:
        self._panels.draw_following_bars()
        for axes in self._traces:
            start_ms, end_ms = axes.get_xlim()
            if start_ms <= time_ms <= end_ms:
                cursor = Line2D([time_ms] * 2, [0, 1], color=self._sheet.palette.cursor, lw=0.55)
                cursor.set_transform(axes.get_xaxis_transform())
                self.paper.figure.add_artist(cursor)

    def _draw_clock(self, time_ms: float) -> None:
        sheet = self._sheet
        if "title" in sheet.parts:
            place_in = sheet.width_in - sheet.margin_in, sheet.margin_in + 0.075
            text, colour = number(time_ms, 0, "ms"), sheet.palette.cursor
            self.paper.text(*place_in, text, size=9, ha="right", weight="bold", color=colour)

    @property
    def _pixels(self) -> Array:
        return np.asarray(self._canvas.buffer_rgba())

    @contextmanager
    def _painting(self) -> Iterator[None]:
        """What is added meanwhile goes onto the pixels, and does not stay in the figure."""
        figure, count = self.paper.figure, len(self.paper.figure.artists)
        yield
        for artist in sorted(figure.artists[count:], key=lambda it: it.get_zorder()):
            figure.draw_artist(artist)
            artist.remove()

    def _paste(self, box: Box, image: Array) -> None:
        top_px, left_px = round(box.top * self._sheet.dpi), round(box.left * self._sheet.dpi)
        self._pixels[top_px:, left_px:][: image.shape[0], : image.shape[1]] = image

    def _embed(self, box: Box, image: Array) -> None:
        axes = self.paper.axes(box)
        axes.set_axis_off()
        axes.imshow(image[..., :3], interpolation="none", aspect="auto", origin="upper")


def _stacked_in(blocks: list[Block]) -> float:
    return sum(block.height_in + _BETWEEN_IN for block in blocks)


def _roomier(sheet: Sheet) -> Sheet | None:
    """A report gives up a part, and a movie takes smaller type. A figure just grows taller."""
    if sheet.is_report:
        spare = [part for part in ("opposite", "bullseye", "traces") if part in sheet.parts]
        return replace(sheet, parts=sheet.parts - {spare[0]}) if spare else None
    if sheet.height_in is None or sheet.width_in > 20:
        return None
    width_in, height_in = _SHRINK * sheet.width_in, _SHRINK * sheet.height_in
    return replace(sheet, width_in=width_in, height_in=height_in, dpi=sheet.dpi / _SHRINK)


@contextmanager
def open_page(
    composition: Composition, sheet: Sheet, studio: Studio | None = None
) -> Iterator[Page]:
    """A `studio` that is kept open makes later pages quicker."""
    with matplotlib.rc_context(paper_style(sheet.palette)), ExitStack() as stack:
        studio = studio or stack.enter_context(open_studio())
        stack.callback(studio.clear)
        yield Page(composition, sheet, studio)
