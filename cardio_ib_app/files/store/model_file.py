"""A trained model as one safetensors file."""

import hashlib
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import save

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.store.archive import put_together, take_apart
from cardio_ib_app.inverse.network.model import Model

MODEL_SUFFIX = ".safetensors"
_VERSION = 1


def save_model(model: Model, path: Path) -> None:
    text, arrays = take_apart(model)
    metadata = {"cardio_ib_model": str(_VERSION), "model": text, "sha256": _checksum(text, arrays)}
    with replacing(path) as scratch:
        scratch.write_bytes(save(arrays, metadata))


def open_model(path: Path) -> Model:
    require_file(path)
    problem = f"{path.name} is damaged, or is not a CardioIB model"
    with explained(problem, "Train the model again", str(path)):
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            version = int(metadata["cardio_ib_model"])
            if version > _VERSION:
                raise InputError(
                    f"{path.name} was saved by a newer CardioIB, in model format {version}; this "
                    f"one reads up to {_VERSION}. Update CardioIB to use it."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["sha256"] != _checksum(metadata["model"], arrays):
            raise ValueError("the checksum does not match")
        return put_together(Model, metadata["model"], arrays)


def _checksum(text: str, arrays: dict[str, Array]) -> str:
    """Damage to the weights would otherwise go unseen, and give wrong results."""
    hashed = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        hashed.update(arrays[name].tobytes())
    return hashed.hexdigest()
