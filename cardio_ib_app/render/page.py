"""The exported page: the four views, the traces and the bull's-eye."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render import plots
from cardio_ib_app.render.bullseye import BULLSEYES, leading_field, sectors
from cardio_ib_app.render.cameras import view_name
from cardio_ib_app.render.display import Display, result_label
from cardio_ib_app.render.footer import LINE_IN, SIZE_PT, footer_lines
from cardio_ib_app.render.offscreen import offscreen_plotter, photograph
from cardio_ib_app.render.palette import DARK, PAPER, Palette
from cardio_ib_app.render.scene import Scene
from cardio_ib_app.render.scenes import SCENES
from cardio_ib_app.render.wording import VERDICTS, number


@dataclass(frozen=True)
class Sheet:
    width_in: float
    height_in: float
    dpi: int
    palette: Palette
    sides: tuple[int, ...]
    """A row of views for each: 1 from the telling side, -1 from the opposite one."""
    grows: bool = False
    """Whether a long footer makes the sheet taller, rather than the views smaller."""


JOURNAL = Sheet(7.2, 6.2, 300, PAPER, sides=(1, -1), grows=True)
"""Two columns wide."""
FULL_HD = Sheet(9.6, 5.4, 200, DARK, sides=(1,))

MARGIN_IN = 0.16
VIEWS_TOP_IN = 0.62
VIEW_NAME_IN = 0.13
BELOW_VIEWS_IN = 1.98
"""For the colour bars and the traces."""


@dataclass(frozen=True, eq=False)
class MovingView:
    scene: Scene
    direction: Array
    left_px: int
    top_px: int
    marks: list[Artist]


def _style(palette: Palette) -> dict[Any, Any]:
    return {
        "font.size": 6,
        "text.parse_math": False,
        "text.color": palette.text,
        "figure.facecolor": palette.background,
        "axes.facecolor": "none",
        "axes.edgecolor": palette.muted,
        "axes.labelcolor": palette.muted,
        "axes.labelpad": 1.5,
        "axes.linewidth": 0.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        **{f"{axis}tick.color": palette.muted for axis in "xy"},
        **{f"{axis}tick.major.{part}": size
           for axis in "xy" for part, size in (("width", 0.5), ("size", 2), ("pad", 1.5))},
    }  # fmt: skip


class Page:
    """Lays itself out in inches from the top left. `frame` redraws only what moves."""

    def __init__(self, display: Display, sheet: Sheet, plotters: ExitStack) -> None:
        self._footer = footer_lines(display, sheet.width_in - 2 * MARGIN_IN, sheet.palette)
        footer_in = LINE_IN * (len(self._footer) + 1)
        if sheet.grows:
            sheet = replace(sheet, height_in=sheet.height_in + max(footer_in - 4 * LINE_IN, 0))
        self._display, self._sheet = display, sheet
        self.figure = Figure((sheet.width_in, sheet.height_in), sheet.dpi)
        self._canvas = FigureCanvasAgg(self.figure)
        self._column_in = (sheet.width_in - 2 * MARGIN_IN) / len(SCENES)
        self._views_end_in = sheet.height_in - BELOW_VIEWS_IN - footer_in
        self._moving: list[MovingView] = []
        self._write_margins()
        self._clock = self._text(sheet.width_in - MARGIN_IN, 0.2, "", size=9, ha="right")
        self._clock.set(color=sheet.palette.cursor, weight="bold", animated=True)
        view_in = (self._views_end_in - VIEWS_TOP_IN) / len(sheet.sides) - VIEW_NAME_IN
        size_px = round(0.96 * self._column_in * sheet.dpi), round(view_in * sheet.dpi)
        for column, make_scene in enumerate(SCENES.values()):
            plotter = plotters.enter_context(offscreen_plotter(size_px, sheet.palette.background))
            self._draw_column(column, make_scene(plotter, display, sheet.dpi / 200), size_px)
        self._cursors = self._draw_lower_row()
        self._canvas.draw()
        self._still = self._canvas.copy_from_bbox(self.figure.bbox)

    def frame(self, time_ms: float) -> Array:
        """The page at one instant, as rows × columns × RGB."""
        self._canvas.restore_region(self._still)
        pixels = np.asarray(self._canvas.buffer_rgba())
        self._clock.set_text(number(time_ms, 0, "ms"))
        for cursor in self._cursors:
            cursor.set_xdata([time_ms, time_ms])
        for view in self._moving:
            view.scene.show_time(time_ms)
            image = photograph(view.scene, view.direction)
            rows, columns, _ = image.shape
            pixels[view.top_px :, view.left_px :][:rows, :columns, :3] = image
        marks = [mark for view in self._moving for mark in view.marks]
        for artist in (self._clock, *self._cursors, *marks):
            self.figure.draw_artist(artist)
        return pixels[..., :3].copy()

    def _text(self, left_in: float, down_in: float, text: str, **style: Any) -> Any:
        place = left_in / self._sheet.width_in, 1 - down_in / self._sheet.height_in
        return self.figure.text(*place, text, va="center", **style)

    def _axes(self, left_in: float, top_in: float, width_in: float, height_in: float) -> Axes:
        across, down = self._sheet.width_in, self._sheet.height_in
        return self.figure.add_axes(
            (left_in / across, 1 - (top_in + height_in) / down, width_in / across, height_in / down)
        )

    def _heading(self, index: int, left_in: float, down_in: float, title: str) -> None:
        self._text(left_in, down_in, ascii_lowercase[index], size=8, weight="bold")
        self._text(left_in + 0.13, down_in, title, size=7)

    def _write_margins(self) -> None:
        display, sheet = self._display, self._sheet
        names = [display.case.recording.name, f"anatomy: {display.case.anatomy.name}"]
        if display.result is not None:
            names.insert(0, result_label(display.result))
        title = "  ·  ".join(plots.shortened(name, 34) for name in names)
        self._text(MARGIN_IN, 0.2, title, size=8, weight="bold")
        for row, (line, colour) in enumerate(reversed(self._footer)):
            down_in = sheet.height_in - 0.13 - LINE_IN * row
            self._text(MARGIN_IN, down_in, line, size=SIZE_PT, color=colour)
        if display.summary is not None and (trust := display.summary.trust) is not None:
            verdict = f"Trust: {VERDICTS[trust.verdict].lower()}"
            stamp = self._text(sheet.width_in - MARGIN_IN, sheet.height_in - 0.13, verdict)
            colour = sheet.palette.reprojected if trust.flagged else sheet.palette.muted
            stamp.set(ha="right", color=colour, weight="bold")

    def _draw_column(self, column: int, scene: Scene, size_px: tuple[int, int]) -> None:
        dpi, palette = self._sheet.dpi, self._sheet.palette
        left_in = MARGIN_IN + column * self._column_in
        width_in, height_in = size_px[0] / dpi, size_px[1] / dpi
        self._heading(column, left_in, VIEWS_TOP_IN - 0.14, scene.title)
        if scene.absence is not None:
            box = self._axes(left_in, VIEWS_TOP_IN, width_in, self._views_end_in - VIEWS_TOP_IN)
            plots.draw_absence(box, scene.absence, palette)
            return
        for row, direction in enumerate(side * scene.direction for side in self._sheet.sides):
            top_in = VIEWS_TOP_IN + row * (height_in + VIEW_NAME_IN)
            axes = self._axes(left_in, top_in, width_in, height_in)
            axes.imshow(photograph(scene, direction), extent=(0, 1, 0, 1), aspect="auto")
            axes.set(xlim=(0, 1), ylim=(0, 1))
            axes.set_axis_off()
            marks = plots.draw_marks(axes, scene.marks(width_in / height_in))
            name = view_name(self._display.case.anatomy.body_axes, direction)
            middle_in, below_in = left_in + width_in / 2, top_in + height_in + 0.05
            self._text(middle_in, below_in, name, ha="center", size=5.5, color=palette.muted)
            if scene.moves:
                corner_px = round(left_in * dpi), round(top_in * dpi)
                self._moving.append(MovingView(scene, direction, *corner_px, marks))
                axes.set_visible(False)
        if scene.scale is not None:
            bar = self._axes(left_in + 0.17, self._views_end_in + 0.06, width_in - 0.5, 0.07)
            plots.draw_scale(bar, scene.scale)
        keys = self._axes(left_in, self._views_end_in + 0.27, width_in, 0.24)
        plots.draw_keys(keys, scene.keys, palette)

    def _draw_lower_row(self) -> list[Any]:
        display, palette = self._display, self._sheet.palette
        heading_in = self._views_end_in + 0.62
        top_in, height_in = heading_in + 0.12, 0.86
        self._heading(len(SCENES), MARGIN_IN, heading_in, "ECG")
        left_in = MARGIN_IN + 0.3
        width_in = (len(SCENES) - 1) * self._column_in - 0.4
        cursors = plots.draw_traces(
            self._axes(left_in, top_in, width_in, height_in), display.traces, palette
        )
        field, left_in = leading_field(display), MARGIN_IN + (len(SCENES) - 1) * self._column_in
        self._heading(len(SCENES) + 1, left_in, heading_in, f"Segments: {BULLSEYES[field].lower()}")
        axes = self._axes(left_in, top_in - 0.04, 0.96 * self._column_in, height_in + 0.3)
        plots.draw_bullseye(axes, sectors(display, field), palette)
        return cursors


@contextmanager
def open_page(display: Display, sheet: Sheet) -> Iterator[Page]:
    with matplotlib.rc_context(_style(sheet.palette)), ExitStack() as plotters:
        yield Page(display, sheet, plotters)
