"""Training a model into a file."""

from pathlib import Path

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.device import choose_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.checkpoint import CheckpointFile
from cardio_ib_app.files.model_file import save_model
from cardio_ib_app.inverse.methods import DEFAULT_NETWORK, find_method
from cardio_ib_app.inverse.model import Model, Subject, Training
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.signals.recording import LeadSet


def train(
    anatomy: Anatomy,
    out: str | Path,
    *,
    method: str = DEFAULT_NETWORK,
    leads: str | None = None,
    beta: float | None = None,
    beats: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> None:
    """Simulates beats and trains on them. `leads` is "vest" (the default) or "12-lead"."""
    if (network := find_method(method).network) is None:
        raise InputError(
            f"{method} needs no training. Use it directly, or train {DEFAULT_NETWORK}."
        )
    if beta is not None and not Training(network).variant.stochastic:
        raise InputError(f"{method} has no bottleneck, and so no β. Leave β out.")
    lead_set = named_lead_set(anatomy.electrodes, leads)
    settings = Training(
        network=network,
        beats=Training.beats if beats is None else beats,
        steps=Training.steps if steps is None else steps,
        beta=Training.beta if beta is None else beta,
        seed=seed,
    )
    check_writable(Path(out))
    save_model(train_model(anatomy, lead_set, settings, device, progress), Path(out))


def train_model(
    anatomy: Anatomy, leads: LeadSet, settings: Training, device: str, progress: Progress
) -> Model:
    """Goes on from where the same training was cancelled or killed, if it was."""
    from cardio_ib_app.inverse import svs

    checkpoint = CheckpointFile(Subject.of(anatomy, leads), settings)
    model = svs.prepare(anatomy, leads, settings, choose_device(device), progress, checkpoint)
    checkpoint.remove()
    return model
