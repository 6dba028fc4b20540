"""The main figures of several results, as a table on an exported page."""

from cardio_ib_app.render.display import Display
from cardio_ib_app.render.page.paper import (
    Block,
    Box,
    Line,
    Paper,
    elided,
    line_in,
    text_block,
    text_width_in,
)
from cardio_ib_app.render.page.sheet import Sheet
from cardio_ib_app.render.wording import ABSENT, VERDICTS, error_readings, readings

_COLUMNS = (
    "Trust",
    "Origin error",
    "Activation r",
    "ECG correlation",
    "Origin",
    "Scar",
    "Total activation",
)
"""A narrow page has room for only the first few."""
_GAP_IN = 0.14


def compared_block(displays: dict[str, Display], sheet: Sheet, size_pt: float) -> Block:
    rows = [_figures(display) for display in displays.values()]
    columns = [["Result", *(elided(name, 0.4 * sheet.text_width_in, size_pt) for name in displays)]]

    def width_in(column: list[str]) -> float:
        return max(text_width_in(text, size_pt) for text in column) + _GAP_IN

    for heading in _COLUMNS:
        column = [heading, *(row.get(heading, ABSENT) for row in rows)]
        fits = sum(map(width_in, [*columns, column])) - _GAP_IN <= sheet.text_width_in
        if fits and set(column[1:]) != {ABSENT}:
            columns.append(column)

    def draw(paper: Paper, box: Box) -> None:
        for heading, *cells in columns:
            lines = [Line(cell, sheet.palette.text, size_pt) for cell in cells]
            text_block([Line(heading, sheet.palette.muted, size_pt), *lines]).draw(paper, box)
            box = box._replace(left=box.left + width_in([heading, *cells]))

    return Block((1 + len(rows)) * line_in(size_pt), draw)


def _figures(display: Display) -> dict[str, str]:
    if (summary := display.summary) is None:
        return {}
    shown = readings(summary) + (error_readings(summary.errors) if summary.errors else [])
    trust = {"Trust": VERDICTS[summary.trust.verdict]} if summary.trust else {}
    return {reading.label: reading.value for reading in shown} | trust
