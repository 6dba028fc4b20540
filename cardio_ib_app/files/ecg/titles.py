"""The rate and unit that a text file states in the lines above its table."""

import re
from collections.abc import Sequence

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.units import MV_PER_UNIT

_NUMBER = r"(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
_UNIT = rf"(?P<unit>{'|'.join(MV_PER_UNIT)})"
_COUNT = r"(?:digit|count|adu|lsb|bit|unit)s?"
_PER = r"\s*(?:/|per)\s*"
_GAP = r"[\s:=,;|\"')\]]*"

_RATE_LABEL = r"(?:sampl\w*[\s_-]*(?:rate|freq\w*|at)|\bfs|\bsfreq|^\W*rate)"
_RATES = (
    rf"{_RATE_LABEL}[\s_(\[]*(?:in )?(?:k?hz)?{_GAP}{_NUMBER}{_GAP}(?:k?hz)?",
    rf"{_NUMBER}\s*(?:sps\b|samples{_PER}s)",
)
# No ECG runs at 1 to 40 Hz, so the mark in 1,000 Hz separates thousands.
_THOUSANDS = (
    rf"((?:^\W*|\bat\s+|[,;]\s+|\(|{_RATE_LABEL}[\s_(\[]*(?:in )?(?:hz)?{_GAP})[1-9]\d?)"
    r"[,.' ](\d{3})(?![\de])"
)
_BARE_RATE = r"(?<![\d.])(?<!\d,)(?P<number>[2-9]\d\d|\d{4,5})\s*hz"
_FILTER = r"filter|pass|band|cut|notch|\b[lh]pf?\b|\d\s*(-|–|to)\s*\d+\s*hz"

_COUNTS_PER_UNIT = (
    rf"{_COUNT}{_PER}{_UNIT}{_GAP}{_NUMBER}",
    rf"{_NUMBER}\s*{_COUNT}{_PER}{_UNIT}\b",
)
_UNITS_PER_COUNT = (
    rf"{_NUMBER}\s*{_UNIT}{_PER}{_COUNT}",
    rf"\b{_UNIT}{_PER}{_COUNT}{_GAP}{_NUMBER}",
    rf"(?:resolution|lsb){_GAP}{_NUMBER}\s*{_UNIT}\b",
)
_UNITS = (
    rf"\b(?:units?|in){_GAP}{_UNIT}\b(?!\s*/)",
    # Not a measurement such as "noise 5 uV", a paper scale in mm/mV, or an initial V.
    rf"(?:^|[,;(\[])\s*(?!v\b){_UNIT}\b(?![\s:=)\]]*[\d/])",
)


def stated_rate_hz(titles: Sequence[str]) -> float | None:
    titles = [title.lower() for title in titles]
    titles = [title if "khz" in title else re.sub(_THOUSANDS, r"\1\2", title) for title in titles]
    rates_hz = {
        _value(found) * (1000 if "khz" in found[0] else 1) for found in _search(_RATES, titles)
    }
    if not rates_hz:
        unfiltered = [title for title in titles if not re.search(_FILTER, title)]
        rates_hz = {_value(found) for found in _search([_BARE_RATE], unfiltered)}
    return rates_hz.pop() if len(rates_hz) == 1 else None


def stated_mv_per_unit(titles: Sequence[str], name: str) -> float | None:
    """Returns the scale that the titles state. A gain overrules a plain unit."""
    gains = [(found, -1) for found in _search(_COUNTS_PER_UNIT, titles)]
    gains += [(found, 1) for found in _search(_UNITS_PER_COUNT, titles)]
    if any(_value(found) == 0 for found, _ in gains):
        raise InputError(f"{name} states a gain of 0. Correct or remove that line.")
    scales = {MV_PER_UNIT[found["unit"]] * _value(found) ** power for found, power in gains}
    scales = scales or {MV_PER_UNIT[found["unit"]] for found in _search(_UNITS, titles)}
    return scales.pop() if len(scales) == 1 else None


def without_rate_and_gain(title: str) -> str:
    """Returns a title without its rate and gain, which identify nobody."""
    stated = "|".join([*_RATES, *_COUNTS_PER_UNIT, *_UNITS_PER_COUNT])
    return re.sub(re.sub(r"\?P<\w+>", "?:", stated), "\n", title, flags=re.IGNORECASE)


def _search(patterns: Sequence[str], titles: Sequence[str]) -> list[re.Match[str]]:
    return [
        found
        for pattern in patterns
        for title in titles
        for found in re.finditer(pattern, title.lower())
    ]


def _value(found: re.Match[str]) -> float:
    return float(found["number"].replace(",", "."))
