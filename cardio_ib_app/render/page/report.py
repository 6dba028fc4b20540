"""The text of the one-page report: the case, the verdict, the figures and the warnings."""

from datetime import date
from importlib.metadata import version

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.analysis.summary import Trust
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.display import Display, result_label
from cardio_ib_app.render.page.compared_block import compared_block
from cardio_ib_app.render.page.footer import (
    notice_block,
    other_warnings,
    own_warnings,
    results,
    whose,
)
from cardio_ib_app.render.page.paper import (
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
    VERDICTS,
    WALL_FROM_PRIOR,
    Reading,
    error_readings,
    fitted_reading,
    number,
    readings,
    trust_reading,
    which_beat,
)
from cardio_ib_app.signals.lead_names import counted

_BODY_PT, _SECTION_PT, _NOTE_PT = 7.0, 8.0, 6.5
_GUTTER_IN, _SECTION_IN = 0.25, 0.2
_MOST_WARNING_LINES = 9

Facts = list[tuple[str, str]]


def text_blocks(composition: Composition, sheet: Sheet) -> tuple[list[Block], list[Block]]:
    """Those above the views, and those below everything else."""
    display, summary = composition.display, composition.display.summary
    above, tables = [Block(0.24, _draw_title)], {"Case": _case_facts(display)}
    if summary is not None:
        figures = readings(summary) + ([fitted_reading(summary.fitted)] if summary.fitted else [])
        if summary.trust is not None:
            above.append(_verdict(summary.trust, whose(composition), sheet))
            figures.append(trust_reading(summary.trust))
        tables["Figures"] = _known(figures)
        if summary.errors is not None and (errors := _known(error_readings(summary.errors))):
            tables["Against the truth"] = errors
    above.append(_tables(tables, sheet))
    if len(results(composition)) > 1:
        above.append(_section("Compared", compared_block(results(composition), sheet, _NOTE_PT)))
    notes = _warning_lines(composition, sheet)
    below = [_section("Warnings and notes", text_block(notes))] if notes else []
    return above, [*below, notice_block(composition, sheet, [])]


def _known(shown: list[Reading]) -> Facts:
    return [(each.label, each.value) for each in shown if each.value != ABSENT]


def _case_facts(display: Display) -> Facts:
    case, beat = display.case, display.case.beat
    leads = f"{len(beat.leads.names)} used, at {case.recording.rate_hz:g} Hz"
    facts = [
        ("Recording", case.recording.name),
        ("Anatomy", case.anatomy.name + (" (a template)" if case.anatomy.is_template else "")),
        ("Method", "none yet" if display.result is None else result_label(display.result)),
        ("Leads", leads),
        ("Left out", ", ".join(beat.bad_leads)),
        ("Beat", which_beat(beat)),
        ("QRS onset", number(beat.qrs_onset_ms, 0, "ms")),
        ("QRS duration", number(beat.qrs_end_ms - beat.qrs_onset_ms, 0, "ms")),
    ]
    return [(label, value) for label, value in facts if value]


def _draw_title(paper: Paper, box: Box) -> None:
    paper.text(box.left, box.top + 0.1, "ECG imaging report", size=14, weight="bold")
    made = f"CardioIB {version('cardio-ib')}, {date.today():%Y-%m-%d}"
    style = {"size": _BODY_PT, "ha": "right", "color": paper.palette.muted}
    paper.text(box.right, box.top + 0.135, made, **style)


def _verdict(trust: Trust, method: str, sheet: Sheet) -> Block:
    palette = sheet.palette
    colour = palette.reprojected if trust.flagged else palette.muted
    heading = Line(
        f"Trust check: {VERDICTS[trust.verdict].lower()}{method}", palette.text, 9, "bold"
    )
    reason = wrapped(trust.reason, sheet.text_width_in - 0.3, _BODY_PT)
    text = text_block([heading, *(Line(line, palette.text, _BODY_PT) for line in reason)])

    def draw(paper: Paper, box: Box) -> None:
        paper.rectangle(box, color=colour, alpha=0.1, linewidth=0)
        paper.rectangle(box._replace(width=0.04), color=colour, linewidth=0)
        text.draw(paper, box._replace(left=box.left + 0.14, top=box.top + 0.05))

    return Block(text.height_in + 0.11, draw)


def _draw_section(paper: Paper, box: Box, heading: str) -> Box:
    """Returns the room beneath the heading."""
    paper.text(box.left, box.top + 0.07, heading, size=_SECTION_PT, weight="bold")
    rule = Box(box.left, box.top + 0.155, box.width, 0.007)
    paper.rectangle(rule, color=paper.palette.rule, linewidth=0)
    return box._replace(top=box.top + _SECTION_IN)


def _section(heading: str, text: Block) -> Block:
    return Block(
        _SECTION_IN + text.height_in,
        lambda paper, box: text.draw(paper, _draw_section(paper, box, heading)),
    )


def _tables(tables: dict[str, Facts], sheet: Sheet) -> Block:
    """Side by side. The third holds only short numbers."""
    shares, palette = [1.0, 1.0, 0.65][: len(tables)], sheet.palette
    unit_in = (sheet.text_width_in - _GUTTER_IN * (len(tables) - 1)) / sum(shares)
    columns = []
    for (heading, facts), share in zip(tables.items(), shares, strict=True):
        indent_in = max(text_width_in(label, _BODY_PT) for label, _ in facts) + 0.12
        labels, values = [], []
        for label, value in facts:
            lines = wrapped(value, share * unit_in - indent_in, _BODY_PT, most_lines=2) or [""]
            labels += [Line(it, palette.muted, _BODY_PT) for it in [label, ""][: len(lines)]]
            values += [Line(line, palette.text, _BODY_PT) for line in lines]
        columns.append((heading, share * unit_in, indent_in, labels, values))

    def draw(paper: Paper, box: Box) -> None:
        for heading, width_in, indent_in, labels, values in columns:
            room = _draw_section(paper, box._replace(width=width_in), heading)
            text_block(labels).draw(paper, room)
            text_block(values).draw(paper, room._replace(left=room.left + indent_in))
            box = box._replace(left=box.left + width_in + _GUTTER_IN)

    rows = max(len(values) for *_, values in columns)
    return Block(_SECTION_IN + rows * line_in(_BODY_PT) + 0.04, draw)


def _warning_lines(composition: Composition, sheet: Sheet) -> list[Line]:
    """The method's own come first, so that they are never the ones left out."""
    display, palette = composition.display, sheet.palette
    notes = [(warning, palette.reprojected) for warning in own_warnings(composition)]
    notes += [(warning, palette.text) for warning in other_warnings(display)]
    if isinstance(display.result, Reconstruction) and not display.epicardial:
        notes.append((WALL_FROM_PRIOR, palette.text))
    lines: list[Line] = []
    for index, (note, colour) in enumerate(notes):
        broken = wrapped(f"• {note}", sheet.text_width_in, _NOTE_PT, most_lines=4)
        if len(lines) + len(broken) > _MOST_WARNING_LINES:
            more = f"See the summary for {counted(len(notes) - index, 'more note')}."
            return [*lines, Line(more, palette.muted, _NOTE_PT)]
        lines += [Line(line, colour, _NOTE_PT) for line in broken]
    return lines
