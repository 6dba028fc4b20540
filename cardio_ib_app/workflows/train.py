"""Training a model into a file."""

from pathlib import Path

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.device import choose_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.model_file import save_model
from cardio_ib_app.inverse.methods import DEFAULT_METHOD, find_method
from cardio_ib_app.inverse.model import Training
from cardio_ib_app.signals.leads import named_lead_set


def train(
    anatomy: Anatomy,
    out: str | Path,
    *,
    method: str = DEFAULT_METHOD,
    leads: str | None = None,
    beta: float | None = None,
    beats: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> None:
    """Simulates beats and trains on them. `leads` is "vest" (the default) or "12-lead"."""
    chosen = find_method(method)
    if not chosen.learned:
        raise InputError(f"{method} needs no training. Use it directly, or train {DEFAULT_METHOD}.")
    lead_set = named_lead_set(anatomy.electrodes, leads)
    settings = Training(
        beats=Training.beats if beats is None else beats,
        steps=Training.steps if steps is None else steps,
        beta=Training.beta if beta is None else beta,
        seed=seed,
    )
    check_writable(Path(out))
    model = chosen.module.prepare(anatomy, lead_set, settings, choose_device(device), progress)
    save_model(model, Path(out))
