"""A trained network, with the heart and leads that it was trained for."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.geometry.surfaces import face_areas_mm2
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.inverse.network import variants
from cardio_ib_app.inverse.network.curves import Curves
from cardio_ib_app.inverse.network.variants import DEFAULT_BEATS, DEFAULT_STEPS, VARIANTS, Variant
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.synthesis.recipe import PHYSICS_VERSION, Recipe

_OLDEST_SOUND_PHYSICS = 2
"""Networks from this version on keep their accuracy, intervals and verdicts on today's beats."""
_MIN_LEAD_SHARE = 0.7
_NODE_TOLERANCE_MM = 0.5
_ELECTRODE_TOLERANCE_MM = 1.0
_SKIN_TOLERANCE = 0.01
_MATRIX_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Training:
    network: str = "svs"
    beats: int = DEFAULT_BEATS
    steps: int = DEFAULT_STEPS
    batch_size: int = 64
    learning_rate: float = 0.004
    beta: float = variants.DEFAULT_BETA
    seed: int = 0
    recipe: Recipe = field(default_factory=Recipe)
    scar_by_signature: bool = False
    """Whether to use a `SignatureHead`. It suits resting scars that leave part of the heart out."""

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.network]

    @property
    def is_short(self) -> bool:
        return 2 * self.beats < DEFAULT_BEATS or 2 * self.steps < DEFAULT_STEPS

    def __post_init__(self) -> None:
        if self.network not in VARIANTS:
            raise InputError(f"There is no network '{self.network}'.")
        if not 0 <= self.beta < np.inf:
            raise InputError(f"β is {self.beta:g}. Give a number of 0 or more.")
        fewest, most, fewest_steps = variants.MIN_BEATS, variants.MAX_BEATS, variants.MIN_STEPS
        if not (fewest <= self.beats <= most and self.steps >= fewest_steps):
            raise InputError(
                f"Training on {self.beats} beats for {self.steps} steps is not possible. "
                f"Give {fewest} to {most:,} beats, and {fewest_steps} steps or more."
            )


@dataclass(frozen=True, eq=False)
class Subject:
    """Enough of an anatomy and its leads to recognise them again, within a tolerance."""

    name: str
    nodes_mm: Array
    electrodes_mm: Array
    skin_mm2: float
    lung_count: int
    leads: LeadSet
    ventricle_corrections: tuple[float, ...] = ()
    matrix_sketch: tuple[float, ...] = ()
    """A few random projections of a ready-made transfer matrix."""

    @classmethod
    def of(cls, anatomy: Anatomy, leads: LeadSet) -> "Subject":
        return cls(
            anatomy.name,
            anatomy.grid.positions_mm.astype(np.float32),
            anatomy.electrodes.positions_mm,
            float(face_areas_mm2(anatomy.torso).sum()),
            len(anatomy.lungs),
            leads,
            anatomy.adjustment.ventricle_corrections,
            anatomy.given_transfer.sketch if anatomy.given_transfer else (),
        )

    def mismatch(self, other: "Subject") -> str | None:
        """Returns why a model trained for this subject cannot serve the other, or else None."""
        gaps_mm = [
            KDTree(first.nodes_mm).query(second.nodes_mm)[0].mean()
            for first, second in ((self, other), (other, self))
        ]
        if max(gaps_mm) > _NODE_TOLERANCE_MM:
            return f"it was trained for another heart, that of '{self.name}'"
        if self.ventricle_corrections != other.ventricle_corrections:
            return "it was trained with another long axis, or other ventricles or segments"
        sketch, other_sketch = np.array(self.matrix_sketch), np.array(other.matrix_sketch)
        if len(sketch) != len(other_sketch) or (
            np.linalg.norm(sketch - other_sketch) > _MATRIX_TOLERANCE * np.linalg.norm(sketch)
        ):
            return f"it was trained for another transfer matrix, that of '{self.name}'"
        other_skin = abs(other.skin_mm2 / self.skin_mm2 - 1) > _SKIN_TOLERANCE
        if other_skin or self.lung_count != other.lung_count:
            return f"it was trained for another torso, that of '{self.name}'"
        names, wanted = self.leads.names, other.leads.names
        shared = len(set(names) & set(wanted))
        if shared < len(wanted) or shared < _MIN_LEAD_SHARE * len(names):
            return (
                f"it was trained on {len(names)} leads ({names[0]} to {names[-1]}), and {shared} "
                f"of the recording's {len(wanted)} are among them"
            )
        shifts_mm = self._poles_mm(wanted) - other._poles_mm(wanted)
        moved_mm = np.linalg.norm(shifts_mm, axis=2).max(axis=0)
        if moved_mm.max() > _ELECTRODE_TOLERANCE_MM:
            return f"lead {wanted[moved_mm.argmax()]} is {moved_mm.max():.0f} mm from where it was"
        return None

    def rows(self, names: tuple[str, ...]) -> list[int]:
        return [self.leads.names.index(name) for name in names]

    def _poles_mm(self, names: tuple[str, ...]) -> Array:
        """Returns each lead's two poles. Their difference would miss a shift of both."""
        weights = self.leads.weights[self.rows(names)]
        return np.asarray(np.clip([weights, -weights], 0, None) @ self.electrodes_mm)


@dataclass(frozen=True)
class Calibration:
    """What the network's own spreads are multiplied by to hold 90% of the validation errors."""

    activation: float
    origin: float


@dataclass(frozen=True, eq=False)
class EcgSample:
    """Outlines of ECGs for the trust check, as beats × frames × features, in bytes."""

    frames_ms: Array
    training: Array
    held_out: Array
    """The outlines of beats that were not trained on, with the noise of a recording."""


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    subject: Subject
    settings: Training
    physics_version: int
    frames_ms: Array
    """The network's time grid, which counts from the QRS onset."""
    lead_modes: Array
    """Leads × modes: the principal maps of the training ECGs, in which the network reads one."""
    mode_sizes: Array
    weights: dict[str, Array]
    code_mean: Array
    code_covariance: Array
    """The covariance of the latent code w over the training beats."""
    ecgs: EcgSample
    held_out_mse: float
    calibration: Calibration | None = None
    """The factors on the uncertainty, which only a stochastic network has."""
    curves: Curves | None = None

    @property
    def is_outdated(self) -> bool:
        return not _OLDEST_SOUND_PHYSICS <= self.physics_version <= PHYSICS_VERSION

    @property
    def warnings(self) -> list[str]:
        """Returns the warnings that belong on every result from this model."""
        found, settings = [], self.settings
        if self.is_outdated:
            found.append(
                "The model was trained by another version of CardioIB, whose simulator differs "
                "from this one's. Its uncertainty and trust check may be off: train it again."
            )
        if settings.is_short:
            found.append(
                f"The network had only a short training, on {settings.beats} beats for "
                f"{settings.steps} steps. The usual one is on {DEFAULT_BEATS} for {DEFAULT_STEPS}."
            )
        return found
