"""The muscle's fibres, its velocities and the length of a beat, which both engines share."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy, Coordinates
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.errors import InputError

FRAME_MS = 2.0
"""Time steps divide this evenly, so that frames at its multiples are exact."""
_ADULT_MUSCLE_ML = 185.0
_SMALLEST_ADULT = 0.76
_FASTEST_M_PER_S = 3.0
_SHORTEST_BEAT_MS = 560.0
_RECOVERY_MS = 380.0


@dataclass(frozen=True)
class Conduction:
    """The velocities along and across the fibres, and how those fibres wind."""

    along_m_per_s: float = 0.7
    across_m_per_s: float = 0.36
    helix_deg: float = 60.0
    """Fibres turn from this angle at the endocardium to its negative at the epicardium."""

    def __post_init__(self) -> None:
        if not 0 < self.across_m_per_s <= self.along_m_per_s <= _FASTEST_M_PER_S:
            raise InputError(
                f"Velocities of {self.along_m_per_s:g} m/s along fibres and "
                f"{self.across_m_per_s:g} across cannot be used. Give positive ones, with the "
                f"first no less than the second and at most {_FASTEST_M_PER_S:g}."
            )


def inwardness(coordinates: Coordinates) -> Array:
    """Returns -0.5 at the epicardium, rising to 0.5 at the endocardium and the septum's faces."""
    return np.asarray(0.5 - np.where(coordinates.lining > 0, 0, coordinates.depth))


def beat_length_ms(last_arrival_ms: float) -> float:
    """Returns a length that lets the last muscle recover."""
    return float(max(_SHORTEST_BEAT_MS, 20 * np.ceil((last_arrival_ms + _RECOVERY_MS) / 20)))


def size_share(anatomy: Anatomy) -> float:
    """Returns the heart's length as a share of an adult's, up to 1."""
    return min(1.0, float(np.cbrt(anatomy.grid.volumes_ml.sum() / _ADULT_MUSCLE_ML)))


def is_adult(anatomy: Anatomy) -> bool:
    """Returns whether the heart is large enough for what was learnt from adults to apply to it."""
    return size_share(anatomy) >= _SMALLEST_ADULT


def fibre_directions(anatomy: Anatomy, helix_deg: float) -> Array:
    coordinates = anatomy.coordinates
    round_wall = normalised(np.cross(coordinates.long_axis, coordinates.outward))
    up_wall = np.cross(coordinates.outward, round_wall)
    handedness = np.sign(np.linalg.det(anatomy.body_axes))
    angle = np.radians(handedness * helix_deg * (1 - 2 * coordinates.depth))[:, None]
    return np.asarray(np.cos(angle) * round_wall + np.sin(angle) * up_wall)
