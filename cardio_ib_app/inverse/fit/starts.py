"""Where the search begins: at the nearest simulations, and at the network's answer."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.maps import origin_mm
from cardio_ib_app.analysis.results import Estimate
from cardio_ib_app.inverse.fit.guess import Guess
from cardio_ib_app.inverse.fit.problem import Problem, Trial
from cardio_ib_app.simulation.eikonal.activation_prior import SPEED, Kind

_ORIGINS = 120
_DRAWS = 16
# An ectopic wave runs for a while before it is large enough to start the QRS.
_HIDDEN_MS = {"ectopic": 12.0, "conducted": 3.0}
_FEWEST_SCAR_NODES = 0.01


def nearest_simulations(problem: Problem, kind: Kind, count: int) -> list[Trial]:
    """Of a kind's random beats, each timed to last as long as the QRS."""
    usual, random = problem.heart.usual_guess(kind), np.random.default_rng(0)
    if kind.network is None:
        nodes_mm = problem.heart.anatomy.grid.positions_mm
        guesses = [replace(usual, origin_mm=mm) for mm in random.permutation(nodes_mm)[:_ORIGINS]]
    else:
        codes = random.normal(0, 0.7, (_DRAWS, len(usual.code)))
        guesses = [replace(usual, code=code) for code in codes]
    trials = sorted((timed(problem, guess) for guess in guesses), key=lambda trial: trial.error)
    return trials[:count] if kind.network is None else [timed(problem, usual), *trials[: count - 1]]


def from_network(problem: Problem, answer: Estimate) -> list[Trial]:
    """Every kind of beat with the network's scar, and an ectopic one at its origin."""
    heart, grid = problem.heart, problem.heart.anatomy.grid
    start_mm = origin_mm(grid, answer.fields["activation_ms"])
    guesses = [heart.usual_guess(kind) for kind in heart.prior.kinds.values()]
    if start_mm is not None:
        guesses = [replace(guess, origin_mm=start_mm) for guess in guesses]
    starts = [guess for guess in guesses if guess.kind.network is None]
    scar = answer.fields["scar_probability"] >= 0.5
    if scar.mean() > _FEWEST_SCAR_NODES:
        centre_mm = grid.positions_mm[scar].mean(axis=0)
        radius_mm = 1.4 * np.linalg.norm(grid.positions_mm[scar] - centre_mm, axis=1).mean()
        size = float(np.clip(heart.scar_size_of(radius_mm), -3, 2))
        # Resting scar is known by its ST shift, so a QRS alone cannot show it.
        scar_kinds = ("healed", "resting") if problem.sees_st else ("healed",)
        starts += [
            replace(guess, scar_kind=scar_kind, scar_centre_mm=centre_mm, scar_size=size)
            for guess in guesses
            for scar_kind in scar_kinds
        ]
    return [timed(problem, guess) for guess in starts]


def timed(problem: Problem, guess: Guess) -> Trial:
    kind, scar = guess.kind, problem.heart.scar(guess)[0]
    hidden_ms = _HIDDEN_MS["conducted" if kind.network else "ectopic"]
    times_ms = problem.heart.prior.activate(kind, guess.code, guess.origin_mm, scar).times_ms
    span_ms = np.percentile(times_ms[scar < 0.5], 98) - min(times_ms.min(), 0)
    code = guess.code.copy()
    faster = np.log(span_ms / (problem.qrs_ms + hidden_ms - 5 * bool(kind.network)))
    code[SPEED] = np.clip(code[SPEED] + faster / kind.speed_sd, -3, 3)
    return problem.try_out(replace(guess, code=code, start_ms=-hidden_ms))
