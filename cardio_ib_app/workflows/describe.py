"""What a file holds."""

from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.files.case_file import CASE_SUFFIX, open_case
from cardio_ib_app.files.meshes import MESH_SUFFIXES, read_surface
from cardio_ib_app.files.recordings import read_recording
from cardio_ib_app.signals.recording import Recording


def describe(path: Path, rate_hz: float | None = None, unit: str | None = None) -> dict[str, Any]:
    suffix = path.suffix.lower()
    if suffix in MESH_SUFFIXES:
        surface = read_surface(path)
        return {
            "vertices": len(surface.vertices_mm),
            "triangles": len(surface.faces),
            "extent": np.ptp(surface.vertices_mm, axis=0).tolist(),
        }
    if suffix == CASE_SUFFIX:
        case = open_case(path)
        return {
            "anatomy": case.anatomy.name,
            "recording": case.recording.name,
            "methods": [found.method for found in case.reconstructions],
            "has_truth": case.truth is not None,
            **_recording_facts(case.recording),
        }
    if suffix == ".safetensors":
        from cardio_ib_app.files.model_file import open_model

        model = open_model(path)
        return {
            "method": model.method,
            "anatomy": model.subject.name,
            "leads": model.subject.leads.names,
            "beats": model.settings.beats,
            "steps": model.settings.steps,
            "beta": model.settings.beta,
            "held_out_mse": model.held_out_mse,
        }
    return _recording_facts(read_recording(path, rate_hz, unit))


def _recording_facts(recording: Recording) -> dict[str, Any]:
    def per_lead(extreme: np.ufunc) -> list[float | None]:
        values = extreme.reduce(recording.signals_mv, axis=1)
        return [float(value) if np.isfinite(value) else None for value in values]

    return {
        "leads": recording.leads,
        "rate_hz": recording.rate_hz,
        "samples": recording.signals_mv.shape[1],
        "min_mv": per_lead(np.fmin),
        "max_mv": per_lead(np.fmax),
        "warnings": recording.warnings,
    }
