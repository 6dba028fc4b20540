"""The baseline that a network must beat: the simulated beats whose ECGs are most like this one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.inverse.methods.base import ExampleBased, Gives, Learnt, Resources

if TYPE_CHECKING:
    from cardio_ib_app.analysis.results import Estimate
    from cardio_ib_app.core.arrays import Array
    from cardio_ib_app.inverse.beat_index import BeatIndex
    from cardio_ib_app.signals.recording import Beat


@dataclass(frozen=True)
class Nearest(ExampleBased["BeatIndex"]):
    name = "nearest"
    label = "Nearest simulation"
    description = (
        "The mean of the simulated beats whose ECGs are most like this one. Simulating them takes "
        "about half a minute."
    )
    gives = Gives.TMP | Gives.SCAR | Gives.TRUST

    neighbours: int = 4
    """This many beats are averaged."""
    whitening: float = 0.35
    """At 0 the ECGs are compared as they are, and at 1 every principal map has equal weight."""
    beats: int = 2500

    def prepare(self, resources: Resources, progress: Progress = silent) -> Learnt[BeatIndex]:
        from cardio_ib_app.inverse.beat_index import BeatIndex
        from cardio_ib_app.inverse.novelty import ReferenceEcgs, sample_ecgs

        def learn() -> Learnt[BeatIndex]:
            progress(Update("Modelling the torso", 0.0))
            library, recipe = resources.training_beats(self.beats, progress)
            index = BeatIndex.of(library, self.whitening)
            sample = sample_ecgs(library.ecg_mv, index.modes, recipe)
            reference = ReferenceEcgs(resources.leads.names, index.modes, sample)
            return Learnt(resources.anatomy, index, reference)

        return resources.cached(self, learn)

    def estimate(self, prepared: Learnt[BeatIndex], beat: Beat, time_ms: Array) -> Estimate:
        return prepared.model.mean_of_nearest(beat, self.neighbours, time_ms)
