"""How well a result fits the measured ECG, and how far it is from the truth."""

import math

import numpy as np

from cardio_ib_app.analysis.maps import origin_mm, upstroke_ms
from cardio_ib_app.analysis.results import Estimate, Truth
from cardio_ib_app.analysis.summary import Errors
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array, normalised, resampled
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV

_SHIFTS_MS = np.arange(-10.0, 10.5, 1.0)
_STILL_LARGE = 0.6


def correlation(first: Array, second: Array) -> Array:
    """Pearson's r along the last axis; 0 where either is flat."""
    first, second = (normalised(x - x.mean(axis=-1, keepdims=True)) for x in (first, second))
    return np.asarray(np.sum(first * second, axis=-1))


def in_qrs(beat: Beat) -> Array:
    return (beat.time_ms >= beat.qrs_onset_ms) & (beat.time_ms <= beat.qrs_end_ms)


def ends_within_qrs(beat: Beat) -> bool:
    sizes_mv = np.linalg.norm(beat.leads.referenced(beat.signals_mv), axis=0)
    ends_with_it = beat.time_ms[-1] <= beat.qrs_end_ms + _SHIFTS_MS[-1]
    return bool(ends_with_it and sizes_mv[-1] > _STILL_LARGE * sizes_mv.max())


def ecg_fit(beat: Beat, modelled_mv: Array) -> tuple[float, float]:
    """Correlation and relative error over the QRS, with one gain and one shift for all leads."""
    qrs = in_qrs(beat)
    measured = beat.leads.referenced(beat.signals_mv[:, qrs]).ravel()
    modelled_mv = beat.leads.referenced(modelled_mv)
    shifted = np.array(
        [resampled(modelled_mv, beat.time_ms, beat.time_ms[qrs] + ms).ravel() for ms in _SHIFTS_MS]
    )
    correlations = correlation(shifted, measured)
    alignment = max(float(normalised(shifted[correlations.argmax()]) @ normalised(measured)), 0)
    return float(correlations.max()), float(np.sqrt(max(1 - alignment**2, 0)))


def compare(grid: Grid, found: Estimate, truth: Truth) -> Errors:
    """Over the frames that both cover. The truth's flat nodes have no TMP correlation."""
    shared = (found.time_ms >= truth.time_ms[0]) & (found.time_ms <= truth.time_ms[-1])
    time_ms = found.time_ms[shared]
    tmp_mv = found.fields["tmp_mv"][:, shared]
    true_mv = resampled(truth.fields["tmp_mv"], truth.time_ms, time_ms)
    true_ms, found_ms = truth.fields["activation_ms"], found.fields["activation_ms"]
    healthy = np.isfinite(true_ms)

    on_clock_ms = upstroke_ms(tmp_mv, time_ms)[healthy]
    everywhere_ms = with_gaps_filled(found_ms[healthy], on_clock_ms)
    miss_ms = everywhere_ms - true_ms[healthy]
    late_ms = np.ptp(time_ms)
    origins_mm = [mm for ms in (found_ms, true_ms) if (mm := origin_mm(grid, ms)) is not None]
    miss_mm = math.dist(*origins_mm) if len(origins_mm) == 2 else None
    margin_ms, radius_mm = found.fields.get("activation_margin_ms"), found.origin_radius_mm
    coverage = None
    if margin_ms is not None:
        # On the recording's clock: counted from the earliest node, all would share its error.
        gaps_ms = np.abs(on_clock_ms - upstroke_ms(true_mv, time_ms)[healthy])
        coverage = float(np.mean(gaps_ms <= margin_ms[healthy]))
    return Errors(
        mse=float(np.mean(((tmp_mv - true_mv) / AMPLITUDE_MV) ** 2)),
        tmp_r=float(correlation(tmp_mv[healthy], true_mv[healthy]).mean()),
        at_r=float(correlation(*(np.nan_to_num(ms, nan=late_ms) for ms in (found_ms, true_ms)))),
        at_r_healthy=float(correlation(everywhere_ms, true_ms[healthy])),
        at_error_ms=float(np.abs(miss_ms - np.median(miss_ms)).mean()),
        dice=dice(
            grid.volumes_ml, found.fields.get("scar_probability"), truth.fields["scar_probability"]
        ),
        origin_error_mm=miss_mm,
        interval_coverage=coverage,
        origin_in_region=None if miss_mm is None or radius_mm is None else miss_mm <= radius_mm,
    )


def with_gaps_filled(map_ms: Array, upstrokes_ms: Array) -> Array:
    """Muscle wrongly called scar still gets a time, so that the mistake cannot help the score."""
    timed = np.isfinite(map_ms)
    shift_ms = np.median((upstrokes_ms - map_ms)[timed]) if timed.any() else 0.0
    return np.where(timed, map_ms, upstrokes_ms - shift_ms)


def dice(volumes_ml: Array, found: Array | None, true: Array) -> float | None:
    """By volume. None when the method gives no scar map, or neither map has scar."""
    if found is None:
        return None
    found, true = found >= 0.5, true >= 0.5
    both_ml = volumes_ml[found].sum() + volumes_ml[true].sum()
    return float(2 * volumes_ml[found & true].sum() / both_ml) if both_ml else None
