"""The models that have been trained for this user."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.store.cache import cache_path
from cardio_ib_app.files.store.model_file import MODEL_SUFFIX, open_model, save_model
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.network.model import Model, Subject, Training


def find_model(subject: Subject, network: str) -> Model | None:
    """Returns the user's newest model that serves, and a short one only if nothing else would."""
    short = None
    for path in candidates(subject, network):
        # A damaged entry costs only a new training.
        with suppress(InputError):
            model = open_model(path)
            if model.subject.mismatch(subject) is None and serves_unasked(model.settings):
                if not model.settings.is_short:
                    return model
                short = short or model
    return short


def serves_unasked(settings: Training) -> bool:
    """Returns False for a short training of svs, which must not displace the general network."""
    return not settings.is_short or METHODS[settings.network].needs_training


def candidates(subject: Subject, network: str) -> list[Path]:
    """Returns the files that may serve, in the order in which they are tried."""
    return _newest_first(_folder(subject, network).glob(f"*{MODEL_SUFFIX}"))


def cached_models() -> list[Path]:
    """Lists the user's models, with those of earlier versions, which nothing else would remove."""
    return _newest_first(cache_path("models").parent.glob(f"*/*{MODEL_SUFFIX}"))


def new_cached_path(subject: Subject, network: str) -> Path:
    return _folder(subject, network) / f"{uuid.uuid4().hex}{MODEL_SUFFIX}"


def keep_model(model: Model) -> Path:
    path = new_cached_path(model.subject, model.method)
    save_model(model, path)
    return path


def _folder(subject: Subject, network: str) -> Path:
    """Returns a folder that anatomies with as many electrodes share. Each file says whose it is.

    New default settings, like new physics, make a new folder.
    """
    return cache_path("models", Training(network), len(subject.electrodes_mm))


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    written = {}
    for path in paths:
        # Another window may just have deleted it.
        with suppress(OSError):
            written[path] = path.stat().st_mtime_ns
    return sorted(written, key=written.__getitem__, reverse=True)
