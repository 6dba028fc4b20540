"""Statistics of real recordings, and their 95% intervals."""

from collections.abc import Callable

import numpy as np
from scipy.stats import binomtest

from cardio_ib_app.core.arrays import Array

_RESAMPLES = 2000
_MIN_BOOTSTRAP_SAMPLE = 5


def bootstrap_interval(statistic: Callable[..., float], *samples: Array) -> tuple[float, float]:
    """Resamples each sample by itself. The interval is NaN if any of them is too small."""
    if min(map(len, samples)) < _MIN_BOOTSTRAP_SAMPLE:
        return np.nan, np.nan
    random = np.random.default_rng(0)
    draws = [statistic(*(random.choice(s, len(s)) for s in samples)) for _ in range(_RESAMPLES)]
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)


def wilson_interval(hits: int, count: int) -> tuple[float, float]:
    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    return float(low), float(high)
