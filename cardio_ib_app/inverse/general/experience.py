"""Whether a heart, its leads and its ECG are like those that the general network has seen."""

import numpy as np

from cardio_ib_app.inverse.general.answer import Answer, GeneralModel
from cardio_ib_app.inverse.general.projection import DIPOLE, SHAPE_NAMES, Projection
from cardio_ib_app.signals.recording import LeadSet

_SHAPE_MARGIN = 0.15
"""A heart is still familiar this share of the training bodies' range beyond either end of it."""


def novelty_percentile(model: GeneralModel, answer: Answer, leads: LeadSet) -> float:
    """Returns the share of held-out ECGs, in %, that are more familiar than this one."""
    quantiles = model.arrays["vest novelty" if leads.unipolar else "12-lead novelty"]
    return float(np.interp(answer.novelty, quantiles, np.linspace(0, 100, len(quantiles))))


def unfamiliar(model: GeneralModel, projection: Projection) -> tuple[str, ...]:
    """Returns a sentence for a heart, and one for leads, beyond those of the training."""
    (least, most), shape = model.arrays["shapes"], projection.frame.shape
    beyond, found = np.maximum(least - shape, shape - most) / (most - least), []
    if beyond.max() > _SHAPE_MARGIN:
        at = int(beyond.argmax())
        found.append(
            f"This heart's {SHAPE_NAMES[at]} is {'larger' if shape[at] > most[at] else 'smaller'} "
            "than in any that the network learnt from. Check its meshes and their unit, or use "
            "the fit, or train a network for it."
        )
    if projection.resolution[DIPOLE].min() < model.arrays["least resolution"]:
        found.append(
            f"These {len(projection.leads.names)} leads see less of the heart than those that the "
            "network learnt from. Use more electrodes, on both sides of the chest."
        )
    return tuple(found)
