"""Reconstruction by the svs network, trained on beats simulated in the patient's own anatomy."""

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from cardio_ib_app.analysis.maps import tmp_fields
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, portion
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.inverse.examples import Examples, Overlays
from cardio_ib_app.inverse.model import Model, Subject, Training
from cardio_ib_app.inverse.network import Svs
from cardio_ib_app.inverse.network_input import principal_maps, read_beat
from cardio_ib_app.inverse.reprojection import FRAME_MS, reprojected_mv, result_frames_ms
from cardio_ib_app.inverse.training import fit, mean_squared_error
from cardio_ib_app.signals.recording import Beat, LeadSet
from cardio_ib_app.simulation.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS, stream_beats, varied_transfers
from cardio_ib_app.synthesis.recipe import PHYSICS_VERSION, draw_patch

Settings = Training

_SAMPLE_BEATS = 64
_MAP_BEATS = 1000
_VIEWS = 4
_SIMULATION_SHARE = 0.25
_ST_MS = 60.0


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Training, device: str, progress: Progress
) -> Model:
    progress(Update("Modelling the torso", 0.0))
    tmp, ecgs_mv = _simulate(
        anatomy, leads, settings, device, portion(progress, 0, _SIMULATION_SHARE)
    )
    lead_modes, mode_sizes = principal_maps(
        ecgs_mv[_SAMPLE_BEATS:][:_MAP_BEATS, 0].astype(np.float32)
    )
    scores = np.array([views_mv.mT @ lead_modes for views_mv in ecgs_mv])
    del ecgs_mv
    examples = Examples(*map(torch.from_numpy, (scores, tmp, mode_sizes)))
    held_out, training = examples[:_SAMPLE_BEATS], examples[_SAMPLE_BEATS:]
    network = fit(
        training,
        _overlays(anatomy, leads, lead_modes, settings),
        anatomy.grid.positions_mm,
        settings,
        device,
        portion(progress, _SIMULATION_SHARE, 1),
    )
    return Model(
        method="svs",
        subject=Subject.of(anatomy, leads),
        settings=settings,
        physics_version=PHYSICS_VERSION,
        frames_ms=FRAMES_MS,
        lead_modes=lead_modes,
        mode_sizes=mode_sizes,
        weights={name: value.half().numpy() for name, value in network.state_dict().items()},
        training_ecgs=training[:_SAMPLE_BEATS].whole_input()[0].half().numpy(),
        held_out_ecgs=held_out.whole_input()[0].half().numpy(),
        held_out_mse=mean_squared_error(network, held_out),
    )


def solve(model: Model, anatomy: Anatomy, beat: Beat) -> Reconstruction:
    # Activation and scar are read from the whole decoded beat; only the recorded part is shown.
    frames_ms = beat.qrs_onset_ms + model.frames_ms
    time_ms = result_frames_ms(beat)
    whole_ms = time_ms[0] + FRAME_MS * np.arange(
        min(0, (frames_ms[0] - time_ms[0]) // FRAME_MS),
        max(len(time_ms), (frames_ms[-1] - time_ms[0]) // FRAME_MS),
    )
    spline = CubicSpline(frames_ms, np.eye(len(frames_ms)))(np.clip(whole_ms, *frames_ms[[0, -1]]))
    u = np.clip(decode(model, anatomy, beat) @ spline.T.astype(np.float32), 0, 1)
    fields = tmp_fields(u, whole_ms)
    first = int(np.abs(whole_ms - time_ms[0]).argmin())
    fields["tmp_mv"] = fields["tmp_mv"][:, first : first + len(time_ms)]

    transfer = torso_model(anatomy).transfer(beat.leads)
    scar_nodes = fields["scar_probability"] >= 0.5
    warnings = []
    if time_ms[-1] < beat.qrs_end_ms + _ST_MS:
        warnings.append("The recording ends with the QRS, so the scar map rests on the QRS alone.")
    if not beat.leads.unipolar:
        warnings.append("Twelve leads say little of the heart: much of this result is the prior.")
    ecg_mv = reprojected_mv(transfer, beat, fields["tmp_mv"], time_ms, scar_nodes)
    return Reconstruction(model.method, time_ms, fields, ecg_mv, tuple(warnings))


@torch.no_grad()
def decode(model: Model, anatomy: Anatomy, beat: Beat) -> Array:
    """u at the mean of the latent code, as the anatomy's nodes × the model's frames."""
    nodes_mm = model.subject.nodes_mm
    with torch.device("meta"):
        network = Svs(len(model.mode_sizes), len(model.frames_ms), len(nodes_mm))
    weights = {
        name: torch.tensor(value, dtype=torch.float32) for name, value in model.weights.items()
    }
    network.load_state_dict(weights, assign=True)
    nodes = torch.from_numpy(KDTree(nodes_mm).query(anatomy.grid.positions_mm)[1])
    latent = network.encoder(*read_beat(model, beat))
    return np.asarray(network.decoder(latent.mean, nodes).mean[0].T)


def _overlays(anatomy: Anatomy, leads: LeadSet, lead_modes: Array, settings: Training) -> Overlays:
    recipe, random = settings.recipe, np.random.default_rng([settings.seed, 2])
    patches = (draw_patch(anatomy, recipe, random) for _ in range(settings.beats))
    transfers = varied_transfers(anatomy, leads, recipe, settings.seed)
    in_modes = [AMPLITUDE_MV * transfer.matrix().T @ lead_modes for transfer in transfers]
    return Overlays(
        tuple(torch.from_numpy(np.flatnonzero(patch)) for patch in patches),
        torch.tensor(np.array(in_modes), dtype=torch.float32),
    )


def _simulate(
    anatomy: Anatomy, leads: LeadSet, settings: Training, device: str, progress: Progress
) -> tuple[Array, Array]:
    count = settings.beats + _SAMPLE_BEATS
    tmp = np.empty((count, anatomy.grid.node_count, len(FRAMES_MS)), np.uint8)
    ecgs_mv = np.empty((count, _VIEWS, len(leads.names), len(FRAMES_MS)), np.float16)
    done = 0
    for beats in stream_beats(
        anatomy, leads, settings.recipe, count, FRAMES_MS, settings.seed, device, _VIEWS
    ):
        batch = slice(done, done + len(beats.plans))
        tmp[batch], ecgs_mv[batch], done = beats.tmp, beats.ecg_mv, batch.stop
        progress(Update("Simulating beats", done / count))
    return tmp, ecgs_mv
