"""Tikhonov's method: every frame is inverted with one λ."""

from dataclasses import dataclass
from typing import Literal

from cardio_ib_app.analysis.results import Estimate, Reconstruction
from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.linear import tmp_patterns as linear
from cardio_ib_app.inverse.linear.regularisation import LCurve, check_choices, check_factor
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
        check_factor(self.factor)


Prepared = linear.Linear[Settings]


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Prepared:
    return linear.factor(anatomy, leads, settings.order, settings, progress)


def solve(prepared: Prepared, anatomy: Anatomy, beat: Beat) -> Reconstruction:
    pattern_mv, strength = _invert(prepared, linear.frames_mv(beat, result_frames_ms(beat)))
    chosen = Regularisation(strength, prepared.settings.order)
    return linear.result("tikhonov", prepared.transfer, beat, pattern_mv, chosen)


def estimate(prepared: Prepared, anatomy: Anatomy, beat: Beat, time_ms: Array) -> Estimate:
    pattern_mv, _ = _invert(prepared, linear.frames_mv(beat, time_ms))
    return Estimate(time_ms, linear.fields(pattern_mv, time_ms, beat))


def l_curve(prepared: Prepared, beat: Beat) -> LCurve:
    ecg_mv = linear.frames_mv(beat, result_frames_ms(beat))
    return prepared.tikhonov.l_curve(ecg_mv, _by_rule(prepared, ecg_mv))


def _invert(prepared: Prepared, ecg_mv: Array) -> tuple[Array, float]:
    strength = prepared.settings.strength or _by_rule(prepared, ecg_mv)
    return prepared.tikhonov.solve(ecg_mv, strength), strength


def _by_rule(prepared: Prepared, ecg_mv: Array) -> float:
    tikhonov, settings = prepared.tikhonov, prepared.settings
    rule = tikhonov.gcv_strength if settings.rule == "gcv" else tikhonov.corner_strength
    return settings.factor * rule(ecg_mv)
