"""What a method found, and what is known to be true."""

from dataclasses import dataclass, field

from cardio_ib_app.analysis.summary import Fitted, Regularisation
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.epicardial_surface import Envelope

COVERAGE = 0.9
"""The share of true values that an interval or a region is meant to hold."""


@dataclass(frozen=True, eq=False)
class Estimate:
    time_ms: Array
    """Evenly spaced frames on the recording's clock, covering only the recorded time."""
    fields: dict[str, Array]
    """Any of `tmp_mv`, as nodes × frames, and `activation_ms`, `activation_margin_ms` and
    `scar_probability`, one a node."""
    origin_radius_mm: float | None = field(default=None, kw_only=True)
    """Of the ball round the origin that should hold the true one."""


@dataclass(frozen=True, eq=False)
class Epicardial:
    """Maps that stay on the surface where they were found, which the grid would blur."""

    envelope: Envelope
    potentials_mv: Array
    """The envelope's vertices × the result's frames, against the mean of the electrodes."""
    activation_ms: Array
    """From the earliest; NaN where the envelope is not on muscle."""


@dataclass(frozen=True, eq=False)
class Reconstruction(Estimate):
    method: str
    reprojected_mv: Array
    """The result's own ECG, with the leads, times and reference of the case's beat."""
    warnings: tuple[str, ...] = ()
    novelty_percentile: float | None = None
    """The ECG's distance from the method's training ECGs, if it has any, among held-out ones."""
    fitted: Fitted | None = None
    provisional: bool = False
    """Whether the work that gave it was still going on."""
    regularisation: Regularisation | None = field(default=None, kw_only=True)
    epicardial: Epicardial | None = field(default=None, kw_only=True)


@dataclass(frozen=True, eq=False)
class Truth:
    time_ms: Array
    fields: dict[str, Array]


@dataclass(frozen=True, eq=False)
class Samples:
    """A value, or a row of them, at each of some points on the heart."""

    points_mm: Array
    values: Array


@dataclass(frozen=True, eq=False)
class Measured:
    """The truth about a real heart, of which any part may be unknown."""

    site_mm: tuple[float, float, float] | None = None
    """Where the heart was paced."""
    activation_ms: Samples | None = None
    """NaN where it was not measured."""
    electrograms_mv: Samples | None = None
    electrogram_time_ms: Array | None = None
    """On the recording's clock."""
    scar: Samples | None = None
    """From 0 to 1."""
    scar_segments: tuple[int, ...] | None = None
    notes: tuple[str, ...] = ()
    """What was assumed of the files, or left out of them."""
