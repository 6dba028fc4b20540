"""The method that fits a simulated beat to the ECG."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.inverse.known_facts import NOTHING_KNOWN, KnownFacts
from cardio_ib_app.inverse.methods.base import Gives, Method, Resources

if TYPE_CHECKING:
    from cardio_ib_app.analysis.results import Reconstruction
    from cardio_ib_app.inverse.fit.setup import FitSetup
    from cardio_ib_app.inverse.novelty import ReferenceEcgs
    from cardio_ib_app.signals.recording import Beat


@dataclass(frozen=True, eq=False)
class PreparedFit:
    setup: FitSetup
    reference: ReferenceEcgs | None
    """These are the ECGs of a model that the user gave, among which the beat is ranked."""


@dataclass(frozen=True)
class Fit(Method[PreparedFit]):
    name = "fit"
    label = "Fitted simulation"
    description = (
        "Adjusts a simulated beat until its ECG matches the measured one. It needs no training, "
        "takes about ten seconds, and does best on real recordings."
    )
    gives = Gives.TMP | Gives.SCAR | Gives.UNCERTAINTY | Gives.FIRST_ANSWERS
    # Of a model that it is given, it uses only the sample of ECGs for `trust.percentile`.
    network = "svs"

    known: KnownFacts = NOTHING_KNOWN

    def prepare(self, resources: Resources, progress: Progress = silent) -> PreparedFit:
        progress(Update("Modelling the torso", 0.0))
        from cardio_ib_app.inverse.fit.setup import FitSetup

        setup = resources.cached(FitSetup, lambda: FitSetup(resources.anatomy, resources.leads))
        return PreparedFit(setup, resources.given_ecgs())

    def solve(
        self, prepared: PreparedFit, beat: Beat, progress: Progress = silent
    ) -> Reconstruction:
        from cardio_ib_app.inverse.fit.solving import fit_beat

        found = fit_beat(prepared.setup, beat, self.known, progress)
        if prepared.reference is None:
            return found
        return replace(found, novelty_percentile=prepared.reference.novelty_percentile(beat))
