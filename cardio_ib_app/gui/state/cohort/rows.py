"""The columns of a cohort's table, and how a row of summary.csv reads in them."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.summary import NOT_ASSESSED
from cardio_ib_app.anatomy.heart.regions import Region
from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES, segment_text
from cardio_ib_app.render.flags import strip_flags
from cardio_ib_app.render.maps.comparison_table import Cell
from cardio_ib_app.render.wording import VERDICTS, chance, length, number, percent
from cardio_ib_app.simulation.rhythm_names import RHYTHM_LABELS, SHORT_RHYTHM_LABELS

Values = Mapping[str, str]
"""The texts of a row of summary.csv, by column."""

_BLANK = Cell(None, "")
_REGION_LABELS = {region.value: region.label for region in Region}
_NOT_EXPORTED = ("ecg", "folder")
"""These are places on this machine, and `record` names the file."""


@dataclass(frozen=True)
class Column:
    heading: str
    explanation: str
    keys: tuple[str, ...]
    """It shows these columns of summary.csv."""
    cell: Callable[..., Cell]
    """This is given their texts."""
    is_numeric: bool = False
    needs_truth: bool = False


@dataclass(frozen=True, eq=False)
class CohortRow:
    """One shape of beat of one record, or a file that failed."""

    values: Values
    cells: tuple[Cell, ...]
    searched: str
    """The filter looks for its words in this."""
    ecg: Path | None
    """This is the file's own path, which may name the patient, and is never exported."""

    @classmethod
    def of(cls, row: Mapping[str, Any], hidden_parts: int, ecg: Path | None = None) -> "CohortRow":
        """Reads a row of summary.csv. The record is named without its path's first parts."""
        values = {key: "" if value is None else str(value) for key, value in row.items()}
        values["record"] = "/".join(Path(values["ecg"]).parts[hidden_parts:])
        cells = tuple(each.cell(*(values.get(key, "") for key in each.keys)) for each in COLUMNS)
        # The cause of an unreliable result may name rhythms that it does not have.
        texts = [cell.text for cell in (cells[:-1] if values["folder"] else cells)]
        texts += ["PVC"] if values.get("rhythm") == "ectopic" else []
        return cls(values, cells, " ".join(texts).casefold(), ecg)

    @property
    def record(self) -> str:
        return self.values["record"]

    @property
    def has_failed(self) -> bool:
        return not self.values["folder"]

    @property
    def is_unreliable(self) -> bool:
        return self.values.get("trust") == "unreliable"

    @property
    def message(self) -> str:
        return strip_flags(self.values.get("message", ""))


