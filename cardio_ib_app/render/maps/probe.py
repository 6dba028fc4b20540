"""What is shown of the place on the heart, or the electrode, that the user has picked."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardio_ib_app.analysis.maps import interpolated, upstroke_ms
from cardio_ib_app.analysis.metrics import correlation, in_qrs
from cardio_ib_app.analysis.origin import region_at
from cardio_ib_app.analysis.results import Reconstruction, Samples, Truth
from cardio_ib_app.analysis.scoring import true_activation_ms
from cardio_ib_app.analysis.summary import NOT_ASSESSED
from cardio_ib_app.anatomy.heart.grid import interpolation_matrix
from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES, segment_at
from cardio_ib_app.anatomy.model import RV_SECTOR, Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.traces import cut_like_beat
from cardio_ib_app.render.ecg.twelve_leads import lead_weights
from cardio_ib_app.render.wording import ABSENT, Reading, chance, length, number
from cardio_ib_app.signals.lead_names import lead_key
from cardio_ib_app.signals.leads import match_leads

NEAR_MM = 10.0
"""A measurement that is farther from the place says too little of it."""
INTERVAL = "90 % interval of the upstroke"

_UPSTROKE_MS = 15.0
_SHIFTED = "after the one shift of all the true times that best matches the result"
_LIMB_LEADS = {"ra": "aVR", "la": "aVL", "ll": "aVF"}


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    role: str
    """This is the palette's name for its colour."""
    time_ms: Array
    values_mv: Array


@dataclass(frozen=True, eq=False)
class ProbeReadout:
    """The traces and figures that the probe shows of one place."""

    title: str
    quantity: str = ""
    lines: tuple[Line, ...] = ()
    readings: tuple[Reading, ...] = ()
    note: str = ""
    interval: tuple[Array, Array] | None = None
    """This outline, in ms and mV, runs along the earliest upstroke and back along the latest."""
    lead: str | None = None
    """This lead can be switched on or off from the probe."""
    is_on: bool = True


def place_name(anatomy: Anatomy, point_mm: Array) -> str:
    """Names a place by its region, and by its AHA segment if it has one."""
    label, segment = region_at(anatomy, point_mm).label, segment_at(anatomy, point_mm)
    return label if segment == SECTOR_NAMES[RV_SECTOR] else f"{label}, {segment}"


def probe_heart(display: Display, point_mm: Array) -> ProbeReadout:
    case, result, maps = display.case, display.result, display.epicardial
    anatomy, grid, place_mm = case.anatomy, case.anatomy.grid, np.reshape(point_mm, (1, 3))
    title = region_at(anatomy, place_mm).label
    if result is None:
        return ProbeReadout(title, note="Run a method to see the potential here.")
    on_nodes = weights = interpolation_matrix(grid, place_mm)
    if maps is not None:
        weights = maps.envelope.to_points(anatomy.heart, place_mm)
        if not weights.sum():
            return ProbeReadout(title, note="This method gives nothing on the endocardium.")
    signal_mv = _at(weights, maps.potentials_mv if maps else result.fields["tmp_mv"])
    is_truth = isinstance(result, Truth)
    label, role = ("truth", "truth") if is_truth else ("result", "reprojected")
    lines = [Line(label, role, result.time_ms, signal_mv)]
    time_ms, margin_ms = (
        _value(weights, values)
        for values in (display.activation_ms, display.field("activation_margin_ms"))
    )
    readings, interval = [_activation(display, time_ms, margin_ms)], None
    if time_ms is not None and margin_ms is not None:
        interval = _moved_upstroke(lines[0], margin_ms)
    if isinstance(result, Reconstruction):
        true_lines, true_readings = _truth(case, result, on_nodes, place_mm)
        lines, readings = [*true_lines, *lines], [*readings, *true_readings]
    readings += _scar(display, on_nodes, place_mm)
    if (segment := segment_at(anatomy, place_mm)) != SECTOR_NAMES[RV_SECTOR]:
        name, _, digits = segment.rstrip(")").partition(" (")
        readings.append(Reading("AHA segment", digits, f"{name.capitalize()}."))
    quantity = "Electrogram" if maps else "TMP"
    return ProbeReadout(title, quantity, tuple(lines), tuple(readings), interval=interval)


