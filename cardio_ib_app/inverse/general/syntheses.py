"""Beats sampled from the general network's decoder, with no ECG."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.inverse.general.answer import Answer, GeneralModel
from cardio_ib_app.inverse.general.architecture import LATENT_SIZE
from cardio_ib_app.inverse.general.projection import HeartFrame
from cardio_ib_app.inverse.general.result import likeliest_outline
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS


def synthesise(
    model: GeneralModel, frame: HeartFrame, count: int, seed: int = 0, progress: Progress = silent
) -> Array:
    """Decodes draws from N(0, I) at this heart's places, each with any scar that is probable.

    It returns u as beats × nodes × `FRAMES_MS`, stored from 0 to 255 as simulated beats are.
    """
    network = model.network_on("cpu")
    codes = np.random.default_rng(seed).standard_normal((count, 1, LATENT_SIZE), np.float32)
    tmp = np.empty((count, len(frame.places), len(FRAMES_MS)), np.uint8)
    for done, code in enumerate(codes):
        progress(Update("Sampling the network", done / count))
        beat = Answer(network.decode(code, frame.places[None]), novelty=np.nan)
        tmp[done] = (255 * beat.excitation(FRAMES_MS).clip(0, 1)).round()
        if sum(beat.scar_chances.values()) >= 0.5:
            tmp[done, likeliest_outline(beat.scar)] = 0
    return tmp
