"""The bodies of the training page's jobs, which run in worker threads and touch no widget."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.gui.state.fields import SEEDS, Field
from cardio_ib_app.inverse.methods import METHODS, NETWORKS
from cardio_ib_app.inverse.network import variants
from cardio_ib_app.signals.recording import LeadSet

if TYPE_CHECKING:
    from cardio_ib_app.studies.reports.folder import Contents
    from cardio_ib_app.workflows.models import ListedModel

ANATOMY = Field("Anatomy", "For meshes of your own, first open a case with them.", choices={})
_NETWORKS = {METHODS[name].label: name for name in NETWORKS}
_BEATS, _STEPS = (variants.MIN_BEATS, variants.MAX_BEATS), (variants.MIN_STEPS, 1_000_000)


@dataclass(frozen=True, eq=False)
class TrainingRequest:
    anatomy: Annotated[Anatomy | str, ANATOMY]
    """An anatomy that is open, or a template's name."""
    leads: Annotated[
        LeadSet | str,
        Field("Leads", "A network serves recordings that lack a few of its leads.", choices={}),
    ]
    method: Annotated[
        str,
        Field(
            "Network", "A model of svs replaces the general network.", choices=_NETWORKS, tab="More"
        ),
    ]
    beats: Annotated[
        int, Field("Beats", "How many to simulate and learn from.", limits=_BEATS, step=500)
    ] = variants.DEFAULT_BEATS
    steps: Annotated[
        int,
        Field(
            "Steps", "How many batches of beats to learn from, at most.", limits=_STEPS, step=100
        ),
    ] = variants.DEFAULT_STEPS
    beta: Annotated[
        float | None,
        Field(
            "β",
            "The bottleneck's weight. A deterministic network has none.",
            limits=(0, 1000),
            decimals=5,
            step=0.001,
            tab="More",
        ),
    ] = None
    seed: Annotated[int, Field("Seed", "Fixes all randomness.", limits=SEEDS, tab="More")] = 0


@dataclass(frozen=True, eq=False)
class OpenStudy:
    folder: Path
    contents: "Contents"
    images: tuple[bytes, ...]
    """The contents of each plate's file, which are empty if it cannot be read."""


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
        try:
            images.append((folder / plate.file).read_bytes())
        except OSError:
            images.append(b"")
    return OpenStudy(folder, contents, tuple(images))
