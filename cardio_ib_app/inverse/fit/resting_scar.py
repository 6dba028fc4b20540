"""Finding tissue that stays at rest, by the ST shift that it causes."""

import numpy as np

from cardio_ib_app.core.arrays import normalised
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.heart_model.blocks.scar import ScarBall
from cardio_ib_app.inverse.fit.objective import ST_MS
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat

_SCAR_CENTRES = 200
_SCAR_LOG_RADII = (-0.35, 0.0)
_SLIGHT_ST = 0.06
"""Healthy people have ST shifts of up to this share of the QRS's peak."""
_SECONDARY_ST = -0.85
"""An ST shift that opposes the QRS with a cosine below this follows from a wide QRS, not a scar."""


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
