"""Simulated beats with their ECGs, as a stream of small batches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.forward.conductor import Pose
from cardio_ib_app.forward.torso_model import Transfer, torso_model
from cardio_ib_app.heart_model.blocks.scar import known_scar
from cardio_ib_app.heart_model.blocks.sources import Focus
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.simulation.tissue import Conduction
from cardio_ib_app.synthesis.eikonal_beats import EikonalBeats
from cardio_ib_app.synthesis.recipe import (
    ONSET_ERROR_MS,
    Recipe,
    draw_onset_ms,
    draw_parameters,
    draw_scar_kind,
    log_uniform,
)

FRAMES_MS = np.concatenate(
    [np.arange(-12, 120, 4), np.arange(120, 224, 8), np.arange(224, 530, 16)]
).astype(float)
"""These times from the QRS onset lie close through activation, and wide through recovery."""

_SIMULATED_MS = np.concatenate([np.arange(0, 200, 4), np.arange(200, 561, 12)]).astype(float)
_GEOMETRIES = 16
_SIMULATED_PER_CHUNK = 16
"""Each chunk has its own generator, so this number, unlike a device's batch, decides the beats."""


@dataclass(frozen=True, eq=False)
class Beats:
    """A batch of simulated beats with their ECGs."""

    plans: tuple[Parameters | None, ...]
    """Each beat's parameters, or None for a beat from the eikonal engine."""
    tmp: Array
    """The TMP as beats × nodes × frames, with u from 0 to 1 stored as 0 to 255."""
    ecg_mv: Array
    """The ECGs as beats × views × leads × frames, free of noise.

    The first view is of the plan's own scar. Each other one draws the kind of scar and the errors
    of geometry again, which changes the ECG but needs no new simulation.
    """


@dataclass(frozen=True, eq=False)
class _Chunk:
    """Consecutive beats that are drawn from one generator."""

    random: np.random.Generator
    is_sharp: Array
    plans: dict[int, Parameters]
    """The plans of the beats that are not sharp, by their places in the chunk."""


