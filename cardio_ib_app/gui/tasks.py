"""The bodies of the window's jobs. They run in worker threads and touch nothing of the window.

Each imports its workflow itself, so that the window opens without numba, torch or VTK.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress, Update, portion
from cardio_ib_app.gui.requests import AnatomyFiles, BeatRequest, CaseRequest
from cardio_ib_app.inverse.methods import METHODS

if TYPE_CHECKING:
    from cardio_ib_app.render.display import Display
    from cardio_ib_app.workflows.assess_model import BeatComparison


@dataclass(frozen=True, eq=False)
class OpenCase:
    """A case, ready to draw."""

    case: Case
    displays: tuple["Display", ...]
    """One for each result, the default first; or one of the recording alone."""
    untrained: frozenset[str]
    """The methods that would have to train first."""


def ready(case: Case, progress: Progress) -> OpenCase:
    progress(Update("Preparing the views", 0.95))
    from cardio_ib_app.render.display import make_display

    results: list[Reconstruction | Truth] = [*reversed(case.reconstructions)]
    if case.truth is not None:
        results.append(case.truth)
    displays = [make_display(case, result) for result in results] or [make_display(case, None)]
    return OpenCase(case, tuple(displays), _untrained(case))


def _untrained(case: Case) -> frozenset[str]:
    done = {reconstruction.method for reconstruction in case.reconstructions}
    doubtful = [name for name, method in METHODS.items() if method.learned and name not in done]
    if not doubtful:
        return frozenset()
    from cardio_ib_app.workflows.reconstruct import needs_training

    return frozenset(name for name in doubtful if needs_training(case, name))


def open_saved(path: Path | None, progress: Progress) -> OpenCase:
    """A case file, or else the example."""
    from cardio_ib_app.files.case_file import open_case
    from cardio_ib_app.workflows.cases import open_example

    return ready(open_example() if path is None else open_case(path), progress)


def open_new(request: CaseRequest, progress: Progress) -> OpenCase:
    from cardio_ib_app.files.recordings import read_recording
    from cardio_ib_app.signals.preparation import Preparation
    from cardio_ib_app.workflows.cases import make_case

    # The ECG first: it is quick, and may need a question answered.
    recording = request.recording
    if isinstance(recording, Path):
        progress(Update("Reading the ECG", 0.0))
        recording = read_recording(recording, request.rate_hz, request.unit)
    anatomy = _anatomy(request.anatomy, request.mesh_unit, portion(progress, 0.1, 0.8))
    progress(Update("Finding the beat", 0.8))
    return ready(make_case(recording, anatomy, Preparation(request.window_ms)), progress)


def _anatomy(
    source: Anatomy | AnatomyFiles | str, mesh_unit: str | None, progress: Progress
) -> Anatomy:
    if isinstance(source, Anatomy):
        return source
    from cardio_ib_app.workflows.anatomy import read_anatomy, template_anatomy

    if isinstance(source, str):
        return template_anatomy(source, progress=progress)
    return read_anatomy(source.heart, source.torso, source.electrodes, mesh_unit, progress=progress)


def reconstruct(
    case: Case, method: str, model: Path | None, device: str, progress: Progress
) -> OpenCase:
    from cardio_ib_app.workflows.reconstruct import reconstruct_case

    return ready(reconstruct_case(case, method, model, device, progress=progress), progress)


def simulate(
    source: Anatomy | str, request: BeatRequest, device: str, progress: Progress
) -> OpenCase:
    from cardio_ib_app.anatomy.segments import segment_centre_mm
    from cardio_ib_app.workflows.simulate import simulate

    anatomy = _anatomy(source, None, portion(progress, 0.0, 0.2))
    sites_mm = [segment_centre_mm(anatomy, segment).tolist() for segment in request.paced_segments]
    scar = None
    if request.scar_segment is not None:
        scar = (*segment_centre_mm(anatomy, request.scar_segment), request.scar_radius_mm)
    case = simulate(
        anatomy,
        sites_mm or None,
        scar,
        request.scar_kind,
        rhythm=request.rhythm,
        delays_ms=request.delays_ms or None,
        scar_depth=request.scar_depth,
        scar_irregularity=request.scar_irregularity,
        snr_db=request.snr_db,
        device=device,
        progress=portion(progress, 0.2, 0.95),
    )
    return ready(case, progress)


def train(case: Case, path: Path, method: str, device: str, progress: Progress) -> None:
    from cardio_ib_app.workflows.train import train

    leads = "vest" if case.beat.leads.unipolar else "12-lead"
    train(case.anatomy, path, method=method, leads=leads, device=device, progress=progress)


def assess(
    case: Case, method: str, model: Path | None, device: str, progress: Progress
) -> "BeatComparison":
    from cardio_ib_app.workflows.assess_model import assess_model

    return assess_model(case, method, model, device, progress)


def save(case: Case, path: Path, progress: Progress) -> None:
    from cardio_ib_app.files.case_file import save_case

    save_case(case, path)


def export(display: "Display", path: Path, time_ms: float, progress: Progress) -> None:
    from cardio_ib_app.workflows.export import export_in_process

    shown = (display.result,) if isinstance(display.result, Reconstruction) else ()
    export_in_process(replace(display.case, reconstructions=shown), path, time_ms, progress)
