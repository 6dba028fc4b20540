"""A first look at an ECG file, with every question that it leaves open."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.opening import open_ecg
from cardio_ib_app.files.ecg.options import UNITS, clock_ms, in_mv, settle
from cardio_ib_app.files.ecg.source import EcgSource
from cardio_ib_app.files.units import MV_PER_UNIT

PREVIEW_MS = 5000.0


@dataclass(frozen=True)
class Question:
    option: str
    """One of "variable", "orientation", "rate", "unit" and "lead-names"."""
    message: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Preview:
    name: str
    format_name: str
    leads: tuple[str, ...] | None
    rate_hz: float | None
    unit: str | None
    """These three are what the file states, whatever the options, or `None`."""
    sample_count: int
    """Of the whole file."""
    unsettled: tuple[Question, ...]
    """Empty when `read_recording` needs no more options."""
    values: Array
    """Leads × samples: the first seconds of the file or the window. While the variable or the
    orientation is unsettled, they are those of its first choice."""
    is_in_mv: bool
    """Otherwise the unit is unsettled, and `values` are the file's own numbers."""
    time_ms: Array | None
    """For `values`, once the rate is settled."""
    labels: tuple[str, ...]
    """For the rows of `values`: the names that reading would give, or else numbers."""
    warnings: tuple[str, ...]


def preview_recording(
    path: str | Path,
    rate_hz: float | None = None,
    unit: str | None = None,
    *,
    variable: str | None = None,
    orientation: str | None = None,
    leads: Sequence[str] | None = None,
    window_ms: tuple[float, float] | None = None,
) -> Preview:
    """Takes `read_recording`'s options. Only a fault that no option settles raises InputError."""
    questions: list[Question] = []
    source = _open_anyway(Path(path), {"variable": variable, "orientation": orientation}, questions)
    settled = settle(source, rate_hz, unit, leads, window_ms, lambda: _asking(questions))
    asked = {question.option for question in questions}

    shown = settled.values[:, : round(PREVIEW_MS * settled.rate_hz / 1000)]
    elapsed_ms = np.arange(shown.shape[1]) * (1000 / settled.rate_hz)
    time_ms = clock_ms(source, settled.rate_hz, settled.first) + elapsed_ms
    return Preview(
        name=source.name,
        format_name=source.format_name,
        leads=source.leads,
        rate_hz=source.rate_hz,
        unit=_stated_unit(source),
        sample_count=source.sample_count,
        unsettled=tuple(questions),
        values=in_mv(shown, settled.mv_per_unit),
        is_in_mv="unit" not in asked,
        time_ms=None if "rate" in asked else time_ms,
        labels=settled.leads,
        warnings=settled.warnings,
    )


def _open_anyway(
    path: Path, options: dict[str, str | None], questions: list[Question]
) -> EcgSource:
    """Goes on with the first choice, so that the later questions are found too."""
    try:
        return open_ecg(path, **options)[0]
    except InputError as error:
        is_new = all(question.option != error.option for question in questions)
        if error.option not in options or not error.choices or not is_new:
            raise
        questions.append(Question(error.option, str(error), error.choices))
        return _open_anyway(path, {**options, error.option: error.choices[0]}, questions)


@contextmanager
def _asking(questions: list[Question]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if error.option is None:
            raise
        questions.append(Question(error.option, str(error), error.choices))


def _stated_unit(source: EcgSource) -> str | None:
    if source.mv_per_unit is None:
        return None
    scales = set(source.mv_per_unit.tolist())
    if len(scales) > 1:
        return "one for each lead"
    names = {MV_PER_UNIT[unit.lower()]: unit for unit in UNITS}
    scale = scales.pop()
    return names.get(scale, f"{scale:.6g} mV per count")
