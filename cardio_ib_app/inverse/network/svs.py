"""Training a network on beats simulated in an anatomy, and applying it to an ECG."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch
from scipy.spatial import KDTree
from torch.distributions import Normal

from cardio_ib_app.analysis.results import Estimate, Truth
from cardio_ib_app.anatomy.model import Anatomy, Grid
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, portion
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.inverse.frames import fields_at
from cardio_ib_app.inverse.lead_modes import LeadModes
from cardio_ib_app.inverse.network.architecture import Svs
from cardio_ib_app.inverse.network.curves import TrainingUpdate
from cardio_ib_app.inverse.network.examples import Examples, Overlays
from cardio_ib_app.inverse.network.input import read_beat
from cardio_ib_app.inverse.network.model import Model, Subject, Training
from cardio_ib_app.inverse.network.signatures import Signatures
from cardio_ib_app.inverse.network.training import fit
from cardio_ib_app.inverse.network.training_state import Checkpoint
from cardio_ib_app.inverse.network.uncertainty import UNCALIBRATED, calibrate, decode
from cardio_ib_app.inverse.novelty import sample_ecgs
from cardio_ib_app.signals.recording import Beat, LeadSet
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS, varied_transfers
from cardio_ib_app.synthesis.library import VALIDATION_BEATS, Library, LibrarySpec, simulate_library
from cardio_ib_app.synthesis.recipe import PHYSICS_VERSION, draw_patch

_CODED_BEATS = 1024
_LEAD_LOSSES = 64
_SIMULATION_SHARE = 0.3
_FITTING_SHARE = 0.93
_LEAST_CALIBRATION_BEATS = 8
_CALIBRATION_MS = np.arange(FRAMES_MS[0], FRAMES_MS[-1], 4.0)


def train(
    anatomy: Anatomy,
    leads: LeadSet,
    settings: Training,
    device: str,
    progress: Progress,
    checkpoint: Checkpoint | None = None,
) -> Model:
    """Simulates a library of beats, and trains a network on it."""
    progress(Update("Modelling the torso", 0.0))
    spec = LibrarySpec.for_training(anatomy, leads, settings.recipe, settings.beats, settings.seed)
    library = simulate_library(spec, device, portion(progress, 0, _SIMULATION_SHARE))
    progress(Update("Preparing the examples", _SIMULATION_SHARE))
    return learn(
        spec, library, settings, device, portion(progress, _SIMULATION_SHARE, 1), checkpoint
    )


def learn(
    spec: LibrarySpec,
    library: Library,
    settings: Training,
    device: str,
    progress: Progress,
    checkpoint: Checkpoint | None = None,
) -> Model:
    """Trains a network on a library that has been simulated already."""
    grid, modes = spec.anatomy.grid, LeadModes.of(library.ecg_mv[VALIDATION_BEATS:])
    arrays = (
        modes.scores(library.ecg_mv),
        library.tmp,
        modes.sizes,
        modes.losses(spec.leads, _LEAD_LOSSES),
    )
    scores, tmp, sizes, losses = map(torch.from_numpy, arrays)
    examples = Examples(scores, tmp, sizes, spec.recipe, losses)
    validation, training = examples[:VALIDATION_BEATS], examples[VALIDATION_BEATS:]
    overlays = _overlays(spec, modes)
    signatures = _signatures(spec, modes, training) if settings.scar_by_signature else None
    network, error, curves = fit(
        training,
        validation,
        overlays,
        signatures,
        grid.positions_mm,
        settings,
        device,
        portion(progress, 0, _FITTING_SHARE),
        checkpoint,
    )

    def answers() -> Iterator[tuple[Estimate, Truth]]:
        # All the validation beats would take longer than a small training itself.
        count = min(max(settings.beats // 16, _LEAST_CALIBRATION_BEATS), VALIDATION_BEATS)
        report = portion(progress, _FITTING_SHARE, 1)
        for done, answer in enumerate(_answers(network, grid, validation[:count])):
            report(TrainingUpdate("Calibrating the uncertainty", done / count, curves=curves))
            yield answer

    with torch.no_grad():
        codes = network.encoder(*training[:_CODED_BEATS].whole_input()).mean.double().numpy()
    return Model(
        method=settings.network,
        subject=Subject.of(spec.anatomy, spec.leads),
        settings=settings,
        physics_version=PHYSICS_VERSION,
        frames_ms=FRAMES_MS,
        lead_modes=modes.maps,
        mode_sizes=modes.sizes,
        weights={name: value.half().numpy() for name, value in network.state_dict().items()},
        code_mean=codes.mean(axis=0),
        code_covariance=np.cov(codes.T),
        ecgs=sample_ecgs(library.ecg_mv, modes, spec.recipe),
        held_out_mse=error,
        calibration=calibrate(grid, answers()) if settings.variant.stochastic else None,
        curves=curves,
    )


def estimate(
    model: Model, anatomy: Anatomy, beat: Beat, time_ms: Array, device: str = "cpu"
) -> Estimate:
    frames_ms = beat.qrs_onset_ms + model.frames_ms
    # cuDNN would round an LSTM's products to TF32's ten bits, and so differ from the CPU.
    with torch.backends.cudnn.flags(enabled=False):
        network = network_on(model, anatomy.grid, device)
        latent = encode(model, network, beat, device)
        return decode(network.decoder, latent, anatomy.grid, frames_ms, time_ms, model.calibration)


@torch.no_grad()
def encode(model: Model, network: Svs, beat: Beat, device: str = "cpu") -> Normal:
    modes = LeadModes(model.lead_modes[model.subject.rows(beat.leads.names)], model.mode_sizes)
    return network.encoder(*(part.to(device) for part in read_beat(modes, model.frames_ms, beat)))


@lru_cache(maxsize=2)
def network_on(model: Model, grid: Grid, device: str = "cpu") -> Svs:
    """Builds the network for a grid, whose nodes may differ a little from those of its training."""
    nearest = KDTree(model.subject.nodes_mm).query(grid.positions_mm)[1]
    kind = model.settings.variant.last_code, model.settings.scar_by_signature
    with torch.device("meta"):
        network = Svs(len(model.mode_sizes), len(model.frames_ms), grid.node_count, *kind)
    weights = {
        name: torch.tensor(value[nearest] if Svs.is_read_out(name) else value, dtype=torch.float32)
        for name, value in model.weights.items()
    }
    network.load_state_dict(weights, assign=True)
    return network.requires_grad_(False).to(device)


@torch.no_grad()
def _answers(network: Svs, grid: Grid, examples: Examples) -> Iterator[tuple[Estimate, Truth]]:
    latents = network.encoder(*examples.noisy_input())
    for mean, spread, tmp in zip(latents.loc, latents.scale, examples.tmp, strict=True):
        latent = Normal(mean[None], spread[None])
        truth = fields_at(_CALIBRATION_MS, (tmp / 255).numpy(), FRAMES_MS)
        found = decode(network.decoder, latent, grid, FRAMES_MS, _CALIBRATION_MS, UNCALIBRATED)
        yield found, Truth(_CALIBRATION_MS, truth)


def _signatures(spec: LibrarySpec, modes: LeadModes, training: Examples) -> Signatures:
    matrix = torso_model(spec.anatomy).transfer(spec.leads).matrix()
    in_modes = torch.tensor(AMPLITUDE_MV * matrix.T @ modes.maps, dtype=torch.float32)
    return Signatures.of(in_modes, training.living)


def _overlays(spec: LibrarySpec, modes: LeadModes) -> Overlays | None:
    anatomy, recipe = spec.anatomy, spec.recipe
    if not (0 < recipe.scar_share < 1 and recipe.resting_share):
        return None
    random = np.random.default_rng([spec.seed, 2])
    patches = (draw_patch(anatomy, recipe, random) for _ in range(spec.count))
    transfers = varied_transfers(anatomy, spec.leads, recipe, spec.seed)
    in_modes = [AMPLITUDE_MV * transfer.matrix().T @ modes.maps for transfer in transfers]
    return Overlays(
        tuple(torch.from_numpy(np.flatnonzero(patch)) for patch in patches),
        torch.tensor(np.array(in_modes), dtype=torch.float32),
    )
