"""What surrounds the maps of the one-page report: the case, verdict, figures and warnings."""

from datetime import date
from importlib.metadata import version

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.analysis.summary import Summary, Trust
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.display import Display, result_label
from cardio_ib_app.render.findings import details, headline
from cardio_ib_app.render.page import notices
from cardio_ib_app.render.page.blocks import Block, paragraph, shaded, side_by_side, stack, table
from cardio_ib_app.render.page.plots import plots_block
from cardio_ib_app.render.page.sheet import Sheet
from cardio_ib_app.render.page.typography import TITLE_PT, line_in, text_width_in, wrapped
from cardio_ib_app.render.wording import (
    ABSENT,
    VERDICTS,
    WALL_FROM_PRIOR,
    Reading,
    chance,
    error_readings,
    number,
    pose_readings,
    readings,
    trust_reading,
    which_beat,
)
from cardio_ib_app.signals.lead_names import counted

_BODY_PT, _NOTE_PT = 7.0, 6.5
_GUTTER_IN = 0.25
_MOST_WARNING_LINES = 9

Facts = list[tuple[str, str]]


def surround(composition: Composition, sheet: Sheet) -> tuple[list[Block], list[Block]]:
    """Returns the blocks above the maps, and those below them."""
    display, summary = composition.display, composition.display.summary
    above, tables = [_title_block("ECG imaging report", sheet)], {"Case": _case_facts(display)}
    if summary is not None:
        figures = readings(summary) + pose_readings(summary)
        if finding := headline(summary):
            lead = paragraph(finding, sheet.text_width_in, None, 9, "bold")
            more = paragraph(" ".join(details(summary)), sheet.text_width_in, None, _BODY_PT)
            above.append(stack([lead, more]))
        if summary.trust is not None:
            above.append(_verdict_block(summary.trust, notices.result_suffix(composition), sheet))
            figures.append(trust_reading(summary.trust))
        tables["Figures"] = _known(figures)
        if errors := _known(error_readings(summary)):
            tables["Against the truth"] = errors
    above.append(_tables_block(tables, sheet))
    if summary is not None and summary.likeliest_scar_segments():
        above.append(_scar_chances_block(summary, notices.result_suffix(composition), sheet))
    if len(composition.results) > 1:
        compared = notices.comparison_block(composition, sheet, _NOTE_PT)
        above.append(_section("Compared", compared, sheet))
    below = [plots_block(composition, sheet)]
    if warnings := _warning_blocks(composition, sheet):
        below.append(_section("Warnings and notes", stack(warnings), sheet))
    return above, [*below, notices.notice_block(composition, sheet)]


def _known(shown: list[Reading]) -> Facts:
    return [(each.label, each.value) for each in shown if each.value != ABSENT]


def _case_facts(display: Display) -> Facts:
    case, beat = display.case, display.case.beat
    facts = [
        ("Recording", case.recording.name),
        ("Anatomy", case.anatomy.name + (" (a template)" if case.anatomy.is_template else "")),
        ("Method", "none yet" if display.result is None else result_label(display.result)),
        ("Leads", f"{len(beat.leads.names)} used, at {case.recording.rate_hz:g} Hz"),
        ("Left out", ", ".join(beat.bad_leads)),
        ("Beat", which_beat(beat)),
        ("QRS onset", f"{number(beat.zero_ms, 0, 'ms')} into the recording; times count from it"),
        ("QRS duration", number(beat.qrs_ms, 0, "ms")),
    ]
    return [(label, value) for label, value in facts if value]


def _title_block(title: str, sheet: Sheet) -> Block:
    made, width_in = (
        f"CardioIB {version('cardio-ib')}, {date.today():%Y-%m-%d}",
        sheet.text_width_in,
    )
    left = paragraph(title, 0.6 * width_in, None, 14, "bold")
    right = paragraph(made, 0.4 * width_in, sheet.palette.muted, _BODY_PT, align="right")
    return side_by_side([left, stack([Block(0.1), right])], [0.6 * width_in, 0.4 * width_in])


