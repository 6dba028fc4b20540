"""The fits found so far: which lead, whether scar has earned its place, and their consensus."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.fit.guess import Guess
from cardio_ib_app.inverse.fit.problem import Problem, Trial
from cardio_ib_app.inverse.fit.q_waves import Evidence
from cardio_ib_app.simulation.eikonal.activation_prior import Kind

# A scar can mend some of any model's errors, and more of them the more leads there are.
_SCAR_PRICE = (8.0, 0.08)
"""A constant, and a share of the observations."""
_SCAR_DOUBT = 0.15
"""Of that price: the gain over it that multiplies the odds of scar by e."""
_GAIN_BESIDE_Q_WAVES = (3.0, 0.05)
"""The usual gain of a scar in 12 leads, and the weight of what exceeds it."""
_PLACE_WEIGHT = 4.0
_NEARLY_AS_GOOD = 0.1
"""In cost, as a share of the observations."""
_SAME_PLACE_MM = 30.0
_AVERAGED = (
    "code",
    "plateau",
    "geometry",
    "origin_mm",
    "start_ms",
    "upstroke",
    "scar_centre_mm",
    "scar_size",
)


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

    @cached_property
    def consensus(self) -> Trial:
        """The mean of the fits that are nearly as good as the best, and like it.

        Each has bent in its own way to the model's errors, which the mean partly cancels.
        """
        best, slack = self.leaders[0], _NEARLY_AS_GOOD * self.problem.observations
        guesses = [
            trial.guess
            for trial in self.leaders
            if self.score(trial) <= self.score(best) + slack
            and self._alike(trial.guess, best.guess)
        ]
        means = {
            name: np.mean([getattr(each, name) for each in guesses], axis=0) for name in _AVERAGED
        }
        mean = self.problem.try_out(replace(best.guess, **means))
        return mean if mean.cost <= best.cost + 2 * slack else best

    def _alike(self, first: Guess, second: Guess) -> bool:
        places = ["origin_mm"] * (first.kind.network is None) + ["scar_centre_mm"] * bool(
            first.scar_kind
        )
        gaps_mm = [np.linalg.norm(getattr(first, name) - getattr(second, name)) for name in places]
        is_near = max(gaps_mm, default=0) < _SAME_PLACE_MM * self.problem.heart.prior.size
        return bool(first.kind is second.kind and first.scar_kind == second.scar_kind and is_near)

    def adding(self, trials: Iterable[Trial], fraction: float) -> "Standing":
        ranked = sorted([*self.plain, *self.scarred, *trials], key=self.score)
        plain = [trial for trial in ranked if trial.guess.scar_kind is None]
        scarred = [trial for trial in ranked if trial.guess.scar_kind is not None]
        return replace(self, plain=plain, scarred=scarred, fraction=fraction)
