"""How well twelve leads, fitted on a template, name the region of another body's ectopic beat."""

from collections.abc import Iterator

import numpy as np

from cardio_ib_app.analysis.origin import origin_region_nodes, region_totals
from cardio_ib_app.anatomy.heart.regions import Region, node_regions
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.anatomy.templates.population import corresponding_mm, generate_body
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.reconstruct import reconstruct_case
from cardio_ib_app.workflows.simulate import simulate

RVOT = (Region.RVOT_SEPTAL, Region.RVOT_FREE_WALL)
LVOT = (Region.LEFT_CUSP, Region.RIGHT_CUSP, Region.LV_SUMMIT, Region.AORTOMITRAL_CONTINUITY)

_BODIES = 8
_SNR_DB = 30.0


def ectopic_beats(template: Anatomy, seed: int) -> Iterator[tuple[Recording, Region, int]]:
    """Yields beats of one generated body, each with its region and its site's node in the template.

    A body has a beat from every second region, and from both parts of the RVOT.
    """
    body, random = generate_body(seed), np.random.default_rng(seed)
    regions = node_regions(body)
    for region in dict.fromkeys([*RVOT, *list(Region)[seed % 2 :: 2]]):
        if not (is_inside := regions == region).any():
            continue
        site_mm = random.choice(body.grid.positions_mm[is_inside])
        case = simulate(
            body, rhythm="ectopic", origin_mm=site_mm, leads="12-lead", snr_db=_SNR_DB, device="cpu"
        )
        [there_mm] = corresponding_mm(body, template, site_mm[None])
        yield case.recording, region, template.grid.nearest_node(there_mm)


def origin_hits(
    template: Anatomy, probability: Array | None, region: Region, node: int
) -> dict[str, bool]:
    """Marks what one result got right. One that has no origin gets nothing right."""
    has_origin = probability is not None
    probability = np.zeros(template.grid.node_count) if probability is None else probability
    totals = region_totals(template, probability)
    ranked = sorted(totals, key=lambda one: -totals[one])
    hits = {
        "first_region": has_origin and region == ranked[0],
        "first_three_regions": has_origin and region in ranked[:3],
        "site_in_90_percent_region": has_origin and bool(origin_region_nodes(probability)[node]),
    }
    if region in RVOT + LVOT:
        right, left = (sum(totals[one] for one in tract) for tract in (RVOT, LVOT))
        hits["rvot_from_lvot"] = bool(right > left if region in RVOT else left > right)
    return hits


def measure_origins(template: Anatomy, progress: Progress = silent) -> dict[str, float]:
    """Returns the share of the beats that got each thing right, and their number."""
    rows = []
    for seed in range(_BODIES):
        for recording, region, node in ectopic_beats(template, seed):
            progress(Update("Fitting beats", seed / _BODIES))
            result = reconstruct_case(make_case(recording, template), "fit").reconstructions[-1]
            rows.append(
                origin_hits(template, result.fields.get("origin_probability"), region, node)
            )
    names = dict.fromkeys(name for row in rows for name in row)
    return {
        "beats": len(rows),
        "outflow_beats": sum("rvot_from_lvot" in row for row in rows),
        **{name: float(np.mean([row[name] for row in rows if name in row])) for name in names},
    }
