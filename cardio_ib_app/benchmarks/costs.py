"""What a new patient costs in time and memory."""

import os
import tempfile
import time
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


def measure_new_patient(
    read: Callable[[], Anatomy], ecg: Path | None, method: str, device: str, progress: Progress
) -> dict[str, float]:
    """Times the way from files to a result with an empty cache, then the same ECG again."""
    started = time.perf_counter()
    from cardio_ib_app.workflows.reconstruct import reconstruct
    from cardio_ib_app.workflows.result_folders import write_results
    from cardio_ib_app.workflows.simulate import simulate

    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=folder):
        anatomy = read()
        recording = read_recording(ecg) if ecg else simulate(anatomy, device=device).recording
        answered: list[float] = []

        def note(update: Update) -> None:
            if update.provisional:
                answered.append(time.perf_counter() - started)
            progress(update)

        case = reconstruct(recording, anatomy, method=method, device=device, progress=note)
        write_results(case, Path(folder))
        first_s, started = time.perf_counter() - started, time.perf_counter()
        reconstruct(recording, anatomy, method=method, device=device)
    return {
        "nodes": anatomy.grid.node_count,
        "first_answer_s": min(answered, default=first_s),
        "first_result_s": first_s,
        "next_beat_s": time.perf_counter() - started,
        "peak_gb": peak_gb(),
    }
