"""Choosing every method's settings by one rule, on validation beats from the training range."""

from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from cardio_ib_app.core.progress import Progress, portion
from cardio_ib_app.inverse.methods import find_method
from cardio_ib_app.inverse.network.model import VARIANTS
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.catalogue import MEAN_BEAT, PLAIN, method_label
from cardio_ib_app.studies.runner.protocol import Protocol
from cardio_ib_app.studies.runner.trials import Runner, Trial

Choice = dict[str, Any]

TUNING_SHARE = 0.35
"""Tuning takes roughly this share of a study's time."""

_NETWORK_GRID = {"learning_rate": (0.002, 0.004, 0.008)}
_GRIDS: dict[str, dict[str, tuple[Any, ...]]] = {
    "greensite": {"model_error": (0.0, 0.003, 0.02), "weakest_course": (0.001, 0.003, 0.01)},
    "tikhonov": {"order": (0, 2), "rule": ("l-curve", "gcv"), "factor": (0.1, 1.0, 10.0)},
    "nearest": {"neighbours": (1, 3, 8, 20), "whitening": (0.0, 0.5, 1.0)},
    MEAN_BEAT: {},
}
_SHORTER = 4
_SCORED = ["tmp_r", "at_r_healthy", "dice"]


def is_network(method: str) -> bool:
    return method.removesuffix(PLAIN) in VARIANTS


def settings_for(protocol: Protocol, method: str, choice: Choice, seed: int = 0) -> Any:
    """Returns a network's `Training`, or else the method itself with the chosen settings."""
    if is_network(method):
        plain: Choice = {"scar_by_signature": False} if method.endswith(PLAIN) else {}
        return replace(protocol.settings(method.removesuffix(PLAIN), seed), **choice, **plain)
    return None if method == MEAN_BEAT else find_method(method, **choice)


def tune(
    protocol: Protocol, methods: list[str], runner: Runner, progress: Progress
) -> tuple[dict[str, Choice], Table]:
    """Returns each method's best choice, and a table of what was tried."""
    beat_sets, trials = (BeatSet("validation", protocol.validation()),), []
    candidates = [(method, choice) for method in methods for choice in _choices(method)]
    for method, choice in candidates:
        settings = settings_for(protocol, method, choice)
        if is_network(method):
            settings = replace(settings, steps=settings.steps // _SHORTER)
        trials.append(Trial({"method": method}, settings, protocol.training(), beat_sets))
    marks = runner.run(trials, "Tuning", portion(progress, 0, TUNING_SHARE))
    scores = pd.Series([pd.DataFrame(m.beats)[_SCORED].astype(float).mean().sum() for m in marks])

    best, rows = {}, []
    owners = pd.Series([method for method, _ in candidates])
    for method, tried in scores.groupby(owners, sort=False):
        best[method] = candidates[tried.idxmax()][1]
        if best[method]:
            grid = _GRIDS.get(method, _NETWORK_GRID)
            rows.append(
                {
                    "Method": method_label(method),
                    "Tried": "; ".join(f"{k}: {', '.join(map(str, v))}" for k, v in grid.items()),
                    "Chosen": ", ".join(map(str, best[method].values())),
                    "Worst score": f"{tried.min():.3f}",
                    "Best score": f"{tried.max():.3f}",
                }
            )
    note = (
        f"On {beat_sets[0].order.count} validation beats of {protocol.anatomy.name}. The score is "
        f"TMP r plus healthy AT r plus Dice. Networks are tuned at 1/{_SHORTER} of their steps."
    )
    return best, Table("Tuning", note, rows)


def _choices(method: str) -> list[Choice]:
    grid = _GRIDS.get(method, _NETWORK_GRID)
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
