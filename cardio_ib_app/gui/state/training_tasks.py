"""The bodies of this page's jobs. They run in worker threads and touch nothing of the window."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.signals.recording import LeadSet

if TYPE_CHECKING:
    from cardio_ib_app.studies.reports.folder import Contents
    from cardio_ib_app.workflows.models import ListedModel


@dataclass(frozen=True, eq=False)
class TrainingRequest:
    anatomy: Anatomy | str
    """One that is open, or a template's name."""
    method: str
    leads: LeadSet | str
    beta: float | None
    beats: int
    steps: int
    seed: int


@dataclass(frozen=True, eq=False)
class OpenStudy:
    folder: Path
    contents: "Contents"
    images: tuple[QImage, ...]
    """One for each plate; null if its file is damaged."""


def train(request: TrainingRequest, out: Path | None, device: str, progress: Progress) -> Path:
    from cardio_ib_app.workflows.models import train_in_process

    return train_in_process(**vars(request), out=out, device=device, progress=progress)


def list_models(
    case: Case | None, files: tuple[Path, ...], progress: Progress
) -> list["ListedModel"]:
    from cardio_ib_app.workflows.models import list_models

    return list_models(case, files, progress)


def export_model(source: Path, target: Path, progress: Progress) -> None:
    from cardio_ib_app.workflows.models import export_model

    export_model(source, target)


def delete_model(path: Path, progress: Progress) -> None:
    from cardio_ib_app.workflows.models import delete_model

    delete_model(path)


def open_study(folder: Path, progress: Progress) -> OpenStudy:
    from cardio_ib_app.studies.reports.folder import read_study

    contents, images = read_study(folder), []
    for done, plate in enumerate(contents.plates):
        progress(Update("Reading the plots", done / len(contents.plates)))
        images.append(QImage(str(folder / plate.file)))
    return OpenStudy(folder, contents, tuple(images))
