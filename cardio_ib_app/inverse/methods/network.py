"""The paper's four networks, each trained on beats simulated in the patient's anatomy."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.inverse.methods.base import ExampleBased, Gives, Learnt, Resources

if TYPE_CHECKING:
    from cardio_ib_app.analysis.results import Estimate, Reconstruction
    from cardio_ib_app.core.arrays import Array
    from cardio_ib_app.inverse.network.model import Model
    from cardio_ib_app.signals.recording import Beat


class Network(ExampleBased["Model"]):
    name = network = "svs"
    label = "Network (svs)"
    description = (
        "An LSTM network with an information bottleneck, trained on beats simulated in this "
        "anatomy."
    )
    needs_training = True
    gives = Gives.TMP | Gives.SCAR | Gives.UNCERTAINTY | Gives.TRUST | Gives.QUICK_ANSWER

    def prepare(self, resources: Resources, progress: Progress = silent) -> Learnt[Model]:
        model = resources.trained_model(self.name, progress)
        assert model is not None
        return self.with_model(model, resources)

    def with_model(self, model: Model, resources: Resources) -> Learnt[Model]:
        from cardio_ib_app.inverse.novelty import ReferenceEcgs

        return Learnt(resources.anatomy, model, ReferenceEcgs.of_model(model), resources.on_device)

    def estimate(self, prepared: Learnt[Model], beat: Beat, time_ms: Array) -> Estimate:
        from cardio_ib_app.inverse.network import svs

        model, anatomy = prepared.model, prepared.anatomy
        return prepared.on_device(partial(svs.estimate, model, anatomy, beat, time_ms))

    def solve(
        self, prepared: Learnt[Model], beat: Beat, progress: Progress = silent
    ) -> Reconstruction:
        return replace(super().solve(prepared, beat, progress), network="own")


class DeterministicNetwork(Network):
    name = network = "svs-deterministic"
    label = "svs, deterministic"
    description = "The paper's LSTM network with no bottleneck. It gives no uncertainty."
    gives = Network.gives & ~Gives.UNCERTAINTY


class LastCodeNetwork(Network):
    name = network = "svs-l"
    label = "svs-L"
    description = "The paper's network that reads the ECG through its last hidden code alone."


class DeterministicLastCodeNetwork(DeterministicNetwork):
    name = network = "svs-l-deterministic"
    label = "svs-L, deterministic"
    description = "svs-L with no bottleneck. It gives no uncertainty."