def _verdict_block(trust: Trust, suffix: str, sheet: Sheet) -> Block:
    colour = sheet.palette.reprojected if trust.flagged else sheet.palette.muted
    heading = f"Trust check: {VERDICTS[trust.verdict].lower()}{suffix}"
    width_in = sheet.text_width_in - 0.3
    reason = paragraph(trust.reason, width_in, None, _BODY_PT)
    text = stack([Block(0.05), paragraph(heading, width_in, None, 9, "bold"), reason, Block(0.06)])
    bar = shaded(Block(text.height_in), colour)
    return shaded(side_by_side([bar, Block(0), text], [0.04, 0.1, width_in + 0.16]), colour, 0.1)


def _section(heading: str, body: Block, sheet: Sheet) -> Block:
    rule = shaded(Block(0.007), sheet.palette.rule)
    text = paragraph(heading, sheet.text_width_in, None, TITLE_PT, "bold")
    return stack([text, rule, Block(0.04), body, Block(0.04)])


def _tables_block(tables: dict[str, Facts], sheet: Sheet) -> Block:
    """Puts the tables side by side. The third is narrower, as it holds only short numbers."""
    shares = [1.0, 1.0, 0.65][: len(tables)]
    unit_in = (sheet.text_width_in - _GUTTER_IN * (len(tables) - 1)) / sum(shares)
    blocks, widths_in = [], []
    for (heading, facts), share in zip(tables.items(), shares, strict=True):
        label_in = max(text_width_in(label, _BODY_PT) for label, _ in facts) + 0.12
        value_in = share * unit_in - label_in
        rows = [
            ("" if index else label, line)
            for label, value in facts
            for index, line in enumerate(wrapped(value, value_in, _BODY_PT, most_lines=2))
        ]
        body = table(rows, [label_in, value_in], _BODY_PT, sheet.palette.muted, headings="left")
        blocks += [Block(0), _section(heading, body, sheet)]
        widths_in += [_GUTTER_IN, share * unit_in]
    return side_by_side(blocks[1:], widths_in[1:])


def _scar_chances_block(summary: Summary, suffix: str, sheet: Sheet) -> Block:
    chances = sorted(summary.likeliest_scar_segments())
    rows = [
        ("AHA segment", *(str(segment) for segment, _ in chances)),
        ("Chance, %", *(chance(probability).removesuffix(" %") for _, probability in chances)),
    ]
    label_in = text_width_in(rows[0][0], _BODY_PT) + 0.15
    widths_in = [label_in, *[(sheet.text_width_in - label_in) / len(chances)] * len(chances)]
    body = table(rows, widths_in, _BODY_PT, sheet.palette.muted)
    return _section(f"Scar by segment{suffix}", body, sheet)


def _warning_blocks(composition: Composition, sheet: Sheet) -> list[Block]:
    """Returns the warnings that fit. The method's come first, so they are the last left out."""
    display, palette, width_in = composition.display, sheet.palette, sheet.text_width_in
    notes = [(warning, palette.reprojected) for warning in notices.method_warnings(composition)]
    notes += [(warning, palette.text) for warning in notices.input_warnings(display)]
    if isinstance(display.result, Reconstruction) and not display.epicardial:
        notes.append((WALL_FROM_PRIOR, palette.text))
    blocks: list[Block] = []
    for index, (note, colour) in enumerate(notes):
        blocks.append(paragraph(f"• {note}", width_in, colour, _NOTE_PT, most_lines=4))
        if round(stack(blocks).height_in / line_in(_NOTE_PT)) > _MOST_WARNING_LINES:
            more = f"See the summary for {counted(len(notes) - index, 'more note')}."
            return [*blocks[:-1], paragraph(more, width_in, palette.muted, _NOTE_PT)]
    return blocks
