"""From a recording of many beats, one beat or only a QRS, to the beat that is reconstructed."""

from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.complexes import Shape, dominant_shape, find_shapes, first_complex
from cardio_ib_app.signals.filters import (
    samples_in,
    smoothed,
    spatial_rms,
    white_noise_mv,
    without_spikes,
    without_wander,
)
from cardio_ib_app.signals.leads import match_leads
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation
from cardio_ib_app.signals.recording import Beat, LeadSet, Recording
from cardio_ib_app.signals.waves import Qrs, delimit_qrs, t_wave_end

BEFORE_ONSET_MS = 60.0
AFTER_ONSET_MS = 560.0
SHORTEST_STRETCH_MS = 30.0
LONGEST_STRETCH_MS = 60_000.0

_BEFORE_COMPLEX_MS = 300.0
_AFTER_COMPLEX_MS = 600.0
_LEAST_SAMPLES = 6
_USUAL_QRS_MS = (30.0, 240.0)


@dataclass(frozen=True, eq=False)
class _Found:
    """A beat with its baseline at zero. Positions count from its own first sample."""

    signals_mv: Array
    qrs: Qrs
    kept: slice
    place: int
    """Where its first sample lies in the recording."""
    beats_combined: int = 1
    warnings: tuple[str, ...] = ()


def find_beat(
    recording: Recording, electrodes: Electrodes, preparation: Preparation = AUTOMATIC
) -> Beat:
    """The median of the dominant beats, or the only one, within `window_ms` if that is given."""
    recording, stretch_warnings = _stretch(recording, preparation.window_ms)
    leads, signals_mv, lead_warnings = match_leads(recording, electrodes)
    rate_hz = recording.rate_hz
    signals_mv = without_spikes(signals_mv, rate_hz)
    _require_waves(leads.referenced(signals_mv), recording)

    shapes = find_shapes(leads.referenced(signals_mv), rate_hz)
    found = _median_beat(signals_mv, leads, rate_hz, shapes) or _only_beat(
        signals_mv, leads, rate_hz, shapes
    )

    step_ms = 1000 / rate_hz
    time_ms = recording.start_ms + step_ms * (found.place + np.arange(found.signals_mv.shape[1]))
    onset_ms, end_ms = time_ms[0] + step_ms * found.qrs.onset, time_ms[found.qrs.end]
    if end_ms <= onset_ms:
        raise _no_beat(recording)
    warnings = [*stretch_warnings, *lead_warnings, *found.warnings]
    if found.qrs.starts_late:
        warnings.append(
            f"{recording.name} has no flat stretch before the QRS, so its first samples were "
            "taken as the baseline. Include 20 ms or more before the QRS."
        )
    if not _USUAL_QRS_MS[0] <= end_ms - onset_ms <= _USUAL_QRS_MS[1]:
        warnings.append(
            f"The QRS found in {recording.name} lasts {end_ms - onset_ms:.0f} ms. Check the "
            "sampling rate, or choose a window around one beat."
        )
    return Beat(
        leads=leads,
        signals_mv=found.signals_mv[:, found.kept].copy(),
        time_ms=time_ms[found.kept],
        qrs_onset_ms=float(onset_ms),
        qrs_end_ms=float(end_ms),
        beats_combined=found.beats_combined,
        warnings=tuple(warnings),
    )


def _stretch(
    recording: Recording, window_ms: tuple[float, float] | None
) -> tuple[Recording, list[str]]:
    time_ms = recording.time_ms
    from_ms, to_ms = window_ms or (-np.inf, np.inf)
    inside = np.flatnonzero((time_ms >= from_ms - 1e-6) & (time_ms <= to_ms + 1e-6))
    if len(inside) < max(samples_in(SHORTEST_STRETCH_MS, recording.rate_hz), _LEAST_SAMPLES):
        if window_ms is None:
            raise InputError(
                f"{recording.name} lasts {len(time_ms) * 1000 / recording.rate_hz:g} ms in "
                f"{len(time_ms)} samples, too little to hold a QRS. Check its sampling rate."
            )
        raise InputError(
            f"The window from {from_ms:g} to {to_ms:g} ms holds too little of {recording.name}, "
            f"which runs from {time_ms[0]:g} to {time_ms[-1]:g} ms. Choose a window within that, "
            "around at least one QRS.",
            option="window",
        )
    used = inside[: samples_in(LONGEST_STRETCH_MS, recording.rate_hz) + 1]
    warnings = []
    if len(used) < len(inside):
        warnings.append(
            f"Only {time_ms[used[0]] / 1000:g} to {time_ms[used[-1]] / 1000:g} s of "
            f"{recording.name} was searched for beats. Choose a window to use another part."
        )
    signals_mv = recording.signals_mv[:, used[0] : used[-1] + 1]
    return replace(recording, signals_mv=signals_mv, start_ms=float(time_ms[used[0]])), warnings


def _no_beat(recording: Recording) -> InputError:
    return InputError(
        f"No QRS stands out from the noise in {recording.name} between {recording.start_ms:g} and "
        f"{recording.time_ms[-1]:g} ms. Check that it is an ECG, or choose another window."
    )


