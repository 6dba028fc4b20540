"""The best fit as a reconstruction, with the spread of those that are about as good."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.maps import from_earliest, in_mv, origin_mm
from cardio_ib_app.analysis.results import COVERAGE, Reconstruction
from cardio_ib_app.analysis.summary import Fitted
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.fit.descent import about_as_good
from cardio_ib_app.inverse.fit.heart import Heart
from cardio_ib_app.inverse.fit.problem import Trial
from cardio_ib_app.inverse.fit.standing import Standing
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.reprojection import as_recorded, prior_warnings
from cardio_ib_app.signals.recording import Beat, LeadSet
from cardio_ib_app.simulation.eikonal.action_potential import risen

_DRAWS = 24
_AS_GOOD = 3.0
"""A fit that costs this much more than the best is a twentieth as likely."""


def as_reconstruction(standing: Standing, beat: Beat, recovery: Array) -> Reconstruction:
    heart, best, time_ms = standing.problem.heart, standing.consensus, result_frames_ms(beat)
    pose = heart.misplacement.pose(best.guess.geometry)
    shift_mm, turn_deg = (float(np.linalg.norm(of)) for of in (pose.shift_mm, pose.rotation_deg))
    fitted = Fitted(shift_mm, turn_deg, standing.scar_chance, best.guess.scar_kind)
    u = _excitation(heart, best, recovery, time_ms - beat.qrs_onset_ms)
    u *= (heart.potentials.heights(best.guess.plateau) * (1 - best.scar))[:, None]
    fields = {
        "tmp_mv": in_mv(u.clip(0, 1)),
        "activation_ms": from_earliest(_living_ms(best)),
        "scar_probability": standing.scar_map,
    }
    ecg_mv = as_recorded(beat, modelled_mv(heart, best, recovery, beat, beat.leads))
    return Reconstruction(time_ms, fields, "fit", ecg_mv, prior_warnings(beat), fitted=fitted)


def modelled_mv(heart: Heart, trial: Trial, recovery: Array, beat: Beat, leads: LeadSet) -> Array:
    """The ECG of these leads on the beat's times, at no particular gain."""
    matrix = heart.lead_matrix(trial.guess, leads) * heart.heights(trial.guess, trial.scar)[:, None]
    return np.asarray(
        matrix.T @ _excitation(heart, trial, recovery, beat.time_ms - beat.qrs_onset_ms)
    )


def with_spread(result: Reconstruction, standing: Standing) -> Reconstruction:
    grid, best = standing.problem.heart.anatomy.grid, standing.consensus
    rivals = [
        t
        for t in standing.leaders
        if standing.score(t) <= standing.score(standing.leaders[0]) + _AS_GOOD
    ]
    draws = [
        d for t in rivals for d in about_as_good(standing.problem, t, _DRAWS // len(rivals) + 1)
    ]
    gaps_ms = np.abs([draw.times_ms - _living_ms(best) for draw in draws])
    margins_ms = np.quantile(gaps_ms, COVERAGE, axis=0).astype(np.float32)
    centre_mm, *origins_mm = (origin_mm(grid, _living_ms(trial)) for trial in (best, *draws))
    scatter_mm = np.quantile(np.linalg.norm(np.array(origins_mm) - centre_mm, axis=1), COVERAGE)
    return replace(
        result,
        fields=result.fields | {"activation_margin_ms": margins_ms},
        origin_radius_mm=float(np.hypot(scatter_mm, grid.spacing_mm)),
    )


def _living_ms(trial: Trial) -> Array:
    return np.where(trial.scar < 0.5, trial.times_ms, np.nan)


def _excitation(heart: Heart, trial: Trial, recovery: Array, frames_ms: Array) -> Array:
    """Nodes × frames, for plateaus of 1."""
    left = heart.potentials.remaining(trial.guess.kind, trial.times_ms, recovery, frames_ms)
    return np.asarray(left * risen(trial.times_ms, trial.guess.upstroke, frames_ms))
