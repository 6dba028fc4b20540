"""A training run's state, kept in the user's cache until the run ends."""

from contextlib import suppress

from safetensors import SafetensorError
from safetensors.numpy import load, save

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.store.cache import cache_path


class CheckpointFile:
    """One that cannot be written or read costs only the steps that it would have saved."""

    def __init__(self, *inputs: object) -> None:
        self._path = cache_path("checkpoints", *inputs).with_suffix(".safetensors")

    def load(self) -> dict[str, Array] | None:
        try:
            return load(self._path.read_bytes())
        except (OSError, SafetensorError):
            return None

    def save(self, arrays: dict[str, Array]) -> None:
        with suppress(InputError), replacing(self._path) as scratch:
            scratch.write_bytes(save(arrays))

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
