"""The models that ship with the application, and those it has trained for this user."""

import uuid
from contextlib import suppress
from importlib import resources
from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.cache import cache_path
from cardio_ib_app.files.model_file import MODEL_SUFFIX, open_model, save_model
from cardio_ib_app.inverse.model import Model, Subject, Training


def find_model(subject: Subject, settings: Training) -> Model | None:
    shipped = Path(str(resources.files("cardio_ib_app.resources")))
    candidates = [
        *sorted(shipped.glob(f"*-{settings.network}{MODEL_SUFFIX}")),
        *sorted(_folder(subject, settings).glob(f"*{MODEL_SUFFIX}")),
    ]
    for path in candidates:
        # A damaged entry costs only a new training.
        with suppress(InputError):
            model = open_model(path)
            if model.subject.mismatch(subject) is None:
                return model
    return None


def keep_model(model: Model) -> None:
    folder = _folder(model.subject, model.settings)
    save_model(model, folder / f"{uuid.uuid4().hex}{MODEL_SUFFIX}")


def _folder(subject: Subject, settings: Training) -> Path:
    """Shared by all anatomies with as many electrodes; the files say whose they are."""
    return cache_path("models", settings, len(subject.electrodes_mm))
