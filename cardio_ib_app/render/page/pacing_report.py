"""The one-page report of a pacing plan or a pace map."""

from collections.abc import Sequence

import numpy as np

from cardio_ib_app.analysis.caveats import anatomy_caveat
from cardio_ib_app.analysis.pacing_plan import PREDICTION, PacingPlan
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.view import View
from cardio_ib_app.render.composition import Composition, Panel
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.findings import rhythm_text
from cardio_ib_app.render.maps.pacing import activation_maps, search_map
from cardio_ib_app.render.pacing_words import Row, change_rows, lead_place, match_text, site_rows
from cardio_ib_app.render.page.blocks import Block, Surround, paragraph, stack, table
from cardio_ib_app.render.page.plots import Curve, ecg_block
from cardio_ib_app.render.page.report_parts import (
    BODY_PT,
    LEAD_PT,
    callout,
    case_facts,
    closing_blocks,
    facts_table,
    section,
    title_block,
)
from cardio_ib_app.render.page.sheet import Sheet
from cardio_ib_app.render.page.typography import DOT, elided, text_width_in
from cardio_ib_app.render.standard_views import standard_sides
from cardio_ib_app.render.wording import number

_SITES_LISTED = 6
_TABLES_IN = 2.25


def pacing_views(display: Display, plan: PacingPlan) -> Composition:
    """Returns the plan's maps in the standard views, and in one that shows its last lead."""
    view = display.case.view or View()
    maps = activation_maps(plan, view.colour_blind)
    if plan.search is not None:
        maps.append(search_map(plan.search, plan.is_pace_map))
    site_mm = np.array(plan.leads[-1].site_mm) if plan.leads else None
    name = "the lead" if len(plan.leads) == 1 else f"lead {len(plan.leads)}"
    sides = standard_sides(display.case.anatomy, site_mm, name)
    return Composition(display, tuple(Panel(display, each) for each in maps), 1, view, sides)


def surround(plan: PacingPlan, composition: Composition, sheet: Sheet) -> Surround:
    display, anatomy = composition.display, composition.display.case.anatomy
    rhythm = [("Rhythm", rhythm_text(display.summary))] if display.summary else []
    tables = {"Predicted": _rows_block(change_rows(plan), sheet)}
    if sites := site_rows(plan)[: _SITES_LISTED + 1]:
        heading = "Best matches" if plan.is_pace_map else "Best sites, and their changes"
        tables[heading] = _rows_block(sites, sheet)
    tables["Case"] = facts_table(rhythm + case_facts(display), sheet, _TABLES_IN)
    lead = paragraph(_headline(plan), sheet.text_width_in, None, LEAD_PT, "bold")
    leads = paragraph(_leads_text(plan, anatomy), sheet.text_width_in, None, BODY_PT, joint=DOT)
    # The foot of the page says whose anatomy it is, and what was assumed of it.
    elsewhere = PREDICTION, anatomy_caveat(anatomy), *anatomy.notes
    limits = [each for each in plan.warnings if each not in elsewhere]
    above = [
        title_block("Pace-mapping report" if plan.is_pace_map else "Pacing report", sheet),
        stack([lead, leads]),
        callout(PREDICTION, " ".join(limits), sheet.palette.reprojected, sheet),
    ]
    if "traces" in sheet.parts:
        first = Curve("measured") if plan.is_pace_map else Curve("before", plan.before.ecg_mv)
        curves = [first, Curve("paced, as predicted", plan.after.ecg_mv)]
        above.append(ecg_block(display, curves, "ECG", sheet))
    beside = stack([section(heading, body, sheet) for heading, body in tables.items()], 0.14)
    return Surround(above, closing_blocks(composition, sheet), beside, _TABLES_IN)


def _headline(plan: PacingPlan) -> str:
    if not plan.leads:
        return "No lead is placed."
    if plan.is_pace_map:
        return f"The paced QRS matches the measured one by {match_text(plan.after)}."

    def change(before_ms: float, after_ms: float) -> str:
        return f"from {number(before_ms, 0)} to {number(after_ms, 0, 'ms')}"

    before, after = plan.before, plan.after
    lvtat = change(before.dyssynchrony.lvtat_ms, after.dyssynchrony.lvtat_ms)
    return f"Pacing takes LVTAT {lvtat}, and the QRS {change(before.qrs_ms, after.qrs_ms)}."


def _leads_text(plan: PacingPlan, anatomy: Anatomy) -> str:
    """Returns each lead's place, position and timing."""
    texts = []
    for count, lead in enumerate(plan.leads, start=1):
        name = "Lead" if len(plan.leads) == 1 else f"Lead {count}"
        is_best = plan.search is not None and lead.site_mm == plan.search.sites[0].site_mm
        name += " (the best site)" if is_best else ""
        position = ", ".join(number(mm, 0) for mm in lead.site_mm)
        text = f"{name}: {lead_place(anatomy, lead, plan.is_pace_map)}, at ({position}) mm"
        if not plan.is_pace_map:
            text += f", {number(lead.delay_ms, 0, 'ms')} from the heart's own QRS onset"
        elif len(plan.leads) > 1:
            text += f", with a delay of {number(lead.delay_ms, 0, 'ms')}"
        texts.append(text)
    return DOT.join(texts)


def _rows_block(rows: Sequence[Row], sheet: Sheet) -> Block:
    """Returns a table whose first column takes the room that its numbers leave."""
    widths_in = [
        max(text_width_in(text, BODY_PT) for text in column) + 0.1
        for column in list(zip(*rows, strict=True))[1:]
    ]
    name_in = _TABLES_IN - sum(widths_in)
    rows = [(elided(name, name_in, BODY_PT), *cells) for name, *cells in rows]
    return table(rows, [name_in, *widths_in], BODY_PT, sheet.palette.muted, numbers=True)
