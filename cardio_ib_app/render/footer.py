"""The figures and warnings at the foot of a page, broken into lines that fit it."""

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.palette import Palette
from cardio_ib_app.render.wording import (
    ABSENT,
    RESEARCH_ONLY,
    WALL_FROM_PRIOR,
    Reading,
    counted,
    error_readings,
    readings,
)

SIZE_PT = 5.5
LINE_IN = 0.11
_DOT = "  ·  "
_MOST_OTHER_LINES = 3
_HINTING = 1.04
"""Text that is fitted to the pixels comes out a little wider than its outline."""


def footer_lines(display: Display, width_in: float, palette: Palette) -> list[tuple[str, str]]:
    """Each line with its colour, from the top. The last leaves room for the verdict beside it."""
    summary, result, notice = display.summary, display.result, f"{RESEARCH_ONLY}."
    lines: list[tuple[str, str]] = []
    if summary is not None:
        figures = _wrapped(_pairs(readings(summary)), _DOT, width_in)
        if summary.errors is not None and (errors := _pairs(error_readings(summary.errors))):
            figures += _wrapped(["Against the truth", *errors], _DOT, width_in)
        lines += [(line, palette.text) for line in figures]
    if summary is not None and isinstance(result, Reconstruction):
        notice += "" if result.epicardial else f" {WALL_FROM_PRIOR}"
        own, trust = list(result.warnings), summary.trust
        if trust is not None:
            colour = palette.reprojected if trust.flagged else palette.muted
            lines += [(line, colour) for line in _prose([trust.reason], width_in)]
        lines += [(line, palette.reprojected) for line in _prose(own, width_in)]
        others = [it for it in summary.warnings if it not in (*own, trust and trust.reason)]
        lines += [(line, palette.muted) for line in _as_many_as_fit(others, width_in)]
    return [*lines, (notice, palette.muted)]


def _pairs(shown: list[Reading]) -> list[str]:
    return [f"{each.label}: {each.value}" for each in shown if each.value != ABSENT]


def _as_many_as_fit(warnings: list[str], width_in: float) -> list[str]:
    count, lines = len(warnings), _prose(warnings, width_in)
    while len(lines) > _MOST_OTHER_LINES:
        count -= 1
        more = f"See the summary for {counted(len(warnings) - count, 'more note')}."
        lines = _prose([*warnings[:count], more], width_in)
    return lines


def _prose(sentences: list[str], width_in: float) -> list[str]:
    return _wrapped(" ".join(sentences).split(), " ", width_in)


def _wrapped(parts: list[str], joint: str, width_in: float) -> list[str]:
    lines: list[str] = []
    for part in parts:
        if lines and _width_in(lines[-1] + joint + part) <= width_in:
            lines[-1] += joint + part
        else:
            lines.append(part)
    return lines


def _width_in(text: str) -> float:
    font = FontProperties(size=SIZE_PT)
    return _HINTING * text_to_path.get_text_width_height_descent(text, font, False)[0] / 72
