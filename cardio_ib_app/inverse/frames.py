"""From the uneven frames of simulated beats to the even ones of a result."""

import numpy as np
from scipy.interpolate import CubicSpline

from cardio_ib_app.analysis.maps import tmp_fields
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.recording import Beat

_FRAME_MS = 2.0


def result_frames_ms(beat: Beat) -> Array:
    return np.arange(beat.time_ms[0], beat.time_ms[-1] + 1e-6, _FRAME_MS)


def fields_at(time_ms: Array, u: Array, frames_ms: Array) -> dict[str, Array]:
    """Returns the TMP at `time_ms`, with the activation and scar that the whole beat shows."""
    step_ms = time_ms[1] - time_ms[0]
    first, last = ((frames_ms[[0, -1]] - time_ms[0]) // step_ms).astype(int)
    before = max(0, -first)
    whole_ms = time_ms[0] + step_ms * np.arange(-before, max(len(time_ms), last))
    spline = CubicSpline(frames_ms, np.eye(len(frames_ms)))(np.clip(whole_ms, *frames_ms[[0, -1]]))
    # Far from its frame a spline's weight is denormal, which is slow to multiply.
    spline = np.where(np.abs(spline) > 1e-7, spline, 0).astype(np.float32)
    fields = tmp_fields(np.clip(u @ spline.T, 0, 1), whole_ms)
    return fields | {"tmp_mv": fields["tmp_mv"][:, before : before + len(time_ms)]}