def stream_beats(
    anatomy: Anatomy,
    leads: LeadSet,
    recipe: Recipe,
    count: int,
    frames_ms: Array,
    seed: int,
    device: str = "cpu",
    views: int = 1,
) -> Iterator[Beats]:
    """Yields beats at these times from their QRS onsets. Only a few batches exist at once.

    A seed draws the same beats on every device.
    """
    simulators = [
        Monodomain(anatomy, Conduction(*velocities), device)
        for velocities in recipe.velocities_m_per_s
    ]
    transfers = varied_transfers(anatomy, leads, recipe, seed)
    stepper = simulators[0].stepper
    sharp = EikonalBeats(anatomy, leads, recipe) if recipe.sharp_share else None
    # So that the beats which are not sharp still fill the stepper's batch.
    chunk_size = int(_SIMULATED_PER_CHUNK / max(1 - recipe.sharp_share, 0.25))
    # Chunks take turns among the simulators, and a wide device needs several for each of them.
    chunks_per_batch = stepper.batch_size // _SIMULATED_PER_CHUNK
    chunks_per_task = chunks_per_batch * len(simulators) if chunks_per_batch > 1 else 1

    def draw(start: int) -> _Chunk:
        random = np.random.default_rng([seed, 1, start])
        size = min(chunk_size, count - start)
        is_sharp = np.diff(np.floor(recipe.sharp_share * np.arange(size + 1))) > 0
        plans = {
            index: draw_parameters(anatomy, recipe, random)
            for index in np.flatnonzero(~is_sharp).tolist()
        }
        return _Chunk(random, is_sharp, plans)

    def record(chunk: _Chunk, simulated: Iterator[Array]) -> Beats:
        random, size = chunk.random, len(chunk.is_sharp)
        tmp = np.empty((size, anatomy.grid.node_count, len(frames_ms)), np.uint8)
        ecg_mv = np.empty((size, views, len(leads.names), len(frames_ms)), np.float32)
        for index, plan in chunk.plans.items():
            u = next(simulated)
            simulated_mv = _views_mv(u, known_scar(plan), transfers, recipe, views, random)
            played_ms = _played_ms(u, simulated_mv[0], plan, recipe, frames_ms, random)
            playback = resampled(np.eye(len(u), dtype=np.float32), _SIMULATED_MS, played_ms)
            tmp[index] = np.clip(u.T @ (255 * playback) + 0.5, 0, 255)
            ecg_mv[index] = simulated_mv @ playback
        if sharp is not None:
            for index in np.flatnonzero(chunk.is_sharp).tolist():
                u, ecg_mv[index] = sharp.draw(frames_ms, views, random)
                tmp[index] = np.clip(255 * u + 0.5, 0, 255)
        return Beats(tuple(map(chunk.plans.get, range(size))), tmp, ecg_mv)

    def simulate_together(starts: range) -> dict[int, Beats]:
        simulator = simulators[starts[0] // chunk_size % len(simulators)]
        chunks = {start: draw(start) for start in starts}
        plans = [plan for chunk in chunks.values() for plan in chunk.plans.values()]
        simulated = iter(simulator.run(plans, _SIMULATED_MS) if plans else ())
        return {start: record(chunk, simulated) for start, chunk in chunks.items()}

    def make(starts: range) -> list[Beats]:
        made: dict[int, Beats] = {}
        for turn in range(min(len(simulators), len(starts))):
            made |= simulate_together(starts[turn :: len(simulators)])
        return [made[start] for start in starts]

    starts = range(0, count, chunk_size)
    tasks = (starts[at : at + chunks_per_task] for at in range(0, len(starts), chunks_per_task))
    # Each thread has its own batch, so BLAS's threads would only fight them for the cores.
    with threadpool_limits(1, "blas"):
        for made in map_in_threads(make, tasks, stepper.parallel_batches):
            yield from made


def _views_mv(
    u: Array,
    scar: Scar | None,
    transfers: list[Transfer],
    recipe: Recipe,
    views: int,
    random: np.random.Generator,
) -> Array:
    others = [draw_scar_kind(recipe, random) for _ in range(views - 1)]
    kinds = [scar.kind, *others] if scar else ["resting"] * views
    by_node = np.ascontiguousarray(u.T)
    sources = {
        kind: transfers[0].sources_ua(by_node, scar and replace(scar, kind=kind))
        for kind in set(kinds)
    }
    fields = (transfers[random.integers(len(transfers))].lead_field for _ in kinds)
    return AMPLITUDE_MV * np.array(
        [f @ sources[kind] for f, kind in zip(fields, kinds, strict=True)]
    )


def varied_transfers(anatomy: Anatomy, leads: LeadSet, recipe: Recipe, seed: int) -> list[Transfer]:
    """Returns the anatomy's own transfer, then others with the recipe's errors of geometry."""
    random = np.random.default_rng([seed, 0])
    torso, electrodes_mm = torso_model(anatomy), anatomy.electrodes.positions_mm
    transfers = [torso.transfer(leads)]
    if recipe.varies_geometry:
        for upright_deg in np.linspace(-1, 1, _GEOMETRIES - 1) * recipe.upright_turn_deg:
            turn_deg = random.normal(upright_deg * anatomy.body_axes[2], recipe.heart_turn_deg)
            shift_mm = random.normal(0, recipe.heart_shift_mm, 3)
            placed_mm = random.normal(electrodes_mm, recipe.electrode_shift_mm)
            transfers.append(torso.transfer(leads, Pose((*turn_deg,), (*shift_mm,)), placed_mm))
    return transfers


def _played_ms(
    u: Array,
    ecg_mv: Array,
    plan: Parameters,
    recipe: Recipe,
    frames_ms: Array,
    random: np.random.Generator,
) -> Array:
    """Returns the simulation's time at each frame. Activation and recovery differ in speed."""
    active = np.count_nonzero(u[:, ::4] > 0.5, axis=1)
    last = max(int(np.argmax(active >= 0.99 * active.max())), 2)
    onset_ms = draw_onset_ms(ecg_mv[:, : last + 1], _SIMULATED_MS[: last + 1], random)

    speed = log_uniform(
        random, recipe.paced_speed if plan.all_of(Focus) else recipe.conducted_speed
    )
    since_onset_ms = frames_ms + random.normal(0, ONSET_ERROR_MS)
    activating_ms = np.minimum(since_onset_ms, (_SIMULATED_MS[last] + 10 - onset_ms) / speed)
    recovering_ms = since_onset_ms - activating_ms
    return np.asarray(
        onset_ms
        + speed * activating_ms
        + log_uniform(random, recipe.recovery_speed) * recovering_ms
    )
