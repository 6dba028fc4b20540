"""The search over rhythms, geometry and scar."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.heart_model.blocks.geometry import Geometry
from cardio_ib_app.heart_model.blocks.scar import ScarBall
from cardio_ib_app.heart_model.blocks.sources import Focus
from cardio_ib_app.heart_model.rhythms import Rhythm
from cardio_ib_app.inverse.fit.objective import Candidate, Objective
from cardio_ib_app.inverse.fit.optimiser import minimise, occam_penalty
from cardio_ib_app.inverse.fit.q_waves import q_wave_evidence
from cardio_ib_app.inverse.fit.ranking import Ranking
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.fit.starts import (
    likeliest_resting_scar,
    matched_to_qrs,
    nearest_simulations,
)
from cardio_ib_app.signals.recording import Beat

_STEPS = 25
_SCREENING_STEPS = 3
_SCARS_FOLLOWED = 3
_RESTARTS = 4
_KEPT = 8
_NARROWEST_ECTOPIC_MS = (120.0, 10.0)
"""The narrowest usual QRS of an adult's ectopic beat, and the standard deviation below that."""


def search(setup: FitSetup, beat: Beat) -> Iterator[Ranking]:
    """Yields the ranking after each stage of the search."""
    objective = Objective(setup, setup.usual_fields, beat)
    ranking, resting_scar = Ranking(objective, [], [], {}, 0.0), likeliest_resting_scar(setup, beat)
    for done, rhythm in enumerate(setup.rhythms.values(), 1):
        found = _minimised(objective, nearest_simulations(objective, rhythm, resting_scar), _STEPS)
        penalty = occam_penalty(objective, found[0]) + _rarity(objective, rhythm)
        ranking = replace(ranking, penalties=ranking.penalties | {rhythm.name: penalty})
        yield (ranking := ranking.adding(found, 0.5 * done / len(setup.rhythms)))
    yield (ranking := _relinearised(ranking, beat, 0.6))
    ranking = replace(ranking, q_waves=q_wave_evidence(setup, beat))
    yield (ranking := ranking.adding(_with_healed_scar(ranking), 0.8))
    if ranking.leaders[0].rhythm.network:
        yield (ranking := ranking.adding(_restarted(ranking), 0.9))
    yield _relinearised(ranking, beat, 1.0)


def _rarity(objective: Objective, rhythm: Rhythm) -> float:
    """Returns the negative logarithm of the rhythm's probability, given the QRS's width."""
    narrowest_ms, sd_ms = _NARROWEST_ECTOPIC_MS
    too_narrow = max(narrowest_ms - objective.qrs_ms / objective.heart.size, 0) / sd_ms
    return float(-np.log(rhythm.share) + (0 if rhythm.network else too_narrow**2 / 2))


def _minimised(objective: Objective, starts: list[Candidate], steps: int) -> list[Candidate]:
    found = map_in_threads(lambda start: minimise(objective, start, steps), starts)
    return sorted(found, key=lambda candidate: candidate.cost)


def _relinearised(ranking: Ranking, beat: Beat, fraction: float) -> Ranking:
    """Refits the leading candidates, with the lead fields solved again at the best geometry."""
    setup, geometry = ranking.objective.setup, ranking.leaders[0].parameters[Geometry]
    objective = Objective(setup, setup.lead_fields(geometry.values), beat)
    kept = (*ranking.unscarred[:_KEPT], *ranking.scarred[: _KEPT // 2])
    starts = [objective.evaluate(candidate.parameters) for candidate in kept]
    empty = replace(ranking, objective=objective, unscarred=[], scarred=[])
    return empty.adding(_minimised(objective, starts, 4), fraction)


def _with_healed_scar(ranking: Ranking) -> list[Candidate]:
    """Tries a healed scar in every segment.

    The best is also refitted without its scar, so that both hypotheses have had an equal search.
    """
    objective, best = ranking.objective, ranking.leaders[0].parameters
    setup, anatomy = objective.setup, objective.setup.anatomy
    # The fit so far has bent itself to stand in for any scar, so start nearer to the usual.
    is_sinus = best.rhythm.endswith("sinus") or ranking.q_waves is not None
    usual = setup.usual_parameters(setup.rhythms["sinus" if is_sinus else best.rhythm])
    usual = usual.with_blocks(setup.geometry.at(best[Geometry].values / 2))
    usual = usual if is_sinus else usual.with_blocks(*best.all_of(Focus))
    usual = matched_to_qrs(objective, usual).parameters
    segments = np.unique(anatomy.coordinates.segment[~anatomy.coordinates.in_rv])
    scars = [ScarBall.around(segment_centre_mm(anatomy, number), "healed") for number in segments]
    starts = [objective.evaluate(usual.with_blocks(scar)) for scar in scars]
    screened = sorted(_minimised(objective, starts, _SCREENING_STEPS), key=ranking.score)
    found = _minimised(objective, screened[:_SCARS_FOLLOWED], _STEPS)
    rival = objective.evaluate(found[0].parameters.without(ScarBall))
    return [*found, minimise(objective, rival, _STEPS)]


def _restarted(ranking: Ranking) -> list[Candidate]:
    """Starts again from points round the best, since a conducted beat has many optima."""
    objective, best = ranking.objective, ranking.leaders[0]
    z_scores = best.parameters.z_scores
    steps = 0.3 * (np.random.default_rng(0).normal(size=(_RESTARTS, len(z_scores))) - z_scores)
    return _minimised(objective, [objective.after_step(best, step) for step in steps], _STEPS)
