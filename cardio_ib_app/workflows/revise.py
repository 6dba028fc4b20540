"""Revising a case's selected beat, or its anatomy.

A revised beat loses its results, and keeps as much of its truth as still applies. Its warnings say
what was dropped.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from cardio_ib_app.analysis.faults.findings import find_checked_beat
from cardio_ib_app.analysis.metrics import correlation, in_qrs
from cardio_ib_app.analysis.results import Measured, counted_from
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case, CaseBeat
from cardio_ib_app.core.arrays import resampled
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.lead_names import lead_key, listed
from cardio_ib_app.signals.leads import match_leads
from cardio_ib_app.signals.recording import Beat, Recording
from cardio_ib_app.workflows.cases import beat_of_shape
from cardio_ib_app.workflows.truth import SLACK_MS, covers_qrs

_DROPPED = "Dropped from the truth"
_SAME_SHAPE_R = 0.95
_SHIFTS_MS = np.arange(-30.0, 31.0, 2.0)
_SHAPE_FIELDS = {
    "site_mm": "the pacing site",
    "activation_ms": "the activation times",
    "electrograms_mv": "the electrograms",
}


def with_beat(case: Case, recording: Recording, beat: Beat) -> Case:
    """Replaces the selected beat by one from its recording, or from another stretch of its file."""
    return case.replace_selected(**vars(_revised(case.entry, recording, beat)))


def with_anatomy(case: Case, anatomy: Anatomy) -> Case:
    """Puts every beat on a corrected anatomy.

    A correction leaves the heart in its frame, so what was measured on the heart still applies.
    """
    beats = []
    for entry in case.beats:
        beat = find_checked_beat(entry.recording, anatomy, entry.beat.preparation)
        if entry.truth is not None and anatomy.grid is not case.anatomy.grid:
            reason = "since the correction gave the heart other nodes"
            entry = replace(entry, truth=None)
            beat = _with_warnings(beat, [f"{_DROPPED}: the simulated beat, {reason}."])
        beats.append(_revised(entry, entry.recording, beat))
    return replace(case, anatomy=anatomy, beats=tuple(beats))


def with_shape(case: Case, group: int) -> Case:
    """Selects another shape of the recording, and adds its beat if the case lacks it."""
    if (held := case.index_of_shape(group)) is not None:
        return case.select(held)
    return _with_added(case, beat_of_shape(case, group))


def with_chosen_beat(case: Case, recording: Recording, beat: Beat) -> Case:
    """Puts a beat in place of the one of its shape, or else beside the others.

    A beat from another stretch of the file replaces the selected one.
    """
    window_ms = beat.preparation.window_ms
    if recording is case.recording and window_ms == case.beat.preparation.window_ms:
        held = case.index_of_shape(beat.group, beat.groups)
        if held is None:
            return _with_added(case, beat)
        case = case.select(held)
        if replace(beat.preparation, beat=case.beat.preparation.beat) == case.beat.preparation:
            return case
    return with_beat(case, recording, beat)


def with_lead(case: Case, lead: str, is_on: bool) -> Case:
    """Switches one lead of the selected beat on or off.

    Switching on a lead that is found bad ends the search for bad leads, and the others stay off.
    """
    recording, preparation = case.recording, case.beat.preparation
    rows = match_leads(recording, case.anatomy.electrodes, preparation.left_out).rows
    # Leads that were matched in order have one name in the file and another on the anatomy.
    in_file = {name: recording.leads[row] for name, row in rows.items()}
    keys = {lead_key(lead), lead_key(in_file.get(lead, lead))}
    others = tuple(name for name in preparation.left_out if lead_key(name) not in keys)
    if not is_on:
        return _with_preparation(case, left_out=(*others, in_file.get(lead, lead)))
    revised = _with_preparation(case, left_out=others)
    if lead in revised.beat.bad_leads:
        bad = (in_file[name] for name in revised.beat.bad_leads if name != lead)
        others = tuple(dict.fromkeys([*others, *bad]))
        revised = _with_preparation(case, left_out=others, find_bad_leads=False)
    if lead not in revised.beat.leads.names:
        raise InputError(
            f"{lead} cannot be switched on, since {recording.name} lacks its values in this beat. "
            "Choose another stretch of the recording, or leave it off."
        )
    return revised


def with_qrs(case: Case, limits_ms: tuple[float, float] | None) -> Case:
    """Gives the selected beat these QRS limits, on the recording's clock, or the automatic ones."""
    # A label such as "ectopic" or "all" does not name one shape.
    shape = case.beat.preparation.beat if case.beat.group == 1 else str(case.beat.group)
    return _with_preparation(case, beat=shape, qrs_ms=limits_ms)


def dropped_truth(case: Case) -> list[str]:
    """Returns the sentences that say what the selected beat's last revision dropped."""
    return [text for text in case.beat.warnings if text.startswith(_DROPPED)]


def _with_preparation(case: Case, **changes: Any) -> Case:
    preparation = replace(case.beat.preparation, **changes)
    beat = find_checked_beat(case.recording, case.anatomy, preparation)
    return with_beat(case, case.recording, beat)


def _with_added(case: Case, beat: Beat) -> Case:
    """Adds a beat of another shape, which shares the truth about the scar."""
    measured = case.measured and _still_true(case.measured, case.beat, beat)[0]
    return case.add_beat(case.recording, beat).replace_selected(measured=measured)


def _revised(entry: CaseBeat, recording: Recording, beat: Beat) -> CaseBeat:
    measured, truth, notes = entry.measured, entry.truth, list[str]()
    if measured is not None:
        measured, notes = _still_true(measured, entry.beat, beat)
    if truth is not None:
        truth = counted_from(truth, beat.zero_ms - entry.beat.zero_ms)
        if not covers_qrs(truth.time_ms + beat.zero_ms, beat, SLACK_MS):
            truth = None
            notes.append(f"{_DROPPED}: the simulated beat, which does not cover this QRS.")
    beat = _with_warnings(beat, notes)
    return CaseBeat(recording, beat, truth=truth, measured=measured, view=entry.view)


def _with_warnings(beat: Beat, notes: list[str]) -> Beat:
    return replace(beat, warnings=(*notes, *beat.warnings)) if notes else beat


def _still_true(measured: Measured, before: Beat, beat: Beat) -> tuple[Measured | None, list[str]]:
    """Returns the measured truth that holds for the new beat, and notes on what does not.

    A scar belongs to the heart, a site and activation times to a shape of beat, and electrograms
    to one beat.
    """
    lost, reason = [], ""
    if not _is_same_shape(before, beat):
        lost = [field for field in _SHAPE_FIELDS if getattr(measured, field) is not None]
        reason = "known only for another beat shape"
    elif (time_ms := measured.electrogram_time_ms) is not None:
        lost = [] if covers_qrs(time_ms, beat, SLACK_MS) else ["electrograms_mv"]
        reason = "which do not cover this QRS"
    if not lost:
        return measured, []
    cleared: dict[str, Any] = dict.fromkeys([*lost, "electrogram_time_ms"])
    kept = replace(measured, **cleared).or_none()
    names = listed([_SHAPE_FIELDS[field] for field in lost])
    return kept, [f"{_DROPPED}: {names}, {reason}. Add this beat's own."]


def _is_same_shape(before: Beat, beat: Beat) -> bool:
    """Judges by the group that now holds the earlier beat or, failing that, by correlation."""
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
