"""The traces and the bull's-eye of an exported page, drawn with matplotlib."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from cardio_ib_app.render.ecg.traces import Traces, ticks_within
from cardio_ib_app.render.maps.bullseye import COMPASS, EXTENT, Sector
from cardio_ib_app.render.page.paper import SMALL_PT, Box, Paper, elided, text_width_in
from cardio_ib_app.signals.lead_names import counted

BULLSEYE_IN = 1.45
"""The height at which its numbers fit their segments."""
_OVERLAY_SLOTS = 2
"""The plot of all leads, in widths of a single lead's."""
_LEAST_SLOT_IN = 0.46
_Y_AXIS_IN, _X_AXIS_IN, _NAME_IN, _BETWEEN_IN = 0.34, 0.13, 0.14, 0.07


def shortened(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def trace_rows(traces: Traces, width_in: float) -> int:
    fitting = max(int((width_in - _Y_AXIS_IN) / _LEAST_SLOT_IN), _OVERLAY_SLOTS)
    return math.ceil((_OVERLAY_SLOTS + len(traces.singled_out)) / fitting)


def draw_traces(paper: Paper, box: Box, traces: Traces) -> list[Axes]:
    """All leads overlaid, then single leads, all on one scale."""
    palette, rows = paper.palette, trace_rows(traces, box.width)
    per_row = max(math.ceil((_OVERLAY_SLOTS + len(traces.singled_out)) / rows), _OVERLAY_SLOTS)
    slot_in, row_in = (box.width - _Y_AXIS_IN) / per_row, (box.height - _X_AXIS_IN) / rows
    drawn = []
    for slot, lead in [(0, None), *enumerate(traces.singled_out, _OVERLAY_SLOTS)]:
        row, column = divmod(slot, per_row)
        place = Box(
            box.left + _Y_AXIS_IN + column * slot_in,
            box.top + row * row_in + _NAME_IN,
            slot_in * (_OVERLAY_SLOTS if lead is None else 1) - _BETWEEN_IN,
            row_in - _NAME_IN - _X_AXIS_IN,
        )
        axes = paper.axes(place)
        axes.set(xlim=traces.time_ms[[0, -1]], ylim=traces.limits_mv)
        axes.axhline(0, color=palette.rule, linewidth=0.4)
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.set_xticks(_legible(traces.ticks_ms(4 if lead is None else 2), axes, place.width))
        axes.set_yticks(
            [] if column else ticks_within(*traces.limits_mv, 5 if place.height > 0.6 else 4)
        )
        axes.set_ylabel("" if column else "mV")
        axes.spines["left"].set_visible(not column)
        if lead is None:
            name = f"All {counted(len(traces.names), 'lead')}"
            width_pt = 0.25 if len(traces.names) > 20 else 0.5
            lines = [np.column_stack([traces.time_ms, lead_mv]) for lead_mv in traces.measured_mv]
            axes.add_collection(
                LineCollection(lines, colors=palette.measured, lw=width_pt, alpha=0.5)
            )
        else:
            name = traces.names[lead]
            axes.plot(traces.time_ms, traces.measured_mv[lead], palette.measured, lw=0.9)
            if traces.reprojected_mv is not None:
                axes.plot(traces.time_ms, traces.reprojected_mv[lead], palette.reprojected, lw=0.55)
        name, middle_in = elided(name, place.width, SMALL_PT), place.left + place.width / 2
        paper.text(middle_in, place.top - 0.06, name, ha="center", size=SMALL_PT)
        drawn.append(axes)
    paper.text(box.left + _Y_AXIS_IN, box.bottom - _X_AXIS_IN / 2, "Time, ms")
    lines_shown = {"re-projected": palette.reprojected} if traces.reprojected_mv is not None else {}
    right_in, down_in = box.right - _BETWEEN_IN, box.bottom - _X_AXIS_IN / 2
    for name, colour in (lines_shown | {"measured": palette.measured}).items():
        right_in -= text_width_in(name, SMALL_PT)
        paper.text(right_in, down_in, name, size=SMALL_PT)
        paper.add(Line2D([right_in - 0.15, right_in - 0.04], [down_in] * 2, color=colour, lw=0.9))
        right_in -= 0.27
    return drawn


def _legible(ticks_ms: tuple[float, ...], axes: Axes, width_in: float) -> list[float]:
    """Those whose labels have room, however many digits the clock has."""
    start_ms, end_ms = axes.get_xlim()
    kept: list[float] = []
    for tick_ms in ticks_ms:
        label_ms = text_width_in(f"{tick_ms:.0f}0", SMALL_PT) * (end_ms - start_ms) / width_in
        if tick_ms - (kept[-1] if kept else -np.inf) >= label_ms:
            kept.append(tick_ms)
    return kept


def draw_bullseye(paper: Paper, box: Box, sectors: list[Sector]) -> None:
    left, right, bottom, top = EXTENT
    radius_in = min(box.width / (right - left), box.height / (top - bottom))
    centre_in = np.array([box.left + box.width / 2 - radius_in * (left + right) / 2, box.top])
    centre_in[1] += radius_in * top

    def placed(points: Any) -> Any:
        return centre_in + radius_in * np.multiply(points, [1, -1])

    for sector in sectors:
        edge = paper.palette.background
        paper.add(Polygon(placed(sector.outline), facecolor=sector.colour, edgecolor=edge, lw=0.6))
        x_in, y_in = placed(sector.centre)
        paper.text(x_in, y_in, sector.text, color=sector.text_colour, ha="center", size=5)
    for name, place in COMPASS:
        x_in, y_in = placed(place)
        paper.text(x_in, y_in, name, color=paper.palette.muted, ha="center", size=SMALL_PT)