def _scar(display: Display, on_nodes: sparse.csr_array, place_mm: Array) -> list[Reading]:
    if why := display.why_scar_not_assessed:
        return [Reading("Scar", NOT_ASSESSED, why)]
    if (scar := _value(on_nodes, display.field("scar_probability"))) is None:
        return []
    anatomy, meaning = display.case.anatomy, "Its probability here."
    chances = dict(display.summary.likeliest_scar_segments()) if display.summary else {}
    segment = int(anatomy.coordinates.sector[anatomy.grid.nearest_node(place_mm)])
    if segment in chances:
        meaning += f" Anywhere in segment {segment}, it is {chance(chances[segment])}."
    return [Reading("Scar", number(100 * scar, 0, "%"), meaning)]


def _at(weights: sparse.csr_array, values: Array) -> Array:
    return np.asarray(weights.data @ values[weights.indices])


def _value(weights: sparse.csr_array, values: Array | None) -> float | None:
    value = np.nan if values is None else interpolated(weights, values)[0]
    return float(value) if np.isfinite(value) else None


def _activation(display: Display, time_ms: float | None, margin_ms: float | None) -> Reading:
    meaning = "From the QRS onset."
    if time_ms is None and display.withheld and not display.withheld.has_whole_map:
        return Reading("Activation", ABSENT, display.withheld.reason)
    if time_ms is None:
        return Reading("Activation", "none", "No wave passes here.")
    if margin_ms is None or display.summary is None:
        return Reading("Activation", number(time_ms, 0, "ms"), meaning)
    value = f"{number(time_ms, 0)} ± {number(margin_ms, 0, 'ms')}"
    among = "fits that are about as good" if display.summary.fitted else "simulated beats"
    meaning += f" The band moves the upstroke by this margin, which holds in 9 of 10 {among}."
    return Reading("Activation", value, f"{meaning} A real beat can be further off.")


def _moved_upstroke(line: Line, margin_ms: float) -> tuple[Array, Array]:
    """Returns the outline of the upstroke's interval. The rest of the trace has no interval."""
    middle_ms = upstroke_ms(line.values_mv[None], line.time_ms)[0]
    time_ms = middle_ms + np.linspace(-_UPSTROKE_MS, _UPSTROKE_MS, 25)
    values_mv = resampled(line.values_mv, line.time_ms, time_ms)
    outline_ms = np.append(time_ms - margin_ms, time_ms[::-1] + margin_ms)
    return outline_ms, np.append(values_mv, values_mv[::-1])


def _nearest(samples: Samples | None, place_mm: Array) -> tuple[int, float] | None:
    if samples is None:
        return None
    is_known = np.isfinite(samples.values.reshape(len(samples.values), -1)[:, 0])
    gaps_mm = np.where(is_known, np.linalg.norm(samples.points_mm - place_mm, axis=1), np.inf)
    return (int(gaps_mm.argmin()), float(gaps_mm.min())) if gaps_mm.min() <= NEAR_MM else None


def _shift_ms(found_ms: Array, true_ms: Array) -> float:
    """Returns the shift from a mapping system's clock to the result's, as in the scores."""
    gaps_ms = found_ms - true_ms
    known = np.isfinite(gaps_ms)
    return float(np.median(gaps_ms[known])) if known.any() else 0.0


