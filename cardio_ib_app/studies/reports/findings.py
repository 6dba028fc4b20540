"""What a study found, as tables and pictures."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cardio_ib_app.render.wording import ABSENT
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.catalogue import method_label
from cardio_ib_app.studies.runner.trials import Trial


@dataclass(frozen=True)
class Measure:
    label: str
    decimals: int = 3
    better: int = 1
    """1 where more is better, and -1 where less is."""

    def written(self, mean: float, spread: float = np.nan, sign: str = "") -> str:
        if np.isnan(mean):
            return ABSENT
        text = f"{mean:{sign}z.{self.decimals}f}".replace("-", "−")
        return text if np.isnan(spread) else f"{text} ± {spread:.{self.decimals}f}"


MEASURES = {
    "mse": Measure("MSE", 4, better=-1),
    "tmp_r": Measure("TMP r"),
    "at_r": Measure("AT r"),
    "at_r_healthy": Measure("Healthy AT r"),
    "at_error_ms": Measure("AT error, ms", 1, better=-1),
    "dice": Measure("Dice"),
    "origin_error_mm": Measure("Origin error, mm", 1, better=-1),
    "interval_coverage": Measure("Times in their intervals"),
    "origin_in_region": Measure("Origins in their regions"),
    "validation_mse": Measure("Familiar MSE", 4, better=-1),
    "unseen_mse": Measure("Unseen MSE", 4, better=-1),
    "gap": Measure("Gap", 4, better=-1),
    "first_derivative": Measure("First derivative", 4, better=-1),
    "mixed_second_derivative": Measure("Mixed second derivative", 4, better=-1),
    "specificity": Measure("Specificity, mV", 2, better=-1),
    "generalisation": Measure("Generalisation, mV", 2, better=-1),
}


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    note: str
    figure: Figure


@dataclass(frozen=True)
class Section:
    """What one source of data adds to a study's findings."""

    files: dict[str, pd.DataFrame]
    parts: list[Table | Picture]


@dataclass(frozen=True)
class Findings:
    title: str
    question: str
    files: dict[str, pd.DataFrame]
    """The tables to write, by the stem of their CSV file."""
    parts: list[Table | Picture]
    trials: list[Trial]


def group_statistics(beats: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Returns the mean and standard deviation of each measure over the beats of each group."""
    names = [name for name in MEASURES if name in beats]
    numbers = beats.astype(dict.fromkeys(names, float))
    groups = numbers.groupby(keys, sort=False, dropna=False)[names]
    parts = groups.mean(), groups.std().add_suffix("_sd"), groups.size().rename("beats")
    return pd.concat(parts, axis=1).reset_index()


def by_method(rows: pd.DataFrame, names: Iterable[str]) -> list[dict[str, str]]:
    """Returns a table row for each method, with each measure's mean ± standard deviation."""
    return [
        {"Method": method_label(str(method))}
        | {
            MEASURES[name].label: MEASURES[name].written(
                *own[name].astype(float).agg(["mean", "std"])
            )
            for name in names
        }
        for method, own in rows.groupby("method", sort=False)
    ]


def verdicts(
    claim: str, favourite: pd.DataFrame, rival: pd.DataFrame, names: Iterable[str]
) -> list[dict[str, str]]:
    """Returns, by measure, whether `favourite` beat `rival`. Each of them has a row per run."""
    rows = []
    for name in names if len(favourite) and len(rival) else ():
        measure = MEASURES[name]
        differences = pd.Series(favourite[name].to_numpy() - rival[name].to_numpy())
        wins, runs = int((measure.better * differences > 0).sum()), len(differences)
        verdict = "Held" if wins == runs else "Mixed" if wins else "Did not hold"
        rows.append(
            {
                "Claim": claim,
                "Measure": measure.label,
                "Difference": measure.written(differences.mean(), differences.std(), "+"),
                "Better in": f"{wins} of {runs} runs",
                "Verdict": verdict if runs > 1 else "One run cannot say",
            }
        )
    return rows


def claims_table(rows: list[dict[str, str]], run: str = "one anatomy and one seed") -> Table:
    note = (
        f"A run is {run}. A claim held if it did in every run. "
        "Differences are the mean ± standard deviation over runs."
    )
    return Table("The claims", note, rows)
