"""The best fit as a reconstruction, with the spread of those that are about as good."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.maps import in_mv, origin_mm
from cardio_ib_app.analysis.results import COVERAGE, Reconstruction, counted_from
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.blocks.as_fitted import fitted_heart
from cardio_ib_app.heart_model.blocks.geometry import Geometry
from cardio_ib_app.inverse.fit.description import describe_fit
from cardio_ib_app.inverse.fit.optimiser import posterior_draws
from cardio_ib_app.inverse.fit.origin import origin_probability
from cardio_ib_app.inverse.fit.ranking import Ranking
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.reprojection import as_recorded, prior_warnings
from cardio_ib_app.signals.recording import Beat, LeadSet

_DRAWS = 24
_AS_GOOD = 3.0
"""A candidate that costs this much more than the best is a twentieth as likely."""
_MODEL_MARGIN = {"focal": 0.045, "conducted": 0.08, "template": 0.11}
"""The model's own errors widen an interval by this share of the QRS, as in other bodies."""


def as_reconstruction(ranking: Ranking, model: ModelBeat, beat: Beat) -> Reconstruction:
    """Returns the maps and the ECG of `model`, which is the ranking's consensus with a T wave."""
    time_ms, fitted = result_frames_ms(beat), describe_fit(ranking, beat)
    fields = {
        "tmp_mv": in_mv(model.tmp(model.excitation(time_ms - beat.qrs_onset_ms)).clip(0, 1)),
        "activation_ms": beat.qrs_onset_ms + model.activation_ms.astype(float),
        "scar_probability": ranking.scar.node_probability,
    }
    ecg_mv = as_recorded(beat, modelled_ecg_mv(model, beat, beat.leads))
    misplacement, code = ranking.objective.setup.misplacement, model.parameters[Geometry].values
    placed = misplacement.pose(code), misplacement.electrodes_mm(code)
    heart = fitted_heart(model, *placed, zero_ms=beat.zero_ms - beat.qrs_onset_ms)
    warnings = prior_warnings(beat)
    found = Reconstruction(time_ms, fields, "fit", ecg_mv, warnings, fitted=fitted, heart=heart)
    return counted_from(found, beat.zero_ms)


def modelled_ecg_mv(model: ModelBeat, beat: Beat, leads: LeadSet) -> Array:
    """Returns these leads' ECG at the beat's times, with nothing linearised and no gain fitted."""
    transfer = Misplacement(model.heart.anatomy, leads).transfer(model.parameters[Geometry].values)
    return model.ecg_mv(transfer, model.excitation(beat.time_ms - beat.qrs_onset_ms))


def with_uncertainty(result: Reconstruction, ranking: Ranking) -> Reconstruction:
    """Adds the intervals of the activation times, and where else the origin could be."""
    grid, best = ranking.objective.setup.anatomy.grid, ranking.consensus.beat
    worst_score = ranking.score(ranking.leaders[0]) + _AS_GOOD
    rivals = [candidate for candidate in ranking.leaders if ranking.score(candidate) <= worst_score]
    draws = [
        draw.beat
        for rival in rivals
        for draw in posterior_draws(ranking.objective, rival, _DRAWS // len(rivals) + 1)
    ]
    gaps_ms = np.abs([draw.times_ms - best.activation_ms for draw in draws])
    own = "focal" if ranking.consensus.rhythm.focus_count else "conducted"
    share = _MODEL_MARGIN["template" if best.heart.anatomy.is_template else own]
    margins_ms = np.quantile(gaps_ms, COVERAGE, axis=0)
    margins_ms = np.hypot(margins_ms, share * ranking.objective.qrs_ms).astype(np.float32)
    centre_mm, *origins_mm = (origin_mm(grid, model.activation_ms) for model in (best, *draws))
    scatter_mm = np.quantile(np.linalg.norm(np.array(origins_mm) - centre_mm, axis=1), COVERAGE)
    fields = result.fields | {"activation_margin_ms": margins_ms}
    if (probability := origin_probability(ranking)) is not None:
        fields["origin_probability"] = probability
    return replace(
        result,
        fields=fields,
        origin_radius_mm=float(np.hypot(scatter_mm, grid.spacing_mm)),
    )
