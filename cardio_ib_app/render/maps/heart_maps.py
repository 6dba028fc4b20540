"""The maps on the heart that a result supports."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull

from cardio_ib_app.analysis.caveats import NO_DURATIONS, gives_durations
from cardio_ib_app.analysis.origin import origin_region_nodes
from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.render.display import SCAR_THRESHOLD, Display, result_label
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.maps.scales import (
    Scale,
    activation_scale,
    diverging_scale,
    origin_scale,
    potential_scale,
    scar_scale,
    size_scale,
    time_scale,
    tmp_scale,
)
from cardio_ib_app.render.palette import INK, ORIGIN, SCAR_OUTLINE, TRUE_OUTLINE
from cardio_ib_app.render.wording import OF_TEMPLATE

PLATEAU_MS = 100.0
"""A recording that ends sooner than this after its QRS shows little of the plateau."""
_DEEP_MM = 6.0
_FROM_ONSET = "From QRS onset"
TRUE_ORIGIN = Key("ring", TRUE_OUTLINE, "true origin")
_ORIGIN_REGION = Key("line", ORIGIN, "90 % region")
_TRUE_SCAR = Key("line", TRUE_OUTLINE, "true scar")


def tmp(display: Display, colour_blind: bool) -> Map:
    title = "True TMP" if isinstance(display.result, Truth) else "Reconstructed TMP"
    if (tmp_mv := display.field("tmp_mv")) is None or display.result is None:
        return _absent(display, title, "transmembrane potential")
    time_ms = display.result.time_ms
    return Map(title, "nodes", tmp_mv, time_ms, tmp_scale(), note="Transmembrane potential")


def epicardial(display: Display, colour_blind: bool) -> Map:
    title = "Epicardial potential"
    if display.epicardial is None or display.result is None:
        return _absent(display, title, "epicardial potential")
    potentials_mv, note = display.epicardial.potentials_mv, "Against the electrodes' mean"
    scale = potential_scale(potentials_mv)
    return Map(title, "envelope", potentials_mv, display.result.time_ms, scale, note=note)


def activation(display: Display, colour_blind: bool) -> Map:
    title = "Activation time"
    if (activation_ms := display.activation_ms) is None:
        return _absent(display, title, "activation times")
    # With no scar map of its own, a result has no other view that could show the true one.
    has_scar_map = display.field("scar_probability") is not None
    return replace(
        _static_map(display, title, activation_ms, activation_scale(activation_ms, colour_blind)),
        isolines=True,
        note=_FROM_ONSET,
        places=_origins(display),
        volumes=_origin_region(display),
        outlines=() if has_scar_map else _outlines((_TRUE_SCAR, display.true_scar)),
    )


def repolarisation(display: Display, colour_blind: bool) -> Map:
    times_ms = display.derived.repolarisation_ms if display.derived else None
    shown = _recovery_map(display, "Repolarisation time", times_ms, colour_blind)
    return replace(shown, note=_FROM_ONSET)


def duration(display: Display, colour_blind: bool) -> Map:
    title = "Activation–recovery interval" if display.epicardial else "Action potential duration"
    times_ms = display.derived.duration_ms if display.derived else None
    return _recovery_map(display, title, times_ms, colour_blind)


def velocity(display: Display, colour_blind: bool) -> Map:
    title = "Conduction velocity" + (OF_TEMPLATE if display.case.anatomy.is_template else "")
    if display.result is not None and not gives_durations(display.result):
        return Map(title, absence=NO_DURATIONS)
    speeds = display.derived.velocity_m_s if display.derived else None
    if speeds is None or np.isnan(speeds).all():
        return _absent(display, title, "conduction velocity")
    shown = _static_map(display, title, speeds, size_scale(np.nanpercentile(speeds, 90), "m/s"))
    return replace(shown, note="Apparent: one over the times' slope")


def scar(display: Display, colour_blind: bool) -> Map:
    title, beat = "Scar probability", display.case.beat
    if unassessed := display.why_scar_not_assessed:
        return Map(title, absence=unassessed, is_unassessed=True)
    if (probability := display.field("scar_probability")) is None:
        if display.epicardial:
            why = "epicardial potentials do not tell scar from muscle."
        elif display.result is not None and beat.time_ms[-1] < beat.qrs_end_ms + PLATEAU_MS:
            why = "it is found in the plateau after the QRS, and the recording ends too soon."
        else:
            return _absent(display, title, "scar map")
        return Map(title, absence=f"No scar map: {why}")
    half = f"{100 * SCAR_THRESHOLD:.0f} %"
    own = Key("line", SCAR_OUTLINE, f"{half} outline")
    place = " on a template" if display.case.anatomy.is_template else ""
    note = f"Inferred from 12 leads{place}" if display.caveats else ""
    return replace(
        _static_map(display, title, 100 * probability, scar_scale()),
        note=note if np.nanmax(probability) >= SCAR_THRESHOLD else f"Below {half} everywhere",
        outlines=_outlines((own, probability), (_TRUE_SCAR, display.true_scar)),
        places=_landmarks(display.case.anatomy),
    )


def origin(display: Display, colour_blind: bool) -> Map:
    title = "Origin probability"
    if (probability := display.field("origin_probability")) is None:
        if display.is_conducted:
            return Map(title, absence="No origin: the beat starts from the conduction system.")
        return _absent(display, title, "probability of the origin")
    return replace(
        _static_map(display, title, 100 * probability / probability.max(), origin_scale()),
        note="Deep: a cut shows it" if _is_deep(display, probability) else "Relative to its peak",
        places=_origins(display),
        volumes=_origin_region(display),
    )


def uncertainty(display: Display, colour_blind: bool) -> Map:
    title = "Activation uncertainty"
    if (margin_ms := display.field("activation_margin_ms")) is None:
        return _absent(display, title, "uncertainty")
    shown = _static_map(
        display, title, margin_ms, size_scale(np.nanpercentile(margin_ms, 98), "ms")
    )
    return replace(shown, note="Half the 90 % interval")


def error(display: Display, colour_blind: bool) -> Map:
    title = "Activation error"
    if (error_ms := display.activation_error_ms) is None:
        if isinstance(display.result, Reconstruction):
            return Map(title, absence="No error map: this case has no true activation times.")
        return _absent(display, title, "error")
    scale = diverging_scale(max(np.nanpercentile(np.abs(error_ms), 98), 1.0), "ms")
    shown = _static_map(display, title, error_ms, scale)
    return replace(shown, note="Found minus true", blank="no value")


def _is_deep(display: Display, probability: Array) -> bool:
    """Returns whether the likelier nodes all lie well within the heart's outline."""
    nodes_mm = display.case.anatomy.grid.positions_mm
    planes, likely_mm = (
        ConvexHull(nodes_mm).equations,
        nodes_mm[probability > probability.max() / 4],
    )
    return bool((likely_mm @ planes[:, :3].T + planes[:, 3]).max() < -_DEEP_MM)


