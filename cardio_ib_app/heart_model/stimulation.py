"""Paced and conducted beats that start from single nodes, as the Aliev-Panfilov engine needs."""

from collections.abc import Sequence

import numpy as np

from cardio_ib_app.anatomy.model import LV, RV, Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.heart_model.blocks.action_potential import Duration
from cardio_ib_app.heart_model.blocks.conduction import FastLayers
from cardio_ib_app.heart_model.blocks.sources import NodeSources
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.simulation.purkinje import gaps_along_wall

CONDUCTED_RHYTHMS = ("sinus", "lbbb", "rbbb")
PACED = "paced"
LONE_CELL_DURATION = Duration(mean=np.array([270.0, 21.0, 34.0, -10.0]))
"""The gradients are steeper than in tissue, because coupling between cells evens them out."""

_UNAIDED_M_PER_S = 0.8
"""The endocardial velocity of a wave that did not come down the bundle branches."""
_FURTHEST_FROM_MUSCLE_MM = 10.0

# Where the bundle branches end: the cavity, whether on the RV's free wall, the height, the angle in
# degrees and the delay in ms. The left septum leads, and the values give a textbook QRS.
_BRANCH_ENDS = (
    (LV, False, 0.45, 8, 0),
    (LV, False, 0.33, 95, 9),
    (LV, False, 0.36, 260, 22),
    (LV, False, 0.36, 168, 16),
    (RV, False, 0.58, 14, 9),
    (RV, True, 0.48, 0, 22),
)
# The velocity of the left and the right layer in m/s, and when each begins to conduct. Beyond a
# blocked branch, a wave enters the layer only after crossing the septum through muscle.
_LAYERS = {
    "sinus": ((1.0, 0.0), (1.6, 0.0)),
    "lbbb": ((0.8, 75.0), (0.8, 0.0)),
    "rbbb": ((0.95, 0.0), (2.7, 98.0)),
}


def site_nodes(anatomy: Anatomy, sites_mm: Sequence[Sequence[float]] | Array) -> tuple[int, ...]:
    """Returns the node nearest to each pacing site, and refuses a site that is off the muscle."""
    if np.shape(sites_mm)[1:] != (3,) or not np.isfinite(sites_mm).all():
        raise InputError("Give each pacing site as three numbers: x, y and z in mm.")
    nodes = []
    for site_mm in sites_mm:
        gaps_mm = np.linalg.norm(anatomy.grid.positions_mm - np.asarray(site_mm), axis=1)
        nodes.append(int(gaps_mm.argmin()))
        if gaps_mm.min() > _FURTHEST_FROM_MUSCLE_MM:
            nearest = _written(anatomy.grid.positions_mm[nodes[-1]])
            raise InputError(
                f"The pacing site {_written(site_mm)} is {gaps_mm.min():.0f} mm from the muscle. "
                f"The nearest point of the heart is {nearest}."
            )
    return tuple(nodes)


def paced(
    anatomy: Anatomy,
    sites_mm: Sequence[Sequence[float]] | Array,
    delays_ms: Sequence[float] | None = None,
    endocardial_m_per_s: float = _UNAIDED_M_PER_S,
) -> Parameters:
    """Returns an ectopic or paced beat from one site, or from several with delays."""
    nodes = site_nodes(anatomy, sites_mm)
    delays = np.zeros(len(nodes)) if delays_ms is None else np.array(delays_ms, float)
    if len(delays) != len(nodes) or not np.all((delays >= 0) & (delays <= 200)):
        raise InputError("Give each pacing site one delay, from 0 to 200 ms.")
    sources = NodeSources(mean=delays, nodes=nodes, is_stimulus=True)
    layers = FastLayers(m_per_s=(endocardial_m_per_s, endocardial_m_per_s))
    return Parameters(PACED, (sources, layers, LONE_CELL_DURATION))


def conducted(
    anatomy: Anatomy, rhythm: str = "sinus", variation: float = 0.0, seed: int = 0
) -> Parameters:
    """Returns a sinus beat, with or without a blocked bundle branch.

    A `variation` of 1 moves the branches' ends about as much as they differ between people.
    """
    if rhythm not in CONDUCTED_RHYTHMS:
        raise InputError(
            f"There is no rhythm '{rhythm}'. Choose from {', '.join(CONDUCTED_RHYTHMS)}."
        )
    coordinates, random = anatomy.coordinates, np.random.default_rng(seed)
    blocked = {"lbbb": LV, "rbbb": RV}.get(rhythm)
    nodes, delays_ms = [], []
    for cavity, in_rv, height, angle_deg, delay_ms in _BRANCH_ENDS:
        shift = variation * random.normal(0, (0.13, 25, 6))
        miss = gaps_along_wall(coordinates, height + shift[0], angle_deg + shift[1])
        candidates = np.flatnonzero((coordinates.lining == cavity) & (coordinates.in_rv == in_rv))
        if cavity != blocked and len(candidates):
            nodes.append(int(candidates[miss[candidates].argmin()]))
            delays_ms.append(delay_ms + shift[2])
    if not nodes:
        raise InputError(f"{anatomy.heart.name} has no right ventricle, so {rhythm} cannot start.")
    varied = np.array(_LAYERS[rhythm]) * np.exp(variation * random.normal(0, 0.18, (2, 2)))
    (left, left_open_ms), (right, right_open_ms) = varied.tolist()
    delays = np.array(delays_ms) - min(delays_ms)
    sources = NodeSources(mean=delays, nodes=tuple(nodes), is_stimulus=False)
    layers = FastLayers(m_per_s=(left, right), open_ms=(left_open_ms, right_open_ms))
    return Parameters(rhythm, (sources, layers, LONE_CELL_DURATION))


def _written(position_mm: Sequence[float] | Array) -> str:
    return "({:.0f}, {:.0f}, {:.0f})".format(*position_mm)
