"""Where and when a beat starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.purkinje import gaps_along_wall

CONDUCTED_RHYTHMS = ("sinus", "lbbb", "rbbb")
_UNAIDED_M_PER_S = 0.8
"""Along the endocardium, for a wave that did not come down the bundle branches."""
_FURTHEST_FROM_MUSCLE_MM = 10.0


@dataclass(frozen=True)
class Rhythm:
    nodes: tuple[int, ...]
    delays_ms: tuple[float, ...]
    lv_m_per_s: float
    rv_m_per_s: float
    """The velocities of the fast layers that line the cavities."""
    paced: bool
    layers_open_ms: tuple[float, float] = (0.0, 0.0)
    """When the left and the right layer begin to conduct."""


# Where the bundle branches end: cavity (1 left, 2 right), on the RV's free wall, height, angle in
# degrees and delay in ms. The left septum leads; the values are set to give a textbook QRS.
_BRANCH_ENDS = (
    (1, False, 0.45, 8, 0),
    (1, False, 0.33, 95, 9),
    (1, False, 0.36, 260, 22),
    (1, False, 0.36, 168, 16),
    (2, False, 0.58, 14, 9),
    (2, True, 0.48, 0, 22),
)
# The left and the right layer: velocity in m/s, and when it begins to conduct. Beyond a blocked
# branch, a wave enters the layer only after crossing the septum through muscle.
_LAYERS = {
    "sinus": ((1.0, 0.0), (1.6, 0.0)),
    "lbbb": ((0.8, 75.0), (0.8, 0.0)),
    "rbbb": ((0.95, 0.0), (2.7, 98.0)),
}


def paced(
    anatomy: Anatomy,
    sites_mm: Sequence[Sequence[float]] | Array,
    delays_ms: Sequence[float] | None = None,
    endocardial_m_per_s: float = _UNAIDED_M_PER_S,
) -> Rhythm:
    """An ectopic or paced beat from one site, or from several with delays."""
    if np.shape(sites_mm)[1:] != (3,) or not np.isfinite(sites_mm).all():
        raise InputError("Give each pacing site as three numbers: x, y and z in mm.")
    delays = np.zeros(len(sites_mm)) if delays_ms is None else np.array(delays_ms, float)
    if len(delays) != len(sites_mm) or not np.all((delays >= 0) & (delays <= 200)):
        raise InputError("Give each pacing site one delay, from 0 to 200 ms.")
    nodes = []
    for site_mm in sites_mm:
        gaps_mm = np.linalg.norm(anatomy.grid.positions_mm - np.asarray(site_mm), axis=1)
        nodes.append(int(gaps_mm.argmin()))
        if not gaps_mm.min() <= _FURTHEST_FROM_MUSCLE_MM:
            nearest = _written(anatomy.grid.positions_mm[nodes[-1]])
            raise InputError(
                f"The pacing site {_written(site_mm)} is {gaps_mm.min():.0f} mm from the muscle. "
                f"The nearest point of the heart is {nearest}."
            )
    speed = endocardial_m_per_s
    return Rhythm(tuple(nodes), tuple(delays.tolist()), speed, speed, paced=True)


def conducted(
    anatomy: Anatomy, kind: str = "sinus", variation: float = 0.0, seed: int = 0
) -> Rhythm:
    """A sinus beat, with or without a blocked bundle branch.

    A `variation` of 1 moves the branches' ends about as much as they differ between people.
    """
    if kind not in CONDUCTED_RHYTHMS:
        raise InputError(
            f"There is no rhythm '{kind}'. Choose from {', '.join(CONDUCTED_RHYTHMS)}."
        )
    coordinates = anatomy.coordinates
    blocked = {"sinus": 0, "lbbb": 1, "rbbb": 2}[kind]
    random = np.random.default_rng(seed)
    nodes, delays_ms = [], []
    for cavity, in_rv, height, angle_deg, delay_ms in _BRANCH_ENDS:
        shift = variation * random.normal(0, (0.13, 25, 6))
        miss = gaps_along_wall(coordinates, height + shift[0], angle_deg + shift[1])
        candidates = np.flatnonzero((coordinates.lining == cavity) & (coordinates.in_rv == in_rv))
        if cavity != blocked and len(candidates):
            nodes.append(int(candidates[miss[candidates].argmin()]))
            delays_ms.append(delay_ms + shift[2])
    if not nodes:
        raise InputError(f"{anatomy.heart.name} has no right ventricle, so {kind} cannot start.")
    layers = np.array(_LAYERS[kind]) * np.exp(variation * random.normal(0, 0.18, (2, 2)))
    (left, left_open_ms), (right, right_open_ms) = layers.tolist()
    delays = tuple(float(delay - min(delays_ms)) for delay in delays_ms)
    return Rhythm(
        tuple(nodes), delays, left, right, paced=False, layers_open_ms=(left_open_ms, right_open_ms)
    )


def _written(position_mm: Sequence[float] | Array) -> str:
    return "({:.0f}, {:.0f}, {:.0f})".format(*position_mm)
