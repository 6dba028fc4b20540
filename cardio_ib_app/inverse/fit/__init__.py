"""Fitting a simulated beat to the ECG: its origins, velocities, scar, recovery and geometry."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from cardio_ib_app.analysis.results import Estimate, Reconstruction
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.inverse.fit.heart import Heart
from cardio_ib_app.inverse.fit.recovery import fit_recovery
from cardio_ib_app.inverse.fit.result import as_reconstruction, modelled_mv, with_spread
from cardio_ib_app.inverse.fit.search import search
from cardio_ib_app.inverse.fit.standing import Standing
from cardio_ib_app.signals.recording import Beat, LeadSet

_STAGE = "Fitting the beat"


@dataclass(frozen=True)
class Settings:
    """The fit has none: every case is treated alike."""


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Heart:
    progress(Update("Modelling the torso", 0.0))
    return Heart(anatomy, leads)


def first_answer(heart: Heart, beat: Beat, progress: Progress) -> Reconstruction:
    """From the nearest simulations alone, with no search for scar."""
    for standing in _standings(heart, beat, None):
        progress(Update("Finding a first answer", 2 * standing.fraction))
        if len(standing.prices) == len(heart.prior.kinds):
            break
    return replace(_finished(standing, beat), provisional=True)


def refine(
    heart: Heart, beat: Beat, answer: Reconstruction, progress: Progress = silent
) -> Reconstruction:
    """Starts from the network's answer. Each better fit goes to `progress` as it is found."""
    shown, recovery = None, np.zeros(heart.potentials.recovery_size)
    for standing in _standings(heart, beat, answer):
        latest = None
        ready = len(standing.prices) == len(heart.prior.kinds)
        if ready and standing.leaders[0] is not shown and progress is not silent:
            shown = standing.leaders[0]
            latest = replace(as_reconstruction(standing, beat, recovery), provisional=True)
        progress(Update(_STAGE, 0.95 * standing.fraction, provisional=latest))
    found = with_spread(_finished(standing, beat), standing)
    return replace(found, novelty_percentile=answer.novelty_percentile)


def predict(heart: Heart, beat: Beat, answer: Estimate, leads: LeadSet) -> Array:
    """The fitted beat's QRS in other leads of the same vest, at no particular gain."""
    *_, standing = _standings(heart, beat, answer)
    recovery = np.zeros(heart.potentials.recovery_size)
    return modelled_mv(heart, standing.consensus, recovery, beat, leads)


def _standings(heart: Heart, beat: Beat, answer: Estimate | None) -> Iterator[Standing]:
    # Each thread has its own fit, so BLAS's threads would only fight them for the cores.
    with threadpool_limits(1, "blas"):
        yield from search(heart, beat, answer)


def _finished(standing: Standing, beat: Beat) -> Reconstruction:
    recovery = fit_recovery(standing.problem.heart, standing.consensus, beat)
    return as_reconstruction(standing, beat, recovery)
