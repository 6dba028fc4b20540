"""What a new patient costs in time and memory."""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.memory import peak_gb
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS, stream_beats
from cardio_ib_app.synthesis.recipe import Recipe

_TRAINING_BEATS = 2500


def measure_synthesis(anatomy: Anatomy, device: str, progress: Progress) -> dict[str, float]:
    """Times a new transfer matrix, then a stream of training beats with their ECGs."""
    leads = named_lead_set(anatomy.electrodes, None)
    started = time.perf_counter()
    torso_model(anatomy).transfer(leads).matrix()
    transfer_s = time.perf_counter() - started

    # Compiling happens once for an installation, not once for a patient.
    list(stream_beats(anatomy, leads, Recipe(), 16, FRAMES_MS, 0, device))
    started, done = time.perf_counter(), 0
    for beats in stream_beats(anatomy, leads, Recipe(), _TRAINING_BEATS, FRAMES_MS, 0, device):
        done += len(beats.plans)
        progress(Update("Simulating beats", done / _TRAINING_BEATS))
    return {
        "leads": len(leads.names),
        "nodes": anatomy.grid.node_count,
        "transfer_s": transfer_s,
        "beats": done,
        "beats_s": time.perf_counter() - started,
        "peak_gb": peak_gb(),
    }


class _Stopwatch:
    """A progress callback that gives the time until the next update to each update's stage."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._stage, self._since = progress, "Importing", time.perf_counter()
        self.stages_s: dict[str, float] = defaultdict(float)
        self.first_answer_s: float | None = None

    def __call__(self, update: Update) -> None:
        now = time.perf_counter()
        self.stages_s[self._stage] += now - self._since
        self._stage, self._since = update.stage, now
        if update.provisional and self.first_answer_s is None:
            self.first_answer_s = sum(self.stages_s.values())
        self._progress(update)


def measure_new_patient(
    read: Callable[[], Anatomy], ecg: Path | None, method: str, device: str, progress: Progress
) -> dict[str, float]:
    """Times each stage from files to a result with an empty cache, then the same ECG again."""
    watch = _Stopwatch(progress)
    from cardio_ib_app.workflows.reconstruct import reconstruct
    from cardio_ib_app.workflows.result_folders import write_results
    from cardio_ib_app.workflows.simulate import simulate

    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=folder):
        watch(Update("Building the anatomy", 0.0))
        anatomy = read()
        watch(Update("Finding the beat", 0.0))
        recording = read_recording(ecg) if ecg else simulate(anatomy, device=device).recording
        case = reconstruct(recording, anatomy, method=method, device=device, progress=watch)
        watch(Update("Writing the result", 1.0))
        write_results(case, Path(folder))
        watch(Update("Reconstructing it again", 1.0))
        first_s, started = sum(watch.stages_s.values()), time.perf_counter()
        reconstruct(recording, anatomy, method=method, device=device)
    return {
        "nodes": anatomy.grid.node_count,
        "first_answer_s": watch.first_answer_s or first_s,
        "first_result_s": first_s,
        "next_beat_s": time.perf_counter() - started,
        "peak_gb": peak_gb(),
    } | {f"{stage.lower().replace(' ', '_')}_s": s for stage, s in watch.stages_s.items()}
