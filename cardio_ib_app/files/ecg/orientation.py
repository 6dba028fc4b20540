"""Which axis of an unlabelled matrix is time."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.source import MAX_LEADS

LEADS_IN_ROWS = "leads-in-rows"
LEADS_IN_COLUMNS = "leads-in-columns"
ORIENTATIONS = (LEADS_IN_ROWS, LEADS_IN_COLUMNS)

_MIN_BEAT_SAMPLES = 32
_CLEARLY_SMOOTHER = 3.0
_COMPARED_SIZE = 1000


def infer_orientation(matrix: Array, name: str) -> tuple[str, list[str]]:
    """Returns the orientation of a matrix, and a warning if it could be the other.

    A dense map of one QRS has more leads than samples, so the shape alone seldom tells.
    """
    rows, columns = matrix.shape
    by_shape = LEADS_IN_ROWS if rows < columns else LEADS_IN_COLUMNS
    if min(rows, columns) < _MIN_BEAT_SAMPLES:
        return by_shape, []
    smooth = smoother_orientation(matrix)
    if max(rows, columns) > MAX_LEADS:
        return smooth or by_shape, []
    if smooth is None:
        raise InputError(
            f"{name} holds {rows} rows and {columns} columns, and either could be the leads. "
            f"Say which (--orientation {LEADS_IN_ROWS} or {LEADS_IN_COLUMNS}).",
            option="orientation",
            choices=ORIENTATIONS,
        )
    leads = f"{rows} rows" if smooth == LEADS_IN_ROWS else f"{columns} columns"
    return smooth, [
        f"{name} does not say which axis is time. Its {leads} were taken as the leads, because "
        "the values change smoothly along them."
    ]


def smoother_orientation(matrix: Array) -> str | None:
    """Returns the orientation in which the leads are clearly smoother, or None for neither."""
    # An ECG bends far less from sample to sample than from lead to lead.
    corner = np.array(matrix[:_COMPARED_SIZE, :_COMPARED_SIZE], dtype=float)
    corner[~(np.abs(corner) < 1e30)] = 0
    down, across = (np.abs(np.diff(corner, 2, axis=axis)).mean() for axis in (0, 1))
    if down > _CLEARLY_SMOOTHER * across:
        return LEADS_IN_ROWS
    return LEADS_IN_COLUMNS if across > _CLEARLY_SMOOTHER * down else None
