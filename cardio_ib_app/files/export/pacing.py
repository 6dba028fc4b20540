"""A pacing plan as files that other programs read."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.maps import on_vertices
from cardio_ib_app.analysis.pacing_plan import PacingPlan, PredictedBeat
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.export.results import caveat_flags


def plan_facts(plan: PacingPlan) -> dict[str, Any]:
    """Returns the plan's figures under the keys of `pace --json`."""
    facts: dict[str, Any] = {
        "pace_map": plan.is_pace_map,
        "leads": [asdict(lead) for lead in plan.leads],
        "before": _figures(plan.before),
        "after": _figures(plan.after),
    }
    if plan.search is not None:
        facts["sites"] = [
            {"site_mm": one.site_mm, "segment": one.segment, "region": one.region}
            | _figures(one.beat)
            for one in plan.search.sites
        ]
    return facts | {"warnings": plan.warnings}


def _figures(beat: PredictedBeat) -> dict[str, Any]:
    return {"qrs_ms": beat.qrs_ms, **asdict(beat.dyssynchrony), "match": beat.match}


def write_plan_facts(plan: PacingPlan, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(plan_facts(plan), indent=2, allow_nan=False) + "\n", "utf-8")


def write_plan_maps(anatomy: Anatomy, plan: PacingPlan, path: Path) -> None:
    maps = {
        "activation_before_ms": plan.before.activation_ms,
        "activation_after_ms": plan.after.activation_ms,
    }
    if plan.search is not None:
        maps["match" if plan.is_pace_map else "lvtat_shortening_ms"] = plan.search.scores
    arrays = {name: on_vertices(anatomy, values) for name, values in maps.items()}
    write_surface(anatomy.heart, arrays, path, caveat_flags(anatomy, None))
