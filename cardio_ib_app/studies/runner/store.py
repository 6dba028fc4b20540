"""Beats and networks that a study's tasks share, through the cache of the machine they run on."""

import shutil
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import DTypeLike

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import silent
from cardio_ib_app.files.atomic import check_writable, replacing
from cardio_ib_app.files.store.cache import CachedArrays, cache_path
from cardio_ib_app.files.store.model_file import MODEL_SUFFIX, open_model, save_model
from cardio_ib_app.inverse.network import svs
from cardio_ib_app.inverse.network.model import Model, Training
from cardio_ib_app.synthesis.library import Library, LibrarySpec, simulate_library


def stored_library(spec: LibrarySpec, device: str) -> Library:
    """Maps a library from disk, so that tasks share one copy. The first to ask simulates it."""
    home = cache_path("study-beats", spec)
    folder = home / "library"
    check_writable(home.with_suffix(".lock"))
    with FileLock(home.with_suffix(".lock")):
        if not folder.exists():
            # A task that was stopped may have left gigabytes half written.
            shutil.rmtree(home, ignore_errors=True)
            with replacing(folder) as scratch:
                scratch.mkdir()
                simulate_library(spec, device, silent, partial(_mapped, scratch))
    return Library(*(np.load(folder / f"{name}.npy", "c") for name in ("tmp", "ecg_mv")))


def forget_libraries(specs: Iterable[Hashable]) -> None:
    for folder in {cache_path("study-beats", spec) for spec in set(specs)}:
        shutil.rmtree(folder, ignore_errors=True)


def stored_model(spec: LibrarySpec, settings: Training, device: str) -> Model:
    path = cache_path("study-models", spec, settings).with_suffix(MODEL_SUFFIX)
    with suppress(InputError):
        return open_model(path)
    checkpoint, library = CachedArrays("checkpoints", spec, settings), stored_library(spec, device)
    model = svs.learn(spec, library, settings, device, silent, checkpoint)
    save_model(model, path)
    checkpoint.remove()
    return model


def _mapped(folder: Path, name: str, shape: tuple[int, ...], kind: DTypeLike) -> Array:
    # A mapped file that outgrows its disk kills the process without a word.
    needed_gb = np.prod(shape) * np.dtype(kind).itemsize / 1e9
    if shutil.disk_usage(folder).free / 1e9 < 1.5 * needed_gb:
        raise InputError(
            f"The study needs another {1.5 * needed_gb:.1f} GB for its beats in "
            f"{folder.parents[2]}. Free some space, or set XDG_CACHE_HOME."
        )
    return np.lib.format.open_memmap(folder / f"{name}.npy", "w+", kind, shape)
