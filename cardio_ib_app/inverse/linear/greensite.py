"""Greensite's method: each leading time course of the ECG is inverted with its own λ."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.linear.regularisation import LCurve, Tikhonov

_FACTORS = np.geomspace(1e-2, 1e2, 81)
_LEAST_SHARE = 0.5
"""No λ is under this share of the error in the transfer matrix."""


class TimeCourses:
    """An ECG as maps × time courses, the strongest first, and the λ that each would get."""

    def __init__(
        self, tikhonov: Tikhonov, ecg_mv: Array, model_error: float, weakest_course: float
    ) -> None:
        maps, sizes, courses = np.linalg.svd(ecg_mv, full_matrices=False)
        kept = sizes > weakest_course * sizes[0]
        noise = 0.0 if kept.all() else sizes[~kept][0]
        self._tikhonov, self._ecg_mv = tikhonov, ecg_mv
        self._maps_mv, self._courses = maps[:, kept] * sizes[kept], courses[kept]
        misfits = np.hypot(model_error * sizes[kept], noise)
        strengths = list(map(tikhonov.strength_for, self._maps_mv.T, misfits))
        # If the model is further off than was allowed for, that misfit needs a λ of almost
        # nothing. The one course then swamps the others, and every node rises or falls with it.
        self.strengths = np.maximum(strengths, _LEAST_SHARE * model_error * tikhonov.gains[0])

    def inverted(self, factor: float) -> Array:
        """Returns the solution as nodes × frames, with every λ multiplied by this factor."""
        solved = self._tikhonov.solve(self._maps_mv, factor * self.strengths)
        return np.asarray(solved @ self._courses)

    def l_curve(self) -> LCurve:
        # The courses are orthogonal, so their squared norms add. Those dropped are all misfit.
        norms = [
            self._tikhonov.squared_norms(map_mv[:, None], _FACTORS * strength)
            for map_mv, strength in zip(self._maps_mv.T, self.strengths, strict=True)
        ]
        misfits, sizes = np.sum(norms, axis=0)
        misfits += np.sum((self._ecg_mv - self._maps_mv @ self._courses) ** 2)
        strongest = float(self.strengths[0])
        return LCurve.of(self._ecg_mv, _FACTORS * strongest, misfits, sizes, strongest)
