"""ECGs as text: a row per sample, a column per lead, and perhaps one for time."""

import csv
import re
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.ecg_source import MAX_RATE_HZ, MIN_RATE_HZ, MV_PER_UNIT, EcgSource
from cardio_ib_app.files.ecg_titles import stated_mv_per_unit, stated_rate_hz
from cardio_ib_app.files.tables import Table, read_table, split_unit
from cardio_ib_app.signals.recording import Recording

_MS_PER_UNIT = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1e3),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 1.0),
    **dict.fromkeys(["us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"], 1e-3),
}
_TIME = re.compile(rf"(?:t|(?:elapsed)?time(?:stamp)?s?)??({'|'.join(_MS_PER_UNIT)})?")
_COUNTER = re.compile(r"(sample|frame|row|index|idx|n|no|unnamed0)?(s|no|number|index)?")


def open_ecg_text(path: Path) -> EcgSource:
    table = read_table(path, numbered_header=True)
    labels = [split_unit(label, [*MV_PER_UNIT, *_MS_PER_UNIT]) for label in table.header or ()]
    labels = labels or [("", None)] * table.width
    words = [column for column in table.text_columns() if not _ms_per_unit(*labels[column])]
    columns = [column for column in range(table.width) if column not in words]
    values = dict(zip(columns, table.numbers(columns).T, strict=True))
    warnings = [
        f"Column {labels[column][0] or column + 1} of {table.name} holds text and was left out."
        for column in words
    ]

    clocks = [column for column in columns if _is_clock(*labels[column], values[column])]
    leads = [
        column
        for column in columns
        if column not in clocks and (labels[column][0] or np.isfinite(values[column]).any())
    ]
    if not leads:
        raise InputError(f"{table.name} has no leads. Give each lead a column of numbers.")
    signals = np.array([values[column] for column in leads])
    _refuse_thousands_marks(signals, table.name)

    rate_hz, start_samples = stated_rate_hz(table.titles), 0.0
    if clocks and signals.shape[1] > 1:
        clock = max(clocks, key=lambda column: _clock_rank(*labels[column]))
        step = _even_step(values[clock], table)
        start_samples = values[clock][0] / step
        if ms_per_unit := _ms_per_unit(*labels[clock]):
            rate_hz = _clock_rate_hz(values[clock] * ms_per_unit, rate_hz, table.name)
        elif rate_hz is None and (rate_hz := _only_plausible_rate_hz(values[clock], step)):
            warnings.append(
                f"The time column of {table.name} has no unit. Its steps of {step:g} were read "
                f"as {rate_hz:g} Hz."
            )
        if not _clock_rank(*labels[clock]) and step == 1:
            start_samples = 0.0

    names = tuple(labels[column][0] or str(number) for number, column in enumerate(leads, 1))
    return EcgSource(
        name=table.name,
        lead_count=len(leads),
        sample_count=signals.shape[1],
        leads=names if any(labels[column][0] for column in leads) else None,
        rate_hz=rate_hz,
        mv_per_unit=_mv_per_unit([labels[column][1] for column in leads], table),
        read=lambda first, last: signals[:, first:last],
        start_samples=start_samples,
        warnings=tuple(warnings),
    )


def write_ecg_csv(recording: Recording, path: str | Path) -> None:
    """`time_ms`, then a column per lead in mV."""
    rows = np.column_stack([recording.time_ms, recording.signals_mv.T])
    with replacing(Path(path)) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(["time_ms", *recording.leads])
        np.savetxt(file, rows, fmt=["%.12g"] + ["%.7g"] * len(recording.leads), delimiter=",")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _names_time(name: str) -> bool:
    return bool(_letters(name) and _TIME.fullmatch(_letters(name)))


def _ms_per_unit(name: str, unit: str | None) -> float | None:
    if unit is None and (found := _TIME.fullmatch(_letters(name))):
        # The s of "times" is a plural.
        unit = None if found[0] in ("times", "timestamps", "ts") else found[1]
    return _MS_PER_UNIT.get((unit or "").lower())


def _clock_rank(name: str, unit: str | None) -> int:
    """A time with a unit is preferred to one without, and either to a count of rows."""
    return 2 if _ms_per_unit(name, unit) else int(_names_time(name))


