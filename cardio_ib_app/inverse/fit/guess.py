"""One candidate beat: everything that the fit adjusts."""

from dataclasses import dataclass, field, replace

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.simulation.eikonal.activation_prior import Kind

START_SD_MS = 12.0
FREE_MM = 25.0
"""The unit of a step of an origin or of a scar's centre, which have no prior."""


@dataclass(frozen=True, eq=False)
class Guess:
    """What has no unit here is a standard normal code."""

    kind: Kind
    code: Array
    plateau: Array
    geometry: Array
    origin_mm: Array = field(default_factory=lambda: np.zeros(3))
    start_ms: float = 0.0
    """Of the wave, from the QRS onset."""
    upstroke: float = 0.0
    scar_kind: str | None = None
    scar_centre_mm: Array = field(default_factory=lambda: np.zeros(3))
    scar_size: float = 0.0

    @property
    def standard_values(self) -> Array:
        """In the order of a step and of a Jacobian's columns, with 0 for what has no prior."""
        origin, scar = [0, 0, 0], [0, 0, 0, self.scar_size]
        timing = [self.start_ms / START_SD_MS, self.upstroke]
        return np.concatenate([self.code, origin, scar, timing, self.plateau, self.geometry])

    def moved(self, step: Array) -> "Guess":
        ends = np.cumsum([len(self.code), 3, 3, 1, 1, 1, len(self.plateau)])
        code, origin, centre, size, start, upstroke, plateau, geometry = np.split(step, ends)
        return replace(
            self,
            code=self.code + code,
            origin_mm=self.origin_mm + FREE_MM * origin,
            scar_centre_mm=self.scar_centre_mm + FREE_MM * centre,
            scar_size=self.scar_size + size[0],
            start_ms=self.start_ms + START_SD_MS * start[0],
            upstroke=self.upstroke + upstroke[0],
            plateau=self.plateau + plateau,
            geometry=self.geometry + geometry,
        )
