"""The general network's answer as maps, with their uncertainty and their own ECG."""

import numpy as np
from scipy.spatial.distance import cdist

from cardio_ib_app.analysis.maps import clipped_to_scar, in_mv, origin_mm
from cardio_ib_app.analysis.results import COVERAGE, Estimate, Reconstruction, counted_from
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.general.answer import Answer, GeneralModel
from cardio_ib_app.inverse.general.experience import novelty_percentile, unfamiliar
from cardio_ib_app.inverse.general.projection import Projection
from cardio_ib_app.inverse.reprojection import as_recorded, prior_warnings
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV

_ORIGIN_BLUR_MM = 4.0
_NEGLIGIBLE = 1e-3
_LEAST_SCAR_SHARE = 0.04
"""A scar that shows in an ECG takes at least this share of the muscle."""


def as_estimate(
    model: GeneralModel, projection: Projection, beat: Beat, answer: Answer, time_ms: Array
) -> Estimate:
    excitation = answer.excitation(time_ms - beat.qrs_onset_ms)
    return _estimate(model, projection, beat, answer, time_ms, excitation)


def _estimate(
    model: GeneralModel,
    projection: Projection,
    beat: Beat,
    answer: Answer,
    time_ms: Array,
    excitation: Array,
) -> Estimate:
    grid, scar = projection.frame.anatomy.grid, scar_probability(answer, beat)
    living = _living(scar)
    activation_ms = np.where(living > 0.5, answer.activation_ms, np.nan)
    margin_ms = model.arrays["margin"] * answer.decoded.activation_spread_ms[0]
    fields = {
        "tmp_mv": in_mv((living[:, None] * excitation).clip(0, 1)),
        "activation_ms": beat.qrs_onset_ms + activation_ms.astype(float),
        "activation_margin_ms": np.where(living > 0.5, margin_ms, np.nan).astype(np.float32),
        "scar_probability": scar,
    }
    if _has_focus(answer, beat):
        starts = fields["origin_probability"] = _blurred(grid, answer.origin_probability)
    else:
        # A conducted beat may start at any node whose interval reaches back to the earliest time.
        starts = activation_ms - margin_ms <= np.fmin.reduce(activation_ms)
    return Estimate(time_ms, fields, origin_radius_mm=_radius_mm(grid, activation_ms, starts))


def as_reconstruction(
    model: GeneralModel, projection: Projection, beat: Beat, answer: Answer, method: str
) -> Reconstruction:
    time_ms = result_frames_ms(beat)
    excitation = answer.excitation(time_ms - beat.qrs_onset_ms)
    found = _estimate(model, projection, beat, answer, time_ms, excitation)
    transfer = torso_model(projection.frame.anatomy).transfer(beat.leads)
    living, chances = _living(found.fields["scar_probability"]), answer.scar_chances
    tmp_mv = AMPLITUDE_MV * excitation
    if chances["resting"] > chances["healed"]:
        currents_ua = transfer.currents_ua(living[:, None] * tmp_mv, None)
    else:
        currents_ua = transfer.currents_ua(tmp_mv, living)
    ecg_mv = resampled(transfer.lead_field @ currents_ua, found.time_ms, beat.time_ms)
    result = Reconstruction(
        found.time_ms,
        found.fields,
        method,
        as_recorded(beat, ecg_mv),
        prior_warnings(beat),
        novelty_percentile(model, answer, beat.leads),
        origin_radius_mm=found.origin_radius_mm,
        unfamiliar=unfamiliar(model, projection),
    )
    return counted_from(result, beat.zero_ms)


def scar_probability(answer: Answer, beat: Beat) -> Array:
    """Returns each node's probability of scar, or NaN if this ECG can neither show nor exclude it.

    If there probably is a scar, the map is a half or more on its likeliest outline.
    """
    chances, nodes = answer.scar_chances, answer.scar
    chance = min(chances["healed"] + chances["resting"], 1.0)
    is_hidden = not beat.leads.unipolar and (beat.is_paced or answer.focus_or_lbbb_chance > 0.5)
    # In such a beat, twelve leads show only the ST shift of a resting scar.
    if is_hidden and (chance := chances["resting"]) < 0.5:
        return np.full(len(nodes), np.nan, np.float32)
    return clipped_to_scar(likeliest_outline(nodes) & (chance >= 0.5), chance * nodes)


def likeliest_outline(probability: Array) -> Array:
    """Marks the likeliest nodes, as many as give the best expected overlap with the truth."""
    ranked, counts = np.sort(probability)[::-1], np.arange(1, len(probability) + 1)
    best = np.argmax(np.cumsum(ranked) / (counts + ranked.sum()))
    return np.asarray(probability >= ranked[max(int(best), int(_LEAST_SCAR_SHARE * len(ranked)))])


def _has_focus(answer: Answer, beat: Beat) -> bool:
    """The network sees no pacing spike and no other beats, so what they say is added here."""
    chance = answer.focus_or_lbbb_chance if beat.group > 1 else answer.focus_chance
    return beat.is_paced or chance > 0.5


def _blurred(grid: Grid, probability: Array) -> Array:
    """Spreads the focus's probability to where the centre of the earliest muscle may be."""
    likely = np.flatnonzero(probability > _NEGLIGIBLE * probability.max())
    squares_mm2 = cdist(grid.positions_mm, grid.positions_mm[likely], "sqeuclidean")
    # The floor keeps far nodes from underflowing, which is slow.
    kernel = np.exp(np.maximum(squares_mm2.astype(np.float32) / (-2 * _ORIGIN_BLUR_MM**2), -50))
    spread = kernel @ (probability[likely] / kernel.sum(axis=0))
    return np.asarray(spread / spread.sum(), np.float32)


def _living(scar: Array) -> Array:
    """Returns each node's share of cells. A scar that is not drawn takes none."""
    return np.asarray(1 - scar if np.any(scar >= 0.5) else np.ones_like(scar))


def _radius_mm(grid: Grid, activation_ms: Array, starts: Array) -> float | None:
    """Returns the distance from the origin within which 90% of the weight of `starts` lies."""
    if (centre_mm := origin_mm(grid, activation_ms)) is None:
        return None
    gaps_mm = np.linalg.norm(grid.positions_mm - centre_mm, axis=1)
    return float(np.quantile(gaps_mm, COVERAGE, weights=starts, method="inverted_cdf"))
