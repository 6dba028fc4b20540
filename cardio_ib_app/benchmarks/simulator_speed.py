"""The stepper's speed against finitewave's, and how it grows with beats and nodes."""

import timeit
from collections.abc import Callable

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.benchmarks.finitewave import Problem, finitewave_python, run_finitewave
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.core.threads import core_count, map_in_threads
from cardio_ib_app.simulation.monodomain.calibration import diffusivity
from cardio_ib_app.simulation.monodomain.diffusion import make_medium
from cardio_ib_app.simulation.monodomain.medium import Medium
from cardio_ib_app.simulation.monodomain.stepper import make_stepper
from cardio_ib_app.simulation.tissue import Conduction, fibre_directions

_BEAT_MS = 550.0
_BATCH_BEATS = 64
_FINITEWAVE_BEATS = 9
_GPU_BEATS = 10_000
_STIMULUS_RADIUS_MM = 9.0


def measure_simulator(
    at_spacing: Callable[[float | None], Anatomy], device: str, progress: Progress
) -> dict[str, float | None]:
    """Times both on the same grid, fibres, cell and time step, on every core, storing no frames."""
    finitewave_python()
    progress(Update("Timing a batch", 0.0))
    anatomy = at_spacing(None)
    batch, medium = _problem(anatomy, _FINITEWAVE_BEATS)
    finitewave = run_finitewave(batch, restart=True)
    batch_s = _beat_s(batch, medium, 10 * _BATCH_BEATS)
    few_s = _beat_s(batch, medium, _BATCH_BEATS)
    gpu_s = _beat_s(batch, medium, _GPU_BEATS, device) if device != "cpu" else None

    progress(Update("Timing ten times the nodes", 0.3))
    finer, finer_medium = _problem(at_spacing(anatomy.grid.spacing_mm / 2.3), 1)
    finer_s = _beat_s(finer, finer_medium, 32)

    progress(Update("Timing one beat at 1 mm", 0.5))
    single, single_medium = _problem(at_spacing(1.0), 1)
    finitewave_single_s = run_finitewave(single).beat_s
    single_s = _beat_s(single, single_medium, 1)
    return {
        "speedup_batch": finitewave.beat_s / batch_s,
        "speedup_batch_over_plain_run": (finitewave.beat_s + finitewave.restart_s) / batch_s,
        "speedup_single": finitewave_single_s / single_s,
        "speedup_gpu": gpu_s and batch_s / gpu_s,
        "threads": core_count(),
        "batch_nodes": batch.grid.node_count,
        "batch_ms_per_beat": 1000 * batch_s,
        "batch_ns_per_node_step": _ns_per_node_step(batch, batch_s),
        "finitewave_batch_ns_per_node_step": _ns_per_node_step(batch, finitewave.beat_s),
        "single_nodes": single.grid.node_count,
        "single_s": single_s,
        "single_ns_per_node_step": _ns_per_node_step(single, single_s),
        "finitewave_single_ns_per_node_step": _ns_per_node_step(single, finitewave_single_s),
        "cost_of_ten_times_the_beats": 10 * batch_s / few_s,
        "cost_of_ten_times_the_nodes": (
            10 * _ns_per_node_step(finer, finer_s) / _ns_per_node_step(batch, batch_s)
        ),
    }


def _problem(anatomy: Anatomy, beat_count: int) -> tuple[Problem, Medium]:
    grid, conduction = anatomy.grid, Conduction()
    fibres = fibre_directions(anatomy, conduction.helix_deg)
    medium = make_medium(grid, fibres, conduction)
    along, across = (
        diffusivity(speed, grid.spacing_mm, medium.step_ms)
        for speed in (conduction.along_m_per_s, conduction.across_m_per_s)
    )
    sites_mm = np.random.default_rng(0).choice(grid.positions_mm, beat_count)
    near = np.linalg.norm(grid.positions_mm - sites_mm[:, None], axis=2) <= _STIMULUS_RADIUS_MM
    return Problem(grid, fibres, (along, across), medium.step_ms, _BEAT_MS, near), medium


def _beat_s(problem: Problem, medium: Medium, count: int, device: str = "cpu") -> float:
    """Returns the seconds per beat, as the median of three runs after a warm-up."""
    stepper, beats = make_stepper(medium, device), problem.beats()
    beats = [beats[index % len(beats)] for index in range(count)]
    batches = [beats[at : at + stepper.batch_size] for at in range(0, count, stepper.batch_size)]

    def run(length_ms: float = problem.length_ms) -> None:
        frames_ms = np.array([length_ms])
        for _ in map_in_threads(
            lambda batch: stepper.run(batch, frames_ms), batches, stepper.parallel_batches
        ):
            pass

    run(2.0)
    return float(np.median(timeit.repeat(run, "gc.enable()", repeat=3, number=1))) / count


def _ns_per_node_step(problem: Problem, beat_s: float) -> float:
    return 1e9 * beat_s * problem.step_ms / problem.length_ms / problem.grid.node_count
