"""What held-out examples say of a trained network's intervals, its trust check and its accuracy."""

from typing import Any

import numpy as np
import torch

from cardio_ib_app.analysis.results import COVERAGE
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.general.answer import GeneralModel
from cardio_ib_app.inverse.general.architecture import Decoded
from cardio_ib_app.inverse.general.projection import DIPOLE, SHAPE_NAMES
from cardio_ib_app.learning.general_network.batches import Batch, Batches
from cardio_ib_app.learning.general_network.examples import Examples

_BEATS = 3000
_PERCENTILES = np.arange(101)
_FALSE_SCAR_SHARE = 0.02
"""This share of held-out healthy vests is given a healed scar. Real ones would fare worse."""
_WORST_LEADS_SHARE = 0.02
"""The network has seen too few lead sets as poor as this share of them to be trusted with any."""


def calibrated(
    weights: dict[str, Array], contexts: Array, simulated: Examples, real: Examples | None = None
) -> tuple[GeneralModel, dict[str, float]]:
    """Returns the model and its figures. `contexts` are the training's, and the rest held out."""
    batch, found, novelty = _answers(weights, simulated)
    gaps_ms = np.abs(found.activation_ms[:, :-1] - batch.activation_ms)
    is_vest = batch.context[:, -1] > 0
    figures = {
        "vest_at_error_ms": float(np.nanmean(gaps_ms[is_vest])),
        "twelve_lead_at_error_ms": float(np.nanmean(gaps_ms[~is_vest])),
        "rhythm_right": _share_alike(found.rhythm_logits, batch.rhythms),
    }
    of_twelve_leads = novelty[~is_vest]
    if real is not None:
        people, read, of_people = _answers(weights, real)
        of_twelve_leads = np.append(of_twelve_leads, of_people[: len(of_twelve_leads)])
        healed, is_known = people.kinds[:, 0], np.isfinite(people.kinds[:, 0])
        agrees = (read.kind_logits[:, 0] > 0) == (healed > 0.5)
        figures["scar_call_as_the_readers"] = float(agrees[is_known].mean())
        figures["rhythm_as_the_readers"] = _share_alike(read.rhythm_logits, people.rhythms)
    shapes, scaled = np.split(contexts.reshape(-1, contexts.shape[-1]), [len(SHAPE_NAMES)], axis=1)
    resolutions = (scaled[:, DIPOLE].min(axis=1).astype(float) + 1) / 2
    of_healthy = found.kind_logits[is_vest & ~batch.kinds.any(axis=1), 0]
    judged = {
        "vest scar offset": -np.quantile(of_healthy, 1 - _FALSE_SCAR_SHARE).clip(0),
        "margin": np.nanquantile(gaps_ms / found.activation_spread_ms[:, :-1], COVERAGE),
        "vest novelty": np.percentile(novelty[is_vest], _PERCENTILES),
        "12-lead novelty": np.percentile(of_twelve_leads, _PERCENTILES),
        "shapes": [shapes.min(axis=0), shapes.max(axis=0)],
        "least resolution": np.quantile(resolutions, _WORST_LEADS_SHARE),
    }
    arrays = {name: np.asarray(values, np.float32) for name, values in judged.items()}
    return GeneralModel(weights | arrays), figures


def _answers(weights: dict[str, Array], examples: Examples) -> tuple[Any, Decoded, Array]:
    """Returns a fixed batch in NumPy, what is decoded of it, and each beat's novelty."""
    drawn = Batches(examples, "cpu").draw(_BEATS, torch.Generator().manual_seed(0))
    batch, network = Batch._make(map(np.asarray, drawn)), GeneralModel(weights).network_on("cpu")
    inputs = batch.moments, batch.recorded, batch.context
    code = network.encode(*inputs).mean
    return batch, network.decode(code, batch.places), network.novelty(code, *inputs)


def _share_alike(logits: Array, probabilities: Array) -> float:
    return float(np.mean(logits.argmax(axis=1) == probabilities.argmax(axis=1)))
