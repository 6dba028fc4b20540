"""The 17 AHA segments of the left ventricle, and the right ventricle's free wall."""

import numpy as np

from cardio_ib_app.anatomy.model import NO_SEGMENT, RV_SECTOR, Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError

_WALLS = ("anterior", "anteroseptal", "inferoseptal", "inferior", "inferolateral", "anterolateral")
_APICAL_WALLS = ("anterior", "septal", "inferior", "lateral")
_SEGMENT_NAMES = (
    *(f"{level} {wall}" for level in ("basal", "mid") for wall in _WALLS),
    *(f"apical {wall}" for wall in _APICAL_WALLS),
    "apex",
)
HOLDING_SHARE = 0.25
WALL_SEGMENTS = {
    "lateral": (5, 6, 11, 12),
    "anterior": (1, 2, 7, 8, 13, 14, 17),
    "inferior": (3, 4, 5, 9, 10, 11, 15),
}
"""A cardiologist who reads an ECG means these segments by each wall."""
SEPTAL_SEGMENTS = (2, 3, 8, 9, 14)
SECTOR_NAMES = dict(enumerate(_SEGMENT_NAMES, start=1)) | {RV_SECTOR: "RV free wall"}


def label_segments(height: Array, angle_deg: Array, in_rv: Array, apex_height: float) -> Array:
    """Cuts the cavity's thirds into 6, 6 and 4 segments. The apex lies beyond the cavity's tip."""
    thirds = 3 * (height - apex_height) / (1 - apex_height)
    wall = (120 - angle_deg) % 360 // 60 % 6
    apical_wall = (135 - angle_deg) % 360 // 90 % 4
    return np.select(
        [in_rv, thirds < 0, thirds < 1, thirds < 2],
        [NO_SEGMENT, 17, 13 + apical_wall, 7 + wall],
        1 + wall,
    ).astype(np.int8)


def segment_means(anatomy: Anatomy, values: Array) -> Array:
    """Returns the mean of the nodes' values over the muscle of each AHA segment, from 1 to 17."""
    segment, volumes_ml = anatomy.coordinates.segment, anatomy.grid.volumes_ml
    totals, sizes = (
        np.bincount(segment, one, RV_SECTOR) for one in (values * volumes_ml, volumes_ml)
    )
    return np.asarray(totals / np.maximum(sizes, 1e-9))[1:]


def segments_holding(anatomy: Anatomy, scar: Array) -> Array:
    """Marks the AHA segments that hold scar, which are those with `HOLDING_SHARE` of it or more."""
    return segment_means(anatomy, scar) >= HOLDING_SHARE


def segment_at(anatomy: Anatomy, point_mm: Array) -> str:
    """Names the segment nearest to a point."""
    return segment_text(int(anatomy.coordinates.sector[anatomy.grid.nearest_node(point_mm)]))


def segment_text(number: int) -> str:
    """Names a segment, as in "mid anterior (7)" or "RV free wall"."""
    return SECTOR_NAMES[number] + ("" if number == RV_SECTOR else f" ({number})")


def segment_centre_mm(anatomy: Anatomy, segment: int) -> Array:
    """Returns the middle of an AHA segment, as a site to pace or to scar.

    Parameters
    ----------
    anatomy : Anatomy
        The anatomy, from `template_anatomy` or `read_anatomy`.
    segment : int
        An AHA segment from 1 to 17, or 18 for the right ventricle's free wall.

    Returns
    -------
    ndarray of shape (3,)
        The position of the node nearest to the segment's centroid, in the heart mesh's frame.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> mid_anterior_mm = cib.segment_centre_mm(cib.template_anatomy(), 7)
    """
    positions_mm = anatomy.grid.positions_mm[anatomy.coordinates.sector == segment]
    if not len(positions_mm):
        raise InputError(
            f"The heart has no segment {segment}. Choose another from 1 to {RV_SECTOR}."
        )
    distances_mm = np.linalg.norm(positions_mm - positions_mm.mean(axis=0), axis=1)
    return positions_mm[distances_mm.argmin()]
