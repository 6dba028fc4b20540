"""The QRS limits as a cardiologist marks them, a little outside those that beats are aligned on."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.learnt import learnt_arrays
from cardio_ib_app.signals.filters import slopes_per_ms, spatial_rms

_Span = tuple[float, float]

_NARROW_HUMAN_QRS_MS = 70.0
"""A shorter QRS, as of a small animal, is measured on a time scale that shrinks with it."""
_SMOOTHING_MS = 6.0
"""This leaves little that a rate of 100 Hz would lose."""
_REACH_MS = 30.0
_SETTLED_SHARE = 0.1
_STEEP_SHARE = 0.6
"""The leads' speed counts as settled and as steep at these shares of its peak."""


def visible_qrs_ms(signals_mv: Array, time_ms: Array, qrs_ms: _Span) -> _Span:
    """Widens the limits of `delimit_qrs` by the learnt margins, within the recorded time."""
    features_ms = margin_features_ms(signals_mv, time_ms, qrs_ms)
    before_ms, after_ms = margins_ms(features_ms, learnt_arrays("qrs-limits")["weights"])
    onset_ms, end_ms = np.clip([qrs_ms[0] - before_ms, qrs_ms[1] + after_ms], *time_ms[[0, -1]])
    return float(onset_ms), float(end_ms)


def margins_ms(features_ms: Array, weights: Array) -> Array:
    """Returns how far the visible onset and end lie outside the aligned ones, on the last axis."""
    return np.asarray(np.maximum((features_ms * weights).sum(axis=-1), 0))


def margin_features_ms(signals_mv: Array, time_ms: Array, qrs_ms: _Span) -> Array:
    """Describes the onset (row 0) and the end (row 1) by times, which do not depend on the gain.

    They are how long the leads take to settle outside the limit, how long they take to become
    steep inside it, the width of the QRS and a constant.
    """
    scale = float(np.clip((qrs_ms[1] - qrs_ms[0]) / _NARROW_HUMAN_QRS_MS, 0.01, 1))
    rate_hz = 1000 / (time_ms[1] - time_ms[0])
    speed = spatial_rms(slopes_per_ms(signals_mv, rate_hz, scale * _SMOOTHING_MS))
    speed /= max(np.interp(np.linspace(*qrs_ms, 200), time_ms, speed).max(), 1e-30)
    offsets_ms = scale * np.arange(_REACH_MS + 1)
    rows = []
    for limit_ms, outward in zip(qrs_ms, (-1, 1), strict=True):
        outside = np.minimum.accumulate(np.interp(limit_ms + outward * offsets_ms, time_ms, speed))
        inside = np.maximum.accumulate(np.interp(limit_ms - outward * offsets_ms, time_ms, speed))
        settling = np.clip((outside - outside[-1]) / _SETTLED_SHARE, 0, 1).sum()
        steepening = np.clip(1 - inside / _STEEP_SHARE, 0, 1).sum()
        rows.append([settling, steepening, (qrs_ms[1] - qrs_ms[0]) / scale, 1.0])
    return scale * np.array(rows)
