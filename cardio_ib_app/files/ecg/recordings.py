"""Reading an ECG file of any format."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.files.ecg.formats import FORMAT_OF_SUFFIX
from cardio_ib_app.files.ecg.opening import open_ecg, public_ecg_path
from cardio_ib_app.files.ecg.options import clock_ms, in_mv, settle
from cardio_ib_app.files.ecg.source import EcgSource
from cardio_ib_app.signals.lead_names import listed
from cardio_ib_app.signals.recording import Recording

RECORDING_SUFFIXES = tuple(FORMAT_OF_SUFFIX)

_BLOCK_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    """A whole file, or a whole window of it, however long."""

    name: str
    """What results call the file."""
    format_name: str
    leads: tuple[str, ...]
    rate_hz: float
    sample_count: int
    min_mv: Array
    max_mv: Array
    """For each lead; NaN where it has no values."""
    bad_leads: tuple[str, ...]
    warnings: tuple[str, ...]


def read_recording(
    path: str | Path,
    *,
    rate_hz: float | None = None,
    unit: str | None = None,
    variable: str | None = None,
    orientation: str | None = None,
    leads: Sequence[str] | None = None,
    window_ms: tuple[float, float] | None = None,
) -> Recording:
    """Read an ECG. The options supply what the file does not say, or overrule it.

    `unit` is V, mV or uV. `variable` names a MATLAB or NumPy matrix, or a DICOM waveform.
    `orientation` is "leads-in-rows" or "leads-in-columns". `leads` names every lead, in the
    file's order. `window_ms` is the stretch to read, on the recording's clock, ends included;
    without it, a long record gives its first 60 s.
    """
    source, privacy = open_ecg(Path(path), variable, orientation)
    settled = settle(source, rate_hz, unit, leads, window_ms)
    rate_hz, names, first, last = settled.rate_hz, settled.leads, settled.first, settled.last
    signals_mv = in_mv(settled.values, settled.mv_per_unit)

    has_gaps = np.asarray(np.isnan(signals_mv).any(axis=1))
    warnings = [*settled.warnings, *_gap_warnings(source, names, has_gaps)]
    is_whole = last - first == source.sample_count
    if window_ms is None and not is_whole:
        warnings.append(
            f"{source.name} lasts {source.sample_count / rate_hz:,.0f} s, and its first "
            f"{last / rate_hz:.0f} s were read. Choose another stretch with --window."
        )

    def times_ms(start: float, end: float) -> tuple[float, float]:
        return clock_ms(source, settled.rate_hz, start), clock_ms(source, settled.rate_hz, end)

    def marked_ms(marks: tuple[float, float] | None) -> tuple[float, float] | None:
        return times_ms(*marks) if marks and first <= marks[0] < marks[1] <= last - 1 else None

    return Recording(
        name=source.name,
        leads=names,
        signals_mv=signals_mv,
        rate_hz=rate_hz,
        start_ms=clock_ms(source, rate_hz, first),
        warnings=tuple(warnings),
        bad_leads=tuple(names[row] for row in source.bad_rows),
        qrs_ms=marked_ms(source.qrs_samples),
        baseline_ms=marked_ms(source.baseline_samples),
        file_span_ms=None if is_whole else times_ms(0, source.sample_count - 1),
        privacy=privacy,
    )


def survey_recording(
    path: str | Path,
    rate_hz: float | None = None,
    unit: str | None = None,
    *,
    variable: str | None = None,
    orientation: str | None = None,
    leads: Sequence[str] | None = None,
    window_ms: tuple[float, float] | None = None,
) -> Survey:
    """As `read_recording`, but it goes through the file in blocks and keeps only the extremes."""
    source, _ = open_ecg(Path(path), variable, orientation)
    settled = settle(source, rate_hz, unit, leads, window_ms)
    names, first = settled.leads, settled.first
    last = source.sample_count if window_ms is None else settled.last

    min_mv, max_mv = np.full((2, source.lead_count), np.nan)
    has_gaps = np.zeros(source.lead_count, dtype=bool)
    step = _BLOCK_VALUES // source.lead_count
    for start in range(first, last, step):
        block_mv = in_mv(source.read(start, min(start + step, last)), settled.mv_per_unit)
        min_mv = np.fmin(min_mv, np.fmin.reduce(block_mv, axis=1))
        max_mv = np.fmax(max_mv, np.fmax.reduce(block_mv, axis=1))
        has_gaps |= np.isnan(block_mv).any(axis=1)
    return Survey(
        name=source.name,
        format_name=source.format_name,
        leads=names,
        rate_hz=settled.rate_hz,
        sample_count=last - first,
        min_mv=min_mv,
        max_mv=max_mv,
        bad_leads=tuple(names[row] for row in source.bad_rows),
        warnings=(*settled.warnings, *_gap_warnings(source, names, has_gaps)),
    )


def _gap_warnings(source: EcgSource, leads: tuple[str, ...], has_gaps: Array) -> list[str]:
    gaps = [leads[row] for row in np.flatnonzero(has_gaps)]
    return [f"{source.name} has missing values in {listed(gaps)}."] if gaps else []


def public_path(path: Path, **reading_options: Any) -> Path:
    """The path as results may show it, even for a file that is missing or cannot be read.

    A folder that may identify the patient becomes "…", and such a file gets its neutral name.
    The options are `read_recording`'s.
    """
    return public_ecg_path(path, reading_options.get("variable"))
