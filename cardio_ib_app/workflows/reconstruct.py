"""Reconstructing a case, preparing the method first where that has not been done."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.analysis.caveats import result_warnings
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.device import check_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, map_provisional, portion, silent
from cardio_ib_app.inverse.known_facts import NOTHING_KNOWN, KnownFacts
from cardio_ib_app.inverse.methods import METHODS, default_method, find_method
from cardio_ib_app.inverse.methods.base import AnyMethod, Gives, Method, Prepared
from cardio_ib_app.inverse.methods.fit import Fit
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.simulation.scar import marked_nodes
from cardio_ib_app.workflows.anatomy import read_heart_map, template_anatomy
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.resources import CaseResources

_FIRST_ANSWER_SHARE = 0.06
_SEARCH_SHARE = 0.95


def reconstruct(
    recording: Recording,
    anatomy: Anatomy | None = None,
    *,
    method: str | None = None,
    model: str | Path | None = None,
    preparation: Preparation = AUTOMATIC,
    strength: float | None = None,
    order: int | None = None,
    rhythm: str | None = None,
    pacing_sites_mm: Sequence[float] | Sequence[Sequence[float]] | None = None,
    no_scar: bool = False,
    scar_map: Array | str | Path | None = None,
    scar_array: str | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Case:
    """Reconstructs the heart's activity in one beat of a recording.

    Parameters
    ----------
    recording : Recording
        The ECG, from `read_recording` or `simulate`.
    anatomy : Anatomy, optional
        The heart, torso and electrodes. The default is the `standard` template.
    method : str, optional
        The method's name, as for `--method`. The default is "fit", or "epicardial" for a
        ready-made matrix that takes potentials. A network is first trained if it has no model.
    model : str or Path, optional
        A model file from `train`. The fit uses one only for `trust.percentile`.
    preparation : Preparation
        How the recording is cleaned, and which beat is taken.
    strength : float, optional
        For "epicardial" and "tikhonov", λ in place of the automatic one.
    order : int, optional
        For the same methods, whether λ penalises the solution (0), its gradient (1) or its
        Laplacian (2).
    rhythm : str, optional
        For "fit", the rhythm if it is known, as for `--rhythm`. With pacing sites, a conducted
        rhythm is the one with which the paced wave fuses.
    pacing_sites_mm : array_like, optional
        For "fit", one known pacing site or several, each as x, y and z in the meshes' frame.
    no_scar : bool
        For "fit", whether the heart is known to have no scar.
    scar_map, scar_array : optional
        For "fit", a known scar: a value for each of the heart's vertices, or a mesh file and its
        array's name. Values from 0.5 up are scar.
    device : str
        Where networks are trained: "auto", "cpu" or "cuda".
    progress : callable
        It is called with each `Update`, which may hold a provisional case, and cancels the work
        by raising `Cancelled`.

    Returns
    -------
    Case
        The anatomy, recording and beat, with the reconstruction as its `result`.

    Raises
    ------
    InputError
        If no beat is found, or if the leads, model or settings do not suit the method and anatomy.

    Examples
    --------
    >>> case = cib.reconstruct(cib.read_recording("patient.hea"))
    >>> case = cib.reconstruct(recording, anatomy, method="tikhonov", order=1)
    >>> case = cib.reconstruct(recording, anatomy, pacing_sites_mm=[46, -65, -27], no_scar=True)
    """
    case = make_case(recording, anatomy or template_anatomy(), preparation)
    path = Path(model) if model else None
    known = known_facts(case.anatomy, rhythm, pacing_sites_mm, no_scar, scar_map, scar_array)
    return reconstruct_case(
        case, method, path, device, progress, strength=strength, order=order, known=known
    )


def known_facts(
    anatomy: Anatomy,
    rhythm: str | None,
    pacing_sites_mm: Sequence[float] | Sequence[Sequence[float]] | None,
    no_scar: bool,
    scar_map: Array | str | Path | None,
    scar_array: str | None,
) -> KnownFacts | None:
    """Returns the fit's setting for these arguments of `reconstruct`, or None if there is none."""
    if scar_array and not isinstance(scar_map, str | Path):
        raise InputError(f"The scar array '{scar_array}' has no mesh. Give the scar map's file.")
    facts = KnownFacts(
        rhythm=rhythm,
        pacing_sites_mm=() if pacing_sites_mm is None else _checked_sites(pacing_sites_mm),
        no_scar=no_scar,
        scar_nodes=None if scar_map is None else _scar_nodes(anatomy, scar_map, scar_array),
    )
    return None if facts == NOTHING_KNOWN else facts


