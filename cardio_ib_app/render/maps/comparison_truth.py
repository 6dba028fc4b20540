"""The truth as maps to set beside the results, whether it was simulated or measured."""

import numpy as np

from cardio_ib_app.analysis.differences import spread_to
from cardio_ib_app.analysis.results import Measured, Samples
from cardio_ib_app.analysis.scoring import true_activation_ms, true_origin_mm, true_scar
from cardio_ib_app.case.case import Case
from cardio_ib_app.case.view import MAPS, MapChoice
from cardio_ib_app.forward.epicardial_surface import between_points
from cardio_ib_app.render.composition import Panel
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.keys import Key
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.maps.scales import activation_scale, potential_scale, scar_scale
from cardio_ib_app.render.palette import TRUE_OUTLINE

_SIMULATED = frozenset({"tmp", "activation", "repolarisation", "duration", "velocity", "scar"})
_UNMEASURED = "not measured"


def truth_maps(case: Case) -> frozenset[str]:
    """A pacing site alone gives none; it is marked on each result's activation."""
    return _measured_maps(case.measured) | (_SIMULATED if case.truth else frozenset())


def truth_label(case: Case, name: str) -> str:
    """What was measured overrules what was simulated, as in the scores."""
    return "Measured truth" if name in _measured_maps(case.measured) else "Simulated truth"


def truth_panel(case: Case, displays: list[Display], name: str, colour_blind: bool) -> Panel | None:
    """`displays` are the case's own, and lend their surfaces to what was measured."""
    if case.measured is not None and name in _measured_maps(case.measured):
        display = next((it for it in displays if it.epicardial), displays[0])
        return Panel(display, _measured(display, case.measured, name, colour_blind))
    simulated = next((it for it in displays if it.result is case.truth), None)
    if simulated is None or name not in truth_maps(case):
        return None
    return Panel(simulated, read_map(simulated, MapChoice(name), colour_blind))


def _measured_maps(measured: Measured | None) -> frozenset[str]:
    if measured is None:
        return frozenset()
    sources = {
        "activation": measured.activation_ms or measured.electrograms_mv,
        "epicardial": measured.electrograms_mv,
        "scar": measured.scar or measured.scar_segments,
    }
    return frozenset(name for name, source in sources.items() if source is not None)


def _measured(display: Display, measured: Measured, name: str, colour_blind: bool) -> Map:
    anatomy, beat, title = display.case.anatomy, display.case.beat, MAPS[name]
    spacing_mm = anatomy.grid.spacing_mm
    if name == "scar" and (scar := true_scar(anatomy, measured)) is not None:
        return Map(title, "nodes", 100 * scar, scale=scar_scale())
    if name == "activation" and (times := true_activation_ms(measured, beat)) is not None:
        times_ms = spread_to(times, anatomy.grid.positions_mm, spacing_mm) - np.nanmin(times.values)
        site_mm = true_origin_mm(anatomy, beat, measured)
        return Map(
            title,
            "nodes",
            times_ms,
            scale=activation_scale(times.values - np.nanmin(times.values), colour_blind),
            isolines=True,
            places=()
            if site_mm is None
            else ((Key("ring", TRUE_OUTLINE, "true origin"), site_mm),),
            blank=_UNMEASURED,
        )
    grams, time_ms = measured.electrograms_mv, measured.electrogram_time_ms
    if display.epicardial is None or grams is None:
        return Map(title, absence="Electrograms are drawn once the epicardial method has been run.")
    vertices_mm = display.epicardial.envelope.surface.vertices_mm
    reached = spread_to(
        Samples(grams.points_mm, np.ones(len(grams.values))), vertices_mm, spacing_mm
    )
    potentials_mv = reached[:, None] * (between_points(grams.points_mm, vertices_mm) @ grams.values)
    scale = potential_scale(grams.values)
    return Map(title, "envelope", potentials_mv, time_ms, scale, blank=_UNMEASURED)
