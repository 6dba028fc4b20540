"""The rhythms that the fit compares, given what the user knows, and what each is reported as."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.heart_model.rhythms import PEOPLES_RHYTHMS, Rhythm, possible_rhythms
from cardio_ib_app.heart_model.stimulation import check_available, site_nodes
from cardio_ib_app.inverse.fit.reader import Reading
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.rhythm_names import CONDUCTED_RHYTHMS
from cardio_ib_app.simulation.tissue import is_adult, size_share

RING_REGIONS = ("mitral_annulus", "tricuspid_annulus", "parahisian", "crux")
"""An accessory pathway enters the ventricles within `RING_REACH_MM` of one of these."""
RING_REACH_MM = 12.0

_QRS_SD_MS = 5.5
"""Beyond its usual range, a rhythm's QRS falls off with this standard deviation in an adult."""
_SMALL_HEART_SD_MS = 12.0
"""This much is added for a heart of no size, as a small one's QRS scales only roughly."""
_HOPELESS = 9.0
"""A rhythm that is rarer than the likeliest by this logarithm is not tried."""
_PAIR_FROM_TWELVE_LEADS = 4.0
"""Among thousands of pairs of sites, one fits twelve leads about this much better by chance."""
_VEST_CAUTION = 2.0
"""A vest's scores differ more, so an unusual width or a block counts this many more times."""
_BLOCK_LOG_ODDS = 2.5
_TACHYCARDIA_MS = 500.0
_READING_WEIGHTS = {"steady": (15.0, 5.0), "other": (2.0, 2.0)}
"""The reader's log odds count this much between conducted rhythms, and for or against a focus.

It knows real people's steady rhythms best, and a fit's scores differ too much.
"""
_MOST_LOG_ODDS = 7.0
_MOST_AGAINST_FUSION = 3.0
"""The reader has seen only simulated fusions and pre-excitation."""
_UNSEEN_SPIKE = 12.0
"""A focus pays this much less beside a left block, which pacing mimics when its spike is lost."""
_RULED_OUT = 30.0
"""No fit of twelve leads makes up for a penalty that is this much more than the least."""
# What the rest of a recording adds to the score of a conducted beat, a fusion, one focus and two.
# They are larger than true log odds, because the model's errors make scores differ too much.
_AFTER_A_SPIKE = (20.0, 3.0, 0.0, 0.0)
_IN_A_STEADY_RHYTHM = (0.0, 8.0, 25.0, 32.0)
_AMONG_OTHER_BEATS = (12.0, 4.0, 0.0, 15.0)


def hypotheses(
    anatomy: Anatomy, beat: Beat, known: KnownFacts, reading: Reading | None
) -> dict[Rhythm, float]:
    """Returns each rhythm to try, with what its rarity adds to its score."""
    site_nodes(anatomy, known.pacing_sites_mm)
    size = size_share(anatomy)
    qrs_ms = (beat.qrs_end_ms - beat.qrs_onset_ms) / size
    sd_ms = _QRS_SD_MS + _SMALL_HEART_SD_MS * (1 - size)

    def width_penalty(rhythm: Rhythm) -> float:
        return float((qrs_ms - np.clip(qrs_ms, *rhythm.qrs_ms)) / sd_ms) ** 2 / 2

    def caution(rhythm: Rhythm) -> float:
        return _VEST_CAUTION * (width_penalty(rhythm) + _BLOCK_LOG_ODDS * any(rhythm.late_ms))

    allowed = _allowed(anatomy, known)
    allowed = _with_peoples(allowed, beat) if is_adult(anatomy) else allowed
    rarities = {rhythm: width_penalty(rhythm) - float(np.log(rhythm.share)) for rhythm in allowed}
    worst, context = min(rarities.values()) + _HOPELESS, _context_penalties(beat)
    if not beat.leads.unipolar:
        context = (*context[:3], context[3] + _PAIR_FROM_TWELVE_LEADS)
    penalties = {
        rhythm: value
        + context[1 if rhythm.is_fusion else _foci_column(rhythm)]
        + (caution(rhythm) if beat.leads.unipolar else 0.0)
        for rhythm, value in rarities.items()
        if value <= worst
    }
    return penalties if reading is None else _with_reading(penalties, reading, beat)


