"""The maps on the torso, each as a value for every electrode in use."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.electrograms import qrs_frames
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.maps.scales import potential_scale


def ecg(display: Display, colour_blind: bool) -> Map:
    return _on_torso(display, "Measured ECG map", display.case.beat.signals_mv, "mV")


def residual(display: Display, colour_blind: bool) -> Map:
    title, result = "ECG residual", display.result
    if not isinstance(result, Reconstruction):
        return Map(title, "electrodes", absence="No residual: only a reconstruction has one.")
    left_mv = np.nan_to_num(display.case.beat.signals_mv - result.reprojected_mv)
    return replace(_on_torso(display, title, left_mv, "mV"), note="Measured minus re-projected")


def qrs_integral(display: Display, colour_blind: bool) -> Map:
    beat = display.case.beat
    qrs = qrs_frames(beat.time_ms, beat)
    areas_mv_ms = np.asarray(np.trapezoid(beat.signals_mv[:, qrs], beat.time_ms[qrs]))
    return replace(_on_torso(display, "QRS integral", areas_mv_ms, "mV·ms"), isolines=True)


def _on_torso(display: Display, title: str, by_lead: Array, unit: str) -> Map:
    if display.body is None:
        absence = "No body map: the transfer matrix came without electrode positions."
        return Map(title, "electrodes", absence=absence)
    values = display.body.from_leads @ by_lead
    time_ms = display.traces.time_ms if values.ndim > 1 else None
    return Map(title, "electrodes", values, time_ms, potential_scale(values, unit))