def _in_natural_order(text: str) -> str:
    """Returns a key by which "beat2" sorts before "beat10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold())


def exported(rows: Sequence[CohortRow]) -> list[dict[str, str | float]]:
    """Returns the rows with the columns of summary.csv, of which those on screen come first."""
    held = dict.fromkeys(key for row in rows for key in row.values)
    shown = [key for column in COLUMNS for key in column.keys if key in held and key != "message"]
    keys = [key for key in dict.fromkeys([*shown, *held]) if key not in _NOT_EXPORTED]
    return [{key: _unguarded(row.values.get(key, "")) for key in keys} for row in rows]


def _unguarded(text: str) -> str | float:
    """Returns a negative number as a number, since text that began so would be marked as text."""
    value = _number(text) if text.startswith("-") else None
    return text if value is None else value


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text)
    return None


def _words(text: str, explanation: str = "") -> Cell:
    return Cell(_in_natural_order(text), text, explanation or text) if text else _BLANK


def _figure(written: Callable[[float], str]) -> Callable[[str], Cell]:
    def cell(text: str) -> Cell:
        return _BLANK if (value := _number(text)) is None else Cell(value, written(value))

    return cell


_whole, _hundredths = _figure(lambda it: number(it, 0)), _figure(lambda it: number(it, 2))


def _shape(shape: str) -> Cell:
    if (value := _number(shape)) is None:
        return _BLANK
    return Cell(value, "Dominant" if value == 1 else f"Other {value - 1:.0f}")


def _rhythm(name: str) -> Cell:
    return _words(SHORT_RHYTHM_LABELS.get(name, name), RHYTHM_LABELS.get(name, ""))


def _origin(region: str, segment: str, rhythm: str) -> Cell:
    """A method that names no rhythm cannot tell a conducted beat, and gives the first segment."""
    return _words(_REGION_LABELS.get(region, region) or ("" if rhythm else segment))


def _segment(text: str) -> Cell:
    if (segment := _number(text)) is None or segment not in SECTOR_NAMES:
        return _BLANK
    return Cell(segment, segment_text(int(segment)))


def _scar(status: str, found: str, fraction: str, probability: str) -> Cell:
    if (share := _number(fraction)) is None:
        return Cell(None, NOT_ASSESSED) if status == NOT_ASSESSED else _BLANK
    odds = _number(probability)
    explanation = "" if odds is None else f"The chance of any scar is {chance(odds)}."
    if found == "False":
        return Cell(0.0, "none found", explanation)
    return Cell(share, f"{percent(share)} of muscle", explanation)


def _verdict(trust: str, status: str, correlation: str) -> Cell:
    if status != "ok":
        return _words("Failed")
    explanation = f"The ECG correlation is {number(_number(correlation), 2)}."
    return _words(VERDICTS.get(trust, VERDICTS["unchecked"]), explanation)


def _origin_error(error_mm: str, is_template: str) -> Cell:
    return _figure(lambda mm: length(mm, 1, is_template == "True"))(error_mm)


def _cause(message: str, status: str, trust: str) -> Cell:
    return _words(strip_flags(message)) if status != "ok" or trust == "unreliable" else _BLANK


def _numeric(heading: str, explanation: str, key: str, cell: Callable[[str], Cell]) -> Column:
    return Column(heading, explanation, (key,), cell, is_numeric=True)


def _error(heading: str, explanation: str, keys: tuple[str, ...], cell: Any) -> Column:
    return Column(heading, explanation, keys, cell, is_numeric=True, needs_truth=True)


COLUMNS = (
    Column(
        "Record", "A file that is named after its patient gets a neutral name.", ("record",), _words
    ),
    Column("Shape", "Each shape of beat in a record has a row.", ("beat",), _shape),
    _numeric("Beats", "How many of the record's beats have this shape.", "beat_count", _whole),
    Column("Rhythm", "The likeliest rhythm.", ("rhythm",), _rhythm),
    _numeric("QRS\nms", "The QRS duration, as a cardiologist measures it.", "qrs_ms", _whole),
    Column(
        "Origin",
        "The likeliest region of origin. A conducted beat has none.",
        ("origin_region", "origin_segment", "rhythm"),
        _origin,
    ),
    _numeric(
        "Its\nchance",
        "The probability that the beat starts in that region.",
        "origin_region_probability",
        _figure(chance),
    ),
    _numeric("LVTAT\nms", "The left ventricle's total activation time.", "lvtat_ms", _whole),
    _numeric("RVTAT\nms", "The right ventricle's total activation time.", "rvtat_ms", _whole),
    _numeric(
        "VEU\nms",
        "Ventricular electrical uncoupling: the left epicardium's mean time less the right's.",
        "veu_ms",
        _whole,
    ),
    Column(
        "Latest segment", "The LV's last AHA segment to activate.", ("latest_segment",), _segment
    ),
    Column(
        "Scar",
        "The expected share of the muscle that is scar. It is not validated by imaging.",
        ("scar_status", "scar_found", "scar_fraction", "scar_chance"),
        _scar,
    ),
    Column(
        "Verdict",
        "Whether the result passed the checks of its ECG and its fit.",
        ("trust", "status", "ecg_correlation"),
        _verdict,
    ),
    _error(
        "Origin\nerror",
        "The distance from the true origin.",
        ("origin_error_mm", "anatomy_is_template"),
        _origin_error,
    ),
    _error("Activation\nr", "The correlation with the true times.", ("at_r_healthy",), _hundredths),
    _error("Activation\nerror, ms", "The mean error of the times.", ("at_error_ms",), _whole),
    _error("Scar\nDice", "The overlap with the true scar, from 0 to 1.", ("dice",), _hundredths),
    Column(
        "Cause",
        "Why the file failed, or why its result is unreliable.",
        ("message", "status", "trust"),
        _cause,
    ),
)
