"""Everything about one recording of one patient."""

from dataclasses import dataclass, replace

from cardio_ib_app.analysis.results import Measured, Reconstruction, Truth
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.view import View
from cardio_ib_app.signals.recording import Beat, Recording


@dataclass(frozen=True, eq=False)
class Case:
    anatomy: Anatomy
    recording: Recording
    beat: Beat
    reconstructions: tuple[Reconstruction, ...] = ()
    truth: Truth | None = None
    """Of a simulated beat, which can be shown as a result is."""
    measured: Measured | None = None
    """The truth from files, which can only be scored against."""
    view: View | None = None
    """What the window showed when it saved the case."""

    @property
    def result(self) -> Reconstruction | Truth | None:
        """What is shown and exported by default: the latest reconstruction, else the truth."""
        return self.reconstructions[-1] if self.reconstructions else self.truth

    def with_reconstruction(self, reconstruction: Reconstruction) -> "Case":
        """A new case in which this replaces any earlier result of the same method."""
        others = (kept for kept in self.reconstructions if kept.method != reconstruction.method)
        return replace(self, reconstructions=(*others, reconstruction))