def _truth(
    case: Case, found: Reconstruction, on_nodes: sparse.csr_array, place_mm: Array
) -> tuple[list[Line], list[Reading]]:
    """Returns the truth here. A nearby measurement overrules a simulation, as in the scores."""
    lines, readings, found_ms = [], [], found.fields["activation_ms"]
    if (truth := case.truth) is not None:
        here_ms = _value(on_nodes, truth.fields["activation_ms"])
        value = "none" if here_ms is None else number(here_ms, 0, "ms")
        readings = [Reading("True", value, "The simulated activation, from the QRS onset.")]
        if found.epicardial is None:
            lines = [Line("truth", "truth", truth.time_ms, _at(on_nodes, truth.fields["tmp_mv"]))]
    if (measured := case.measured) is None:
        return lines, readings
    times = true_activation_ms(measured, case.beat)
    if times is not None and (near := _nearest(times, place_mm)):
        there_ms = interpolated(interpolation_matrix(case.anatomy.grid, times.points_mm), found_ms)
        value = number(times.values[near[0]] + _shift_ms(there_ms, times.values), 0, "ms")
        gap = length(near[1], 0, case.anatomy.is_template)
        readings = [Reading("Measured", value, f"The time {gap} away, {_SHIFTED}.")]
    elif times is not None and not readings:
        readings = [Reading("Measured", "not here", f"No time is known within {NEAR_MM:g} mm.")]
    egms, clock_ms = measured.electrograms_mv, measured.electrogram_time_ms
    if found.epicardial and egms and clock_ms is not None and (near := _nearest(egms, place_mm)):
        gap = length(near[1], 0, case.anatomy.is_template)
        lines = [
            Line(
                f"measured, {gap} away", "truth", clock_ms - case.beat.zero_ms, egms.values[near[0]]
            )
        ]
    return lines, readings


def probe_electrode(display: Display, name: str) -> ProbeReadout:
    case, traces = display.case, display.traces
    beat, title = case.beat, f"Electrode {name}"
    rows = match_leads(case.recording, case.anatomy.electrodes, beat.preparation.left_out).rows
    if not beat.leads.unipolar and (limb := _LIMB_LEADS.get(lead_key(name))):
        used = {lead: row for row, lead in enumerate(traces.names)}
        weights = lead_weights(used, len(used)).get(limb)
        note = "Part of every chest lead's reference, so it cannot be switched off."
        if weights is None:
            return ProbeReadout(title, note=f"The limb leads in use do not give {limb}. {note}")
        return ProbeReadout(title, f"Lead {limb}", *_lead_comparison(display, weights), note)
    keys = {lead_key(lead): lead for lead in rows}
    if (lead := name if name in rows else keys.get(lead_key(name))) is None:
        return ProbeReadout(title, note="The beat has no lead from this electrode.")
    quantity = "Against the vest's mean" if beat.leads.unipolar else f"Lead {lead}"
    if lead in traces.names:
        weights = 1.0 * (np.array(traces.names) == lead)
        return ProbeReadout(title, quantity, *_lead_comparison(display, weights), lead=lead)
    recorded_mv = cut_like_beat(beat, case.recording, case.recording.signals_mv[[rows[lead]]])[0]
    if beat.leads.unipolar:
        recorded_mv -= beat.signals_mv.mean(axis=0)
    line = Line("as recorded", "measured", traces.time_ms, recorded_mv)
    off = {*map(lead_key, beat.preparation.left_out)}
    is_asked = off & {lead_key(lead), lead_key(case.recording.leads[rows[lead]])}
    note = f"{'Switched off' if is_asked else 'Left out as bad'}: no method uses it."
    lines = (line,) if np.isfinite(recorded_mv).any() else ()
    return ProbeReadout(title, quantity, lines, note=note, lead=lead, is_on=False)


def _lead_comparison(
    display: Display, weights: Array
) -> tuple[tuple[Line, ...], tuple[Reading, ...]]:
    traces, qrs = display.traces, in_qrs(display.case.beat)
    measured = Line("measured", "measured", traces.time_ms, weights @ traces.measured_mv)
    if traces.reprojected_mv is None:
        return (measured,), ()
    modelled = Line("re-projected", "reprojected", traces.time_ms, weights @ traces.reprojected_mv)
    r = float(correlation(measured.values_mv[qrs], modelled.values_mv[qrs]))
    meaning = "The correlation of the measured and re-projected traces, over the QRS."
    return (measured, modelled), (Reading("QRS r", number(r, 2), meaning),)
