"""Rebuilding all that is learnt, part by part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.device import check_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.learnt import use_learnt
from cardio_ib_app.core.progress import Progress, portion

PARTS = ("qrs-limits", "healthy-population", "ecg-reader", "usual-ecgs", "general-network")
"""Each part is learnt by the module or package of its name, and may rest on those before it."""


@dataclass(frozen=True, eq=False)
class Learnt:
    """One part's arrays, and how well they do on recordings that they were not learnt from."""

    arrays: dict[str, Array]
    figures: dict[str, float]


def rebuild(
    data: Path,
    out: Path,
    parts: Sequence[str],
    overwrite: bool,
    progress: Progress,
    device: str = "auto",
) -> dict[str, dict[str, float]]:
    """Writes `<part>.npz` into `out` for these parts, or for all, and returns their figures."""
    if unknown := [name for name in parts if name not in PARTS]:
        raise InputError(f"There is no part '{unknown[0]}'. Choose from {', '.join(PARTS)}.")
    check_device(device)
    chosen, figures = [name for name in PARTS if not parts or name in parts], {}
    if not overwrite and (present := [name for name in chosen if (out / f"{name}.npz").exists()]):
        raise InputError(f"{out} already has {present[0]}.npz. Add --overwrite to replace it.")
    for number, name in enumerate(chosen):
        report = portion(progress, number / len(chosen), (number + 1) / len(chosen))
        learnt = _learn(name, data, report, device)
        out.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(out / f"{name}.npz", **learnt.arrays)  # type: ignore[arg-type]
        use_learnt(name, learnt.arrays)
        figures[name] = learnt.figures
    return figures


def _learn(part: str, data: Path, progress: Progress, device: str) -> Learnt:
    if part == PARTS[-1]:
        from cardio_ib_app.learning.general_network import course

        return course.learn(data, progress, device)
    module = import_module(f"{__package__}.{part.replace('-', '_')}")
    learn: Callable[[Path, Progress], Learnt] = module.learn
    return learn(data, progress)