def _checked_sites(sites_mm: Sequence[Any]) -> tuple[tuple[float, float, float], ...]:
    try:
        rows_mm = np.atleast_2d(np.asarray_chkfinite(sites_mm, float))
        return tuple((float(x), float(y), float(z)) for x, y, z in rows_mm) if rows_mm.size else ()
    except (TypeError, ValueError):
        raise InputError("Give each pacing site as three numbers: x, y and z in mm.") from None


def _scar_nodes(anatomy: Anatomy, scar_map: Array | str | Path, name: str | None) -> frozenset[int]:
    if isinstance(scar_map, str | Path):
        marked = marked_nodes(anatomy, *read_heart_map(Path(scar_map), name))
    else:
        marked = marked_nodes(anatomy, anatomy.heart.vertices_mm, np.asarray(scar_map))
    if marked.all():
        raise InputError("The scar map marks the whole heart. Only scar may be 0.5 or more.")
    if not marked.any():
        raise InputError(
            "The scar map marks no muscle with 0.5 or more. If there is no scar, say so in its "
            "place (--no-scar)."
        )
    return frozenset(np.flatnonzero(marked).tolist())


def reconstruct_case(
    case: Case,
    method: str | None = None,
    model: Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **settings: Any,
) -> Case:
    """Returns the case with a result by the method of this name, with these settings."""
    chosen = find_method(method or default_method(case.anatomy), **settings)
    check_device(device)
    return apply_method(case, chosen, model, device, progress)


def apply_method(
    case: Case, method: AnyMethod, model: Path | None, device: str, progress: Progress
) -> Case:
    """Returns the case with the method's result. Provisional results are reported as cases."""
    resources, start = CaseResources(case, method, model, device), 0.0
    report = map_provisional(
        progress, lambda found: case.with_reconstruction(replace(found, method=method.name))
    )
    if report is not silent and resources.must_train:
        start = _FIRST_ANSWER_SHARE
        _report_first_answer(case, portion(report, 0, start))
    solving = 1 - _SEARCH_SHARE if Gives.FIRST_ANSWERS in method.gives else 1.0
    prepared = method.prepare(resources, portion(report, start, solving))
    report(Update("Reconstructing", solving))
    found = method.solve(prepared, case.beat, portion(report, solving, 1))
    warnings = (*result_warnings(case.anatomy, case.beat, found), *resources.warnings)
    return case.with_reconstruction(replace(found, warnings=warnings))


def prepare_method(
    case: Case,
    method: Method[Prepared],
    model: Path | None = None,
    device: str = "cpu",
    progress: Progress = silent,
) -> Prepared:
    """Returns what the method needs to solve this case, from the cache if it is there."""
    return method.prepare(CaseResources(case, method, model, device), progress)


def needs_training(case: Case, method: str) -> bool:
    return CaseResources(case, METHODS[method]).must_train


def _report_first_answer(case: Case, progress: Progress) -> None:
    """Reports a quick fit, so that there is something to see while a network trains."""
    setup = prepare_method(case, Fit(), progress=portion(progress, 0, 1 / 3)).setup
    from cardio_ib_app.inverse.fit.solving import first_answer

    first = first_answer(setup, case.beat, portion(progress, 1 / 3, 1))
    progress(Update("Finding a first answer", 1.0, provisional=first))
