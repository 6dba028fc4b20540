"""What a file holds."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.case_file import CASE_SUFFIX, open_case
from cardio_ib_app.files.meshes import MESH_SUFFIXES, read_surface
from cardio_ib_app.files.recordings import survey_recording
from cardio_ib_app.signals.recording import Recording


def describe(path: Path, **options: Any) -> dict[str, Any]:
    """The options are `read_recording`'s. Without a window, an ECG's facts cover its whole file."""
    suffix = path.suffix.lower()
    if suffix in MESH_SUFFIXES:
        return _mesh_facts(path)
    if suffix == CASE_SUFFIX:
        case = open_case(path)
        return {
            "anatomy": case.anatomy.name,
            "recording": case.recording.name,
            "methods": [found.method for found in case.reconstructions],
            "has_truth": case.truth is not None or case.measured is not None,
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
    try:
        survey = survey_recording(path, **options)
    except InputError as error:
        # A MATLAB file may hold a mesh instead. If it holds neither, the ECG's fault is told.
        if suffix == ".mat" and error.option is None:
            with suppress(InputError):
                return _mesh_facts(path)
        raise
    return {
        "format": survey.format_name,
        "leads": survey.leads,
        "rate_hz": survey.rate_hz,
        "samples": survey.sample_count,
        "min_mv": _with_nulls(survey.min_mv),
        "max_mv": _with_nulls(survey.max_mv),
        "bad_leads": survey.bad_leads,
        "warnings": survey.warnings,
    }


def _mesh_facts(path: Path) -> dict[str, Any]:
    surface = read_surface(path)
    return {
        "vertices": len(surface.vertices_mm),
        "triangles": len(surface.faces),
        "extent": np.ptp(surface.vertices_mm, axis=0).tolist(),
    }


def _recording_facts(recording: Recording) -> dict[str, Any]:
    return {
        "leads": recording.leads,
        "rate_hz": recording.rate_hz,
        "samples": recording.signals_mv.shape[1],
        "min_mv": _with_nulls(np.fmin.reduce(recording.signals_mv, axis=1)),
        "max_mv": _with_nulls(np.fmax.reduce(recording.signals_mv, axis=1)),
        "bad_leads": recording.bad_leads,
        "warnings": recording.warnings,
    }


def _with_nulls(values: Array) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]
