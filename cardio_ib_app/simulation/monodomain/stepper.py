"""The interface that the CPU and GPU steppers share, and the choice between them."""

from collections.abc import Sequence
from typing import Protocol

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.simulation.monodomain.medium import Medium, NodeValues


class Stepper(Protocol):
    batch_size: int
    """The stepper is fastest when given this many beats at once."""
    parallel_batches: int
    """This many threads may usefully call `run` at once."""

    def run(self, beats: Sequence[NodeValues], frames_ms: Array) -> Array:
        """Returns u at these times, as beats × frames × nodes."""


def make_stepper(medium: Medium, device: str) -> Stepper:
    """Returns the stepper for this device, and imports only the library that it needs."""
    if device == "cpu":
        from cardio_ib_app.simulation.monodomain.cpu_stepper import CpuStepper

        return CpuStepper(medium)

    from cardio_ib_app.simulation.monodomain.torch_stepper import TorchStepper

    return TorchStepper(medium, device)
