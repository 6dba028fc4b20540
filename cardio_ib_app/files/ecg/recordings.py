"""Reading an ECG file of any format."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.files.ecg.ep_recorders import are_surface_leads
from cardio_ib_app.files.ecg.formats import FORMAT_OF_SUFFIX
from cardio_ib_app.files.ecg.opening import open_ecg, public_ecg_path
from cardio_ib_app.files.ecg.options import ReadingOptions, in_mv, resolve_stretch
from cardio_ib_app.files.ecg.source import EcgSource
from cardio_ib_app.signals.intracardiac import catheter_names
from cardio_ib_app.signals.lead_names import listed
from cardio_ib_app.signals.recording import HAS_GAPS, Recording

RECORDING_SUFFIXES = tuple(FORMAT_OF_SUFFIX)

_BLOCK_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    """The range of each lead over a whole file, or a whole window of it, however long."""

    name: str
    """The name that results give the file."""
    format_name: str
    leads: tuple[str, ...]
    rate_hz: float
    sample_count: int
    min_mv: Array
    max_mv: Array
    """The extremes of each lead, or NaN if it has no values."""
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
    """Reads an ECG file. The options supply what the file does not say, or overrule it.

    Parameters
    ----------
    path
        A text table or a workbook; a WFDB, EDF, BDF, MATLAB, NumPy, DICOM, XML, SCP-ECG or ISHNE
        file; or an export of LabSystem Pro, CardioLab or CARTO.
    rate_hz
        The sampling rate.
    unit
        The unit of the file's values: "V", "mV" or "uV". An EP recorder's own gain always stands.
    variable
        The name of a MATLAB or NumPy matrix, a DICOM waveform or a sheet, if there are several.
    orientation
        How a matrix or table lies: "leads-in-rows" or "leads-in-columns".
    leads
        A name for every lead, in the file's order.
    window_ms
        The first and last time to read, on the recording's clock. Without it, a record of over
        5 million values gives its first 60 s.

    Returns
    -------
    Recording
        The signals in mV, as leads × samples, with warnings about anything that was assumed.

    Raises
    ------
    InputError
        If the file cannot be read, or needs an option, which the error's `option` then names.

    Examples
    --------
    >>> recording = cib.read_recording("patient.hea")
    >>> beat = cib.read_recording("beat.mat", rate_hz=2000, unit="uV")
    """
    source, privacy = open_ecg(Path(path), variable, orientation)
    options = ReadingOptions(rate_hz, unit, variable, orientation, leads, window_ms)
    stretch = resolve_stretch(source, options)
    rate_hz, names, first, last = stretch.rate_hz, stretch.leads, stretch.first, stretch.last
    signals_mv = in_mv(stretch.values, stretch.mv_per_unit)

    has_gaps = np.asarray(np.isnan(signals_mv).any(axis=1))
    warnings = [*stretch.warnings, *_gap_warnings(source, names, has_gaps)]
    is_whole = last - first == source.sample_count
    if window_ms is None and not is_whole:
        warnings.append(
            f"{source.name} lasts {source.sample_count / rate_hz:,.0f} s, and its first "
            f"{last / rate_hz:.0f} s were read. Choose another stretch (--window)."
        )

    def times_ms(start: float, end: float) -> tuple[float, float]:
        return source.time_ms(start, rate_hz), source.time_ms(end, rate_hz)

    def marked_ms(marks: tuple[float, float] | None) -> tuple[float, float] | None:
        return times_ms(*marks) if marks and first <= marks[0] < marks[1] <= last - 1 else None

    return Recording(
        name=source.name,
        leads=names,
        signals_mv=signals_mv,
        rate_hz=rate_hz,
        start_ms=source.time_ms(first, rate_hz),
        warnings=tuple(warnings),
        bad_leads=tuple(names[row] for row in source.bad_rows),
        qrs_ms=marked_ms(source.qrs_samples),
        baseline_ms=marked_ms(source.baseline_samples),
        file_span_ms=None if is_whole else times_ms(0, source.sample_count - 1),
        privacy=privacy,
        intracardiac=_intracardiac(source, names),
    )


def survey_recording(path: str | Path, **reading_options: Any) -> Survey:
    """Goes through an ECG in blocks, with `read_recording`'s options, and keeps its extremes."""
    options = ReadingOptions(**reading_options)
    source, _ = open_ecg(Path(path), options.variable, options.orientation)
    stretch = resolve_stretch(source, options)
    names, first = stretch.leads, stretch.first
    last = source.sample_count if options.window_ms is None else stretch.last

    min_mv, max_mv = np.full((2, source.lead_count), np.nan)
    has_gaps = np.zeros(source.lead_count, dtype=bool)
    step = _BLOCK_VALUES // source.lead_count
    for start in range(first, last, step):
        block_mv = in_mv(source.read(start, min(start + step, last)), stretch.mv_per_unit)
        min_mv = np.fmin(min_mv, np.fmin.reduce(block_mv, axis=1))
        max_mv = np.fmax(max_mv, np.fmax.reduce(block_mv, axis=1))
        has_gaps |= np.isnan(block_mv).any(axis=1)
    return Survey(
        name=source.name,
        format_name=source.format_name,
        leads=names,
        rate_hz=stretch.rate_hz,
        sample_count=last - first,
        min_mv=min_mv,
        max_mv=max_mv,
        bad_leads=tuple(names[row] for row in source.bad_rows),
        warnings=(*stretch.warnings, *_gap_warnings(source, names, has_gaps)),
    )


def _intracardiac(source: EcgSource, leads: tuple[str, ...]) -> tuple[str, ...]:
    """Returns the catheters' channels, less any that the user has named as a surface lead."""
    is_surface = are_surface_leads(leads)
    return tuple(leads[row] for row in source.intracardiac_rows if not is_surface[row])


def _gap_warnings(source: EcgSource, leads: tuple[str, ...], has_gaps: Array) -> list[str]:
    unused = {*_intracardiac(source, leads), *catheter_names(leads)}
    gaps = [leads[row] for row in np.flatnonzero(has_gaps) if leads[row] not in unused]
    return [f"{source.name} {HAS_GAPS} {listed(gaps)}."] if gaps else []


def public_path(path: Path, **reading_options: Any) -> Path:
    """Returns the path as results may show it, even for a file that is missing or unreadable.

    A folder that may identify the patient becomes "…", and such a file gets its neutral name.
    The options are `read_recording`'s.
    """
    return public_ecg_path(path, reading_options.get("variable"))
