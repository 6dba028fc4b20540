"""What an ECG file states, before the user's options fill in the rest."""

from collections.abc import Callable
from dataclasses import dataclass

from cardio_ib_app.core.arrays import Array

MV_PER_UNIT = {
    "v": 1e3,
    "volt": 1e3,
    "volts": 1e3,
    "mv": 1.0,
    "millivolt": 1.0,
    "millivolts": 1.0,
    "uv": 1e-3,
    "\N{MICRO SIGN}v": 1e-3,
    "\N{GREEK SMALL LETTER MU}v": 1e-3,
    "microvolt": 1e-3,
    "microvolts": 1e-3,
    "nv": 1e-6,
}
"""Keyed in lower case."""

MIN_RATE_HZ = 50.0
MAX_RATE_HZ = 40_000.0


@dataclass(frozen=True, eq=False)
class EcgSource:
    """`None` stands for what the file does not say."""

    name: str
    lead_count: int
    sample_count: int
    leads: tuple[str, ...] | None
    rate_hz: float | None
    mv_per_unit: Array | None
    """For each lead, what one unit of `read`'s values is in mV."""
    read: Callable[[int, int], Array]
    """Leads × samples, from a first sample up to a last that is left out."""
    start_samples: float = 0.0
    """The first sample's place on the file's clock, in sampling intervals."""
    warnings: tuple[str, ...] = ()
