"""The ECG's traces and the bull's-eye, as blocks of an exported page."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from cardio_ib_app.analysis.pacing_plan import PacingPlan
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.traces import Traces, padded_limits, ticks_within
from cardio_ib_app.render.ecg.tracing import beat_tracing
from cardio_ib_app.render.maps.bullseye import (
    BULLSEYES,
    COMPASS,
    EXTENT,
    bullseye_title,
    default_bullseye_field,
    sectors,
)
from cardio_ib_app.render.page.blocks import (
    LETTER_IN,
    Block,
    Updater,
    add_letter,
    plot,
    plot_grid,
    side_by_side,
    stack,
)
from cardio_ib_app.render.page.ecg_paper import paper_block
from cardio_ib_app.render.page.notices import result_suffix
from cardio_ib_app.render.page.sheet import Sheet
from cardio_ib_app.render.page.typography import HEADING_PT, SMALL_PT, TINY_PT, elided, label_step
from cardio_ib_app.render.palette import Palette
from cardio_ib_app.render.wording import number
from cardio_ib_app.signals.lead_names import counted

_SIDE_BY_SIDE_IN = 5.0
BULLSEYE_WIDTH_IN, _BULLSEYE_HEIGHT_IN = 1.7, 1.62
"""At this size its numbers fit their segments."""
_OVERLAY_COLUMNS = 2
"""The plot of all leads is as wide as this many single leads."""
_LEAST_COLUMN_IN, _Y_AXIS_IN, _GAP_IN = 0.46, 0.34, 0.07


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    signals_mv: Array | None = None
    """These are on the beat's own leads and times. None stands for the measured beat."""


def plots_block(composition: Composition, sheet: Sheet) -> Block:
    """Returns the traces and the bull's-eye that the sheet asks for, side by side if they fit."""
    display, suffix, palette = composition.display, result_suffix(composition), sheet.palette
    letters = map(composition.letter, count(len(composition.panels)))
    plan = composition.plan
    has_bullseye = "bullseye" in sheet.parts and display.summary is not None and plan is None
    is_wide = has_bullseye and "traces" in sheet.parts and sheet.text_width_in >= _SIDE_BY_SIDE_IN
    traces_in = sheet.text_width_in - (BULLSEYE_WIDTH_IN + 0.1 if is_wide else 0)
    blocks = []
    if "traces" in sheet.parts:
        title = elided(f"ECG{suffix}", traces_in - LETTER_IN, HEADING_PT)
        # A vest's own leads say more than the twelve that could be derived from it.
        if display.case.beat.leads.unipolar and plan is None:
            blocks.append(traces_block(display.traces, next(letters), title, traces_in, palette))
        else:
            curves = paced_curves(plan) if plan else fitted_curves(display)
            blocks.append(ecg_block(display, curves, title, sheet, next(letters), traces_in))
    if has_bullseye:
        field = default_bullseye_field(display)
        width_in = BULLSEYE_WIDTH_IN if is_wide else sheet.text_width_in
        blocks.append(bullseye_block(composition, field, next(letters), width_in, sheet))
    if not is_wide:
        return stack(blocks, gap_in=0.1)
    traces = blocks[0]
    if display.case.beat.leads.unipolar:
        traces = replace(traces, height_in=max(block.height_in for block in blocks))
    return side_by_side([traces, Block(0), blocks[1]], [traces_in, 0.1, BULLSEYE_WIDTH_IN])


def fitted_curves(display: Display) -> list[Curve]:
    """Returns the measured beat, and the re-projected one if the result has it."""
    found = [display.result] if isinstance(display.result, Reconstruction) else []
    return [Curve("measured"), *(Curve("re-projected", each.reprojected_mv) for each in found)]


def paced_curves(plan: PacingPlan) -> list[Curve]:
    """Returns the beat that pacing is compared with, and the paced one if a lead is placed."""
    first = (
        Curve("measured") if plan.is_pace_map else Curve("before, as fitted", plan.before.ecg_mv)
    )
    return [first, Curve("paced, as predicted", plan.after.ecg_mv)] if plan.leads else [first]


def ecg_block(
    display: Display,
    curves: list[Curve],
    title: str,
    sheet: Sheet,
    letter: str = "",
    width_in: float | None = None,
) -> Block:
    """Draws a curve, and any second one over it. A case without standard leads gets plots."""
    beat, width_in, palette = display.case.beat, width_in or sheet.text_width_in, sheet.palette
    first, last = curves[0], curves[-1]
    overlaid_mv = None if last is first else last.signals_mv
    if tracing := beat_tracing(display.case, overlaid_mv, last.label, first.signals_mv):
        return paper_block(tracing, letter, title, first.label, width_in, sheet)
    rows_mv = [
        beat.leads.referenced(beat.signals_mv if each.signals_mv is None else each.signals_mv)
        for each in curves
    ]
    traces = replace(
        display.traces,
        measured_mv=rows_mv[0],
        reprojected_mv=None if last is first else rows_mv[1],
        limits_mv=padded_limits(np.array(rows_mv)),
    )
    return traces_block(traces, letter, title, width_in, palette, (first.label, last.label))


