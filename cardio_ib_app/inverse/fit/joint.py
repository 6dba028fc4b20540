"""Several beats as one least-squares problem, in which some values are the same for all."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.heart_model.parameters import Block, Parameters
from cardio_ib_app.inverse.fit.objective import Candidate, Objective

Sharing = Callable[[int, Block], Sequence[Hashable] | None]
"""Gives a key to each value of a beat's block, or None if the block is that beat's own.

The beat is given by its number. Values with equal keys are one value.
"""


@dataclass(frozen=True, eq=False)
class JointCandidate:
    candidates: tuple[Candidate, ...]
    cost: float


class JointObjective:
    """The sum of the beats' costs, in which the prior of a shared value counts once."""

    def __init__(
        self, objectives: Sequence[Objective], beats: Sequence[Parameters], sharing: Sharing
    ) -> None:
        self._objectives, self._beats = objectives, beats
        places: dict[Hashable, int] = {}
        units: list[float] = []
        self._places: list[dict[Block, Array]] = []
        """For each beat, where its blocks' values lie in a joint step."""
        self._repeats: list[Array] = []
        """For each beat, the projection onto the z-scores that an earlier beat has counted."""
        for number, parameters in enumerate(beats):
            self._places.append({})
            self._repeats.append(repeats := np.zeros((len(parameters.z_scores),) * 2))
            for block, at in parameters.columns.items():
                root = block.change_of(np.eye(len(block.mean)))
                keys = sharing(number, block) or [object() for _ in root]
                is_old = np.array([key in places for key in keys])
                if is_old.any():
                    repeats[at, at] = np.linalg.pinv(root[is_old]) @ root[is_old]
                units += np.linalg.norm(root[~is_old], axis=1).tolist()
                found = [places.setdefault(key, len(places)) for key in keys]
                self._places[-1][block] = np.array(found)
        self._units = np.array(units)
        self._to_steps = [self._to_step(number) for number in range(len(beats))]

    def start(self) -> JointCandidate:
        """Returns the beats as they were given, with each shared value at their mean."""
        blocks = [pair for places in self._places for pair in places.items()]
        places = np.concatenate([at for _, at in blocks])
        totals = np.bincount(places, np.concatenate([block.values for block, _ in blocks]))
        means = totals / np.bincount(places)
        return self.evaluate(
            [
                parameters.with_blocks(*(block.at(means[at]) for block, at in own.items()))
                for parameters, own in zip(self._beats, self._places, strict=True)
            ]
        )

    def evaluate(self, beats: Sequence[Parameters]) -> JointCandidate:
        pairs = zip(self._objectives, beats, strict=True)
        return self._joined(list(map_in_threads(lambda pair: pair[0].evaluate(pair[1]), pairs)))

    def after_step(self, candidate: JointCandidate, step: Array) -> JointCandidate:
        def moved(number: int) -> Candidate:
            own_step = self._to_steps[number] @ step
            return self._objectives[number].after_step(candidate.candidates[number], own_step)

        return self._joined(list(map_in_threads(moved, range(len(self._beats)))))

    def quadratic(self, candidate: JointCandidate) -> tuple[Array, Array]:
        """Returns the cost's Gauss-Newton Hessian, and its negative gradient."""
        hessian, downhill = np.zeros((len(self._units),) * 2), np.zeros(len(self._units))
        pairs = zip(self._objectives, candidate.candidates, strict=True)
        quadratics = map_in_threads(lambda pair: pair[0].quadratic(pair[1]), pairs)
        for (own_hessian, own_downhill), one, to_step, repeats in zip(
            quadratics, candidate.candidates, self._to_steps, self._repeats, strict=True
        ):
            used = np.flatnonzero(to_step.any(axis=0))
            own = to_step[:, used]
            hessian[np.ix_(used, used)] += own.T @ (own_hessian - repeats) @ own
            downhill[used] += own.T @ (own_downhill + repeats @ one.parameters.z_scores)
        return hessian, downhill

    def posteriors(self, candidate: JointCandidate) -> list[list[Block]]:
        """Returns each beat's free blocks, with their joint posterior as their prior."""
        covariance = np.linalg.inv(self.quadratic(candidate)[0]) * np.outer(*[self._units] * 2)

        def narrowed(block: Block, at: Array) -> Block:
            root = np.linalg.cholesky(covariance[np.ix_(at, at)])
            return replace(
                block, mean=block.values, sd=root if len(at) > 1 else root[0], offset=0.0
            )

        return [
            [
                narrowed(block, at)
                for block, at in zip(one.parameters.columns, places.values(), strict=True)
            ]
            for one, places in zip(candidate.candidates, self._places, strict=True)
        ]

    def _to_step(self, number: int) -> Array:
        """Returns the matrix that turns a joint step into this beat's own."""
        parameters = self._beats[number]
        matrix = np.zeros((len(parameters.z_scores), len(self._units)))
        for block, at in self._places[number].items():
            matrix[parameters.columns[block], at] = block.in_steps(np.diag(self._units[at]))
        return matrix

    def _joined(self, candidates: Sequence[Candidate]) -> JointCandidate:
        cost = sum(
            one.cost - one.parameters.z_scores @ repeats @ one.parameters.z_scores / 2
            for one, repeats in zip(candidates, self._repeats, strict=True)
        )
        return JointCandidate(tuple(candidates), float(cost))
