"""A first look at an ECG file, with every question that it leaves open."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.opening import open_ecg
from cardio_ib_app.files.ecg.options import UNITS, ReadingOptions, in_mv, resolve_stretch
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
    """The leads, rate and unit are as the file states them, whatever the options, or `None`."""
    sample_count: int
    """The length of the whole file."""
    unsettled: tuple[Question, ...]
    """The options that `read_recording` still needs."""
    values: Array
    """Leads × samples: the first seconds of the file or the window. While the variable or the
    orientation is unsettled, they are those of its first choice."""
    is_in_mv: bool
    """Whether the unit is known. If not, `values` are the file's own numbers."""
    time_ms: Array | None
    """The times of `values`, if the rate is known."""
    labels: tuple[str, ...]
    """The names that reading would give the rows of `values`, or else their numbers."""
    warnings: tuple[str, ...]


def preview_recording(path: str | Path, **reading_options: Any) -> Preview:
    """Previews with `read_recording`'s options. Only a fault that no option settles is raised."""
    questions: list[Question] = []
    options = ReadingOptions(**reading_options)
    source = _open_with_first_choices(Path(path), options, questions)
    stretch = resolve_stretch(source, options, lambda: _collecting_questions(questions))
    asked = {question.option for question in questions}

    shown = stretch.values[:, : round(PREVIEW_MS * stretch.rate_hz / 1000)]
    elapsed_ms = np.arange(shown.shape[1]) * (1000 / stretch.rate_hz)
    time_ms = source.time_ms(stretch.first, stretch.rate_hz) + elapsed_ms
    return Preview(
        name=source.name,
        format_name=source.format_name,
        leads=source.leads,
        rate_hz=source.rate_hz,
        unit=_stated_unit(source),
        sample_count=source.sample_count,
        unsettled=tuple(questions),
        values=in_mv(shown, stretch.mv_per_unit),
        is_in_mv="unit" not in asked,
        time_ms=None if "rate" in asked else time_ms,
        labels=stretch.leads,
        warnings=stretch.warnings,
    )


def _open_with_first_choices(
    path: Path, options: ReadingOptions, questions: list[Question]
) -> EcgSource:
    """Answers each question with its first choice, so that the later ones are found too."""
    try:
        return open_ecg(path, options.variable, options.orientation)[0]
    except InputError as error:
        is_new = all(question.option != error.option for question in questions)
        if error.option not in ("variable", "orientation") or not error.choices or not is_new:
            raise
        questions.append(Question(error.option, str(error), error.choices))
        answer: dict[str, Any] = {error.option: error.choices[0]}
        return _open_with_first_choices(path, replace(options, **answer), questions)


@contextmanager
def _collecting_questions(questions: list[Question]) -> Iterator[None]:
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
