"""Tikhonov's method: every frame is inverted with one λ."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.inverse.linear import Linear, estimate, factor, solve
from cardio_ib_app.inverse.regularisation import Tikhonov
from cardio_ib_app.signals.recording import LeadSet

__all__ = ["Settings", "estimate", "prepare", "solve"]


@dataclass(frozen=True)
class Settings:
    order: Literal[0, 2] = 2
    """Whether the TMP itself or its Laplacian is kept small."""
    rule: Literal["l-curve", "gcv"] = "l-curve"
    """How λ is chosen."""
    factor: float = 1.0
    """Multiplies the rule's λ."""


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Linear:
    inverse = partial(invert, settings=settings)
    return factor("tikhonov", anatomy, leads, settings.order, inverse, progress)


def invert(tikhonov: Tikhonov, ecg_mv: Array, settings: Settings) -> Array:
    rule = tikhonov.gcv_strength if settings.rule == "gcv" else tikhonov.corner_strength
    return tikhonov.solve(ecg_mv, settings.factor * rule(ecg_mv))