def traces_block(
    traces: Traces,
    letter: str,
    title: str,
    width_in: float,
    palette: Palette,
    labels: tuple[str, str] = ("measured", "re-projected"),
) -> Block:
    """Plots all the leads overlaid, and then single leads, on one scale and with a time cursor."""
    slots = _OVERLAY_COLUMNS + len(traces.separate_leads)
    rows = math.ceil(slots / max((width_in - _Y_AXIS_IN) // _LEAST_COLUMN_IN, _OVERLAY_COLUMNS))
    columns = max(math.ceil(slots / rows), _OVERLAY_COLUMNS)
    column_in = (width_in - _Y_AXIS_IN + _GAP_IN) / columns

    def draw(area: SubFigure) -> list[Updater]:
        add_letter(area, area.suptitle(title, x=0, ha="left", size=HEADING_PT), letter)
        grid = plot_grid(area, rows, columns, _GAP_IN, _GAP_IN)
        updaters: list[Updater] = []
        for index, lead in [(0, None), *enumerate(traces.separate_leads, _OVERLAY_COLUMNS)]:
            span = _OVERLAY_COLUMNS if lead is None else 1
            axes = area.add_subplot(grid[index : index + span])
            _draw_leads(axes, traces, lead, span * column_in - _GAP_IN, palette)
            if index % columns:
                axes.set_yticks([])
                axes.spines["left"].set_visible(False)
            else:
                axes.set(yticks=ticks_within(*traces.limits_mv, 5 if rows == 1 else 4), ylabel="mV")
            cursor = axes.axvline(np.nan, color=palette.cursor, lw=0.55)
            updaters.append(partial(_move_cursor, cursor))
        area.supxlabel("Time, ms", x=_Y_AXIS_IN / width_in, ha="left", size="medium")
        lines = axes.get_legend_handles_labels()[0]
        area.legend(
            lines, labels[: len(lines)], loc="outside lower right", ncols=2, borderaxespad=0.2
        )
        return updaters

    return plot(0.45 + 0.78 * rows, draw)


def _draw_leads(
    axes: Axes, traces: Traces, lead: int | None, width_in: float, palette: Palette
) -> None:
    """Plots one lead with its re-projection, or all the measured ones if `lead` is None."""
    time_ms = traces.time_ms
    axes.set(xlim=time_ms[[0, -1]], ylim=traces.limits_mv)
    axes.axhline(0, color=palette.rule, lw=0.4)
    # The last label stays clear of the next plot's first.
    last_ms = time_ms[-1] - 0.15 * np.ptp(time_ms)
    ticks_ms = ticks_within(time_ms[0], last_ms, 5 if lead is None else 3)
    labels = [number(tick_ms, 0) for tick_ms in ticks_ms]
    step = label_step([tick_ms * width_in / np.ptp(time_ms) for tick_ms in ticks_ms], labels)
    axes.set_xticks(ticks_ms[::step], labels[::step])
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    if lead is None:
        name = f"All {counted(len(traces.names), 'lead')}"
        lines = [np.column_stack([time_ms, lead_mv]) for lead_mv in traces.measured_mv]
        width_pt = 0.25 if len(lines) > 20 else 0.5
        axes.add_collection(LineCollection(lines, colors=palette.measured, lw=width_pt, alpha=0.5))
    else:
        name = traces.names[lead]
        axes.plot(time_ms, traces.measured_mv[lead], palette.measured, lw=0.9, label="measured")
        if (fit_mv := traces.reprojected_mv) is not None:
            axes.plot(time_ms, fit_mv[lead], palette.reprojected, lw=0.55, label="re-projected")
    axes.set_title(elided(name, width_in, SMALL_PT), size=SMALL_PT)


def _move_cursor(cursor: Line2D, time_ms: float) -> Line2D:
    cursor.set_xdata([time_ms, time_ms])
    return cursor


def bullseye_block(
    composition: Composition, field: str, letter: str, width_in: float, sheet: Sheet
) -> Block:
    """Returns a field's bull's-eye. It has no colour bar, so it takes its map's scale."""
    display, suffix, palette = composition.display, result_suffix(composition), sheet.palette
    title = bullseye_title(display, field)
    # The longest title leaves no room for the word.
    is_short = title in BULLSEYES.values() and not suffix
    title = f"Segments: {title.lower()}" if is_short else title + suffix
    title = elided(title, width_in - LETTER_IN, HEADING_PT)
    times_ms = display.activation_ms if field == "activation_ms" else None
    scales = (panel.map.scale for panel in composition.panels if panel.map.values is times_ms)
    segments = sectors(display, field, composition.view.colour_blind, next(scales, None))
    outlines, colours = [each.outline for each in segments], [each.colour for each in segments]
    labels = [(each.centre, each.text, each.text_colour, TINY_PT) for each in segments]
    labels += [(np.array(place), name, palette.muted, SMALL_PT) for name, place in COMPASS]

    def draw(area: SubFigure) -> None:
        add_letter(area, area.suptitle(title, x=0, ha="left", size=HEADING_PT), letter)
        axes = area.add_subplot(xlim=EXTENT[:2], ylim=EXTENT[2:], aspect="equal")
        axes.set_axis_off()
        axes.add_collection(PolyCollection(outlines, fc=colours, ec=palette.background, lw=0.6))
        for (x, y), text, colour, size_pt in labels:
            label = axes.text(x, y, text, ha="center", va="center_baseline", in_layout=False)
            label.set(color=colour, size=size_pt)

    return plot(_BULLSEYE_HEIGHT_IN, draw)
