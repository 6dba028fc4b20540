"""Random fields that vary smoothly over the heart, as a few fixed patterns."""

import numpy as np
from scipy.spatial.distance import cdist

from cardio_ib_app.core.arrays import Array

_ANCHORS = 300


def smooth_patterns(points_mm: Array, length_mm: float, count: int) -> Array:
    """Returns points × patterns, which standard normal weights sum to a field with an SD near 1."""
    patterns = np.zeros((len(points_mm), count), np.float32)
    if len(points_mm):
        anchors_mm = points_mm[:: len(points_mm) // _ANCHORS + 1]

        def likeness(some_mm: Array) -> Array:
            return np.exp(-cdist(some_mm, anchors_mm, "sqeuclidean") / (2 * length_mm**2))

        powers, shapes = (
            part[..., ::-1][..., :count] for part in np.linalg.eigh(likeness(anchors_mm))
        )
        # An eigenvector's sign is arbitrary, and the same seed should give the same field.
        shapes = shapes * np.sign(np.sum(shapes**3, axis=0) + 1e-12)
        patterns[:, : len(powers)] = likeness(points_mm) @ shapes / np.sqrt(powers.clip(1e-6))
    return patterns
