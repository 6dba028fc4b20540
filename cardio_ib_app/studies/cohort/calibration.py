"""Plots of the probabilities that a method gives, against how often the labels bear them out."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cardio_ib_app.inverse.fit.reader import SCAR_PREVALENCE
from cardio_ib_app.render.palette import PAPER
from cardio_ib_app.studies.cohort.figures import RHYTHMS, is_rhythm_right
from cardio_ib_app.studies.cohort.variants import JUDGED_WALLS
from cardio_ib_app.studies.intervals import wilson_interval
from cardio_ib_app.studies.reports.charts import make_panels

"""The fit's chance of scar assumes that this share of patients has one."""
NOTE = (
    "Each point is the records whose probability lies in one fifth of the range, with their number "
    "and a 95% Wilson interval. A calibrated method lies on the diagonal. Scar is judged on "
    "infarcts against normals, LAFB and LVH, without those that were not assessed. The fit assumes "
    "that one patient in two has scar, so the reweighted plots give the infarcts that weight. A "
    "wall's chance is that of its likeliest segment, which is the least that it can be."
)
_BINS = 5
_COLUMNS = 3


def calibration_bins(rows: pd.DataFrame) -> pd.DataFrame:
    """Returns a row for each bin of each plot, from one method's dominant beats."""
    scarred = rows[rows["group"].isin(["infarct", "normal", "lafb", "lvh"])]
    scarred = scarred.dropna(subset="scar_chance")
    is_infarct = scarred["group"] == "infarct"
    plots = {"Any scar": _binned(scarred["scar_chance"], is_infarct)}
    if 0 < (share := is_infarct.mean()) < 1:
        weights = is_infarct.map(
            {True: SCAR_PREVALENCE / share, False: (1 - SCAR_PREVALENCE) / (1 - share)}
        )
        plots["Any scar, reweighted"] = _binned(scarred["scar_chance"], is_infarct, weights)
        for wall in JUDGED_WALLS:
            is_there = is_infarct & scarred["label"].str.contains(wall)
            name = f"{wall.capitalize()} wall, reweighted"
            plots[name] = _binned(scarred[f"{wall}_chance"], is_there, weights)
    named = rows[rows["group"].isin(RHYTHMS)]
    plots["The rhythm named"] = _binned(named["rhythm_probability"], is_rhythm_right(named))
    return pd.DataFrame({"plot": name} | row for name, bins in plots.items() for row in bins)


def _binned(
    chance: pd.Series, is_true: pd.Series, weights: pd.Series | float = 1.0
) -> list[dict[str, float]]:
    table = pd.DataFrame({"chance": chance, "is_true": is_true, "weight": weights}).dropna()
    bins = []
    for _, own in table.groupby(np.minimum(table["chance"] * _BINS // 1, _BINS - 1)):
        hits, weight = own["is_true"].astype(bool), own["weight"]
        # Weights multiply the odds by one factor, which carries the interval over too.
        hit_weight, miss_weight = (
            weight[which].mean() if which.any() else _usual_weight(table, is_hit)
            for is_hit, which in ((True, hits), (False, ~hits))
        )
        shares = np.array([hits.mean(), *wilson_interval(int(hits.sum()), len(own))])
        shares = hit_weight * shares / (hit_weight * shares + miss_weight * (1 - shares))
        bins.append(
            {"predicted": float(np.average(own["chance"], weights=weight)), "count": len(own)}
            | dict(zip(("observed", "low", "high"), shares.tolist(), strict=True))
        )
    return bins


def _usual_weight(table: pd.DataFrame, is_true: bool) -> float:
    weights = table["weight"][table["is_true"] == is_true]
    return float(weights.mean()) if len(weights) else 1.0


def calibration_figure(bins: pd.DataFrame) -> Figure:
    plots = bins.groupby("plot", sort=False)
    rows = -(-len(plots) // _COLUMNS)
    figure, panels = make_panels(rows, _COLUMNS, 3.0 * rows)
    for axes in panels.flat[len(plots) :]:
        axes.remove()
    for axes, (name, own) in zip(panels.flat, plots, strict=False):
        across, up = own["predicted"], own["observed"]
        errors = np.abs([up - own["low"], own["high"] - up])
        axes.plot([0, 1], [0, 1], "--", color=PAPER.muted, lw=0.7)
        axes.errorbar(across, up, errors, fmt="o-", ms=4, lw=1, capsize=2, color=PAPER.cursor)
        for x, y, count in zip(across, own["high"], own["count"], strict=True):
            axes.text(x, y + 0.02, count, ha="center", size="small", color=PAPER.muted)
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.1), aspect="equal")
        axes.set(xlabel="Probability given", ylabel="Share so labelled")
        axes.set_title(f"{name} ({own['count'].sum()})", loc="left", size="medium", weight="bold")
    return figure
