"""The maps of a pacing plan: activation before and after on one scale, and a search's scores."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.pacing_plan import PacingPlan, PredictedBeat, SiteSearch
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.maps.scales import activation_scale, diverging_scale, size_scale
from cardio_ib_app.render.palette import INK, ORIGIN, TRUE_OUTLINE

_LEAD = Key("ring", TRUE_OUTLINE, "pacing lead")
_BEST = Key("star", ORIGIN, "best site")
_POOREST_MATCH = 50
"""All matches below this percentage take one colour, so that the good ones can be told apart."""
_ROUND_MS = 10


def activation_maps(plan: PacingPlan, colour_blind: bool) -> list[Map]:
    """Returns the maps before and after pacing, on one scale. Several leads are numbered."""
    both_ms = np.concatenate([plan.before.activation_ms, plan.after.activation_ms])
    scale = activation_scale(both_ms, colour_blind)

    def shown(title: str, beat: PredictedBeat) -> Map:
        return Map(title, "nodes", beat.activation_ms, scale=scale, isolines=True, blank="scar")

    sites_mm = [np.array(lead.site_mm) for lead in plan.leads]
    places = [(_LEAD, site_mm) for site_mm in sites_mm]
    if len(sites_mm) > 1:
        places += [(Key("tag", INK, str(count)), mm) for count, mm in enumerate(sites_mm, 1)]
    before = "Activation, as fitted" if plan.is_pace_map else "Activation before pacing"
    after = "Activation when paced" if plan.is_pace_map else "Activation with pacing"
    return [shown(before, plan.before), replace(shown(after, plan.after), places=tuple(places))]


def search_map(search: SiteSearch, is_pace_map: bool) -> Map:
    """Returns what a lead at each place would give, with the best site marked."""
    if is_pace_map:
        title, values, blank = "Match at each site", 100 * search.scores, "scar"
        scale = size_scale(100, "%").between(_POOREST_MATCH, 100).clipping(values)
    else:
        title, values, blank = "LVTAT saved at each site", search.scores, "no lead here"
        # Where pacing only does harm, the scale still tells the sites apart.
        most_ms = max(np.nanmax(values), -np.nanmedian(values))
        reach_ms = _ROUND_MS * max(np.ceil(most_ms / _ROUND_MS), 1)
        scale = diverging_scale(reach_ms, "ms").between(-reach_ms, reach_ms).clipping(values)
    places = ((_BEST, np.array(search.sites[0].site_mm)),)
    return Map(title, "nodes", values, scale=scale, places=places, blank=blank)
