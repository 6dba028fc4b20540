"""A logistic regression for the cardiologists' call of an infarct, on radial basis functions.

With so few infarcts to learn from, this does better than a network: whatever lies far from every
healthy QRS is suspect, in whichever direction it lies.
"""

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import expit

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.fit.reader import radial_basis

_CENTRES = 70
_LEAST_PEOPLE = 5
"""A centre is the mean of at least this many people, so that none can be read back out of it."""
_SHARPNESS = 0.75
_RIDGE = 4e-4
_NEWTON_STEPS = 8
_DRAWN = 5000


def fit_infarct_odds(
    features: Array, has_scar: Array, weights: Array, people: Array
) -> dict[str, Array]:
    """Returns the centres, the width and the weights that `Reading` takes its first odds from."""
    random, weights = np.random.default_rng(0), weights / weights.sum()
    drawn = random.choice(len(features), _DRAWN, p=weights)
    centres, members = kmeans2(features[drawn], features[drawn[:_CENTRES]], 5, minit="matrix")
    is_shared = [len(set(people[drawn][members == at])) >= _LEAST_PEOPLE for at in range(_CENTRES)]
    centres = np.where(np.c_[is_shared], centres, features[drawn].mean(axis=0)).astype(np.float16)
    width = features[drawn].var(axis=0).sum() / _SHARPNESS
    basis = radial_basis(features, centres, width).astype(float)
    # The penalty is the function's norm under the kernel, and spares the constant.
    penalty = np.pad(radial_basis(centres.astype(float), centres, width)[:, :-1], (0, 1))
    penalty = _RIDGE * (penalty + 1e-4 * np.eye(len(penalty)))
    slopes = np.zeros(basis.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = expit(basis @ slopes)
        hessian = basis.T * (weights * chances * (1 - chances)) @ basis + penalty
        slopes += np.linalg.solve(
            hessian, weights * (has_scar - chances) @ basis - penalty @ slopes
        )
    return {"centres": centres, "width": np.array(width), "slopes": slopes}