def _require_waves(signals_mv: Array, recording: Recording) -> None:
    smooth_mv = smoothed(signals_mv, recording.rate_hz, 4.0)
    peak_mv = spatial_rms(smooth_mv - np.median(smooth_mv, axis=1, keepdims=True)).max()
    if peak_mv <= max(2 * white_noise_mv(signals_mv), 1e-9):
        raise _no_beat(recording)


def _only_beat(signals_mv: Array, leads: LeadSet, rate_hz: float, shapes: list[Shape]) -> _Found:
    referenced_mv = leads.referenced(signals_mv)
    is_long = signals_mv.shape[1] > samples_in(2 * AFTER_ONSET_MS, rate_hz)
    inside = dominant_shape(shapes).samples[0] if is_long else first_complex(referenced_mv, rate_hz)
    qrs = delimit_qrs(referenced_mv, rate_hz, int(inside))
    before = samples_in(BEFORE_ONSET_MS, rate_hz)
    first = int(qrs.onset) - before if qrs.onset > 2 * before else 0
    last = int(qrs.onset) + samples_in(AFTER_ONSET_MS, rate_hz)
    for shape in shapes:
        # The file's edge cuts the next beat of this shape, or the median would have taken it.
        if len(shape.samples) > 1 and qrs.onset <= shape.samples[0] <= qrs.end:
            interval = shape.samples[1] - shape.samples[0]
            last = min(last, max(qrs.end, int(qrs.onset) + interval - samples_in(30, rate_hz)))
    warnings: tuple[str, ...] = ()
    if is_long and len(shapes) > 2:
        warnings = (
            "No beat shape repeats, so the sharpest complex was taken alone. Check that it is "
            "a QRS, or choose a window around one beat.",
        )
    centred_mv = signals_mv - qrs.baseline_mv(signals_mv)
    return _Found(centred_mv, qrs, slice(first, last + 1), place=0, warnings=warnings)


def _median_beat(
    signals_mv: Array, leads: LeadSet, rate_hz: float, shapes: list[Shape]
) -> _Found | None:
    """None unless two beats of the dominant shape were recorded whole."""
    shape = dominant_shape(shapes)
    count = signals_mv.shape[1]
    interval = _interval(shape, shapes, rate_hz)
    before = min(samples_in(_BEFORE_COMPLEX_MS, rate_hz), interval // 2)
    after = min(samples_in(_AFTER_COMPLEX_MS, rate_hz), interval)
    members = shape.samples[(shape.samples >= before) & (shape.samples + after <= count)]
    if len(members) < 2:
        return None
    spans = members[:, None] + np.arange(-before, after)

    rough_mv = signals_mv[:, spans]
    rough_mv = np.median(rough_mv - rough_mv[..., :before].mean(axis=2, keepdims=True), axis=1)
    rough = delimit_qrs(leads.referenced(rough_mv), rate_hz, before)
    quiet = shape.samples[:, None] - before + (rough.quiet if len(rough.quiet) else np.arange(1))
    beats_mv = without_wander(signals_mv, quiet[(quiet[:, 0] >= 0) & (quiet[:, -1] < count)])
    beats_mv = beats_mv[:, spans]
    median_mv = np.median(beats_mv, axis=1)
    typical = int(np.square(beats_mv - median_mv[:, None]).sum(axis=(0, 2)).argmin())

    qrs = delimit_qrs(leads.referenced(median_mv), rate_hz, before)
    median_mv -= qrs.baseline_mv(median_mv)
    onset = int(qrs.onset)
    # The next P wave begins 120 ms or more before its QRS; at fast rates it rides on the T wave.
    free = max(interval - samples_in(120, rate_hz), round(0.75 * interval))
    last = min(onset + min(samples_in(AFTER_ONSET_MS, rate_hz), free), before + after - 1)
    last = max(t_wave_end(leads.referenced(median_mv), rate_hz, qrs, last), qrs.end)
    kept = slice(max(onset - samples_in(BEFORE_ONSET_MS, rate_hz), 0), last + 1)

    # A complex that the file's edge cuts differs in shape for no other reason.
    other_beats = _other_beats(shape, shapes, rate_hz)
    others = np.count_nonzero((other_beats >= before // 2) & (other_beats < count - before))
    left_out = f"Beats of another shape were left out of the median: {others}."
    return _Found(
        median_mv, qrs, kept, int(spans[typical, 0]), len(members), (left_out,) if others else ()
    )


def _other_beats(dominant: Shape, shapes: list[Shape], rate_hz: float) -> Array:
    """The samples of ectopic beats: sharp complexes that are no T wave of the beat before."""
    others = [
        sample
        for shape in shapes
        if shape is not dominant and shape.sharpness > 0.45 * dominant.sharpness
        for sample in shape.samples
    ]
    every = np.sort(np.concatenate([dominant.samples, others]))
    is_apart = np.diff(every, prepend=-np.inf) > samples_in(360, rate_hz)
    return np.intersect1d(every[is_apart], others)


def _interval(dominant: Shape, shapes: list[Shape], rate_hz: float) -> int:
    """The usual number of samples from a dominant beat to the next beat of any shape."""
    every = np.sort(np.concatenate([dominant.samples, _other_beats(dominant, shapes, rate_hz)]))
    intervals = np.diff(every)[np.isin(every[:-1], dominant.samples)]
    return int(np.median(intervals)) if len(intervals) else samples_in(1000, rate_hz)
