"""How a batch's time and memory grow with its number of records."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.memory import ChildrensPeak
from cardio_ib_app.core.progress import Progress, Update, portion
from cardio_ib_app.core.workers import run_in_process
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.signals.preparation import AUTOMATIC
from cardio_ib_app.workflows.batch import run_batch
from cardio_ib_app.workflows.batch_job import Job
from cardio_ib_app.workflows.reconstruct import reconstruct
from cardio_ib_app.workflows.simulate import simulate

_RHYTHMS = ("sinus", "lbbb", "rbbb", "paced")
_SNR_DB = 30.0
_GROWTH = 10
_DIED = "The batch stopped, perhaps for lack of memory. Use fewer workers (--workers)."


def measure_cohort(
    anatomy: Anatomy, method: str, device: str, records: int, workers: int, progress: Progress
) -> dict[str, float]:
    """Reconstructs some 12-lead records as a batch, and then ten times as many as another."""
    progress(Update("Simulating the records", 0.0))
    beats = [simulate(anatomy, rhythm=name, leads="12-lead", device="cpu") for name in _RHYTHMS]
    # Neither batch should pay for compiling or training, which is done only once.
    reconstruct(beats[0].recording, anatomy, method=method, device=device)
    job = Job(anatomy, method, None, {}, AUTOMATIC, (), device)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ecgs = [folder / f"record{number}.csv" for number in range(_GROWTH * records)]
        for number, path in enumerate(ecgs):
            clean = beats[number % len(beats)].recording
            noisy_mv = with_noise(clean.signals_mv, _SNR_DB, number)
            write_ecg_csv(replace(clean, signals_mv=noisy_mv), path)
        cost = partial(_cost, job, workers)
        small_s, small_gb = cost(ecgs[:records], folder / "small", portion(progress, 0.05, 0.2))
        large_s, large_gb = cost(ecgs, folder / "large", portion(progress, 0.2, 1))
    return {
        "workers": workers,
        "small_records": records,
        "large_records": len(ecgs),
        "small_s": small_s,
        "large_s": large_s,
        "time_ratio": large_s / small_s,
        "further_record_s": (large_s - small_s) / (len(ecgs) - records),
        "small_peak_gb": small_gb,
        "large_peak_gb": large_gb,
        "memory_ratio": large_gb / small_gb,
    }


def _cost(
    job: Job, workers: int, ecgs: list[Path], out: Path, progress: Progress
) -> tuple[float, float]:
    """Returns a batch's seconds in a new process, and the most GB that it and its workers held."""
    stage, peak = f"Reconstructing {len(ecgs)} records", ChildrensPeak()

    def sample(update: Update) -> None:
        peak.sample()
        progress(Update(stage, update.fraction))

    started = time.perf_counter()
    run_in_process(partial(_run, job, workers, ecgs, out), sample, stage, _DIED)
    return time.perf_counter() - started, peak.gb


def _run(job: Job, workers: int, ecgs: list[Path], out: Path, progress: Progress) -> None:
    for done, (outcome,) in enumerate(run_batch(ecgs, job, out, workers=workers), 1):
        if outcome.error:
            raise InputError(f"The benchmark's record {outcome.number} failed. {outcome.error}")
        progress(Update("Reconstructing", done / len(ecgs)))
