"""What an ECG file states, before the user's options fill in the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.damage import explained as explained
from cardio_ib_app.files.units import MV_PER_UNIT
from cardio_ib_app.signals.lead_names import listed

MIN_RATE_HZ = 50.0
MAX_RATE_HZ = 40_000.0
MAX_LEADS = 1024
MIN_SAMPLES = 8
MAX_VALUES = 50_000_000
"""In one stretch."""


@dataclass(frozen=True, eq=False)
class EcgSource:
    """`None` stands for what the file does not say."""

    name: str
    format_name: str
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
    bad_rows: tuple[int, ...] = ()
    qrs_samples: tuple[float, float] | None = None
    baseline_samples: tuple[float, float] | None = None
    """Marks count from the file's first sample, which is 0."""


def voltage_channels(
    labels: Sequence[str], units: Sequence[str | None], name: str
) -> tuple[list[int], Array | None, list[str]]:
    """The channels to keep, their mV per unit, and a warning for the rest.

    Where none is in volts, those with no unit are kept, or else all: the unit is then unknown.
    """
    scales = [MV_PER_UNIT.get((unit or "").strip().lower()) for unit in units]
    kept = [channel for channel, scale in enumerate(scales) if scale]
    mv_per_unit = np.array([scales[channel] for channel in kept]) if kept else None
    kept = kept or [channel for channel, unit in enumerate(units) if not unit]
    kept = kept or list(range(len(units)))
    return kept, mv_per_unit, left_out(labels, kept, name, "not in volts")


def left_out(labels: Sequence[str], kept: Sequence[int], name: str, reason: str) -> list[str]:
    others = sorted(set(range(len(labels))) - set(kept))
    names = listed([labels[channel] or f"channel {channel + 1}" for channel in others])
    return [f"Left out of {name}, as {reason}: {names}."] if others else []


def lead_names(labels: Sequence[str | None]) -> tuple[str, ...] | None:
    """A blank takes its number. Labels that are all alike, such as "ECG", name nothing."""
    if not any(labels) or (len(labels) > 1 and len(set(labels)) == 1):
        return None
    return tuple(label or str(number) for number, label in enumerate(labels, 1))


def stretched(values: Array, size: int) -> Array:
    """A slower lead, interpolated to as many samples as the fastest has in the same time."""
    if len(values) == size:
        return values
    return np.interp(np.arange(size) * (len(values) / size), np.arange(len(values)), values)


def interpolation_warnings(slower: Sequence[str], name: str, rate_hz: float) -> list[str]:
    return (
        [f"In {name}, {listed(slower)} had to be interpolated to {rate_hz:g} Hz."] if slower else []
    )


def check_lead_count(lead_count: int, name: str, spare: int = 0) -> None:
    """`spare` of them may yet turn out to be time."""
    if lead_count > MAX_LEADS + spare:
        raise InputError(
            f"{name} has {lead_count:,} leads, and at most {MAX_LEADS:,} leads are read. Export "
            "fewer or, if those are a matrix's samples, say how it lies (--orientation)."
        )


def check_file_size(path: Path, limit_mb: float, format_name: str) -> None:
    size_mb = path.stat().st_size / 1e6
    if size_mb > limit_mb:
        raise InputError(
            f"{path.name} is {size_mb:,.0f} MB, and {format_name} files are read up to "
            f"{limit_mb:,} MB. Export a shorter stretch, or convert it to EDF or WFDB."
        )
