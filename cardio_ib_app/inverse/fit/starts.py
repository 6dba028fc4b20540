"""Where the search begins: at the simulated beats whose ECGs are nearest to the measured one."""

import numpy as np

from cardio_ib_app.core.arrays import normalised
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.blocks.conduction import Speed
from cardio_ib_app.heart_model.blocks.scar import ScarBall
from cardio_ib_app.heart_model.blocks.sources import Onset
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.heart_model.rhythms import Rhythm
from cardio_ib_app.inverse.fit.objective import ST_MS, Candidate, Objective
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat

_ORIGINS = 120
_DRAWS = 16
_ECTOPIC_STARTS = 6
_SCAR_CENTRES = 200
_SCAR_LOG_RADII = (-0.35, 0.0)
_SLIGHT_ST = 0.06
"""Healthy people have ST shifts of up to this share of the QRS's peak."""
_SECONDARY_ST = -0.85
"""An ST shift that opposes the QRS with a cosine below this follows from a wide QRS, not a scar."""
_SILENT_MS = {"ectopic": 12.0, "conducted": 3.0}
"""A wave runs for this long before it is large enough to start the QRS."""


def nearest_simulations(
    objective: Objective, rhythm: Rhythm, resting_scar: ScarBall | None
) -> list[Candidate]:
    """Returns the best of a rhythm's random beats, each made to last as long as the QRS.

    One more start has the resting scar, if that brings a beat nearer than any comes without it.
    """
    usual, random = objective.setup.usual_parameters(rhythm), np.random.default_rng(0)
    if rhythm.network is None:
        sites_mm = random.permutation(objective.heart.nodes_mm)[:_ORIGINS]
        beats = [usual.with_blocks(rhythm.focus(site_mm)) for site_mm in sites_mm]
    else:
        beats = [usual.with_blocks(*rhythm.parameters().drawn(random, 0.7)) for _ in range(_DRAWS)]
    ranked = sorted((matched_to_qrs(objective, beat) for beat in beats), key=lambda one: one.error)
    starts = ranked[:_ECTOPIC_STARTS]
    if rhythm.network is not None:
        starts = [matched_to_qrs(objective, usual), ranked[0]]
    if resting_scar is None:
        return starts
    scarred = [objective.evaluate(one.parameters.with_blocks(resting_scar)) for one in ranked[::2]]
    best = min(scarred, key=lambda candidate: candidate.error)
    return [*starts, best] if best.error < ranked[0].error else starts


def matched_to_qrs(objective: Objective, parameters: Parameters) -> Candidate:
    """Sets the speed and the onset so that the beat's activation fills the measured QRS."""
    is_conducted = objective.setup.rhythms[parameters.rhythm].network is not None
    silent_ms = _SILENT_MS["conducted" if is_conducted else "ectopic"]
    beat = ModelBeat(objective.heart, parameters)
    times_ms = beat.activation.wave.arrival_ms
    span_ms = np.percentile(times_ms[beat.state.scar < 0.5], 98) - min(times_ms.min(), 0)
    faster = np.log(span_ms / (objective.qrs_ms + silent_ms - 5 * is_conducted))
    speed = parameters[Speed]
    speed = speed.at(np.clip(speed.values + faster, -3 * speed.sd, 3 * speed.sd))
    return objective.evaluate(parameters.with_blocks(speed, Onset().at(-silent_ms)))


def likeliest_resting_scar(setup: FitSetup, beat: Beat) -> ScarBall | None:
    """Returns the ball of resting tissue that best explains the ST shift, if there is one.

    After the QRS all other muscle is on its plateau, so the ST level is that of the scar alone.
    """
    qrs_ms = beat.qrs_end_ms - beat.qrs_onset_ms
    frames_ms = np.arange(0, qrs_ms + ST_MS, 2.0)
    ecg_mv, recorded = on_frames(beat, frames_ms)
    if not (in_st := recorded & (frames_ms > qrs_ms + ST_MS / 2)).any():
        return None
    st_mv, qrs_mv = ecg_mv[:, in_st].mean(axis=1), ecg_mv[:, frames_ms < qrs_ms]
    is_slight = np.linalg.norm(st_mv) < _SLIGHT_ST * np.linalg.norm(qrs_mv, axis=0).max()
    if is_slight or normalised(st_mv) @ normalised(qrs_mv.sum(axis=1)) < _SECONDARY_ST:
        return None
    centres_mm = np.random.default_rng(0).permutation(setup.heart.nodes_mm)[:_SCAR_CENTRES]
    scars = [ScarBall.around(mm, "resting", size) for mm in centres_mm for size in _SCAR_LOG_RADII]
    matrix = setup.channels @ torso_model(setup.anatomy).transfer(setup.leads).matrix()
    levels = -np.array([scar.shares(setup.heart) for scar in scars]) @ matrix.T
    return scars[int(np.argmax(normalised(levels) @ setup.channels @ st_mv))]
