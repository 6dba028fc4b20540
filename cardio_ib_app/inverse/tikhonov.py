"""Tikhonov's method: every frame is inverted with one λ."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from cardio_ib_app.analysis.results import Estimate, Reconstruction
from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.inverse import linear
from cardio_ib_app.inverse.regularisation import Tikhonov, check_choices
from cardio_ib_app.signals.recording import Beat, LeadSet


@dataclass(frozen=True)
class Settings:
    order: int = 2
    """Whether the TMP (0), its gradient (1) or its Laplacian (2) is kept small."""
    rule: Literal["l-curve", "gcv"] = "l-curve"
    """How λ is chosen."""
    factor: float = 1.0
    """Multiplies the rule's λ."""
    strength: float | None = None
    """λ itself, in place of the rule's."""

    def __post_init__(self) -> None:
        check_choices(self.strength, self.order)


Prepared = tuple[linear.Linear, Settings]


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Prepared:
    inverse = partial(invert, settings=settings)
    return linear.factor("tikhonov", anatomy, leads, settings.order, inverse, progress), settings


def solve(prepared: Prepared, anatomy: Anatomy, beat: Beat) -> Reconstruction:
    factored, settings = prepared
    found = linear.solve(factored, anatomy, beat)
    strength = _strength(factored.tikhonov, linear.frames_mv(beat, found.time_ms), settings)
    return replace(found, regularisation=Regularisation(strength, settings.order))


def estimate(prepared: Prepared, anatomy: Anatomy, beat: Beat, time_ms: Array) -> Estimate:
    return linear.estimate(prepared[0], anatomy, beat, time_ms)


def invert(tikhonov: Tikhonov, ecg_mv: Array, settings: Settings) -> Array:
    return tikhonov.solve(ecg_mv, _strength(tikhonov, ecg_mv, settings))


def _strength(tikhonov: Tikhonov, ecg_mv: Array, settings: Settings) -> float:
    if settings.strength is not None:
        return settings.strength
    rule = tikhonov.gcv_strength if settings.rule == "gcv" else tikhonov.corner_strength
    return settings.factor * rule(ecg_mv)
