"""The figures of several results as a table, for the screen and for a file."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from statistics import median
from typing import Any

from cardio_ib_app.analysis.summary import Errors, Summary
from cardio_ib_app.render.wording import ABSENT, VERDICTS, error_readings, number, readings
from cardio_ib_app.signals.lead_names import counted


@dataclass(frozen=True)
class Row:
    result: str
    beat: str
    summary: Summary


@dataclass(frozen=True)
class Cell:
    value: float | str | None
    """What it sorts by."""
    text: str
    explanation: str = ""


@dataclass(frozen=True)
class Figure:
    heading: str
    reading: str
    """The label of the reading that explains it."""
    value: Callable[[Summary], float | str | None]
    decimals: int | None = None
    """None for words, and for a number of any size."""


def _error(name: str) -> Callable[[Summary], float | None]:
    return lambda summary: getattr(summary.errors, name, None)


_FIGURES = (
    Figure("Origin", "Origin", lambda it: it.origin_segment),
    Figure("ECG\nr", "ECG correlation", lambda it: it.ecg_correlation, 2),
    Figure("Origin\nerror (mm)", "Origin error", _error("origin_error_mm"), 1),
    Figure("Activation\nr", "Activation r", _error("at_r_healthy"), 2),
    Figure("Activation\nerror (ms)", "Activation error", _error("at_error_ms"), 1),
    Figure("TMP\nr", "TMP r", _error("tmp_r"), 2),
    Figure("Potential\nr", "Potential r", _error("potential_r"), 2),
    Figure("Scar\nDice", "Scar Dice", _error("dice"), 2),
    Figure("Total act.\n(ms)", "Total activation", lambda it: it.total_activation_ms, 0),
    Figure("Scar\n(%)", "Scar", lambda it: it.scar_fraction and 100 * it.scar_fraction, 0),
    Figure("λ", "λ", lambda it: getattr(it.regularisation, "strength", None)),
)
HEADINGS = ("Result", "Beat", "Verdict", *(figure.heading for figure in _FIGURES))
_NAMING = (
    "The method, or the truth. Those that are ticked are drawn above.",
    "The ECG, and the shape of beat if it has several.",
    "Whether the ECG is like those that the method learnt from, and the result explains it.",
)


def cells(row: Row) -> list[Cell]:
    """One for each of `HEADINGS`."""
    summary, trust = row.summary, row.summary.trust
    told = [*readings(summary), *(error_readings(summary.errors) if summary.errors else ())]
    meanings = {reading.label: reading.explanation for reading in told}
    made = [Cell(name.casefold(), name, name) for name in (row.result, row.beat)]
    verdict = VERDICTS[trust.verdict] if trust else None
    made.append(Cell(verdict, verdict or ABSENT, trust.reason if trust else ""))
    for figure in _FIGURES:
        value = figure.value(summary)
        if value is None:
            made.append(Cell(None, ABSENT))
            continue
        if isinstance(value, str):
            text = value
        else:
            text = f"{value:.2g}" if figure.decimals is None else number(value, figure.decimals)
        made.append(Cell(value, text, meanings.get(figure.reading, "")))
    return made


def explain_heading(index: int, column: Sequence[Cell]) -> str:
    """A reading's first sentence defines it; the rest may be about one result."""
    if index < len(_NAMING):
        return _NAMING[index]
    meaning = next((cell.explanation for cell in column if cell.explanation), "")
    return meaning.partition(". ")[0].rstrip(".") + "."


def over_beats(rows: Sequence[Row]) -> str:
    """Each method's median error, over the beats on which all of them were scored."""
    for name, what, decimals, unit in (
        ("origin_error_mm", "origin error", 1, "mm"),
        ("at_r_healthy", "activation r", 2, ""),
    ):
        scores: dict[str, dict[str, float]] = {}
        for row in rows:
            if (value := _error(name)(row.summary)) is not None:
                scores.setdefault(row.result, {})[row.beat] = value
        several = {result: by_beat for result, by_beat in scores.items() if len(by_beat) > 1}
        shared = set.intersection(*map(set, several.values())) if several else set()
        if len(shared) > 1:
            medians = ";  ".join(
                f"{result} {number(median(by_beat[beat] for beat in shared), decimals, unit)}"
                for result, by_beat in several.items()
            )
            return f"Median {what} over {counted(len(shared), 'beat')}:  {medians}"
    return ""


def record(row: Row) -> dict[str, Any]:
    """In full precision, with the keys of summary.json. None of them is ever left out."""
    summary, chosen = row.summary, row.summary.regularisation
    origin_mm = summary.origin_mm or (None, None, None)
    errors = dict.fromkeys(field.name for field in fields(Errors))
    return {
        "beat": row.beat,
        "method": summary.method,
        "trust": summary.trust and summary.trust.verdict,
        "ecg_correlation": summary.ecg_correlation,
        "origin_segment": summary.origin_segment,
        **{f"origin_{axis}_mm": mm for axis, mm in zip("xyz", origin_mm, strict=True)},
        "total_activation_ms": summary.total_activation_ms,
        "scar_fraction": summary.scar_fraction,
        "scar_found": summary.scar_found,
        "lambda": chosen and chosen.strength,
        "order": chosen and chosen.order,
        **(errors if summary.errors is None else asdict(summary.errors)),
    }
