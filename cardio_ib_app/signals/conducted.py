"""Which shape of beat is the heart's own rhythm, however many ectopic beats there are."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cardio_ib_app.signals.recording import BeatGroup

_PREMATURE_SHARE = 0.9
"""An ectopic beat comes within this share of the interval that precedes a conducted one."""
_CLEARLY_WIDER_MS = 20.0
_WIDE_QRS_MS = 110.0
_TACHYCARDIA_MS = 500.0


def conducted_group(groups: Sequence[BeatGroup]) -> BeatGroup:
    """Returns the first group, which is the commonest, unless it is ectopic beside another."""
    commonest, *others = groups
    interval_ms = partial(_interval_ms, groups)
    for other in others:
        coupling_ms = np.fmin(interval_ms(commonest, after=other), interval_ms(commonest))
        is_premature = coupling_ms < _PREMATURE_SHARE * interval_ms(other)
        wider_ms = commonest.qrs_ms - other.qrs_ms
        if wider_ms >= _CLEARLY_WIDER_MS and commonest.qrs_ms >= _WIDE_QRS_MS:
            # A capture beat within a ventricular tachycardia is narrow, but follows no pause.
            is_captured = other.qrs_ms < _WIDE_QRS_MS and interval_ms(commonest) < _TACHYCARDIA_MS
            # A bundle branch block may lift for a beat after a pause, so a rare shape is no proof.
            recurs = len(other.times_ms) >= max(2, len(commonest.times_ms) / 6)
            if (is_premature and recurs) or is_captured:
                return other
        # A bundle branch block is as wide as its ectopic beats, so only a repeated timing tells.
        repeats = len(other.times_ms) >= max(3, len(commonest.times_ms) / 4)
        if is_premature and repeats and wider_ms > -_CLEARLY_WIDER_MS:
            return other
    return commonest


def comes_early(group: BeatGroup, groups: Sequence[BeatGroup]) -> bool:
    """Returns whether a group's beats are premature beside those of the first, dominant one."""
    if group.number == 1:
        return False
    return _interval_ms(groups, group) < _PREMATURE_SHARE * _interval_ms(groups, groups[0])


def _interval_ms(
    groups: Sequence[BeatGroup], group: BeatGroup, after: BeatGroup | None = None
) -> float:
    """Returns the median time from the beat before to one of the group's, or else NaN."""
    times_ms = np.sort(np.concatenate([each.times_ms for each in groups]))
    included = np.isin(times_ms[1:], group.times_ms)
    if after is not None:
        included &= np.isin(times_ms[:-1], after.times_ms)
    return float(np.median(np.diff(times_ms)[included])) if included.any() else np.nan
