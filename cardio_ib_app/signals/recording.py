"""The values that describe an ECG. Signals are leads × samples, in mV."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    """The file's name without its folder, or a neutral one if that may identify the patient."""
    leads: tuple[str, ...]
    signals_mv: Array
    rate_hz: float
    start_ms: float = 0.0
    warnings: tuple[str, ...] = ()
    bad_leads: tuple[str, ...] = ()
    """Those that the file marks as bad."""
    qrs_ms: tuple[float, float] | None = None
    baseline_ms: tuple[float, float] | None = None
    """The QRS and a flat stretch, where the file marks them, on the recording's clock."""
    file_span_ms: tuple[float, float] | None = None
    """The whole file's first and last times, where only a stretch of it was read."""
    privacy: Privacy | None = None
    """What the file's header says of the patient. A saved case holds none of it."""

    @property
    def time_ms(self) -> Array:
        return self.start_ms + np.arange(self.signals_mv.shape[1]) * (1000 / self.rate_hz)


@dataclass(frozen=True, eq=False)
class LeadSet:
    """Linearly independent leads, each a weighted sum of an anatomy's electrodes."""

    names: tuple[str, ...]
    weights: Array
    """Leads × electrodes."""
    unipolar: bool
    """Each lead is one electrode against a common, unknown reference."""

    def referenced(self, rows: Array) -> Array:
        """Signals or transfer rows (leads first), with any unknown reference taken out."""
        return rows - rows.mean(axis=0) if self.unipolar else rows


@dataclass(frozen=True)
class BeatGroup:
    """The beats of one shape."""

    number: int
    """From 1: the dominant shape, then the others from the commonest."""
    label: str
    """Either "dominant" or "ectopic"."""
    times_ms: tuple[float, ...]
    """Each member's QRS onset, on the recording's clock."""
    qrs_ms: float
    """How long its QRS lasts."""


@dataclass(frozen=True, eq=False)
class Beat:
    """The one beat that is reconstructed, with its baseline at zero."""

    leads: LeadSet
    signals_mv: Array
    """A row for each of `leads`, against the recording's own reference."""
    time_ms: Array
    """Evenly spaced, on the recording's clock. A median beat takes that of a typical member."""
    qrs_onset_ms: float
    qrs_end_ms: float
    beats_combined: int
    warnings: tuple[str, ...] = ()
    preparation: Preparation = AUTOMATIC
    steps: tuple[str, ...] = ()
    """What the preparation did, a sentence for each step that did anything."""
    bad_leads: tuple[str, ...] = ()
    """Recorded leads that were not used, whether found bad, marked in the file or switched off."""
    groups: tuple[BeatGroup, ...] = ()
    group: int = 1
    """The number of the group that this beat stands for."""
    baseline_ms: tuple[float, float] | None = None
    """The stretch that was set to zero, if any. It may lie before `time_ms`."""
