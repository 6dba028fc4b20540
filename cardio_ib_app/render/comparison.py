"""One map of several results on one scale and one clock, with their differences beneath."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.analysis.maps import interpolated
from cardio_ib_app.anatomy.grid import interpolation_matrix
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.render.composition import Panel
from cardio_ib_app.render.map import Map
from cardio_ib_app.render.scales import Scale, diverging_scale, time_scale
from cardio_ib_app.signals.recording import Beat

_FROM_EARLIEST = ("activation", "repolarisation")
"""Their zero is one noisy node's time, so a shift that is common to all is no difference."""
_SHOWN_PERCENTILE = 98
_EXTREMES = (np.fmin.reduce, np.fmax.reduce)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    panel: Panel
    reference: Panel | None = None
    """What is subtracted from it."""


def comparison_panels(
    columns: Sequence[Column], map_name: str, reference_name: str | None, clock: Beat
) -> list[Panel]:
    """Row by row. Every beat's QRS starts when that of `clock` does."""
    maps = [_titled(column.panel, column.name, clock) for column in columns]
    panels = _on_one_scale(maps)
    if reference_name is None:
        return panels
    differences = [_difference(column, map_name, reference_name, clock) for column in columns]
    return panels + _on_one_scale(differences)


def looks_the_same(first: Panel, second: Panel) -> bool:
    """Whether a pane that shows one need not be drawn again for the other."""

    def words(it: Map) -> tuple[object, ...]:
        ends = it.scale and (it.scale.limits, it.scale.clips, it.scale.ramp.tobytes())
        clock = None if it.time_ms is None else it.time_ms[0]
        return it.title, it.note, it.absence, ends, clock

    ours, theirs = first.map.values, second.map.values
    if first.display is not second.display or words(first.map) != words(second.map):
        return False
    return ours is None or theirs is None or np.array_equal(ours, theirs, equal_nan=True)


def _titled(panel: Panel, name: str, clock: Beat) -> Panel:
    """The pane's title names the result, so its note must name the quantity."""
    shown = replace(panel.map, title=name, note=panel.map.title, time_ms=_time_ms(panel, clock))
    return Panel(panel.display, shown)


def _time_ms(panel: Panel, clock: Beat) -> Array | None:
    shift_ms = clock.qrs_onset_ms - panel.display.case.beat.qrs_onset_ms
    return None if panel.map.time_ms is None else panel.map.time_ms + shift_ms


def _on_one_scale(panels: list[Panel]) -> list[Panel]:
    drawn = [(it.map.scale, it.map.values) for it in panels if it.map.values is not None]
    limits = np.array([scale.limits for scale, _ in drawn if scale is not None])
    if not drawn or (first := drawn[0][0]) is None:
        return panels
    shared: Scale = first.between(limits.min(), limits.max())
    if shared.bands is None:
        shared = shared.between(*time_scale(*shared.limits).limits)
    ends = [extreme(values, axis=None) for _, values in drawn for extreme in _EXTREMES]
    shared = shared.clipping(np.array(ends))
    return [
        it if it.map.values is None else Panel(it.display, replace(it.map, scale=shared))
        for it in panels
    ]


def _difference(column: Column, map_name: str, reference_name: str, clock: Beat) -> Panel:
    panel, reference = column.panel, column.reference
    title = f"Minus {reference_name}"

    def absent(why: str, title: str = title) -> Panel:
        return Panel(panel.display, Map(title, panel.map.on, absence=why))

    if reference is panel:
        return absent("The others in this row are differences from it.", "Reference")
    if panel.map.values is None or panel.map.scale is None:
        return absent("There is no map to subtract from.")
    if reference is None or reference.map.values is None:
        return absent("The reference has no such map for this beat.")
    if panel.map.on == "electrodes" and _electrodes(panel) != _electrodes(reference):
        return absent("The two beats use different electrodes.")

    host = reference if reference.map.on == "envelope" != panel.map.on else panel
    note, time_ms, theirs = "Difference", _time_ms(panel, clock), _values_on(host, reference)
    if time_ms is not None and (their_ms := _time_ms(reference, clock)) is not None:
        theirs = resampled(theirs, their_ms, time_ms)
    values = _values_on(host, panel) - theirs
    known = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    if not known.any():
        return absent("The two maps have no part in common.")
    if map_name in _FROM_EARLIEST:
        values, note = values - np.median(values[known]), "After a common shift"
    elif map_name == "epicardial":
        values, note = values - values[known].mean(axis=0), "Against its own mean"
    scale = _difference_scale(values[known], panel.map.scale)
    return Panel(host.display, Map(title, host.map.on, values, time_ms, scale, note=note))


def _electrodes(panel: Panel) -> tuple[str, ...]:
    return () if panel.display.body is None else panel.display.body.names


def _values_on(host: Panel, panel: Panel) -> Array:
    """A map of the whole wall is read where an epicardial one lies, as it is for the scores."""
    assert panel.map.values is not None
    if panel.map.on == host.map.on or host.display.epicardial is None:
        return panel.map.values
    vertices_mm = host.display.epicardial.envelope.surface.vertices_mm
    weights = interpolation_matrix(host.display.case.anatomy.grid, vertices_mm)
    return interpolated(weights, panel.map.values)


def _difference_scale(values: Array, own: Scale) -> Scale:
    """A scar or a wavefront is small, and its differences must not saturate for that."""
    sizes = np.abs(values).reshape(len(values), -1).max(axis=1)
    least = 0.01 * (own.limits[1] - own.limits[0])
    largest = sizes.max() if own.unit == "%" else np.percentile(sizes, _SHOWN_PERCENTILE)
    return diverging_scale(max(float(largest), least), own.unit)
