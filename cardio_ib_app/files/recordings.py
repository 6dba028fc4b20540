"""Opening an ECG file, and joining what it states with the user's options."""

from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg_source import MAX_RATE_HZ, MIN_RATE_HZ, MV_PER_UNIT, EcgSource
from cardio_ib_app.files.ecg_text import open_ecg_text
from cardio_ib_app.files.ecg_wfdb import open_wfdb
from cardio_ib_app.files.tables import TABLE_SUFFIXES
from cardio_ib_app.signals.lead_names import TWELVE_LEADS, listed
from cardio_ib_app.signals.recording import Recording

_WFDB_SIGNAL_SUFFIXES = (".dat", ".mat")
RECORDING_SUFFIXES = (*TABLE_SUFFIXES, ".hea", *_WFDB_SIGNAL_SUFFIXES)

MAX_LEADS = 1024
MAX_VALUES = 50_000_000
MIN_SAMPLES = 8
PLAUSIBLE_SWING_MV = (0.02, 50.0)
"""The span of a typical lead. The same ECG in V or µV lies outside it."""


def read_recording(
    path: str | Path, rate_hz: float | None = None, unit: str | None = None
) -> Recording:
    """`rate_hz` and `unit` (V, mV or uV) supply what the file does not say, or overrule it."""
    return make_recording(open_ecg(Path(path)), rate_hz, unit)


def open_ecg(path: Path) -> EcgSource:
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return open_ecg_text(path)
    is_wfdb = suffix in (".hea", *_WFDB_SIGNAL_SUFFIXES)
    header_path = path.with_suffix(".hea") if is_wfdb else Path(f"{path}.hea")
    if header_path.is_file():
        return open_wfdb(header_path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check its name and folder.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose an ECG file in it.")
    if is_wfdb:
        raise InputError(
            f"{path.name} has no WFDB header, {header_path.name}, beside it. Put the header in "
            "the same folder, or export the ECG as CSV."
        )
    raise InputError(
        f"{path.name} is not in an ECG format that can be read. Give a text table "
        f"({', '.join(TABLE_SUFFIXES)}) or a WFDB record (.hea)."
    )


def make_recording(source: EcgSource, rate_hz: float | None, unit: str | None) -> Recording:
    _check_size(source)
    rate_hz, rate_warnings = _settle_rate(source, rate_hz)
    signals_mv, unit_warnings = _settle_unit(source, source.read(0, source.sample_count), unit)
    leads, name_warnings = _settle_names(source)
    warnings = [*source.warnings, *rate_warnings, *unit_warnings, *name_warnings]
    gaps = [lead for lead, row in zip(leads, signals_mv, strict=True) if np.isnan(row).any()]
    if gaps:
        warnings.append(f"{source.name} has missing values in {listed(gaps)}.")
    start_ms = round(float(source.start_samples) * 1000 / rate_hz, 6)
    return Recording(source.name, leads, signals_mv, rate_hz, start_ms, tuple(warnings))


def _check_size(source: EcgSource) -> None:
    found = f"{source.name} has {source.lead_count:,} leads of {source.sample_count:,} samples"
    layout = "In a text file, give each lead a column and each sample a row."
    if source.lead_count > MAX_LEADS:
        raise InputError(f"{found}, and at most {MAX_LEADS:,} leads are read. {layout}")
    if source.sample_count < MIN_SAMPLES:
        raise InputError(f"{found}, too few to hold a beat. {layout}")
    if source.lead_count * source.sample_count > MAX_VALUES:
        raise InputError(
            f"{found}, and at most {MAX_VALUES:,} values are read. Export a shorter stretch."
        )


def _settle_rate(source: EcgSource, given_hz: float | None) -> tuple[float, list[str]]:
    rate_hz = source.rate_hz if given_hz is None else given_hz
    if rate_hz is None:
        raise InputError(
            f"{source.name} does not state its sampling rate. Give the rate in Hz (--rate), or "
            "add a column named time_ms or time_s.",
            option="rate",
        )
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(
            f"{source.name} would have a rate of {rate_hz:g} Hz, and ECGs are read from "
            f"{MIN_RATE_HZ:g} to {MAX_RATE_HZ:g} Hz. Give the true rate in Hz (--rate).",
            option="rate",
        )
    if source.rate_hz and not np.isclose(source.rate_hz, rate_hz, rtol=1e-3):
        overruled = f"{source.name} states {source.rate_hz:g} Hz but was read at {rate_hz:g} Hz."
        return float(rate_hz), [overruled]
    return float(rate_hz), []


def _settle_unit(source: EcgSource, values: Array, unit: str | None) -> tuple[Array, list[str]]:
    warnings = []
    stated = source.mv_per_unit
    scale = np.ones(source.lead_count) if stated is None else stated
    if unit is not None:
        if unit.lower() not in MV_PER_UNIT:
            raise InputError(f"There is no unit '{unit}'. Choose V, mV or uV.", option="unit")
        scale = np.full(source.lead_count, MV_PER_UNIT[unit.lower()])
        if stated is not None and not np.allclose(stated, scale):
            warnings.append(f"{source.name} states another unit or gain but was read in {unit}.")

    signals_mv = np.multiply(values, scale[:, None], order="C")
    signals_mv[~np.isfinite(signals_mv)] = np.nan
    if np.isnan(signals_mv).all():
        raise InputError(f"Every value in {source.name} is missing. Export it again.")
    swings_mv = np.fmax.reduce(signals_mv, axis=1) - np.fmin.reduce(signals_mv, axis=1)
    # Flat leads say nothing about the unit, and are reported when the leads are matched.
    swing_mv = np.median(swings_mv[swings_mv > 0]) if (swings_mv > 0).any() else 1.0
    if not PLAUSIBLE_SWING_MV[0] <= swing_mv <= PLAUSIBLE_SWING_MV[1]:
        size = "large" if swing_mv > 1 else "small"
        finding = f"a typical lead spans {swing_mv:.4g} mV, which is too {size} for an ECG"
        if unit is None:
            reading = "states no unit. Read as mV" if stated is None else "states a unit. In it"
            raise InputError(
                f"{source.name} {reading}, {finding}. Give the true unit: V, mV or uV (--unit).",
                option="unit",
            )
        warnings.append(f"With {source.name} read in {unit}, {finding}.")
    return signals_mv, warnings


def _settle_names(source: EcgSource) -> tuple[tuple[str, ...], list[str]]:
    if source.leads is not None:
        return source.leads, []
    if source.lead_count == len(TWELVE_LEADS):
        order = ", ".join(TWELVE_LEADS)
        return TWELVE_LEADS, [f"{source.name} names no leads. Its 12 were taken to be {order}."]
    return tuple(str(number + 1) for number in range(source.lead_count)), []
