"""The text round a figure's or a movie's views: its title, figures, warnings and notice."""

from collections.abc import Callable
from string import ascii_lowercase

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.display import Display, result_label
from cardio_ib_app.render.page.compared_block import compared_block
from cardio_ib_app.render.page.paper import (
    DOT,
    SMALL_PT,
    TITLE_PT,
    Block,
    Box,
    Line,
    Paper,
    line_in,
    text_block,
    text_width_in,
    wrapped,
)
from cardio_ib_app.render.page.sheet import Sheet
from cardio_ib_app.render.wording import (
    ABSENT,
    RESEARCH_ONLY,
    VERDICTS,
    WALL_FROM_PRIOR,
    Reading,
    error_readings,
    readings,
    which_beat,
)
from cardio_ib_app.signals.lead_names import counted

_CLOCK_IN = 0.8
_MOST_OTHER_LINES = 3


def letter(composition: Composition, index: int) -> str:
    """A single view has none."""
    index -= sum(panel.map.is_gap for panel in composition.panels[:index])
    return ascii_lowercase[index % 26] if len(composition.panels) > 1 else ""


def results(composition: Composition) -> dict[str, Display]:
    """Each result in the views, by a name that tells it from the others."""
    found: dict[int, tuple[str, Display]] = {}
    for index, panel in enumerate(composition.panels):
        if (result := panel.display.result) is not None:
            name = f"({letter(composition, index)}) {result_label(result)}"
            found.setdefault(id(result), (name, panel.display))
    return dict(found.values())


def whose(composition: Composition) -> str:
    """To follow the heading of what describes only one of several results."""
    result = composition.display.result
    return f"{DOT}{result_label(result)}" if result and len(results(composition)) > 1 else ""


def title(composition: Composition) -> str:
    shown = list(results(composition).values()) or [composition.display]
    names = [*{display.case.recording.name: None for display in shown}]
    if len(shown) == 1 and shown[0].is_ectopic:
        names.append(which_beat(shown[0].case.beat))
    if len(shown) == 1 and shown[0].result is not None:
        names.insert(0, result_label(shown[0].result))
    return DOT.join([*names, f"anatomy: {composition.display.case.anatomy.name}"])


def text_blocks(composition: Composition, sheet: Sheet) -> tuple[list[Block], list[Block]]:
    """Those above the views, and those below everything else."""
    above = []
    if "title" in sheet.parts:
        width_in = sheet.text_width_in - (0 if sheet.height_in is None else _CLOCK_IN)
        lines = wrapped(title(composition), width_in, TITLE_PT, "bold", DOT, most_lines=3)
        above = [text_block([Line(it, sheet.palette.text, TITLE_PT, "bold") for it in lines])]
    if "footer" not in sheet.parts:
        return above, [notice_block(composition, sheet, [])]
    if len(shown := results(composition)) < 2:
        return above, [notice_block(composition, sheet, _lines(composition.display, sheet))]
    lines = wrapped(" ".join(own_warnings(composition)), sheet.text_width_in, SMALL_PT)
    notes = [Line(line, sheet.palette.reprojected) for line in lines]
    return above, [compared_block(shown, sheet, SMALL_PT), notice_block(composition, sheet, notes)]


def notice_block(composition: Composition, sheet: Sheet, notes: list[Line]) -> Block:
    """Every page ends with its results' caveats, the research notice and the trust verdict."""
    palette, notice = sheet.palette, f"{RESEARCH_ONLY}."
    caveats = " ".join(_attributed(composition, lambda display: display.caveats))
    lines = wrapped(caveats, sheet.text_width_in, SMALL_PT)
    notes = [*notes, *(Line(line, palette.reprojected) for line in lines)]
    trusts = {
        name: display.summary.trust
        for name, display in results(composition).items()
        if display.summary is not None and display.summary.trust is not None
    }
    flagged = [name for name, trust in trusts.items() if trust.flagged]
    stamp = f"Unreliable: {', '.join(flagged)}" if flagged else ""
    if len(results(composition)) == 1 and trusts:
        stamp = f"Trust: {VERDICTS[next(iter(trusts.values())).verdict].lower()}"
    colour = palette.reprojected if flagged else palette.muted
    room_in = sheet.text_width_in - text_width_in(notice, SMALL_PT) - 0.1
    if text_width_in(stamp, SMALL_PT, "bold") > room_in:
        lines = wrapped(stamp, sheet.text_width_in, SMALL_PT, "bold")
        notes, stamp = [*notes, *(Line(it, colour, weight="bold") for it in lines)], ""
    text = text_block([*notes, Line(notice, palette.muted)])

    def draw(paper: Paper, box: Box) -> None:
        text.draw(paper, box)
        down_in = box.bottom - line_in(SMALL_PT) / 2
        paper.text(
            box.right, down_in, stamp, size=SMALL_PT, ha="right", color=colour, weight="bold"
        )

    return Block(text.height_in, draw)


def own_warnings(composition: Composition) -> list[str]:
    """Those of the methods in the views, apart from the caveats that the notice gives."""
    return _attributed(composition, lambda display: display.own_warnings)


def _attributed(
    composition: Composition, sentences: Callable[[Display], tuple[str, ...]]
) -> list[str]:
    """Each sentence once. One that not all the reconstructions share says whose it is."""
    found = {
        name: sentences(display)
        for name, display in results(composition).items()
        if isinstance(display.result, Reconstruction)
    }
    said = []
    for text in dict.fromkeys(text for texts in found.values() for text in texts):
        names = [name for name, texts in found.items() if text in texts]
        said.append(text if len(names) == len(found) else f"{', '.join(names)}: {text}")
    return said


def other_warnings(display: Display) -> list[str]:
    """Those of the anatomy and the recording."""
    if (summary := display.summary) is None:
        return []
    told = (*display.caveats, *display.own_warnings, summary.trust and summary.trust.reason)
    # The reader's come first: a guess at the leads or the unit bears on all the rest.
    warnings = dict.fromkeys([*display.case.recording.warnings, *summary.warnings])
    return [warning for warning in warnings if warning not in told]


def _lines(display: Display, sheet: Sheet) -> list[Line]:
    summary, result, palette = display.summary, display.result, sheet.palette

    def broken(parts: list[str], colour: str, joint: str = " ") -> list[Line]:
        texts = wrapped(joint.join(parts), sheet.text_width_in, SMALL_PT, joint=joint)
        return [Line(text, colour) for text in texts]

    if summary is None:
        return []
    lines = broken(_pairs(readings(summary)), palette.text, DOT)
    if summary.errors is not None and (errors := _pairs(error_readings(summary.errors))):
        lines += broken(["Against the truth", *errors], palette.text, DOT)
    if not isinstance(result, Reconstruction):
        return lines
    if (trust := summary.trust) is not None:
        lines += broken([trust.reason], palette.reprojected if trust.flagged else palette.muted)
    lines += broken(list(display.own_warnings), palette.reprojected)
    others = other_warnings(display)
    count, notes = len(others), broken(others, palette.muted)
    while len(notes) > _MOST_OTHER_LINES:
        count -= 1
        more = f"See the summary for {counted(len(others) - count, 'more note')}."
        notes = broken([*others[:count], more], palette.muted)
    return lines + notes + ([] if result.epicardial else broken([WALL_FROM_PRIOR], palette.muted))


def _pairs(shown: list[Reading]) -> list[str]:
    return [f"{each.label}: {each.value}" for each in shown if each.value != ABSENT]
