"""The candidates found so far: which lead, whether scar is needed, and their consensus."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import pdist

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.blocks.scar import ScarBall, ScarPatch
from cardio_ib_app.heart_model.blocks.sources import Focus
from cardio_ib_app.inverse.fit.objective import Candidate, Objective
from cardio_ib_app.inverse.fit.patient import ScarFinding
from cardio_ib_app.inverse.fit.reader import Reading
from cardio_ib_app.inverse.fit.scar_chances import scar_finding

_SCAR_PENALTY = (8.0, 0.08)
"""A constant and a share of the observations, since a scar can mend some of any model's errors."""
_SCAR_DOUBT = 0.15
"""A gain of this share of the penalty multiplies the odds of scar by e."""
_GAIN_BESIDE_A_READING = (8.0, 0.3)
"""What a scar usually gains in a healthy person's vest, and the weight of any gain beyond that."""
_NEARLY_AS_GOOD = 0.1
"""A difference of cost, as a share of the observations."""
_SAME_PLACE_MM = 30.0
_SECOND_SOURCE_PENALTY = (0.3, 0.03)
"""A second source that still leaves much unexplained is probably mending the model's errors.

These are the most that it then pays, as a share of the observations, and the error that costs half.
"""
_BESIDE_MM = 20.0
_IDLE_FOCUS_PENALTY = 15.0
"""Such a focus only mends the model's errors, and the beat should be told with one fewer."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """The state of the search. Each list of candidates is sorted from the best."""

    objective: Objective
    unscarred: list[Candidate]
    scarred: list[Candidate]
    penalties: dict[str, float]
    """What each rhythm adds to a candidate's cost, for its rarity and its flexibility."""
    fraction: float
    """How much of the search is done."""

    def score(self, candidate: Candidate) -> float:
        """Returns the cost with its penalties, by which candidates of any kind are compared."""
        score = candidate.cost + self.penalties[candidate.parameters.rhythm]
        score += _IDLE_FOCUS_PENALTY * self._has_idle_focus(candidate)
        rhythm, is_vest = candidate.rhythm, self.objective.setup.leads.unipolar
        # In 12 leads, a real PVC's sharp deflections need the Purkinje network whatever is left.
        if rhythm.source_count > 1 and (is_vest or rhythm.reported != "ectopic"):
            most, half_error = _SECOND_SOURCE_PENALTY
            doubt = candidate.error**2 / (candidate.error**2 + half_error**2)
            score += most * doubt * self.objective.observations
        return float(score)

    @property
    def scar_reading(self) -> Reading | None:
        """The reading, unless twelve leads cannot show an infarct in this kind of beat."""
        rhythm = self.unscarred[0].rhythm
        return None if rhythm.focus_count or rhythm.reported == "lbbb" else self.objective.reading

    @property
    def scar_log_odds(self) -> float:
        objective, reading = self.objective, self.scar_reading
        if not objective.seeks_scar:
            return -np.inf
        penalty = _SCAR_PENALTY[0] + _SCAR_PENALTY[1] * objective.observations
        best = self.score(self.scarred[0]) if self.scarred else np.inf
        gain = self.score(self.unscarred[0]) - best
        from_fit = (gain - penalty) / (_SCAR_DOUBT * penalty)
        if reading is None:
            return from_fit
        if objective.setup.leads.unipolar:
            usual, weight = _GAIN_BESIDE_A_READING
            return max(from_fit, reading.scar_log_odds + weight * (max(gain, 0) - usual))
        is_resting = bool(self.scarred) and self.scarred[0].scar_kind == "resting"
        return max(reading.scar_log_odds, from_fit if is_resting else -np.inf)

    @property
    def leaders(self) -> list[Candidate]:
        return self.scarred if self.scarred and self.scar_log_odds > 0 else self.unscarred

    @cached_property
    def scar(self) -> ScarFinding:
        """What this beat says of scar, unless the user or other beats have settled it."""
        if self.objective.patient.scar is not None:
            return self.objective.patient.scar
        likeliest = self.scarred[0] if self.scarred else None
        return scar_finding(
            self.objective, self.consensus, likeliest, self.scar_log_odds, self.scar_reading
        )

    @cached_property
    def consensus(self) -> Candidate:
        """The mean of the candidates that are like the best and nearly as good.

        Each has bent in its own way to the model's errors, which the mean partly cancels.
        """
        best, slack = self.leaders[0], _NEARLY_AS_GOOD * self.objective.observations
        alike = [
            {block.name: block.values for block in candidate.parameters}
            for candidate in self.leaders
            if self.score(candidate) <= self.score(best) + slack and self._alike(candidate, best)
        ]
        step = [
            block.in_steps(np.mean([values[block.name] for values in alike], axis=0) - block.values)
            for block in best.parameters.columns
        ]
        mean = self.objective.after_step(best, np.concatenate(step))
        return mean if mean.cost <= best.cost + 2 * slack else best

    def adding(self, candidates: Iterable[Candidate], fraction: float) -> "Ranking":
        ranked = sorted([*self.unscarred, *self.scarred, *candidates], key=self.score)
        unscarred = [candidate for candidate in ranked if candidate.scar_kind is None]
        scarred = [candidate for candidate in ranked if candidate.scar_kind is not None]
        return replace(self, unscarred=unscarred, scarred=scarred, fraction=fraction)

    def _has_idle_focus(self, candidate: Candidate) -> bool:
        """Returns whether one of several sources starts no wave, or lies beside another."""
        if candidate.rhythm.source_count < 2:
            return False
        foci, activation = candidate.parameters.all_of(Focus), candidate.beat.activation
        gaps_mm = pdist([focus.values for focus in foci])
        is_beside = gaps_mm.min(initial=np.inf) < _BESIDE_MM * self.objective.heart.size
        return bool(is_beside or not all(activation.starts_from(one.name).any() for one in foci))

    def _alike(self, first: Candidate, second: Candidate) -> bool:
        if first.rhythm != second.rhythm or first.scar_kind != second.scar_kind:
            return False
        if _outline_of(first) is not _outline_of(second):
            return False
        gaps_mm = np.linalg.norm(_places_mm(first) - _places_mm(second), axis=1)
        return bool(np.all(gaps_mm < _SAME_PLACE_MM * self.objective.heart.size))


def _outline_of(candidate: Candidate) -> Array | None:
    """Patches' values can be averaged only if they move the same outline."""
    return next((one.first_outline_mm for one in candidate.parameters.all_of(ScarPatch)), None)


def _places_mm(candidate: Candidate) -> Array:
    foci_mm = [focus.values for focus in candidate.parameters.all_of(Focus)]
    scars_mm = [scar.centre_mm for scar in candidate.parameters.all_of(ScarBall)]
    return np.reshape([*foci_mm, *scars_mm], (-1, 3))
