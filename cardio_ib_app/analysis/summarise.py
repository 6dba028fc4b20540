"""Reducing a result's maps to the figures of its summary."""

import numpy as np

from cardio_ib_app.analysis.caveats import result_warnings
from cardio_ib_app.analysis.metrics import ecg_fit
from cardio_ib_app.analysis.results import Measured, Reconstruction, Truth
from cardio_ib_app.analysis.scoring import found_origin_mm, score
from cardio_ib_app.analysis.summary import SegmentSummary, Summary
from cardio_ib_app.analysis.trust import judge
from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES, segment_at
from cardio_ib_app.anatomy.model import RV_SECTOR, Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.recording import Beat

_SMALLEST_SCAR_SHARE = 0.02


def summarise(
    anatomy: Anatomy,
    beat: Beat,
    result: Reconstruction | Truth,
    truth: Truth | None,
    measured: Measured | None = None,
) -> Summary:
    volumes_ml, segment = anatomy.grid.volumes_ml, anatomy.coordinates.sector
    activation_ms = result.fields["activation_ms"]
    scar = result.fields.get("scar_probability")

    def mean(values: Array | None, where: Array | bool = True) -> float | None:
        if values is None or not (known := where & np.isfinite(values)).any():
            return None
        return float(np.average(values[known], weights=volumes_ml[known]))

    origin = found_origin_mm(anatomy, result)
    dense_share = None if scar is None else mean(scar >= 0.5)
    found = result if isinstance(result, Reconstruction) else None
    ecg_r, ecg_error = ecg_fit(beat, found.reprojected_mv) if found else (None, None)
    own = result_warnings(anatomy, beat, found) if found else ()
    warnings = [*beat.warnings, *own, *anatomy.notes]
    warnings += measured.notes if found and measured else ()
    map_ms = found.epicardial.activation_ms if found and found.epicardial else activation_ms
    trust = judge(found, beat, ecg_r) if found else None
    if trust and trust.verdict != "plausible":
        warnings.insert(0, trust.reason)
    return Summary(
        method=found.method if found else "truth",
        trust=trust,
        ecg_correlation=ecg_r,
        ecg_relative_error=ecg_error,
        origin_mm=None if origin is None else tuple(origin.tolist()),
        origin_segment=None if origin is None else segment_at(anatomy, origin),
        origin_radius_mm=found.origin_radius_mm if found else None,
        activation_margin_ms=mean(result.fields.get("activation_margin_ms")),
        total_activation_ms=None if origin is None else float(np.nanmax(map_ms)),
        muscle_ml=float(volumes_ml.sum()),
        scar_fraction=mean(scar),
        scar_found=None if dense_share is None else dense_share >= _SMALLEST_SCAR_SHARE,
        warnings=tuple(warnings),
        segments={
            "rv" if number == RV_SECTOR else str(number): SegmentSummary(
                mean(activation_ms, segment == number), mean(scar, segment == number)
            )
            for number in SECTOR_NAMES
        },
        errors=score(anatomy, beat, found, truth, measured) if found else None,
        regularisation=found.regularisation if found else None,
        fitted=found.fitted if found else None,
    )
