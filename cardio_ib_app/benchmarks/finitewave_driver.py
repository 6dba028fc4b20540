"""Runs finitewave on a problem from `finitewave.py`. It is a script for finitewave's own Python."""

import sys
import time

import numpy as np


def main(problem_path: str, answer_path: str) -> None:
    import finitewave as fw

    problem = dict(np.load(problem_path))
    cells = tuple(problem["cells"].T + 1)
    shape = tuple(problem["cells"].max(axis=0) + 3)
    tissue = fw.CardiacTissue(shape)
    tissue.mesh[:] = 0
    tissue.mesh[cells] = 1
    tissue.fibers = np.zeros((*shape, 3))
    tissue.fibers[cells] = problem["fibres"]

    model = fw.AlievPanfilov()
    model.cardiac_tissue, model.prog_bar = tissue, False
    for name in ("a", "k", "eps", "mu1", "mu2", "dt", "dr", "t_max", "D_model"):
        setattr(model, name, float(problem[name]))
    model.stencil = model.select_stencil(tissue)
    model.stencil.D_al, model.stencil.D_ac = 1.0, float(problem["across_share"])
    tracker = fw.ActivationTimeTracker()
    tracker.threshold = 0.5
    trackers = fw.TrackerSequence()
    trackers.add_tracker(tracker)
    model.tracker_sequence = trackers
    model.initialize()

    def run_beat(stimulated: np.ndarray) -> None:
        # Starting again by hand keeps the weights and compiled kernels, which is its fastest way.
        model.t = model.step = 0
        model.u[:] = model.u_new[:] = model.v[:] = 0
        model.u[cells] = stimulated
        model.run(initialize=False, num_of_threads=int(problem["threads"]))

    run_beat(problem["stimulated"][0])
    activation = tracker.output[cells]
    model.tracker_sequence = None
    seconds = []
    for stimulated in problem["stimulated"]:
        started = time.perf_counter()
        run_beat(stimulated)
        seconds.append(time.perf_counter() - started)
    restart_s = np.nan
    if problem["restart"]:
        started = time.perf_counter()
        model.initialize()
        model.t_max = 2 * model.dt
        run_beat(problem["stimulated"][0])
        restart_s = time.perf_counter() - started
    np.savez(answer_path, activation=activation, seconds=seconds, restart_s=restart_s)


if __name__ == "__main__":
    main(*sys.argv[1:])
