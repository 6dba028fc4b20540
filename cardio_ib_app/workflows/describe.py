"""What a file holds."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.anatomy.meshes import MESH_SUFFIXES, read_surface
from cardio_ib_app.files.anatomy.transfer import TRANSFER_SUFFIXES, read_transfer
from cardio_ib_app.files.ecg.recordings import survey_recording
from cardio_ib_app.files.matlab import matlab_shapes, read_matlab, walk_variables
from cardio_ib_app.files.numpy_files import read_numpy
from cardio_ib_app.files.store.case_file import CASE_SUFFIX, open_case
from cardio_ib_app.files.tables import TABLE_SUFFIXES, read_table
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.workflows.case_folders import TRANSFER_WORDS

_HEAD_BYTES = 200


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
        from cardio_ib_app.files.store.model_file import open_model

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
    # Whoever gives a rate or a variable knows that the file holds an ECG.
    is_ecg = options.get("rate_hz") or options.get("variable")
    if suffix in TRANSFER_SUFFIXES and _is_transfer(path, by_name=not is_ecg):
        return _transfer_facts(path)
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
        "recording": survey.name,
        "leads": survey.leads,
        "rate_hz": survey.rate_hz,
        "samples": survey.sample_count,
        "min_mv": _with_nulls(survey.min_mv),
        "max_mv": _with_nulls(survey.max_mv),
        "bad_leads": survey.bad_leads,
        "warnings": survey.warnings,
    }


def _is_transfer(path: Path, by_name: bool) -> bool:
    """By the mark in the files that we write, or by its own name or a variable's."""
    require_file(path)
    names: list[str] = []
    # A damaged file is left to its reader, which says what is wrong.
    with suppress(InputError, OSError, BadZipFile):
        if path.suffix.lower() == ".mat":
            names = list(matlab_shapes(path))
        elif path.suffix.lower() == ".npz":
            with ZipFile(path) as archive:
                names = archive.namelist()
        else:
            with path.open("rb") as file:
                names = [file.readline(_HEAD_BYTES).decode("latin-1").partition(":")[0]]
    if any("transfer_kind" in name for name in names):
        return True
    names = [path.stem] if path.suffix.lower() in TABLE_SUFFIXES else [path.stem, *names]
    return by_name and any(word in name.lower() for name in names for word in TRANSFER_WORDS)


def _transfer_facts(path: Path) -> dict[str, Any]:
    """With no heart to go by, its vertices are taken to outnumber the leads."""
    counts: tuple[int, ...]
    if path.suffix.lower() in TABLE_SUFFIXES:
        table = read_table(path, numbered_header=True)
        rows = len(table.lines)
        # The first column may hold the leads' names.
        counts = (rows,) if rows > table.width else (table.width, table.width - 1)
    else:
        held = read_matlab(path) if path.suffix.lower() == ".mat" else read_numpy(path)
        shapes = [getattr(value, "shape", ()) for _, value in walk_variables(held)]
        counts = (max(max((it for it in shapes if len(it) == 2), key=np.prod, default=(0,))),)
    kind: str | None = None
    try:
        transfer, _ = read_transfer(path, counts)
        kind = transfer.kind
    except InputError as error:
        if error.option != "transfer-kind":
            raise
        transfer, _ = read_transfer(path, counts, error.choices[0])
    return {
        "format": "transfer matrix",
        "kind": kind,
        "leads": transfer.leads,
        "vertices": transfer.matrix.shape[1],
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
