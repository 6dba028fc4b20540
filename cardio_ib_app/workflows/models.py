"""The cached models: adding to them, and listing, exporting and deleting them."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.core.progress import Progress, Update, portion, silent
from cardio_ib_app.core.workers import run_in_process
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.store.model_cache import cached_models, candidates, serves_unasked
from cardio_ib_app.files.store.model_file import open_model
from cardio_ib_app.inverse.network.curves import Curves
from cardio_ib_app.inverse.network.model import Subject, Training
from cardio_ib_app.workflows.anatomy import template_anatomy
from cardio_ib_app.workflows.train import DIED, STARTING, train

_TEMPLATE_SHARE = 0.01


@dataclass(frozen=True)
class ModelFacts:
    """What a model's file says, without its weights."""

    settings: Training
    anatomy: str
    lead_count: int
    is_vest: bool
    held_out_mse: float
    curves: Curves | None
    warnings: tuple[str, ...]
    mismatch: str | None
    """This says why it cannot serve the case. It is None if it can, or if there is no case."""


@dataclass(frozen=True)
class ListedModel:
    path: Path
    place: str
    """This is either "cache" or "file"."""
    written: datetime
    size_bytes: int
    facts: ModelFacts | None
    """This is None if the file is damaged."""
    is_default: bool
    """This is true if its method takes it for the case when no model is given."""


def train_in_process(
    anatomy: Anatomy | str, out: Path | None, progress: Progress, **options: Any
) -> Path:
    """Runs `train` in a process, for a window. `anatomy` may be a template's name."""
    return run_in_process(partial(_train, anatomy, out, options), progress, STARTING, DIED)


def list_models(
    case: Case | None = None, files: tuple[Path, ...] = (), progress: Progress = silent
) -> list[ListedModel]:
    """Lists these `files`, and then the cached models from the newest."""
    places = dict.fromkeys(files, "file") | dict.fromkeys(cached_models(), "cache")
    subject = None if case is None else Subject.of(case.anatomy, case.beat.leads)
    facts = {}
    for done, path in enumerate(places):
        progress(Update("Reading the models", done / len(places)))
        facts[path] = _read_facts(path, subject)
    serving = {
        path: own.settings
        for path, own in facts.items()
        if own and not own.mismatch and places[path] == "cache" and serves_unasked(own.settings)
    }
    defaults = subject and [
        min(
            (path for path in candidates(subject, network) if path in serving),
            key=lambda path: serving[path].is_short,
            default=None,
        )
        for network in {settings.network for settings in serving.values()}
    ]
    listed = []
    for path, place in places.items():
        with suppress(OSError):
            status, is_default = path.stat(), path in (defaults or ())
            written = datetime.fromtimestamp(status.st_mtime)
            listed.append(
                ListedModel(path, place, written, status.st_size, facts[path], is_default)
            )
    return listed


def export_model(source: Path, target: Path) -> None:
    require_file(source)
    with replacing(target) as scratch:
        shutil.copyfile(source, scratch)


def delete_model(path: Path) -> None:
    """Deletes a cached model. A file of the user's is refused."""
    if path.exists() and path not in cached_models():
        raise InputError(f"{path.name} is not in the cache, and only cached models can be deleted.")
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} could not be deleted: {error.strerror}. Check its folder's permissions."
        ) from error


def _train(
    anatomy: Anatomy | str, out: Path | None, options: dict[str, Any], progress: Progress
) -> Path:
    if isinstance(anatomy, str):
        anatomy = template_anatomy(anatomy, progress=portion(progress, 0, _TEMPLATE_SHARE))
    return train(
        anatomy, out, **options, overwrite=True, progress=portion(progress, _TEMPLATE_SHARE, 1)
    )


def _read_facts(path: Path, subject: Subject | None) -> ModelFacts | None:
    try:
        model = open_model(path)
    except InputError:
        return None
    own = model.subject
    return ModelFacts(
        model.settings,
        own.name,
        len(own.leads.names),
        own.leads.unipolar,
        model.held_out_mse,
        model.curves,
        tuple(model.warnings),
        None if subject is None else own.mismatch(subject),
    )
