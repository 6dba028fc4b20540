"""Makes the opening example again, in under a minute.

Usage: .venv/bin/python scripts/make_resources.py

Each version that is committed stays in git for ever, so look at the figures that this prints first.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

import cardio_ib_app as cib
from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array

EXAMPLE = Path(__file__).resolve().parents[1] / "resources" / "example.cib"
MID_ANTERIOR, MID_INFEROLATERAL = 7, 11
# Multiples of a power of two end in zero bits, which compress. The ECG's noise is far coarser.
ECG_STEP_MV = 2.0**-12
TMP_STEP_MV = 2.0**-3


def rounded(values: Array, step: float) -> Array:
    return np.round(values / step) * step


def with_rounded_tmp(result: Reconstruction | Truth) -> Reconstruction | Truth:
    tmp_mv = rounded(result.fields["tmp_mv"], TMP_STEP_MV)
    return replace(result, fields=result.fields | {"tmp_mv": tmp_mv})


def make_example() -> Case:
    """Returns an anterior infarct, and the fit of a lateral beat that has to go round it."""
    anatomy = cib.template_anatomy()
    simulated = cib.simulate(
        anatomy,
        origin_mm=cib.segment_centre_mm(anatomy, MID_INFEROLATERAL).tolist(),
        scar=(*cib.segment_centre_mm(anatomy, MID_ANTERIOR), 24.0),
        scar_kind="resting",
        scar_irregularity=0.1,
        snr_db=40,
    )
    signals_mv = rounded(simulated.recording.signals_mv, ECG_STEP_MV)
    recording = replace(simulated.recording, name="Simulated infarct", signals_mv=signals_mv)
    case = cib.reconstruct(recording, anatomy)
    found = replace(case.result, reprojected_mv=rounded(case.result.reprojected_mv, ECG_STEP_MV))
    return case.replace_selected(
        beat=replace(case.beat, signals_mv=rounded(case.beat.signals_mv, ECG_STEP_MV)),
        reconstructions=(with_rounded_tmp(found),),
    ).with_truth(with_rounded_tmp(simulated.truth), simulated.beat.zero_ms)


if __name__ == "__main__":
    example = make_example()
    cib.save_case(example, EXAMPLE)
    summary = cib.summarise_case(example)
    print(f"{EXAMPLE.stat().st_size / 1e6:.1f} MB, {summary.rhythm}, {summary.trust.verdict}")
    print(summary.errors)
