"""What every reconstruction method has in common, and what it may ask of its caller."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, Self, TypeVar

from cardio_ib_app.core.progress import Progress, map_provisional, portion, silent

if TYPE_CHECKING:
    from cardio_ib_app.analysis.results import Estimate, Reconstruction
    from cardio_ib_app.anatomy.model import Anatomy
    from cardio_ib_app.core.arrays import Array
    from cardio_ib_app.inverse.linear.regularisation import LCurve
    from cardio_ib_app.inverse.network.model import Model
    from cardio_ib_app.inverse.novelty import ReferenceEcgs
    from cardio_ib_app.signals.recording import Beat, LeadSet
    from cardio_ib_app.synthesis.library import Library
    from cardio_ib_app.synthesis.recipe import Recipe

Prepared = TypeVar("Prepared")
Value = TypeVar("Value")


class Gives(Flag):
    TMP = auto()
    SCAR = auto()
    UNCERTAINTY = auto()
    L_CURVE = auto()
    QUICK_ANSWER = auto()
    """Apart from any training, it answers within about a second."""
    TRUST = auto()
    """Its results can be judged plausible, which those of a method that fits any ECG cannot."""
    FIRST_ANSWERS = auto()
    """Solving is a search of several seconds, which reports provisional results."""


@dataclass(frozen=True)
class ForAnyLeads:
    """A key of `Resources.cached`, for a value that all of an anatomy's lead sets share."""

    key: Hashable


class Resources(Protocol):
    """An anatomy and its leads, with the slow things that a caller can make and keep for them."""

    anatomy: Anatomy
    leads: LeadSet

    def cached(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Returns `make()`, or what it returned before for this key, anatomy and leads."""

    def on_device(self, work: Callable[[str], Value]) -> Value:
        """Returns `work("cuda")` or `work("cpu")`, as `core.device.on_device` does.

        It may also be called while solving. A fall back to the CPU is a warning on the result.
        """

    def trained_model(self, network: str, progress: Progress) -> Model | None:
        """Returns the user's model of this network, given or cached.

        If there is none, one is trained only where the network `needs_training`.
        """

    def training_beats(self, count: int, progress: Progress) -> tuple[Library, Recipe]:
        """Returns simulated beats, with the recipe from which they were drawn."""

    def given_ecgs(self) -> ReferenceEcgs | None:
        """Returns the sample of simulated ECGs in the model that the user gave, if any."""


@dataclass(frozen=True)
class Method(ABC, Generic[Prepared]):
    """A way from a beat's ECG to the heart's activity. Its fields are its settings.

    A method imports its numerics inside its functions, so that listing the methods is quick.
    """

    name: ClassVar[str]
    label: ClassVar[str]
    description: ClassVar[str]
    gives: ClassVar[Gives]
    needs_training: ClassVar[bool] = False
    """A network must be trained for the anatomy and leads, unless a model of them exists."""
    transfer_kind: ClassVar[str] = "tmp"
    """A ready-made transfer matrix must take this: either "tmp" or "potentials"."""
    network: ClassVar[str | None] = None
    """It accepts a model file of this network."""

    @abstractmethod
    def prepare(self, resources: Resources, progress: Progress = silent) -> Prepared:
        """Does the work that all beats of an anatomy and its leads share."""

    @abstractmethod
    def solve(self, prepared: Prepared, beat: Beat, progress: Progress = silent) -> Reconstruction:
        """Reconstructs one beat."""

    @classmethod
    def solve_together(
        cls, problems: Sequence[Problem[Self, Prepared]], progress: Progress = silent
    ) -> list[Reconstruction]:
        """Reconstructs several beats of one patient. Provisional results are the first beat's.

        Each is solved alone, unless the method has a model of the patient for them to share.
        """
        found, count = [], len(problems)
        for done, problem in enumerate(problems):
            report = map_provisional(progress, lambda _: None) if done else progress
            report = portion(report, done / count, (done + 1) / count)
            found.append(problem.method.solve(problem.prepared, problem.beat, report))
        return found

    def estimate(self, prepared: Prepared, beat: Beat, time_ms: Array) -> Estimate:
        """Returns the maps alone, on the beat's clock, and at `time_ms` if the method can."""
        from cardio_ib_app.analysis.results import counted_from

        return counted_from(self.solve(prepared, beat), -beat.zero_ms)

    def has_setting(self, name: str) -> bool:
        return name in vars(self)

    def suits(self, anatomy: Anatomy) -> bool:
        """Returns whether the anatomy's ready-made matrix, if it has one, is of the right kind."""
        return anatomy.given_transfer is None or anatomy.given_transfer.kind == self.transfer_kind


AnyMethod = Method[Any]


@dataclass(frozen=True, eq=False)
class Problem(Generic[Value, Prepared]):
    """One of a patient's beats, with the method as it is set and prepared for that beat."""

    method: Value
    prepared: Prepared
    beat: Beat


class Regularised(Method[Prepared]):
    """A linear inverse, which trades its fit to the ECG against smoothness by a strength, λ."""

    @abstractmethod
    def l_curve(self, prepared: Prepared, beat: Beat) -> LCurve:
        """Returns the misfit and the size of the solution over a range of λ."""

    @abstractmethod
    def at_strength(self, prepared: Prepared, beat: Beat, strength: float) -> Self:
        """Returns the method with the settings that give this point of its L-curve."""


@dataclass(frozen=True, eq=False)
class Learnt(Generic[Value]):
    """What a method has learnt from an anatomy's simulated beats, with a sample of their ECGs."""

    anatomy: Anatomy
    model: Value
    reference: ReferenceEcgs
    on_device: Callable[[Callable[[str], Estimate]], Estimate] = lambda work: work("cpu")
    """A network keeps `Resources.on_device` here, and makes its estimates through it."""


class ExampleBased(Method[Learnt[Value]]):
    """A method that learns from simulated beats, and so can say how unusual an ECG is."""

    @abstractmethod
    def estimate(self, prepared: Learnt[Value], beat: Beat, time_ms: Array) -> Estimate: ...

    def solve(
        self, prepared: Learnt[Value], beat: Beat, progress: Progress = silent
    ) -> Reconstruction:
        from cardio_ib_app.inverse.frames import result_frames_ms
        from cardio_ib_app.inverse.reprojection import from_prior

        found = self.estimate(prepared, beat, result_frames_ms(beat))
        percentile = prepared.reference.novelty_percentile(beat)
        return from_prior(self.name, found, prepared.anatomy, beat, percentile)
