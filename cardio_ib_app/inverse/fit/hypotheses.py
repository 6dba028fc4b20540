"""The rhythms that the fit compares, given what the user knows, and what each is reported as."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.heart_model.rhythms import Rhythm, possible_rhythms
from cardio_ib_app.heart_model.stimulation import check_available, site_nodes
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.rhythm_names import CONDUCTED_RHYTHMS
from cardio_ib_app.simulation.tissue import size_share

_QRS_SD_MS = 10.0
"""Beyond its usual range, a rhythm's QRS falls off with this standard deviation."""
_HOPELESS = 9.0
"""A rhythm that is rarer than the likeliest by this logarithm is not tried."""
_SPIKE_LOG_ODDS = 4.0
"""A pacing spike at the QRS onset counts this much against a conducted beat."""


def hypotheses(anatomy: Anatomy, beat: Beat, known: KnownFacts) -> dict[Rhythm, float]:
    """Returns each rhythm to try, with the negative logarithm of its prior probability."""
    site_nodes(anatomy, known.pacing_sites_mm)
    qrs_ms = (beat.qrs_end_ms - beat.qrs_onset_ms) / size_share(anatomy)

    def rarity(rhythm: Rhythm) -> float:
        beyond = (qrs_ms - np.clip(qrs_ms, *rhythm.qrs_ms)) / _QRS_SD_MS
        is_unpaced = beat.is_paced and not rhythm.focus_count
        return float(-np.log(rhythm.share) + beyond**2 / 2 + _SPIKE_LOG_ODDS * is_unpaced)

    rarities = {rhythm: rarity(rhythm) for rhythm in _allowed(anatomy, known)}
    worst = min(rarities.values()) + _HOPELESS
    return {rhythm: value for rhythm, value in rarities.items() if value <= worst}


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
    return [possible["ectopic"], *([] if sites else [possible["fascicular"]]), *fusions]
