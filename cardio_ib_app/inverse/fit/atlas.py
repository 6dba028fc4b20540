"""The activation maps of a few hundred foci, from which the fit picks its starts."""

import numpy as np

from cardio_ib_app.anatomy.heart.regions import node_regions
from cardio_ib_app.core.arrays import Array, farthest_points
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.rhythms import RHYTHMS
from cardio_ib_app.heart_model.ventricles import Ventricles

_SITES = 240
COARSE_SITES = 70
"""The first this many sites still cover the heart, and are few enough to be tried in pairs."""
_SMALL_REGION_WEIGHT = 0.8
"""At 1 every region would be as likely an origin as any other, and at 0 every node."""


class FocusAtlas:
    """Sites that are spread over the heart, more densely where beats more often arise."""

    def __init__(self, heart: Ventricles) -> None:
        _, numbers, counts = np.unique(
            node_regions(heart.anatomy), return_inverse=True, return_counts=True
        )
        weights = counts[numbers] ** -_SMALL_REGION_WEIGHT
        self.node_prior = weights / weights.sum()
        """The probability that an ectopic beat starts at each node, before its ECG is seen."""
        self.nodes = farthest_points(heart.nodes_mm, np.cbrt(weights), _SITES)
        self.sites_mm = heart.nodes_mm[self.nodes]
        rhythm = RHYTHMS["ectopic"]

        def times_ms(site_mm: Array) -> Array:
            return ModelBeat(
                heart, rhythm.parameters().with_blocks(*rhythm.foci(site_mm[None]))
            ).times_ms

        self.times_ms = np.array(list(map_in_threads(times_ms, self.sites_mm)), np.float32)
