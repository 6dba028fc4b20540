"""From a trial to the best one near it, and how sharply that is determined."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.fit.problem import LEAST_ERROR, Problem, Trial

_ATTEMPTS = 4
_SETTLED = 0.03
_USUAL_OBSERVATIONS = 100


def descend(problem: Problem, trial: Trial, steps: int) -> Trial:
    """Levenberg-Marquardt."""
    damping = 3.0
    for _ in range(steps):
        curvature, slope = _quadratic(problem, trial)
        for _ in range(_ATTEMPTS):
            step = np.linalg.solve(curvature + damping * np.eye(len(slope)), slope)
            if (better := problem.try_out(trial.guess.moved(step))).cost < trial.cost:
                break
            damping = 5 * damping + 1
        else:
            break
        trial, gained, damping = better, trial.cost - better.cost, damping / 3
        if gained < _SETTLED:
            break
    return trial


def flexibility(problem: Problem, trial: Trial) -> float:
    """What Laplace's method adds to the cost for all that this kind of beat could have fitted."""
    # The more observations, the more a flexible kind gains by mending the model's errors.
    share = problem.observations / _USUAL_OBSERVATIONS
    return float(share * np.linalg.slogdet(_quadratic(problem, trial)[0])[1] / 2)


def about_as_good(problem: Problem, trial: Trial, count: int) -> list[Trial]:
    """Draws from the Gaussian that matches the posterior at its peak."""
    powers, directions = np.linalg.eigh(_quadratic(problem, trial)[0])
    noise = np.random.default_rng(0).normal(size=(count, len(powers)))
    steps = noise / np.sqrt(powers.clip(1)) @ directions.T
    return [problem.try_out(trial.guess.moved(step)) for step in steps]


def _quadratic(problem: Problem, trial: Trial) -> tuple[Array, Array]:
    jacobian = problem.jacobian(trial)
    precision = problem.observations / (trial.error + LEAST_ERROR**2)
    curvature = precision * (jacobian.T @ jacobian) + np.eye(jacobian.shape[1])
    slope = precision * ((problem.measured - trial.ecg) @ jacobian) - trial.guess.standard_values
    return curvature, slope
