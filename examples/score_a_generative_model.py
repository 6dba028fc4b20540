"""Specificity and generalisation of three models of bright spots: lower is better for both."""

import numpy as np

import cardio_ib_app as cib

random = np.random.default_rng(0)


def spots(count: int, spread_px: float) -> np.ndarray:
    centres = random.normal(16, spread_px, (count, 2, 1, 1))
    return np.exp(-np.sum((np.indices((32, 32)) - centres) ** 2, axis=1) / 18)


training = spots(100, 3)
for name, spread_px in {"too narrow": 0.5, "right": 3, "too wide": 9}.items():
    found = cib.assess(training, spots(400, spread_px), radius=1.5)
    print(f"{name}: S {found.specificity:.5f}, G {found.generalisation:.5f}")
