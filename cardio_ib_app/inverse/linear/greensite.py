"""Greensite's method: each leading time course of the ECG is inverted with its own λ."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.analysis.results import Estimate, Reconstruction
from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.linear import tmp_patterns as linear
from cardio_ib_app.inverse.linear.regularisation import LCurve, Tikhonov, check_factor
from cardio_ib_app.signals.recording import Beat, LeadSet

_ORDER = 2
_FACTORS = np.geomspace(1e-2, 1e2, 81)


@dataclass(frozen=True)
class Settings:
    model_error: float = 0.05
    """The share of each time course that the torso model is not expected to explain."""
    weakest_course: float = 0.02
    """Time courses below this share of the strongest are dropped."""
    factor: float = 1.0
    """Multiplies every time course's λ."""

    def __post_init__(self) -> None:
        check_factor(self.factor)


Prepared = linear.Linear[Settings]


@dataclass(frozen=True, eq=False)
class _Courses:
    """The ECG as maps × courses, the strongest first, and the λ that each would get."""

    maps_mv: Array
    courses: Array
    strengths: Array

    @classmethod
    def of(cls, tikhonov: Tikhonov, ecg_mv: Array, settings: Settings) -> "_Courses":
        maps, sizes, courses = np.linalg.svd(ecg_mv, full_matrices=False)
        kept = sizes > settings.weakest_course * sizes[0]
        noise = 0.0 if kept.all() else sizes[~kept][0]
        columns = maps[:, kept] * sizes[kept]
        strengths = [
            tikhonov.strength_for(column, np.hypot(settings.model_error * size, noise))
            for column, size in zip(columns.T, sizes[kept], strict=True)
        ]
        return cls(columns, courses[kept], np.array(strengths))

    def inverted(self, tikhonov: Tikhonov, factor: float) -> Array:
        return np.asarray(tikhonov.solve(self.maps_mv, factor * self.strengths) @ self.courses)


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Prepared:
    return linear.factor(anatomy, leads, _ORDER, settings, progress)


def solve(prepared: Prepared, anatomy: Anatomy, beat: Beat) -> Reconstruction:
    tikhonov, factor = prepared.tikhonov, prepared.settings.factor
    parts = _Courses.of(tikhonov, linear.frames_mv(beat, result_frames_ms(beat)), prepared.settings)
    chosen = Regularisation(factor * float(parts.strengths[0]), _ORDER)
    pattern_mv = parts.inverted(tikhonov, factor)
    return linear.result("greensite", prepared.transfer, beat, pattern_mv, chosen)


def estimate(prepared: Prepared, anatomy: Anatomy, beat: Beat, time_ms: Array) -> Estimate:
    pattern_mv = invert(prepared.tikhonov, linear.frames_mv(beat, time_ms), prepared.settings)
    return Estimate(time_ms, linear.fields(pattern_mv, time_ms, beat))


def invert(tikhonov: Tikhonov, ecg_mv: Array, settings: Settings) -> Array:
    return _Courses.of(tikhonov, ecg_mv, settings).inverted(tikhonov, settings.factor)


def l_curve(prepared: Prepared, beat: Beat) -> LCurve:
    """The courses are orthogonal, so their squared norms add. Those dropped are all misfit."""
    tikhonov, ecg_mv = prepared.tikhonov, linear.frames_mv(beat, result_frames_ms(beat))
    parts = _Courses.of(tikhonov, ecg_mv, prepared.settings)
    each = zip(parts.maps_mv.T, parts.strengths, strict=True)
    misfits, sizes = np.sum(
        [tikhonov.squared_norms(mv[:, None], _FACTORS * strength) for mv, strength in each], axis=0
    )
    misfits += np.sum((ecg_mv - parts.maps_mv @ parts.courses) ** 2)
    strongest = float(parts.strengths[0])
    return LCurve.of(ecg_mv, _FACTORS * strongest, misfits, sizes, strongest)