def _is_clock(name: str, unit: str | None, values: Array) -> bool:
    """Whether a column is time or a count of rows. No lead rises at every sample."""
    if _clock_rank(name, unit):
        return True
    if not np.isfinite(values).all() or (unit or "").lower() in MV_PER_UNIT:
        return False
    enough = 2 if name and _COUNTER.fullmatch(_letters(name)) else 20
    steps = np.diff(values)
    if len(values) < enough or (steps <= 0).any():
        return False
    return bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.4) > 0.9)


def _even_step(times: Array, table: Table) -> float:
    """Rounded times wobble by under half a step; a lost or repeated row moves them a whole one."""
    if not np.isfinite(times).all():
        raise InputError(
            f"Line {table.lines[np.isfinite(times).argmin()][0]} of {table.name} has no time. "
            "Fill it in, or remove the time column and give the rate."
        )
    steps = np.diff(times)
    usual = np.median(steps)
    uneven = (steps <= 0) | (np.abs(steps - usual) > 0.51 * usual)
    if not uneven.any():
        step = (times[-1] - times[0]) / (len(times) - 1)
        drift = np.abs(times - times[0] - step * np.arange(len(times)))[1:]
        if drift.max() <= step:
            return float(step)
        uneven = drift == drift.max()
    row = int(uneven.argmax()) + 1
    raise InputError(
        f"The times in {table.name} are not evenly spaced: {times[row - 1]:g} is followed by "
        f"{times[row]:g} on line {table.lines[row][0]}. Restore the missing or misplaced rows, "
        "or remove the time column and give the rate."
    )


def _fitted_rate_hz(time_ms: Array) -> float:
    """A whole number where that fits the times as well as they were rounded."""
    elapsed_ms, samples = time_ms - time_ms[0], np.arange(len(time_ms))
    rate_hz = float(1000 / np.polyfit(samples, elapsed_ms, 1)[0])
    rounding_ms = np.abs(elapsed_ms - samples * 1000 / rate_hz).max() + 1e-6
    whole_hz = max(round(rate_hz), 1)
    fits = abs(samples[-1] * 1000 / whole_hz - elapsed_ms[-1]) <= 2 * rounding_ms
    return float(whole_hz) if fits else rate_hz


def _clock_rate_hz(time_ms: Array, title_rate_hz: float | None, name: str) -> float:
    rate_hz = _fitted_rate_hz(time_ms)
    if title_rate_hz and abs(title_rate_hz / rate_hz - 1) > 0.01:
        raise InputError(
            f"{name} states a rate of {title_rate_hz:g} Hz, but its time column runs at "
            f"{rate_hz:g} Hz. Correct or remove one of them."
        )
    return rate_hz


def _only_plausible_rate_hz(times: Array, step: float) -> float | None:
    """Seconds and ms cannot both give an ECG's rate. Steps of 1 may be ms or a count of rows."""
    rates_hz = [_fitted_rate_hz(times * ms_per_unit) for ms_per_unit in (1.0, 1e3)]
    plausible = [rate_hz for rate_hz in rates_hz if MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ]
    return plausible[0] if plausible and step != 1 else None


def _mv_per_unit(units: list[str | None], table: Table) -> Array | None:
    """A column with no unit takes the file's, or the one that the other columns share."""
    scales = [MV_PER_UNIT.get((unit or "").lower()) for unit in units]
    stated = {scale for scale in scales if scale}
    default = stated_mv_per_unit(table.titles, table.name)
    if default is None and len(stated) == 1:
        default = stated.pop()
    filled = [scale or default for scale in scales]
    return None if None in filled else np.array(filled)


def _refuse_thousands_marks(signals: Array, name: str) -> None:
    """Whole numbers up to 999 beside 1.234 or 1,234, and no fraction below 1, are thousands."""
    sizes = np.abs(signals[np.isfinite(signals)])
    fractions = sizes[sizes % 1 != 0]
    if fractions.size and 1 < fractions.min() <= fractions.max() < 100 <= sizes.max() < 1000:
        raise InputError(
            f"{name} has whole numbers up to {sizes.max():g} beside values such as "
            f"{fractions[0]:.3f}, whose mark may separate thousands. Save it without thousands "
            "separators."
        )