def _origins(display: Display) -> tuple[tuple[Key, Array], ...]:
    """Returns the marks of where the beat starts. A conducted beat starts at no one place."""
    if display.is_conducted:
        return ()
    fitted = display.summary.fitted if display.summary else None
    places = [(Key("star", ORIGIN, "origin"), display.origin_mm)]
    if fitted is not None and (len(fitted.sites_mm) > 1 or (fitted.sites_mm and fitted.fused_with)):
        places = [(Key("star", ORIGIN, "site"), np.array(mm)) for mm in fitted.sites_mm]
    places.append((TRUE_ORIGIN, display.true_origin_mm))
    return tuple((key, place_mm) for key, place_mm in places if place_mm is not None)


def _origin_region(display: Display) -> tuple[tuple[Key, Array], ...]:
    probability = display.field("origin_probability")
    return () if probability is None else ((_ORIGIN_REGION, origin_region_nodes(probability)),)


def _static_map(display: Display, title: str, values: Array, scale: Scale) -> Map:
    scale = scale.clipping(values)
    if display.epicardial:
        return Map(title, "envelope", values, scale=scale)
    return Map(title, "nodes", values, scale=scale, blank="inactive")


def _recovery_map(display: Display, title: str, times_ms: Array | None, colour_blind: bool) -> Map:
    if display.result is None:
        return _absent(display, title, "repolarisation")
    if times_ms is None:
        return Map(title, absence="No repolarisation: the result ends before the T wave does.")
    early_ms, late_ms = np.nanpercentile(times_ms, [1, 99])
    shown = _static_map(display, title, times_ms, time_scale(early_ms, late_ms, colour_blind))
    return replace(shown, isolines=True, blank="no value")


def _absent(display: Display, title: str, quantity: str) -> Map:
    if display.result is None:
        return Map(title, absence="Not reconstructed yet.")
    return Map(title, absence=f"{result_label(display.result)} gives no {quantity} for this beat.")


def _outlines(*scars: tuple[Key, Array | None]) -> tuple[tuple[Key, Array], ...]:
    return tuple(
        (key, share)
        for key, share in scars
        if share is not None and np.nanmax(share) >= SCAR_THRESHOLD
    )


@lru_cache(maxsize=1)
def _landmarks(anatomy: Anatomy) -> tuple[tuple[Key, Array], ...]:
    """Returns the nodes on the outside of the heart at which its parts are named."""
    where, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm
    off_lateral_deg = np.abs(where.angle_deg - 180)
    parts = {
        "LV": ~where.in_rv & (off_lateral_deg < 60) & (np.abs(where.height - 0.6) < 0.15),
        "RV": where.in_rv & (np.abs(where.height - 0.6) < 0.15),
        "Apex": where.height < 0.08,
    }
    places = []
    for name, part in parts.items():
        if part.any():
            outward = normalised(where.outward[part].mean(axis=0))
            from_middle_mm = nodes_mm[part] - nodes_mm[part].mean(axis=0)
            aside_mm = np.linalg.norm(np.cross(from_middle_mm, outward), axis=1)
            place_mm = nodes_mm[part][np.argmax(from_middle_mm @ outward - 2 * aside_mm)]
            places.append((Key("name", INK, name), place_mm))
    return tuple(places)
