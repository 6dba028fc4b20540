"""A case with another beat or anatomy: no results, and as much of its truth as still applies.

What is dropped is told among the new beat's warnings.
"""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from cardio_ib_app.analysis.metrics import correlation, in_qrs
from cardio_ib_app.analysis.results import Measured
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import resampled
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.lead_names import lead_key, listed
from cardio_ib_app.signals.leads import match_leads
from cardio_ib_app.signals.preparation import DOMINANT, Preparation
from cardio_ib_app.signals.recording import Beat, Recording
from cardio_ib_app.workflows.truth import SLACK_MS, covers_qrs

_DROPPED = "Dropped from the truth"
_SAME_SHAPE_R = 0.95
_SHIFTS_MS = np.arange(-30.0, 31.0, 2.0)
_OF_A_SHAPE = {
    "site_mm": "the pacing site",
    "activation_ms": "the activation times",
    "electrograms_mv": "the electrograms",
}


def with_beat(case: Case, recording: Recording, beat: Beat) -> Case:
    """`recording` is the case's own, or another stretch of the same file."""
    measured, truth, notes = case.measured, case.truth, list[str]()
    if measured is not None:
        measured, notes = _still_true(measured, case.beat, beat)
    if truth is not None and not covers_qrs(truth.time_ms, beat, SLACK_MS):
        truth = None
        notes.append(f"{_DROPPED}: the simulated beat, which does not cover this QRS.")
    return replace(
        case,
        recording=recording,
        beat=_noted(beat, notes),
        reconstructions=(),
        truth=truth,
        measured=measured,
    )


def with_anatomy(case: Case, anatomy: Anatomy) -> Case:
    """For a corrected anatomy, whose heart stays in its frame, and the measurements with it."""
    beat = find_beat(case.recording, anatomy.electrodes, case.beat.preparation)
    if case.truth is not None and anatomy.grid is not case.anatomy.grid:
        note = f"{_DROPPED}: the simulated beat, since the correction gave the heart other nodes."
        case, beat = replace(case, truth=None), _noted(beat, [note])
    return with_beat(replace(case, anatomy=anatomy), case.recording, beat)


def with_shape(case: Case, group: int) -> Case:
    """Limits that were set by hand were for the earlier shape, and are cleared."""
    shape = DOMINANT if group == 1 else str(group)
    return _prepared(
        case, replace(case.beat.preparation, beat=shape, qrs_ms=None, baseline_ms=None)
    )


def with_lead(case: Case, lead: str, is_on: bool) -> Case:
    """Switching on a lead that is found bad ends the search for those; the others stay off."""
    recording, preparation = case.recording, case.beat.preparation
    rows = match_leads(recording, case.anatomy.electrodes, preparation.left_out).rows
    # Leads that were matched in order have one name in the file and another on the anatomy.
    in_file = {name: recording.leads[row] for name, row in rows.items()}
    keys = {lead_key(lead), lead_key(in_file.get(lead, lead))}
    others = tuple(name for name in preparation.left_out if lead_key(name) not in keys)
    if not is_on:
        return _prepared(case, replace(preparation, left_out=(*others, in_file.get(lead, lead))))
    revised = _prepared(case, replace(preparation, left_out=others))
    if lead in revised.beat.bad_leads:
        bad = (in_file[name] for name in revised.beat.bad_leads if name != lead)
        others = tuple(dict.fromkeys([*others, *bad]))
        revised = _prepared(case, replace(preparation, left_out=others, find_bad_leads=False))
    if lead not in revised.beat.leads.names:
        raise InputError(
            f"{lead} cannot be switched on, since {recording.name} lacks its values in this beat. "
            "Choose another stretch of the recording, or leave it off."
        )
    return revised


def dropped_truth(case: Case) -> list[str]:
    """What its last revision dropped, in sentences."""
    return [text for text in case.beat.warnings if text.startswith(_DROPPED)]


def _prepared(case: Case, preparation: Preparation) -> Case:
    beat = find_beat(case.recording, case.anatomy.electrodes, preparation)
    return with_beat(case, case.recording, beat)


def _noted(beat: Beat, notes: list[str]) -> Beat:
    return replace(beat, warnings=(*notes, *beat.warnings)) if notes else beat


def _still_true(measured: Measured, before: Beat, beat: Beat) -> tuple[Measured | None, list[str]]:
    """A scar is the heart's, a site and times are a shape's, and electrograms are one beat's."""
    lost, reason = [], ""
    if not _is_same_shape(before, beat):
        lost = [field for field in _OF_A_SHAPE if getattr(measured, field) is not None]
        reason = "known only for another beat shape"
    elif (time_ms := measured.electrogram_time_ms) is not None:
        lost = [] if covers_qrs(time_ms, beat, SLACK_MS) else ["electrograms_mv"]
        reason = "which do not cover this QRS"
    if not lost:
        return measured, []
    cleared: dict[str, Any] = dict.fromkeys([*lost, "electrogram_time_ms"])
    kept = replace(measured, **cleared)
    is_empty = all(getattr(kept, it.name) is None for it in fields(kept) if it.name != "notes")
    names = listed([_OF_A_SHAPE[field] for field in lost])
    return None if is_empty else kept, [f"{_DROPPED}: {names}, {reason}. Add this beat's own."]


def _is_same_shape(before: Beat, beat: Beat) -> bool:
    """By the group that now holds the earlier beat, or in another stretch by their likeness."""
    for group in beat.groups:
        onsets_ms = np.array(group.times_ms)
        overlaps = (onsets_ms < before.qrs_end_ms) & (
            onsets_ms + group.qrs_ms > before.qrs_onset_ms
        )
        if overlaps.any():
            return group.number == beat.group
    names = [name for name in before.leads.names if name in beat.leads.names]
    old_mv, new_mv = (
        one.leads.referenced(one.signals_mv[[one.leads.names.index(name) for name in names]])
        for one in (before, beat)
    )
    qrs = in_qrs(before)
    time_ms = before.time_ms[qrs] + beat.qrs_onset_ms - before.qrs_onset_ms
    shifted_mv = [resampled(new_mv, beat.time_ms, time_ms + ms).ravel() for ms in _SHIFTS_MS]
    return bool(correlation(np.array(shifted_mv), old_mv[:, qrs].ravel()).max() >= _SAME_SHAPE_R)
