"""The search over kinds of beat, geometry and scar."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from cardio_ib_app.analysis.results import Estimate
from cardio_ib_app.anatomy.model import RV_SEGMENT
from cardio_ib_app.anatomy.segments import segment_centre_mm
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.inverse.fit.descent import descend, flexibility
from cardio_ib_app.inverse.fit.heart import Heart
from cardio_ib_app.inverse.fit.problem import Problem, Trial
from cardio_ib_app.inverse.fit.q_waves import Evidence, q_wave_evidence
from cardio_ib_app.inverse.fit.starts import from_network, nearest_simulations, timed
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.activation_prior import Kind

_STEPS = 25
_STARTS = {"ectopic": 5, "conducted": 2}
_SCREENING_STEPS = 3
_SCARS_FOLLOWED = 3
_RESTARTS = 6
# A scar can mend some of any model's errors, and more of them the more leads there are.
_SCAR_PRICE = (8.0, 0.08)
"""A constant, and a share of the observations."""
_SCAR_DOUBT = 0.15
"""Of that price: the gain over it that multiplies the odds of scar by e."""
_GAIN_BESIDE_Q_WAVES = (3.0, 0.05)
"""The usual gain of a scar in 12 leads, and the weight of what exceeds it."""
_PLACE_WEIGHT = 4.0
_NARROWEST_ECTOPIC_MS = (120.0, 10.0)
"""In an adult, and the standard deviation below that."""


@dataclass(frozen=True, eq=False)
class Standing:
    """The search so far. Each list is sorted from the best."""

    problem: Problem
    plain: list[Trial]
    scarred: list[Trial]
    prices: dict[Kind, float]
    """Added to the cost of each kind of beat, for its rarity and its flexibility."""
    fraction: float
    q_waves: Evidence | None = None

    def score(self, trial: Trial) -> float:
        score = trial.cost + self.prices[trial.guess.kind]
        if self.q_waves is None or trial.guess.scar_kind != "healed":
            return score
        where = self.q_waves.where
        likeliness = (
            (where @ trial.scar + 1e-3) / (trial.scar.sum() + 1) / (where @ where / where.sum())
        )
        return float(score - _PLACE_WEIGHT * np.log(min(likeliness, 1)))

    @property
    def scar_log_odds(self) -> float:
        if not self.scarred:
            return -np.inf
        price = _SCAR_PRICE[0] + _SCAR_PRICE[1] * self.problem.observations
        gain = self.score(self.plain[0]) - self.score(self.scarred[0])
        alone = (gain - price) / (_SCAR_DOUBT * price)
        if self.q_waves is None:
            return alone
        usual, weight = _GAIN_BESIDE_Q_WAVES
        return max(alone, self.q_waves.log_odds + weight * (gain - usual))

    @property
    def scar_map(self) -> Array:
        """Each node's chance of being scar."""
        best = (self.scarred or self.plain)[0]
        where = best.scar
        if self.q_waves is not None and best.guess.scar_kind == "healed":
            where = (where + self.q_waves.where) / 2
        return self.scar_chance * where

    @property
    def scar_chance(self) -> float:
        return float(expit(self.scar_log_odds))

    @property
    def leaders(self) -> list[Trial]:
        return self.scarred if self.scar_log_odds > 0 else self.plain

    def adding(self, trials: Iterable[Trial], fraction: float) -> "Standing":
        ranked = sorted([*self.plain, *self.scarred, *trials], key=self.score)
        plain = [trial for trial in ranked if trial.guess.scar_kind is None]
        scarred = [trial for trial in ranked if trial.guess.scar_kind is not None]
        return replace(self, plain=plain, scarred=scarred, fraction=fraction)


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
    kept = [problem.try_out(t.guess) for t in (*standing.plain[:4], *standing.scarred[:2])]
    fresh = replace(standing, problem=problem, plain=[], scarred=[])
    return fresh.adding(_descended(problem, kept, 10), fraction)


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
    segments = np.unique(heart.anatomy.coordinates.segment)
    starts = [
        problem.try_out(replace(usual, scar_kind="healed", scar_centre_mm=centre_mm))
        for centre_mm in (segment_centre_mm(heart.anatomy, n) for n in segments if n != RV_SEGMENT)
    ]
    screened = sorted(_descended(problem, starts, _SCREENING_STEPS), key=standing.score)
    found = _descended(problem, screened[:_SCARS_FOLLOWED], _STEPS)
    rival = replace(found[0].guess, scar_kind=None, scar_size=0.0)
    return [*found, descend(problem, problem.try_out(rival), _STEPS)]


def _restarted(standing: Standing) -> list[Trial]:
    """From random points round the best fit, whose paths through the muscle may have caught."""
    problem, best = standing.problem, standing.leaders[0].guess
    noise = np.random.default_rng(0).normal(size=(_RESTARTS, len(best.standard_values)))
    steps = 0.3 * (noise - best.standard_values)
    return _descended(problem, [problem.try_out(best.moved(step)) for step in steps], _STEPS)
