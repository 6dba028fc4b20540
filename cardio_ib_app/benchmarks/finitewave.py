"""The same problem for CardioIB's stepper and for finitewave, an independent simulator."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.threads import core_count
from cardio_ib_app.simulation.monodomain import aliev_panfilov as cell
from cardio_ib_app.simulation.monodomain.medium import NEVER_MS, NodeValues

PYTHON_VARIABLE = "CARDIO_IB_FINITEWAVE_PYTHON"


@dataclass(frozen=True, eq=False)
class Problem:
    grid: Grid
    fibres: Array
    diffusivities: tuple[float, float]
    """The diffusivities along and across fibres, in mm² per time unit."""
    step_ms: float
    length_ms: float
    stimulated: Array
    """Beats × nodes, true where the beat starts."""

    def beats(self) -> list[NodeValues]:
        """Returns the stepper's input, with each stimulus peaking as finitewave's sets u to 1."""
        ones = np.ones(self.grid.node_count)
        start_ms = self.step_ms - cell.STIMULUS_RISE_MS
        return [
            NodeValues(np.where(row, start_ms, NEVER_MS), ones, ones) for row in self.stimulated
        ]


@dataclass(frozen=True, eq=False)
class FinitewaveRun:
    activation_ms: Array
    """When u passes 0.5 in the first beat."""
    beat_s: float
    """The median time of a beat, once the kernels are compiled."""
    restart_s: float
    """The time that a plain `run()` adds to a beat by building its kernel again, or NaN."""


def finitewave_python() -> Path:
    path = Path(os.environ.get(PYTHON_VARIABLE, Path(sys.prefix, "finitewave", "bin", "python")))
    if not path.is_file():
        raise InputError(
            "finitewave needs NumPy 1, and so an environment of its own. Run `scripts/run bench "
            f"simulator`, which makes one, or set {PYTHON_VARIABLE} to a Python that has it."
        )
    return path


def run_finitewave(problem: Problem, restart: bool = False) -> FinitewaveRun:
    along, across = problem.diffusivities
    driver = Path(__file__).with_name("finitewave_driver.py")
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "problem.npz"), Path(folder, "answer.npz")
        np.savez(
            question,
            cells=problem.grid.cells,
            fibres=problem.fibres @ problem.grid.axes.T,
            stimulated=problem.stimulated,
            threads=core_count(),
            restart=restart,
            a=cell.A,
            k=cell.K,
            eps=cell.E0,
            mu1=cell.M1,
            mu2=cell.M2,
            dr=problem.grid.spacing_mm,
            dt=problem.step_ms / cell.TIME_UNIT_MS,
            t_max=problem.length_ms / cell.TIME_UNIT_MS,
            D_model=along,
            across_share=across / along,
        )
        # Isolated, or it would take this module for finitewave itself.
        command = [finitewave_python(), "-I", "-W", "ignore", driver, question, answer]
        subprocess.run([*map(str, command)], check=True)
        with np.load(answer) as found:
            return FinitewaveRun(
                found["activation"] * cell.TIME_UNIT_MS,
                float(np.median(found["seconds"])),
                float(found["restart_s"]),
            )
