"""The plots of the specificity and realism studies."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from cardio_ib_app.analysis.trust import UNUSUAL_PERCENTILE
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.palette import PAPER
from cardio_ib_app.studies.reports.charts import STYLES, WIDTH_IN, make_panels, with_legend
from cardio_ib_app.studies.reports.findings import MEASURES
from cardio_ib_app.studies.runner.catalogue import method_label
from cardio_ib_app.studies.runner.protocol import level_label

_NAMES = ("specificity", "generalisation")
_LEVEL_COLOURS = ("#0072b2", "#009e73", "#e69f00", "#d55e00")


def by_beta(results: pd.DataFrame) -> Figure:
    figure, panels = make_panels(1, 2, 3.6)
    for axes, name in zip(panels.flat, _NAMES, strict=True):
        for method, own in results.groupby("method", sort=False):
            colour, marker, _ = STYLES[str(method)]
            style = {"color": colour, "label": method_label(str(method))}
            if own["beta"].isna().all():
                axes.axhline(own[name].mean(), ls="--", lw=1, **style)
            else:
                means = own.groupby("beta")[[name, f"{name}_se"]].mean()
                axes.errorbar(means.index, *means.to_numpy().T, marker=marker, capsize=2, **style)
        axes.axhline(
            results[f"fresh_{name}"].mean(), ls=":", color=PAPER.text, label="The simulator"
        )
        axes.set(xscale="log", xlabel="β", ylabel=MEASURES[name].label)
        axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    return with_legend(figure)


def by_warps(curves: pd.DataFrame, slopes: pd.DataFrame) -> Figure:
    figure, panels = make_panels(2, 2, 6.0)
    colours = ["#d55e00", *colormaps["viridis"](np.linspace(0.05, 0.8, len(slopes) - 1))]
    for (top, bottom), name in zip(panels.T, _NAMES, strict=True):
        for colour, (label, own) in zip(
            colours, curves.groupby("distance", sort=False), strict=True
        ):
            top.errorbar(
                own["warps"], own[name], own[f"{name}_se"], color=colour, capsize=2, label=label
            )
        top.set(xlabel="Warps", ylabel=f"{name.capitalize()}, in u", ylim=(0, None))
        bottom.bar(slopes["distance"].str.replace(", ", ",\n"), slopes[name], 0.6, color=colours)
        bottom.set(ylabel=f"Sensitivity of {name[0].upper()}, SE per warp")
    return with_legend(figure, columns=6)


def warp_examples(stacks: dict[int, tuple[Array, Array]]) -> Figure:
    """Draws three training images and three syntheses for each number of warps."""
    figure = Figure((WIDTH_IN, 1.4 * len(stacks) + 0.3), layout="constrained")
    panels = figure.subplots(len(stacks), 6, squeeze=False)
    for row, (count, (training, made)) in zip(panels, stacks.items(), strict=True):
        for axes, image in zip(row, [*training[:3], *made], strict=True):
            shown = axes.imshow(image, "magma", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(f"{count} warps")
    for axes, title in zip(panels[0], 3 * ["Training"] + 3 * ["Synthesis"], strict=True):
        axes.set_title(title, size="medium")
    figure.colorbar(shown, ax=panels, shrink=0.6, pad=0.01, label="Mean u")
    return figure


def error_by_percentile(beats: pd.DataFrame) -> Figure:
    figure, panels = make_panels(1, 2, 3.6)
    for axes, name in zip(panels.flat, ("mse", "origin_error_mm"), strict=True):
        axes.axvspan(UNUSUAL_PERCENTILE, 101, color=PAPER.rule, alpha=0.4, lw=0)
        for colour, (level, own) in zip(
            _LEVEL_COLOURS, beats.groupby("level", sort=False), strict=True
        ):
            label = level_label(str(level))
            axes.plot(own["percentile"], own[name], ".", ms=3, color=colour, label=label)
        axes.set(xlabel="Percentile among held-out ECGs", ylabel=MEASURES[name].label)
        axes.set(xlim=(-1, 101), ylim=(0, None))
    return with_legend(figure)


def shortened(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def matched_ecgs(
    time_ms: Array, leads: Sequence[str], pairs: dict[str, tuple[Array, Array]]
) -> Figure:
    """Draws a row for each recorded beat, with its nearest simulated one."""
    figure, panels = make_panels(len(pairs), len(leads), 1.5 * len(pairs) + 0.7, share="row")
    for row, (name, (real, simulated)) in zip(panels, pairs.items(), strict=True):
        for axes, recorded, made in zip(row, real, simulated, strict=True):
            axes.plot(time_ms, recorded, color=PAPER.measured, label="Recorded")
            axes.plot(time_ms, made, color=PAPER.reprojected, lw=1, label="Nearest simulation")
        row[0].set_ylabel(name, parse_math=False)
    for top, bottom, lead in zip(panels[0], panels[-1], leads, strict=True):
        top.set_title(shortened(lead, 12), size="medium", parse_math=False)
        bottom.set_xlabel("ms")
    return with_legend(figure)
