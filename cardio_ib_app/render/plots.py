"""The flat parts of an exported page, drawn with matplotlib."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from cardio_ib_app.render.bullseye import COMPASS, EXTENT, Sector
from cardio_ib_app.render.palette import INK, Palette
from cardio_ib_app.render.scales import Scale
from cardio_ib_app.render.scene import Key, Mark
from cardio_ib_app.render.traces import Traces

OVERLAY_WIDTH = 2.2
"""The plot of all leads, in widths of a single lead's."""
DIGIT_PT = 3.2
"""The width of a digit in a tick's label."""
CHIP = {"boxstyle": "round,pad=0.2", "facecolor": INK, "edgecolor": "none", "alpha": 0.55}


def shortened(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def _halo(colour: str, width_pt: float) -> list[Any]:
    return [patheffects.withStroke(linewidth=width_pt, foreground=colour)]


def _symbol(key: Key, edge: str) -> Line2D:
    styles: dict[str, dict[str, Any]] = {
        "line": {"linestyle": "-", "linewidth": 1.0, "path_effects": _halo(edge, 1.7)},
        "patch": {"marker": "s", "markersize": 4.5, "markeredgewidth": 0},
        "dot": {"marker": "o", "markersize": 2.5, "markeredgecolor": edge},
        "star": {"marker": "*", "markersize": 8, "markeredgecolor": INK},
        "ring": {
            "marker": "o",
            "markersize": 7,
            "markerfacecolor": "none",
            "markeredgewidth": 1.0,
            "path_effects": _halo(INK, 1.7),
        },
    }
    plain: dict[str, Any] = {"linestyle": "none", "markeredgewidth": 0.5, "color": key.colour}
    return Line2D([], [], **(plain | styles.get(key.symbol, {})))


def draw_marks(axes: Axes, marks: list[Mark]) -> list[Artist]:
    """Hidden places are left out, since the view from the other side shows them."""
    drawn: list[Artist] = []
    for mark in marks:
        if mark.key.symbol in ("name", "tag"):
            is_tag = mark.key.symbol == "tag"
            text = axes.annotate(
                mark.key.text,
                (mark.across, mark.up),
                (0, -4.5 if is_tag else 0),
                textcoords="offset points",
                ha="center",
                va="center",
                size=3.6 if is_tag else 5.5,
                color=mark.key.colour if is_tag else "white",
                bbox=None if is_tag else CHIP,
            )
            drawn.append(text)
        elif not mark.hidden:
            symbol = _symbol(mark.key, INK)
            symbol.set_data([mark.across], [mark.up])
            drawn.append(axes.add_line(symbol))
    return drawn


def draw_keys(axes: Axes, keys: list[Key], palette: Palette) -> None:
    axes.set_axis_off()
    is_text = all(key.symbol == "name" for key in keys)
    axes.legend(
        [_symbol(key, palette.muted) for key in keys],
        [key.text for key in keys],
        loc="upper center",
        ncols=2,
        fontsize=5.5,
        frameon=False,
        borderaxespad=0,
        columnspacing=0.9,
        handlelength=0 if is_text else 1.1,
        handletextpad=0 if is_text else 0.5,
        markerscale=0.75,
    )


def draw_absence(axes: Axes, sentence: str, palette: Palette) -> None:
    axes.set_axis_off()
    wrapped = textwrap.fill(sentence, 26)
    axes.text(0.5, 0.5, wrapped, ha="center", va="center", color=palette.muted, linespacing=1.5)


def draw_scale(axes: Axes, scale: Scale) -> None:
    axes.imshow(scale.colours[None], extent=(*scale.limits, 0, 1), aspect="auto")
    axes.set_xticks(*zip(*scale.ticks, strict=True), size=5.5)
    axes.set_yticks([])
    axes.spines[:].set_visible(True)
    axes.text(1.04, 0.45, scale.unit, transform=axes.transAxes, va="center")


def _legible(ticks_ms: tuple[float, ...], axes: Axes) -> list[float]:
    """Those whose labels have room, however many digits the clock has."""
    start_ms, end_ms = axes.get_xlim()
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    ms_per_pt = (end_ms - start_ms) / (72 * axes.bbox.width / axes.figure.dpi)
    kept: list[float] = []
    for tick_ms in ticks_ms:
        label_ms = (len(f"{tick_ms:.0f}") + 1) * DIGIT_PT * ms_per_pt
        if tick_ms - (kept[-1] if kept else -np.inf) >= label_ms:
            kept.append(tick_ms)
    return kept


def draw_traces(area: Axes, traces: Traces, palette: Palette) -> list[Line2D]:
    """All leads overlaid, then single leads. Returns the time cursors, which are not yet drawn."""
    area.set_axis_off()
    widths = np.array([OVERLAY_WIDTH, *[1.0] * len(traces.singled_out)])
    widths /= widths.sum()
    cursors = []
    for left, width, lead in zip(
        np.cumsum(widths) - widths, widths, [None, *traces.singled_out], strict=True
    ):
        axes = area.inset_axes((left, 0, width - 0.014, 1))
        axes.set(xlim=traces.time_ms[[0, -1]], ylim=traces.limits_mv)
        axes.tick_params(labelsize=5)
        axes.axhline(0, color=palette.rule, linewidth=0.4)
        if lead is None:
            axes.plot(traces.time_ms, traces.measured_mv.T, palette.measured, lw=0.25, alpha=0.5)
            axes.set(xlabel="Time, ms", ylabel="mV", yticks=traces.ticks_mv)
            axes.set_xticks(_legible(traces.ticks_ms(4), axes))
            name = f"All {len(traces.names)} leads"
        else:
            axes.plot(traces.time_ms, traces.measured_mv[lead], palette.measured, lw=0.9)
            if traces.reprojected_mv is not None:
                axes.plot(traces.time_ms, traces.reprojected_mv[lead], palette.reprojected, lw=0.55)
            axes.set_xticks(_legible(traces.ticks_ms(2), axes))
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
            name = shortened(traces.names[lead], 10)
        axes.text(0.98, 1, name, transform=axes.transAxes, ha="right", va="top", size=5.5)
        cursors.append(axes.axvline(0, color=palette.cursor, linewidth=0.7, animated=True))
    lines = {"measured": palette.measured}
    if traces.reprojected_mv is not None:
        lines["re-projected"] = palette.reprojected
    area.legend(
        [Line2D([], [], color=colour, linewidth=0.9) for colour in lines.values()],
        list(lines),
        loc="lower right",
        bbox_to_anchor=(1, 1.04),
        ncols=2,
        frameon=False,
        borderaxespad=0,
        handlelength=1.4,
    )
    return cursors


def draw_bullseye(axes: Axes, sectors: list[Sector], palette: Palette) -> None:
    axes.set(xlim=EXTENT[:2], ylim=EXTENT[2:], aspect="equal")
    axes.set_axis_off()
    centred: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": 5}
    for sector in sectors:
        axes.add_patch(
            Polygon(sector.outline, facecolor=sector.colour, edgecolor=palette.background, lw=0.6)
        )
        across, up = sector.centre
        axes.text(across, up, sector.text, color=sector.text_colour, **centred)
    for name, (across, up) in COMPASS:
        axes.text(across, up, name, color=palette.muted, **centred)