def _with_reading(
    penalties: dict[Rhythm, float], reading: Reading, beat: Beat
) -> dict[Rhythm, float]:
    """Adds what the reader says against each rhythm, and drops those that it rules out."""

    logs, steady = reading.rhythm_log_probabilities, is_steady(beat)
    conducted = max(CONDUCTED_RHYTHMS, key=lambda name: logs[name])
    among_conducted, for_a_focus = _READING_WEIGHTS["steady" if steady else "other"]

    def against(rhythm: Rhythm) -> float:
        if not rhythm.focus_count:
            return among_conducted * min(logs[conducted] - logs[rhythm.reported], _MOST_LOG_ODDS)
        if rhythm.is_fusion:
            return for_a_focus * min(logs[conducted] - logs["fusion"], _MOST_AGAINST_FUSION)
        log_odds = np.clip(logs[conducted] - logs["focal"], -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        return float(for_a_focus * log_odds - _UNSEEN_SPIKE * (steady and conducted == "lbbb"))

    totals = {rhythm: value + against(rhythm) for rhythm, value in penalties.items()}
    worst = min(totals.values()) + (np.inf if beat.leads.unipolar else _RULED_OUT)
    return {rhythm: total for rhythm, total in totals.items() if total <= worst}


def _with_peoples(rhythms: list[Rhythm], beat: Beat) -> list[Rhythm]:
    """Adds the learnt form of each rhythm that has one. In a steady recording it stands alone."""
    learnt = {one: PEOPLES_RHYTHMS[one.name] for one in rhythms if one.name in PEOPLES_RHYTHMS}
    kept = [rhythm for rhythm in rhythms if rhythm not in learnt or not is_steady(beat)]
    return [*learnt.values(), *kept]


def _foci_column(rhythm: Rhythm) -> int:
    return rhythm.focus_count and 1 + min(rhythm.focus_count, 2)


def _context_penalties(beat: Beat) -> tuple[float, ...]:
    """A beat's place in its recording says much of its rhythm. A lone beat has no such clue."""
    if beat.is_paced:
        return _AFTER_A_SPIKE
    if beat.group > 1:
        return _AMONG_OTHER_BEATS
    return _IN_A_STEADY_RHYTHM if is_steady(beat) else (0.0, 0.0, 0.0, 0.0)


def is_steady(beat: Beat) -> bool:
    """Returns whether the beat is its recording's usual one, without a spike or a tachycardia."""
    times_ms = beat.groups[0].times_ms if beat.groups and beat.group == 1 else ()
    is_slow = len(times_ms) > 2 and np.median(np.diff(times_ms)) > _TACHYCARDIA_MS
    return bool(is_slow and not beat.is_paced)


def _allowed(anatomy: Anatomy, known: KnownFacts) -> list[Rhythm]:
    possible, sites = possible_rhythms(anatomy), len(known.pacing_sites_mm)
    if known.rhythm is not None:
        check_available(anatomy, known.rhythm)
    if known.rhythm in CONDUCTED_RHYTHMS:
        if sites:
            return [possible[known.rhythm].fused(sites)]
        return [rhythm for rhythm in possible.values() if rhythm.reported == known.rhythm]
    fusions = [possible["sinus"].fused(max(sites, 1))] if "sinus" in possible else []
    if known.rhythm == "preexcited":
        return fusions
    if known.rhythm == "biventricular" or sites > 1:
        return [replace(possible["biventricular"], focus_count=max(sites, 2))]
    if known.rhythm is None and not sites:
        return [*possible.values(), *fusions]
    return [*(rhythm for rhythm in possible.values() if rhythm.reported == "ectopic"), *fusions]
