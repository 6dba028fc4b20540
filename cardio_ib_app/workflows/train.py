"""Training a model, into a file or the cache."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, WarningUpdate, notify, silent
from cardio_ib_app.core.workers import run_in_process
from cardio_ib_app.files.export.outputs import Output
from cardio_ib_app.files.store.cache import CachedArrays, digest
from cardio_ib_app.files.store.model_cache import new_cached_path
from cardio_ib_app.files.store.model_file import save_model
from cardio_ib_app.inverse.methods import DEFAULT_NETWORK, find_method
from cardio_ib_app.inverse.network.model import Model, Subject, Training
from cardio_ib_app.signals.leads import default_lead_sets, named_lead_set
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.synthesis.recipe import Recipe

STARTING = "Starting the training"
DIED = (
    "The training stopped, perhaps for lack of memory. Start it again to go on from its last "
    "checkpoint, or train on fewer beats."
)

# Errors of geometry take seconds to model, and fewer beats than this cannot teach them.
_LEAST_BEATS_FOR_GEOMETRY = 128
_EXACT_GEOMETRY = Recipe(heart_shift_mm=0.0, heart_turn_deg=0.0, electrode_shift_mm=0.0)


def train(
    anatomy: Anatomy,
    out: str | Path | None = None,
    *,
    method: str = DEFAULT_NETWORK,
    leads: str | LeadSet | None = None,
    beta: float | None = None,
    beats: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Path:
    """Trains a network on beats that are simulated in an anatomy.

    Parameters
    ----------
    anatomy : Anatomy
        The heart, torso and electrodes.
    out : str or Path, optional
        The model file to write. By default it goes into the cache, where later runs find it.
    method : str
        The network: "svs", "svs-l", "svs-deterministic" or "svs-l-deterministic".
    leads : str, optional
        Either "vest" or "12-lead". The default is the vest, if there is one.
    beta : float, optional
        β, the weight of a stochastic network's information bottleneck.
    beats, steps : int, optional
        How many beats to simulate, and how many batches to train on.
    seed : int
        The seed of the beats and of the first weights.
    device : str
        Either "auto", "cpu" or "cuda".
    overwrite : bool
        Whether to replace a file at `out` that did not come from the same training.
    progress : callable
        It is called with each `Update`, and cancels the training by raising any exception.

    Returns
    -------
    Path
        The model's file.

    Raises
    ------
    InputError
        If a setting is out of range, the training diverges, or the file may not be replaced.

    Examples
    --------
    >>> model = cib.train(anatomy, "patient.safetensors", leads="12-lead")
    >>> case = cib.reconstruct(recording, anatomy, method="svs", model=model)
    """
    settings = _settings(method, beta, beats, steps, seed)
    if isinstance(leads, LeadSet):
        lead_set = leads_to_train(anatomy, leads)
    else:
        lead_set = named_lead_set(anatomy.electrodes, leads)
    path = Path(out or new_cached_path(Subject.of(anatomy, lead_set), settings.network))
    source = digest("train", anatomy, lead_set, settings)
    output = Output.of_file(path, source, overwrite or out is None)
    output.check()
    model = train_model(anatomy, lead_set, settings, device, progress, partial(notify, progress))
    with output.writing() as staged:
        save_model(model, staged / path.name)
    return path


def train_model(
    anatomy: Anatomy,
    leads: LeadSet,
    settings: Training,
    device: str,
    progress: Progress,
    warn: Callable[[str], None],
) -> Model:
    """Trains a model, going on from where the same training was cancelled or killed, if it was.

    A training that is watched from another thread gets a process of its own. Importing, compiling
    and solving the torso each take seconds, in which a thread could not be cancelled.
    """
    work = partial(_train, anatomy, leads, settings, device)

    def report(update: Update) -> None:
        if isinstance(update, WarningUpdate):
            warn(update.stage)
        else:
            progress(update)

    if progress is not silent and threading.current_thread() is not threading.main_thread():
        return run_in_process(work, report, STARTING, DIED)
    return work(report)


def _train(
    anatomy: Anatomy, leads: LeadSet, settings: Training, device: str, progress: Progress
) -> Model:
    progress(Update(STARTING, 0.0))
    from cardio_ib_app.inverse.network import svs

    # After a fault of the GPU, the CPU goes on from this checkpoint.
    checkpoint = CachedArrays("checkpoints", Subject.of(anatomy, leads), settings)
    work = partial(svs.train, anatomy, leads, settings, progress=progress, checkpoint=checkpoint)
    model = on_device(device, work, partial(notify, progress))
    checkpoint.remove()
    return model


def leads_to_train(anatomy: Anatomy, recorded: LeadSet) -> LeadSet:
    """Returns the whole vest or all 12 leads if few are missing, so that a model serves again."""
    wanted = Subject.of(anatomy, recorded)
    for whole in default_lead_sets(anatomy.electrodes).values():
        if Subject.of(anatomy, whole).mismatch(wanted) is None:
            return whole
    return recorded


def _settings(
    method: str, beta: float | None, beats: int | None, steps: int | None, seed: int
) -> Training:
    if (network := find_method(method).network) is None:
        raise InputError(
            f"{method} needs no training. Use it directly, or train {DEFAULT_NETWORK}."
        )
    if beta is not None and not Training(network).variant.stochastic:
        raise InputError(f"{method} has no bottleneck, and so no β. Leave β out.")
    settings = Training(
        network=network,
        beats=Training.beats if beats is None else beats,
        steps=Training.steps if steps is None else steps,
        beta=Training.beta if beta is None else beta,
        seed=seed,
    )
    is_tiny = settings.beats < _LEAST_BEATS_FOR_GEOMETRY
    return replace(settings, recipe=_EXACT_GEOMETRY) if is_tiny else settings
