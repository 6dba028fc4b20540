"""One beat's 12 leads in a row on ECG paper, true to scale in print."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.sheet import BOX_MM, MM_PER_MV, PULSE_MM
from cardio_ib_app.render.ecg.traces import padded_limits
from cardio_ib_app.render.ecg.twelve_leads import StandardLead, twelve_leads
from cardio_ib_app.render.page.blocks import Block
from cardio_ib_app.render.page.plots import traces_block
from cardio_ib_app.render.page.sheet import MM_PER_IN, Sheet
from cardio_ib_app.render.page.typography import DOT, HEADING_PT, SMALL_PT, TINY_PT
from cardio_ib_app.render.palette import ECG_GRID
from cardio_ib_app.signals.lead_names import TWELVE_LEADS

_HEADING_MM, _MARGIN_MM, _GAP_MM = 4.0, 10.0, 1.0
_BEFORE_QRS_MS = 60.0
_SPEEDS_MM_S = (100, 50, 25)
_TALLEST_MM = 55.0
"""Waves that span more than this are drawn at half the gain or less, as a recorder would."""
_GRID = ((1.0, 0.2, 0.22), (BOX_MM, 0.35, 0.55))
"""Each set of lines has its spacing in mm, its width in points and its opacity."""


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    signals_mv: Array | None = None
    """These are on the beat's own leads and times. None stands for the measured beat."""


def ecg_block(display: Display, curves: list[Curve], title: str, sheet: Sheet) -> Block:
    """Draws one curve or two, overlaid. A case without standard leads gets plots of its own."""
    beat, (leads, source) = display.case.beat, twelve_leads(display.case)
    if not leads:
        rows_mv = [
            beat.leads.referenced(beat.signals_mv if each.signals_mv is None else each.signals_mv)
            for each in curves
        ]
        traces = replace(
            display.traces,
            measured_mv=rows_mv[0],
            reprojected_mv=rows_mv[1] if len(curves) > 1 else None,
            limits_mv=padded_limits(np.array(rows_mv)),
        )
        labels = curves[0].label, curves[-1].label
        return traces_block(traces, "", title, sheet.text_width_in, sheet.palette, labels)

    width_mm = sheet.text_width_in * MM_PER_IN
    pitch_mm = (width_mm - _MARGIN_MM) / len(TWELVE_LEADS)
    time_ms = beat.time_from_onset_ms
    time_s = (time_ms - max(time_ms[0], -_BEFORE_QRS_MS)) / 1000
    fitting = (speed for speed in _SPEEDS_MM_S if speed * time_s[-1] <= pitch_mm - _GAP_MM)
    speed_mm_s = next(fitting, _SPEEDS_MM_S[-1])
    shown = (time_s >= 0) & (speed_mm_s * time_s <= pitch_mm - _GAP_MM)

    def signal_mv(lead: StandardLead | None, curve: Curve) -> Array:
        if lead is not None and curve.signals_mv is None:
            return lead.beat_mv[shown]
        if lead is None or lead.from_beat is None or curve.signals_mv is None:
            return np.full(shown.sum(), np.nan)
        return np.asarray(lead.from_beat @ beat.leads.referenced(curve.signals_mv)[:, shown])

    curves_mv = np.array([[signal_mv(leads.get(n), each) for n in TWELVE_LEADS] for each in curves])
    low_mv, high_mv = np.nanmin(curves_mv, initial=0), np.nanmax(curves_mv, initial=0)
    gain_mm_mv = MM_PER_MV
    while gain_mm_mv * (high_mv - low_mv) > _TALLEST_MM:
        gain_mm_mv /= 2
    # The leads' names take a row of boxes above the waves.
    top_mm = BOX_MM * (np.ceil(gain_mm_mv * max(high_mv, 1) / BOX_MM) + 1)
    bottom_mm = BOX_MM * np.floor((gain_mm_mv * low_mv - 1) / BOX_MM)
    heading = DOT.join(filter(None, [title, f"{speed_mm_s} mm/s, {gain_mm_mv:g} mm/mV", source]))
    lefts_mm = _MARGIN_MM + pitch_mm * np.arange(len(TWELVE_LEADS))
    palette = sheet.palette

    def draw(figure: Figure, cell: SubplotSpec) -> None:
        axes = figure.add_axes(cell.get_position(figure).bounds)
        axes.set(xlim=(0, width_mm), ylim=(bottom_mm, top_mm + _HEADING_MM))
        axes.set_axis_off()
        _draw_grid(axes, width_mm, bottom_mm, top_mm)
        axes.plot(*(PULSE_MM * [1, -gain_mm_mv / MM_PER_MV]).T, color=palette.measured, lw=0.6)
        across_mm, keys = lefts_mm[:, None] + speed_mm_s * time_s[shown], []
        styles = (palette.measured, 0.7), (palette.reprojected, 0.45)
        for curve, leads_mv, (colour, width_pt) in zip(curves, curves_mv, styles, strict=False):
            axes.plot(across_mm.T, gain_mm_mv * leads_mv.T, color=colour, lw=width_pt)
            keys.append(Line2D([], [], color=colour, lw=1, label=curve.label))
        for name, left_mm in zip(TWELVE_LEADS, lefts_mm, strict=True):
            label = axes.text(left_mm, top_mm - 3, name, size=HEADING_PT, weight="bold")
            remark = leads[name].remark if name in leads else "absent"
            # The heading says so already if they are all derived.
            if remark and not (source and remark == "derived"):
                axes.annotate(remark, (0, 0), (0, -1), label, "offset points", va="top").set(
                    size=TINY_PT, color=palette.muted
                )
        axes.text(0, top_mm + 1.3, heading, size=HEADING_PT)
        axes.legend(handles=keys, loc="upper right", ncols=2, borderaxespad=2 / SMALL_PT)

    return Block((top_mm + _HEADING_MM - bottom_mm) / MM_PER_IN, draw)


def _draw_grid(axes: Axes, width_mm: float, bottom_mm: float, top_mm: float) -> None:
    for step_mm, width_pt, opacity in _GRID:
        lines = [[(x, bottom_mm), (x, top_mm)] for x in np.arange(0, width_mm, step_mm)]
        lines += [[(0, y), (width_mm, y)] for y in np.arange(bottom_mm, top_mm + 0.1, step_mm)]
        grid = LineCollection(lines, colors=ECG_GRID, lw=width_pt, alpha=opacity, clip_on=False)
        axes.add_collection(grid, autolim=False)
