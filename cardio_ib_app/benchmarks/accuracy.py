"""Accuracy on fresh simulated beats, through the same steps as a user's recording."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from cardio_ib_app.analysis.maps import tmp_fields
from cardio_ib_app.analysis.metrics import compare
from cardio_ib_app.analysis.results import Estimate, Truth, counted_from
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.methods import find_method
from cardio_ib_app.inverse.methods.base import Gives
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.signals.recording import LeadSet, Recording
from cardio_ib_app.synthesis.beat_sets import stream_beats
from cardio_ib_app.synthesis.recipe import Recipe
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.reconstruct import prepare_method

_PACED_WITH_RESTING_SCAR = Recipe(paced_share=1, scar_share=1, resting_share=1, sharp_share=0)
_RATE_HZ = 500.0
_FRAMES_MS = np.arange(-60, 520, 1000 / _RATE_HZ)
_SNR_DB = 40.0
# Training draws from seeds that users type, which are small.
_TEST_SEED = 2**40
_SEARCH_SLOWER = 15
"""A method that searches is scored on fewer beats, by this factor."""


def fresh_recordings(
    anatomy: Anatomy, leads: LeadSet, recipe: Recipe, count: int
) -> Iterator[tuple[Recording, Array]]:
    """Yields beats that no training has seen, each with its TMP."""
    batches = stream_beats(anatomy, leads, recipe, count, _FRAMES_MS, _TEST_SEED)
    pairs = (pair for beats in batches for pair in zip(beats.ecg_mv[:, 0], beats.tmp, strict=True))
    for index, (ecg_mv, tmp) in enumerate(pairs):
        noisy_mv = with_noise(ecg_mv, _SNR_DB, seed=index)
        yield Recording("a test beat", leads.names, noisy_mv, _RATE_HZ, _FRAMES_MS[0]), tmp


def measure_accuracy(
    anatomy: Anatomy,
    lead_name: str | None,
    method: str,
    count: int = 300,
    model: Path | None = None,
    progress: Progress = silent,
) -> dict[str, float | None]:
    """Returns the mean of each error over `count` beats, and the median times for one.

    Inference gives the maps and their uncertainty; reconstruction adds the re-projected ECG.
    """
    leads = named_lead_set(anatomy.electrodes, lead_name)
    chosen = find_method(method)
    searches = Gives.FIRST_ANSWERS in chosen.gives
    count = count // _SEARCH_SLOWER if searches else count
    # The beats are simulated first, so that nothing runs beside the timing.
    beats = list(fresh_recordings(anatomy, leads, _PACED_WITH_RESTING_SCAR, count))
    rows, seconds = [], []
    for recording, tmp in beats:
        case = make_case(recording, anatomy)
        prepared = prepare_method(case, chosen, model, "auto")
        started = time.perf_counter()
        if not searches:
            chosen.estimate(prepared, case.beat, result_frames_ms(case.beat))
        inferred = time.perf_counter()
        found = chosen.solve(prepared, case.beat)
        seconds.append((inferred - started, time.perf_counter() - inferred))
        rows.append(_errors(anatomy, counted_from(found, -case.beat.zero_ms), tmp))
        progress(Update("Scoring beats", len(rows) / count))
    inference_ms, reconstruction_ms = (1000 * np.median(seconds, axis=0)).tolist()
    first = {"beats": count} if searches else {"inference_ms": inference_ms}
    return {**first, "reconstruction_ms": reconstruction_ms, **_means(rows)}


def _errors(anatomy: Anatomy, found: Estimate, tmp: Array) -> dict[str, float | None]:
    truth = Truth(_FRAMES_MS, tmp_fields(tmp / np.float32(255), _FRAMES_MS))
    return asdict(compare(anatomy.grid, found, truth))


def _means(rows: list[dict[str, float | None]]) -> dict[str, float | None]:
    columns = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
    return {
        name: float(np.mean(np.array(each))) if each else None for name, each in columns.items()
    }
