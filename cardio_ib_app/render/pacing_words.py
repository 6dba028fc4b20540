"""What the window, the report and the command say about a pacing plan."""

import numpy as np

from cardio_ib_app.analysis.dyssynchrony import free_wall
from cardio_ib_app.analysis.origin import region_at
from cardio_ib_app.analysis.pacing_plan import PacingLead, PacingPlan, PredictedBeat, RankedSite
from cardio_ib_app.anatomy.heart.regions import Region
from cardio_ib_app.anatomy.heart.segments import segment_text
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.render.wording import ABSENT, number

Row = tuple[str, ...]

_QRS, _LVTAT = "QRS, ms", "LVTAT, ms"


def change_rows(plan: PacingPlan) -> list[Row]:
    """Returns a heading, and then each figure before and after pacing, with its change."""
    before, after = map(_times_ms, (plan.before, plan.after))
    is_paced = bool(plan.leads)

    def row(name: str) -> Row:
        was, now = before[name], after[name] if is_paced else None
        change = ABSENT if was is None or now is None else _signed(round(now) - round(was))
        return name, number(was, 0), number(now, 0), change

    latest = [str(beat.dyssynchrony.latest_segment) for beat in (plan.before, plan.after)]
    return [
        ("", *(("Fitted", "Paced") if plan.is_pace_map else ("Before", "After")), "Change"),
        *map(row, before),
        ("Latest segment", latest[0], latest[1] if is_paced else ABSENT, ""),
    ]


def site_rows(plan: PacingPlan) -> list[Row]:
    """Returns a heading and then the sites of a search, from the best, or nothing without one."""
    if plan.search is None:
        return []
    if plan.is_pace_map:
        rows = [(Region(one.region).label, match_text(one.beat)) for one in plan.search.sites]
        return [("Region", "Match"), *rows]

    def row(site: RankedSite) -> Row:
        before, after = map(_times_ms, (plan.before, site.beat))
        changes = (round(after[name] or 0) - round(before[name] or 0) for name in (_LVTAT, _QRS))
        return segment_text(site.segment), *map(_signed, changes)

    return [("Change in ms", "LVTAT", "QRS"), *map(row, plan.search.sites)]


def match_text(beat: PredictedBeat) -> str:
    return number(None if beat.match is None else 100 * beat.match, 1, "%")


def lead_place(anatomy: Anatomy, lead: PacingLead, is_pace_map: bool) -> str:
    """Names where a lead is: by its AHA segment on the LV's free wall, or else by its region."""
    node = anatomy.grid.nearest_node(np.array(lead.site_mm))
    if free_wall(anatomy)[node] and not is_pace_map:
        return f"LV, {segment_text(int(anatomy.coordinates.segment[node]))}"
    return region_at(anatomy, np.array(lead.site_mm)).label


def _times_ms(beat: PredictedBeat) -> dict[str, float | None]:
    figures = beat.dyssynchrony
    return {
        _QRS: beat.qrs_ms,
        _LVTAT: figures.lvtat_ms,
        "RVTAT, ms": figures.rvtat_ms,
        "VEU, ms": figures.veu_ms,
    }


def _signed(change: int) -> str:
    return "+" * (change > 0) + number(change, 0)
