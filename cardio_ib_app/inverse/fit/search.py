"""The search over kinds of beat, geometry and scar."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.results import Estimate
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import RV_SECTOR
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.inverse.fit.descent import descend, flexibility
from cardio_ib_app.inverse.fit.heart import Heart
from cardio_ib_app.inverse.fit.problem import Problem, Trial
from cardio_ib_app.inverse.fit.q_waves import q_wave_evidence
from cardio_ib_app.inverse.fit.standing import Standing
from cardio_ib_app.inverse.fit.starts import from_network, nearest_simulations, timed
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.eikonal.activation_prior import Kind

_STEPS = 25
_STARTS = {"ectopic": 6, "conducted": 2}
_SCREENING_STEPS = 3
_SCARS_FOLLOWED = 3
_RESTARTS = 4
_KEPT = 8
_NARROWEST_ECTOPIC_MS = (120.0, 10.0)
"""In an adult, and the standard deviation below that."""


def search(heart: Heart, beat: Beat, answer: Estimate | None) -> Iterator[Standing]:
    """Ever better standings. `answer` is the network's, if there is one yet."""
    problem = Problem(heart, heart.usual_view, beat)
    standing = Standing(problem, [], [], {}, 0.0)
    hints = from_network(problem, answer) if answer else []
    kinds = list(heart.prior.kinds.values())
    for done, kind in enumerate(kinds, 1):
        count = _STARTS["conducted" if kind.network else "ectopic"]
        starts = [
            *nearest_simulations(problem, kind, count),
            *(t for t in hints if t.guess.kind is kind),
        ]
        found = _descended(problem, starts, _STEPS)
        price = flexibility(problem, found[0]) + _rarity(problem, kind)
        standing = replace(standing, prices=standing.prices | {kind: price})
        yield (standing := standing.adding(found, 0.5 * done / len(kinds)))

    yield (standing := _seen_again(standing, beat, 0.6))
    standing = replace(standing, q_waves=q_wave_evidence(heart, beat))
    yield (standing := standing.adding(_with_scar(standing), 0.8))
    if standing.leaders[0].guess.kind.network:
        yield (standing := standing.adding(_restarted(standing), 0.9))
    yield _seen_again(standing, beat, 1.0)


def _rarity(problem: Problem, kind: Kind) -> float:
    narrowest_ms, sd_ms = _NARROWEST_ECTOPIC_MS
    too_narrow = max(narrowest_ms - problem.qrs_ms / problem.heart.prior.size, 0) / sd_ms
    return float(-np.log(kind.share) + (0 if kind.network else too_narrow**2 / 2))


def _descended(problem: Problem, starts: list[Trial], steps: int) -> list[Trial]:
    found = map_in_threads(lambda trial: descend(problem, trial, steps), starts)
    return sorted(found, key=lambda trial: trial.cost)


def _seen_again(standing: Standing, beat: Beat, fraction: float) -> Standing:
    """The leading fits, with the lead fields solved again where the best has moved the heart."""
    heart = standing.problem.heart
    problem = Problem(heart, heart.view(standing.leaders[0].guess.geometry), beat)
    kept = [
        problem.try_out(t.guess) for t in (*standing.plain[:_KEPT], *standing.scarred[: _KEPT // 2])
    ]
    fresh = replace(standing, problem=problem, plain=[], scarred=[])
    return fresh.adding(_descended(problem, kept, 4), fraction)


def _with_scar(standing: Standing) -> list[Trial]:
    """A healed scar is tried in every segment. The best is then taken away, for a fair rival."""
    problem, best = standing.problem, standing.leaders[0].guess
    heart = problem.heart
    # The fit so far has bent itself to stand in for any scar, so start nearer the usual.
    kind = (
        heart.prior.kinds["sinus"] if best.kind.label == "sinus" or standing.q_waves else best.kind
    )
    usual = replace(heart.usual_guess(kind), origin_mm=best.origin_mm, geometry=best.geometry / 2)
    usual = timed(problem, usual).guess
    segments = np.unique(heart.anatomy.coordinates.sector)
    starts = [
        problem.try_out(replace(usual, scar_kind="healed", scar_centre_mm=centre_mm))
        for centre_mm in (segment_centre_mm(heart.anatomy, n) for n in segments if n != RV_SECTOR)
    ]
    screened = sorted(_descended(problem, starts, _SCREENING_STEPS), key=standing.score)
    found = _descended(problem, screened[:_SCARS_FOLLOWED], _STEPS)
    rival = replace(found[0].guess, scar_kind=None, scar_size=0.0)
    return [*found, descend(problem, problem.try_out(rival), _STEPS)]


def _restarted(standing: Standing) -> list[Trial]:
    """From points round the best fit. A conducted beat has many optima, and few starts so far."""
    problem, best = standing.problem, standing.leaders[0].guess
    noise = np.random.default_rng(0).normal(size=(_RESTARTS, len(best.standard_values)))
    steps = 0.3 * (noise - best.standard_values)
    return _descended(problem, [problem.try_out(best.moved(step)) for step in steps], _STEPS)
