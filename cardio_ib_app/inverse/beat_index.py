"""Simulated beats, which can be searched by their ECGs."""

from dataclasses import dataclass

import numpy as np
import torch

from cardio_ib_app.analysis.results import Estimate
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.frames import fields_at
from cardio_ib_app.inverse.lead_modes import LeadModes
from cardio_ib_app.inverse.network.input import read_beat, scaled
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from cardio_ib_app.synthesis.library import VALIDATION_BEATS, Library


@dataclass(frozen=True, eq=False)
class BeatIndex:
    modes: LeadModes
    whitening: float
    ecgs: Array
    """The shape is beats × frames × modes."""
    powers: Array
    """These are the ECGs' sums of squares, as beats × frames."""
    tmp: Array

    @classmethod
    def of(cls, library: Library, whitening: float) -> "BeatIndex":
        training = library[VALIDATION_BEATS:]
        modes = LeadModes.of(training.ecg_mv)
        scores = torch.from_numpy(modes.scores(training.ecg_mv[:, 0]))
        recorded = torch.ones(scores.shape[:2], dtype=torch.bool)
        ecgs = scaled(scores, recorded, torch.from_numpy(modes.sizes), whitening).numpy()
        return cls(modes, whitening, ecgs, np.sum(ecgs**2, axis=2), training.tmp)

    def mean_of_nearest(self, beat: Beat, count: int, time_ms: Array) -> Estimate:
        """Averages the beats whose ECGs correlate best with this one over its recorded frames."""
        read = read_beat(self.modes, FRAMES_MS, beat, self.whitening)
        ecg, recorded = (part[0].numpy() for part in read)
        products = np.tensordot(self.ecgs, ecg * recorded[:, None], 2)
        likeness = products / np.sqrt(self.powers @ recorded + 1e-20)
        u = self.tmp[np.argsort(-likeness)[:count]].mean(axis=0, dtype=np.float32) / 255
        return Estimate(time_ms, fields_at(time_ms, u, beat.qrs_onset_ms + FRAMES_MS))
