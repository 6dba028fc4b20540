"""One beat's 12 leads on ECG paper, true to scale in print."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from cardio_ib_app.render.ecg.sheet import BOX_MM, SPEEDS_MM_S, EcgSheet, Layout, lay_out
from cardio_ib_app.render.ecg.tracing import Tracing
from cardio_ib_app.render.page.blocks import LETTER_IN, Block, Updater
from cardio_ib_app.render.page.sheet import MM_PER_IN, Sheet
from cardio_ib_app.render.page.typography import (
    DOT,
    HEADING_PT,
    SMALL_PT,
    TEXT_PT,
    TINY_PT,
    TITLE_PT,
    text_width_in,
)
from cardio_ib_app.render.palette import ECG_GRID, QRS_LIMITS, Palette
from cardio_ib_app.render.wording import number

_TALLEST_IN_MOVIE_MM, _SPARE_MM = 40.0, 8.0
_CROPPED_MS = 470.0
"""A beat is cut off here if that puts its leads in fewer rows. Its T wave is all but over."""
_TICK_GAP_MM = 5.0
_HEADING_MM, _KEYS_MM = 2.6, 52.0
_GRID = ((1.0, 0.2, 0.22), (BOX_MM, 0.35, 0.55))
"""Each set of lines has its spacing in mm, its width in points and its opacity."""


def paper_block(
    tracing: Tracing, letter: str, title: str, label: str, width_in: float, page: Sheet
) -> Block:
    """Draws the tracing under its title, with a time cursor. `label` names its first signal."""
    width_mm, palette = width_in * MM_PER_IN, page.palette
    is_movie = page.height_in is not None and not page.is_report
    tallest_mm = _TALLEST_IN_MOVIE_MM if is_movie else page.tallest_ecg_mm
    sheet = _printed_sheet(tracing, (width_mm, tallest_mm))
    title_mm = LETTER_IN * MM_PER_IN * bool(letter)
    phrases = [title, *sheet.caption]

    def heading_mm() -> float:
        return title_mm + MM_PER_IN * text_width_in(DOT.join(phrases), HEADING_PT)

    # The scale stays whatever happens. The keys go under the paper if it leaves them no room.
    while len(phrases) > 2 and heading_mm() + _KEYS_MM > width_mm:
        phrases.pop()
    has_keys_below = heading_mm() + _KEYS_MM > width_mm
    if heading_mm() > width_mm:
        phrases[0] = "ECG"
    height_mm = sheet.size_mm[1] - 1.5 + 3.5 * has_keys_below

    def draw(figure: Figure, cell: SubplotSpec) -> list[Updater]:
        axes = figure.add_axes(cell.get_position(figure).bounds)
        axes.set(xlim=(0, width_mm), ylim=(height_mm, 0))
        axes.set_axis_off()
        _draw_grid(axes, width_mm, sheet.cells[-1].rows_mm[1])
        keys = _draw_signals(axes, sheet, palette)
        _draw_words(axes, sheet, palette)
        axes.text(0, _HEADING_MM, letter, size=TITLE_PT, weight="bold")
        axes.text(title_mm, _HEADING_MM, DOT.join(phrases), size=HEADING_PT)
        labels = [label, tracing.overlaid_label][: len(keys)]
        axes.legend(
            keys,
            labels,
            loc="lower right" if has_keys_below else "upper right",
            ncols=2,
            borderaxespad=2 / SMALL_PT,
        )
        (cursor,) = axes.plot([], [], color=palette.cursor, lw=0.55)
        return [partial(_move_cursor, sheet, cursor)]

    return Block(height_mm / MM_PER_IN, draw)


def _printed_sheet(tracing: Tracing, room_mm: tuple[float, float]) -> EcgSheet:
    """Returns the sheet with the fewest rows, and then the fastest paper and the longest beat."""
    sheets = (
        lay_out(each, Layout.BEAT, speed_mm_s, room_mm, spare_mm=_SPARE_MM)
        for speed_mm_s in reversed(SPEEDS_MM_S)
        for each in (tracing, tracing.until(_CROPPED_MS))
    )
    return min(sheets, key=lambda sheet: sheet.cells[-1].row)


def _draw_grid(axes: Axes, width_mm: float, bottom_mm: float) -> None:
    for step_mm, width_pt, opacity in _GRID:
        lines = [[(x, BOX_MM), (x, bottom_mm)] for x in np.arange(0, width_mm, step_mm)]
        lines += [[(0, y), (width_mm, y)] for y in np.arange(BOX_MM, bottom_mm + 0.1, step_mm)]
        grid = LineCollection(lines, colors=ECG_GRID, lw=width_pt, alpha=opacity, clip_on=False)
        axes.add_collection(grid, autolim=False)


def _draw_signals(axes: Axes, sheet: EcgSheet, palette: Palette) -> list[Line2D]:
    """Draws the pulses, the QRS and the leads, and returns a line of each kind for the keys."""
    for pulse_mm in sheet.pulses_mm():
        axes.plot(*pulse_mm.T, color=palette.measured, lw=0.6)
    shades, lines = [], []
    for cell in sheet.cells:
        onset_mm, end_mm = sheet.across_mm(cell, np.array([0, sheet.tracing.qrs_end_ms]))
        top_mm, bottom_mm = cell.rows_mm
        shades.append(
            [(onset_mm, top_mm), (end_mm, top_mm), (end_mm, bottom_mm), (onset_mm, bottom_mm)]
        )
        signals = (
            (cell.lead.signal_mv, palette.measured, 0.7),
            (cell.lead.overlaid_mv, palette.reprojected, 0.45),
        )
        across_mm = sheet.across_mm(cell, cell.time_ms)
        lines = [
            axes.plot(across_mm, sheet.down_mm(cell, signal_mv), color=colour, lw=width_pt)[0]
            for signal_mv, colour, width_pt in signals
            if signal_mv is not None
        ]
    axes.add_collection(PolyCollection(shades, fc=QRS_LIMITS, lw=0, alpha=0.13), autolim=False)
    return lines


def _draw_words(axes: Axes, sheet: EcgSheet, palette: Palette) -> None:
    """Names each lead just after its QRS, where the waves are low, and writes the times."""
    note = partial(axes.text, size=TINY_PT, color=palette.muted)
    for cell in sheet.cells:
        x_mm = float(sheet.across_mm(cell, min(sheet.tracing.qrs_end_ms, 160))) + 0.5
        y_mm = cell.rows_mm[0] + 2.8
        axes.text(x_mm, y_mm, cell.lead.name, size=TEXT_PT, weight="bold")
        note(x_mm, y_mm + 2.1, sheet.remark(cell))
        if cell.row == sheet.cells[-1].row:
            y_mm = cell.rows_mm[1] + 2.4
            for tick_ms in sheet.ticks_ms(cell, _TICK_GAP_MM):
                x_mm = float(sheet.across_mm(cell, tick_ms))
                note(x_mm, y_mm, number(tick_ms, 0), ha="center")
    if len(sheet.ticks_ms(sheet.cells[0], _TICK_GAP_MM)):
        note(2.5, sheet.cells[-1].rows_mm[1] + 2.4, "ms")


def _move_cursor(sheet: EcgSheet, cursor: Line2D, time_ms: float) -> Line2D:
    cells = [cell for cell in sheet.cells if cell.span_ms[0] <= time_ms <= cell.span_ms[1]]
    across_mm = np.repeat([sheet.across_mm(cell, time_ms) for cell in cells], 3)
    cursor.set_data(across_mm, np.ravel([(*cell.rows_mm, np.nan) for cell in cells]))
    return cursor
