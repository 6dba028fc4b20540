"""Fitting a simulated beat to the ECG: its origins, velocities, scar, recovery and geometry."""

from dataclasses import dataclass, replace

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.fit.solving import first_answer as first_answer
from cardio_ib_app.inverse.fit.solving import fit_beat
from cardio_ib_app.signals.recording import Beat, LeadSet


@dataclass(frozen=True)
class Settings:
    """The fit has none: every case is treated alike."""


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> FitSetup:
    progress(Update("Modelling the torso", 0.0))
    return FitSetup(anatomy, leads)


def refine(
    setup: FitSetup, beat: Beat, answer: Reconstruction, progress: Progress = silent
) -> Reconstruction:
    return replace(fit_beat(setup, beat, progress), novelty_percentile=answer.novelty_percentile)
