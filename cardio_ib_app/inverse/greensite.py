"""Greensite's method: each leading time course of the ECG is inverted with its own λ."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.inverse.linear import Linear, estimate, factor, solve
from cardio_ib_app.inverse.regularisation import Tikhonov
from cardio_ib_app.signals.recording import LeadSet

__all__ = ["Settings", "estimate", "prepare", "solve"]


@dataclass(frozen=True)
class Settings:
    model_error: float = 0.05
    """The share of each time course that the torso model is not expected to explain."""
    weakest_course: float = 0.02
    """Time courses below this share of the strongest are dropped."""


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Linear:
    return factor("greensite", anatomy, leads, 2, partial(invert, settings=settings), progress)


def invert(tikhonov: Tikhonov, ecg_mv: Array, settings: Settings) -> Array:
    maps, sizes, courses = np.linalg.svd(ecg_mv, full_matrices=False)
    kept = sizes > settings.weakest_course * sizes[0]
    noise = 0.0 if kept.all() else sizes[~kept][0]
    columns = maps[:, kept] * sizes[kept]
    strengths = [
        tikhonov.strength_for(column, np.hypot(settings.model_error * size, noise))
        for column, size in zip(columns.T, sizes[kept], strict=True)
    ]
    return np.asarray(tikhonov.solve(columns, np.array(strengths)) @ courses[kept])
