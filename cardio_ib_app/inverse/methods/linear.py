"""The classical, regularised inverses."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.inverse.methods.base import Gives, Regularised, Resources

if TYPE_CHECKING:
    from cardio_ib_app.analysis.results import Estimate, Reconstruction
    from cardio_ib_app.core.arrays import Array
    from cardio_ib_app.inverse.linear.epicardial import EpicardialInverse
    from cardio_ib_app.inverse.linear.greensite import TimeCourses
    from cardio_ib_app.inverse.linear.regularisation import LCurve
    from cardio_ib_app.inverse.linear.tmp_patterns import Linear
    from cardio_ib_app.signals.recording import Beat


class _TmpInverse(Regularised["Linear"]):
    """An inverse for the TMP. Only its order changes the factors, so a new λ costs no new ones."""

    gives = Gives.TMP | Gives.L_CURVE | Gives.QUICK_ANSWER
    order: int = 2

    @abstractmethod
    def _invert(self, factors: Linear, ecg_mv: Array) -> tuple[Array, float]:
        """Returns the TMP's departure from its mean over the heart, and the λ that was used."""

    def prepare(self, resources: Resources, progress: Progress = silent) -> Linear:
        from cardio_ib_app.inverse.linear.tmp_patterns import factor

        return resources.cached(
            (factor, self.order),
            lambda: factor(resources.anatomy, resources.leads, self.order, progress),
        )

    def solve(self, prepared: Linear, beat: Beat, progress: Progress = silent) -> Reconstruction:
        from cardio_ib_app.inverse.linear.tmp_patterns import result

        pattern_mv, strength = self._invert(prepared, _on_result_frames(beat))
        chosen = Regularisation(strength, self.order)
        return result(self.name, prepared, beat, pattern_mv, chosen)

    def estimate(self, prepared: Linear, beat: Beat, time_ms: Array) -> Estimate:
        from cardio_ib_app.analysis.results import Estimate
        from cardio_ib_app.inverse.linear.tmp_patterns import frames_mv, study_fields

        pattern_mv, _ = self._invert(prepared, frames_mv(beat, time_ms))
        return Estimate(time_ms, study_fields(pattern_mv, time_ms, beat))


@dataclass(frozen=True)
class Tikhonov(_TmpInverse):
    name = "tikhonov"
    label = "Tikhonov"
    description = "The plainest regularised inverse, with λ from the L-curve."

    order: int = 2
    """This says whether the TMP (0), its gradient (1) or its Laplacian (2) is kept small."""
    rule: Literal["l-curve", "gcv"] = "l-curve"
    """This rule chooses λ."""
    factor: float = 1.0
    """This multiplies the rule's λ."""
    strength: float | None = None
    """This is λ itself, in place of the rule's."""

    def __post_init__(self) -> None:
        _check_choices(self.strength, self.order)
        _check_factor(self.factor)

    def l_curve(self, prepared: Linear, beat: Beat) -> LCurve:
        ecg_mv = _on_result_frames(beat)
        return prepared.tikhonov.l_curve(ecg_mv, self._strength_by_rule(prepared, ecg_mv))

    def at_strength(self, prepared: Linear, beat: Beat, strength: float) -> Self:
        return replace(self, strength=strength)

    def _invert(self, factors: Linear, ecg_mv: Array) -> tuple[Array, float]:
        strength = self.strength or self._strength_by_rule(factors, ecg_mv)
        return factors.tikhonov.solve(ecg_mv, strength), strength

    def _strength_by_rule(self, factors: Linear, ecg_mv: Array) -> float:
        solver = factors.tikhonov
        rule = solver.gcv_strength if self.rule == "gcv" else solver.corner_strength
        return self.factor * rule(ecg_mv)


@dataclass(frozen=True)
class Greensite(_TmpInverse):
    """Each time course has its own λ. The one that is reported is the strongest course's."""

    name = "greensite"
    label = "Greensite"
    description = "A classical regularised inverse. It needs no training, and gives a smoother map."

    model_error: float = 0.05
    """The torso model is not expected to explain this share of each time course."""
    weakest_course: float = 0.02
    """Time courses below this share of the strongest are dropped."""
    factor: float = 1.0
    """This multiplies every time course's λ."""

    def __post_init__(self) -> None:
        _check_factor(self.factor)

    def l_curve(self, prepared: Linear, beat: Beat) -> LCurve:
        return self._courses(prepared, _on_result_frames(beat)).l_curve()

    def at_strength(self, prepared: Linear, beat: Beat, strength: float) -> Self:
        automatic = self._courses(prepared, _on_result_frames(beat)).strengths[0]
        return replace(self, factor=strength / float(automatic))

    def _invert(self, factors: Linear, ecg_mv: Array) -> tuple[Array, float]:
        courses = self._courses(factors, ecg_mv)
        return courses.inverted(self.factor), self.factor * float(courses.strengths[0])

    def _courses(self, factors: Linear, ecg_mv: Array) -> TimeCourses:
        from cardio_ib_app.inverse.linear.greensite import TimeCourses

        return TimeCourses(factors.tikhonov, ecg_mv, self.model_error, self.weakest_course)


@dataclass(frozen=True)
class Epicardial(Regularised["EpicardialInverse"]):
    name = "epicardial"
    label = "Epicardial potentials"
    description = (
        "Tikhonov's inverse for the potentials on the heart's surface, as clinical systems use. "
        "It gives no TMP and no scar."
    )
    gives = Gives.L_CURVE | Gives.QUICK_ANSWER
    transfer_kind = "potentials"

    order: int = 1
    """This says whether the potential (0), its gradient (1) or its Laplacian (2) is kept small."""
    strength: float | None = None
    """This is λ. Without it, one is chosen from the QRS's L-curve."""

    def __post_init__(self) -> None:
        _check_choices(self.strength, self.order)

    def prepare(self, resources: Resources, progress: Progress = silent) -> EpicardialInverse:
        from cardio_ib_app.inverse.linear.epicardial import EpicardialInverse

        return resources.cached(
            (EpicardialInverse, self.order),
            lambda: EpicardialInverse(resources.anatomy, resources.leads, self.order, progress),
        )

    def solve(
        self, prepared: EpicardialInverse, beat: Beat, progress: Progress = silent
    ) -> Reconstruction:
        return prepared.solve(beat, self.strength or prepared.l_curve(beat).automatic)

    def l_curve(self, prepared: EpicardialInverse, beat: Beat) -> LCurve:
        return prepared.l_curve(beat)

    def at_strength(self, prepared: EpicardialInverse, beat: Beat, strength: float) -> Self:
        return replace(self, strength=strength)


def _on_result_frames(beat: Beat) -> Array:
    from cardio_ib_app.inverse.frames import result_frames_ms
    from cardio_ib_app.inverse.linear.tmp_patterns import frames_mv

    return frames_mv(beat, result_frames_ms(beat))


def _check_choices(strength: float | None, order: int) -> None:
    if order not in (0, 1, 2):
        raise InputError(f"There is no order {order}. Choose 0, 1 or 2.", "order", ("0", "1", "2"))
    if strength is not None and not 1e-12 <= strength <= 1e12:
        raise InputError(
            f"λ is {strength:g}. Give 1e-12 to 1e12, or leave it to be chosen.", "lambda"
        )


def _check_factor(factor: float) -> None:
    if not 1e-12 <= factor <= 1e12:
        raise InputError(f"The factor on λ is {factor:g}. Give 1e-12 to 1e12.", "factor")
