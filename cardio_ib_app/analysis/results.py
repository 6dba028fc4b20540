"""What a method found, and what is known to be true.

A result's frames and activation times are on one clock. In a `Reconstruction`, and in the `Truth`
of a case, that clock counts from the beat's QRS onset, `Beat.zero_ms`.
"""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from cardio_ib_app.analysis.summary import Fitted, Registration, Regularisation, Withheld
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.epicardial_surface import Envelope
from cardio_ib_app.heart_model.fitted_heart import FittedHeart

COVERAGE = 0.9
"""An interval or a region is meant to hold this share of true values."""


@dataclass(frozen=True, eq=False)
class Estimate:
    time_ms: Array
    """The frames are evenly spaced, and cover only the recorded time."""
    fields: dict[str, Array]
    """The keys are any of `tmp_mv`, as nodes × frames, and `activation_ms`, `activation_margin_ms`,
    `scar_probability` and `origin_probability`, with one value for each node."""
    origin_radius_mm: float | None = field(default=None, kw_only=True)
    """The true origin should lie within this distance of the one found."""


@dataclass(frozen=True, eq=False)
class Epicardial:
    """Maps that stay on the surface where they were found, which the grid would blur."""

    envelope: Envelope
    potentials_mv: Array
    """The shape is the envelope's vertices × frames. The reference is the electrodes' mean."""
    activation_ms: Array
    """Times are NaN where the envelope is not on muscle."""


@dataclass(frozen=True, eq=False)
class Reconstruction(Estimate):
    method: str
    reprojected_mv: Array
    """The result's own ECG has the leads, times and reference of the case's beat."""
    warnings: tuple[str, ...] = ()
    novelty_percentile: float | None = None
    """This ranks how unlike any training ECGs this one is, among held-out ones."""
    fitted: Fitted | None = None
    provisional: bool = False
    """A provisional result was given while the method was still at work."""
    regularisation: Regularisation | None = field(default=None, kw_only=True)
    epicardial: Epicardial | None = field(default=None, kw_only=True)
    unfamiliar: tuple[str, ...] = field(default=(), kw_only=True)
    """Each sentence says how the heart or the leads differ from all that a network learnt from."""
    network: str | None = field(default=None, kw_only=True)
    """A network is either the "general" one, or the anatomy's "own", which was trained for it."""
    heart: FittedHeart | None = field(default=None, kw_only=True)
    """The fit keeps the heart that it found, which can then be paced."""
    withheld: Withheld | None = field(default=None, kw_only=True)
    """The activation times that are withheld are NaN."""


@dataclass(frozen=True, eq=False)
class Truth:
    time_ms: Array
    fields: dict[str, Array]


_Timed = TypeVar("_Timed", bound=Estimate | Truth)


def counted_from(result: _Timed, zero_ms: float) -> _Timed:
    """Returns the result with all of its times counted from this instant of its present clock."""

    def moved(times_ms: Array) -> Array:
        return np.asarray(times_ms - zero_ms, np.float32)

    fields = result.fields | {"activation_ms": moved(result.fields["activation_ms"])}
    changes: dict[str, Any] = {"time_ms": result.time_ms - zero_ms, "fields": fields}
    if isinstance(result, Reconstruction) and (maps := result.epicardial):
        changes["epicardial"] = replace(maps, activation_ms=moved(maps.activation_ms))
    return replace(result, **changes)


@dataclass(frozen=True, eq=False)
class Samples:
    """A value, or a row of them, at each of some points on the heart."""

    points_mm: Array
    values: Array
    from_catheter: bool = False


@dataclass(frozen=True, eq=False)
class CatheterMap:
    """What a catheter map says of the heart itself, and so of all its beats."""

    registration: Registration
    pose: Array
    """This 4 × 4 matrix takes the map's own frame to the heart's."""
    points_mm: Array
    """These are all the points that have a value, on the heart's surface."""
    bipolar_mv: Samples | None = None
    unipolar_mv: Samples | None = None


@dataclass(frozen=True, eq=False)
class Measured:
    """The truth about a real heart, of which any part may be unknown."""

    site_mm: tuple[float, float, float] | None = None
    """The heart was paced at this point."""
    activation_ms: Samples | None = None
    """A time is NaN where it was not measured."""
    electrograms_mv: Samples | None = None
    electrogram_time_ms: Array | None = None
    """These times are on the recording's clock."""
    scar: Samples | None = None
    """The values run from 0 for living muscle to 1 for scar."""
    scar_segments: tuple[int, ...] | None = None
    catheter: CatheterMap | None = None
    """The map's times belong to one shape of beat, and so are in `activation_ms`."""
    notes: tuple[str, ...] = ()
    """Each sentence says what was assumed of the files, or left out of them."""

    def or_none(self) -> "Measured | None":
        """Returns None if nothing is known, whatever the notes say."""
        is_known = any(part is not None for name, part in vars(self).items() if name != "notes")
        return self if is_known else None
