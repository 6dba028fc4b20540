"""A trained model as one safetensors file."""

import hashlib
import json
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import save

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.store.archive import Schema, take_apart
from cardio_ib_app.inverse.network.curves import Curves
from cardio_ib_app.inverse.network.model import Calibration, EcgSample, Model, Subject, Training
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.synthesis.recipe import DistanceBand, Recipe

MODEL_SUFFIX = ".safetensors"
_VERSION = 1
_KEYS: dict[type, str] = {
    Model: """method subject settings physics_version frames_ms lead_modes mode_sizes weights
        code_mean code_covariance ecgs held_out_mse calibration curves""",
    Subject: """name nodes_mm electrodes_mm skin_mm2 lung_count leads ventricle_corrections
        matrix_sketch""",
    LeadSet: "names weights unipolar",
    Training: "network beats steps batch_size learning_rate beta seed recipe scar_by_signature",
    Recipe: """paced_share block_share scar_share resting_share scar_irregularity scar_radius_mm
        velocities_m_per_s endocardial_m_per_s paced_speed conducted_speed recovery_speed
        heart_shift_mm heart_turn_deg electrode_shift_mm upright_turn_deg origins scar_centres
        noise_db cut_off_share drifts lead_loss_share sharp_share""",
    DistanceBand: "centre_mm nearest_mm farthest_mm",
    EcgSample: "frames_ms training held_out",
    Calibration: "activation origin",
    Curves: "steps loss held_out_mse",
}
_SCHEMA = Schema(_KEYS)


def save_model(model: Model, path: Path) -> None:
    text, arrays = take_apart(_SCHEMA.unstructure(model))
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
        return _SCHEMA.structure(json.loads(metadata["model"]), arrays, Model)


def _checksum(text: str, arrays: dict[str, Array]) -> str:
    """Hashes the file's content, since damaged weights would give wrong results unnoticed."""
    hashed = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        hashed.update(arrays[name].tobytes())
    return hashed.hexdigest()
