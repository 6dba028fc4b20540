"""Specificity and generalisation: how well a model's syntheses and its training set coincide."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Assessment:
    """A model's two scores. Lower is better for both, and both fall as the other set grows."""

    specificity: float
    """This is the mean distance from a synthesis to the nearest training item."""
    generalisation: float
    """This is the mean distance from a training item to the nearest synthesis."""
    specificity_se: float | None
    generalisation_se: float | None
    """These standard errors are None for a set of one."""
    distances: Array
    """The shape is training items × syntheses."""

    @classmethod
    def of(cls, distances: Array) -> "Assessment":
        nearest = distances.min(axis=0), distances.min(axis=1)
        specificity, generalisation = (float(each.mean()) for each in nearest)
        specificity_se, generalisation_se = (
            float(each.std(ddof=1) / np.sqrt(len(each))) if len(each) > 1 else None
            for each in nearest
        )
        return cls(specificity, generalisation, specificity_se, generalisation_se, distances)

    def figures(self) -> dict[str, float | None]:
        return {name: value for name, value in vars(self).items() if name != "distances"}
