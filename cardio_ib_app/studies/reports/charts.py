"""The studies' plots."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.palette import PAPER
from cardio_ib_app.studies.reports.findings import MEASURES
from cardio_ib_app.studies.runner.catalogue import GENERAL, OWN, TWIN, method_label
from cardio_ib_app.studies.runner.protocol import LEVELS, level_label

# Okabe and Ito's colours. Twins share one, and differ by their markers.
STYLES = {
    "svs": ("#0072b2", "o", "full"),
    "svs-deterministic": ("#0072b2", "o", "none"),
    "svs-l": ("#d55e00", "s", "full"),
    "svs-l-deterministic": ("#d55e00", "s", "none"),
    "svs-plain": ("#56b4e9", "D", "full"),
    "svs-deterministic-plain": ("#56b4e9", "D", "none"),
    "svs-l-plain": ("#e69f00", "P", "full"),
    "svs-l-deterministic-plain": ("#e69f00", "P", "none"),
    "svs-noise-only": ("#e69f00", "D", "full"),
    GENERAL: ("#0072b2", "o", "full"),
    TWIN: ("#0072b2", "o", "none"),
    OWN: ("#d55e00", "s", "full"),
    "nearest": ("#009e73", "^", "full"),
    "greensite": ("#cc79a7", "v", "full"),
    "tikhonov": ("#cc79a7", "v", "none"),
    "mean": (PAPER.muted, "x", "full"),
}
WIDTH_IN = 9.0


def by_level(levels: pd.DataFrame) -> Figure:
    figure, panels = make_panels(2, 2, 6.0)
    methods = levels.groupby("method", sort=False)
    offsets = (np.arange(len(methods)) - (len(methods) - 1) / 2) * 0.085
    names = ("mse", "at_r_healthy", "dice", "origin_error_mm")
    for axes, name in zip(panels.flat, names, strict=True):
        for offset, (method, own) in zip(offsets, methods, strict=True):
            _points(axes, np.arange(len(LEVELS)) + offset, own[name], str(method))
        labels = [level_label(level).replace(", ", ",\n") for level in LEVELS]
        axes.set_xticks(range(len(LEVELS)), labels)
        for band in range(1, len(LEVELS), 2):
            axes.axvspan(band - 0.5, band + 0.5, color=PAPER.rule, alpha=0.25, lw=0)
        axes.set(ylabel=MEASURES[name].label, xlim=(-0.5, len(LEVELS) - 0.5))
        if MEASURES[name].better < 0:
            axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    return with_legend(figure)


def by_rotation(results: pd.DataFrame, names: Sequence[str]) -> Figure:
    ranges = results.groupby("range_deg")
    figure, panels = make_panels(len(ranges), len(names), 5.6, share="col")
    for row, (range_deg, trained) in zip(panels, ranges, strict=True):
        for axes, name in zip(row, names, strict=True):
            shades = colormaps["viridis"](np.linspace(0.85, 0.1, trained["beta"].nunique()))
            colours = cycle([*shades, "#d55e00"])
            for network, own in trained.groupby("network", sort=False):
                means = own.groupby("turn_deg")[name].mean()
                line = "-" if own["beta"].notna().all() else "--"
                marker = "s" if own["method"].iloc[0].startswith("svs-l") else "o"
                axes.plot(means, line, marker=marker, ms=3, color=next(colours), label=network)
            axes.axvspan(-range_deg, range_deg, color=PAPER.rule, alpha=0.35, lw=0)
            axes.set(xlabel="Rotation, °", ylabel=MEASURES[name].label)
        row[0].set_title(f"Trained to ±{range_deg:g}°", loc="left", weight="bold")
    return with_legend(figure)


def by_bodies(runs: pd.DataFrame, names: Sequence[str]) -> Figure:
    """Draws a level line for a method that has no number of training bodies."""
    figure, panels = make_panels(2, len(names) // 2, 5.6)
    counts = runs["bodies"].dropna().unique().tolist()
    for axes, name in zip(panels.flat, names, strict=True):
        for method, own in runs.groupby("method", sort=False):
            colour, marker, fill = STYLES[str(method)]
            line = "--" if fill == "none" else "-"
            style = {"color": colour, "ls": line, "label": method_label(str(method))}
            if own["bodies"].notna().all():
                means = own.groupby("bodies")[name].mean()
                axes.plot(counts, means, marker=marker, fillstyle=fill, **style)
            elif own[name].notna().any():
                axes.axhline(own[name].mean(), **style)
        axes.set(xscale="log", xlabel="Training bodies", ylabel=MEASURES[name].label)
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
        if name == "interval_coverage":
            axes.set_ylim(min(0.7, axes.get_ylim()[0]), 1)
        elif name == "dice" or MEASURES[name].better < 0:
            axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    return with_legend(figure)


def gap_against(results: pd.DataFrame, names: Sequence[str]) -> Figure:
    figure, panels = make_panels(1, len(names), 3.6)
    for axes, name in zip(panels.flat, names, strict=True):
        for method, own in results.groupby("method", sort=False):
            _points(axes, own[name], own["gap"], str(method))
        axes.set(xlabel=MEASURES[name].label, ylabel="Generalisation gap, MSE")
        axes.set(xlim=(0, 1.1 * results[name].max()))
        axes.axhline(0, color=PAPER.muted, lw=0.5)
    return with_legend(figure)


def make_panels(
    rows: int, columns: int, height_in: float, share: str = "none"
) -> tuple[Figure, Array]:
    figure = Figure((WIDTH_IN, height_in), layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False, sharey=share)  # type: ignore[call-overload]
    for axes in panels.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color=PAPER.rule, lw=0.5)
        axes.set_axisbelow(True)
    return figure, panels


def _points(axes: Axes, across: Array, up: pd.Series, method: str) -> None:
    colour, marker, fill = STYLES[method]
    axes.plot(across, up, marker, color=colour, fillstyle=fill, ms=6, label=method_label(method))


def with_legend(figure: Figure, columns: int = 5) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure
