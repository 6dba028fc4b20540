"""Rebuilds the shipped models and the opening example.

Usage: .venv/bin/python scripts/make_resources.py [standard-vest] [dilated-12-lead] ... [example]
"""

import sys
from dataclasses import replace
from pathlib import Path

import cardio_ib_app as cib
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.cli.console import console_progress

RESOURCES = Path(__file__).resolve().parents[1] / "resources"
BEATS_AND_STEPS = {
    "standard": (14_000, 7_000),
    "slender": (7_000, 2_500),
    "dilated": (7_000, 2_500),
}
MODELS = [f"{template}-{leads}" for template in BEATS_AND_STEPS for leads in ("vest", "12-lead")]


def make_model(name: str) -> None:
    template, leads = name.split("-", 1)
    beats, steps = BEATS_AND_STEPS[template]
    path = RESOURCES / f"{name}-svs.safetensors"
    with console_progress() as progress:
        anatomy = cib.template_anatomy(template)
        cib.train(
            anatomy,
            path,
            method="svs",
            leads=leads,
            beats=beats,
            steps=steps,
            overwrite=True,
            progress=progress,
        )


def make_example() -> None:
    """An anterior infarct, and a beat from the lateral wall that has to go round it."""
    anatomy = cib.template_anatomy()
    origin_mm = segment_centre_mm(anatomy, 5).tolist()
    scar = (*segment_centre_mm(anatomy, 7), 24.0)
    beat = cib.simulate(
        anatomy,
        origin_mm=origin_mm,
        scar=scar,
        scar_kind="resting",
        scar_irregularity=0.1,
        snr_db=40,
    )
    recording = replace(beat.recording, name="Simulated infarct")
    case = cib.reconstruct(recording, anatomy, method="svs").replace_selected(truth=beat.truth)
    cib.save_case(case, RESOURCES / "example.cib")


if __name__ == "__main__":
    for part in sys.argv[1:] or (*MODELS, "example"):
        if part == "example":
            make_example()
        else:
            make_model(part)
