"""A study's unit of work: one method with one set of settings, prepared and then tested."""

import json
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from cardio_ib_app.analysis.metrics import compare
from cardio_ib_app.analysis.results import Estimate, Reconstruction, Truth, counted_from
from cardio_ib_app.analysis.trust import judge_trust
from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, notify
from cardio_ib_app.core.workers import run_tasks
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.inverse.frames import fields_at
from cardio_ib_app.inverse.methods.network import Network
from cardio_ib_app.inverse.network.model import Model, Training
from cardio_ib_app.inverse.network.training import DivergedError
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.probes import probe
from cardio_ib_app.studies.runner.store import stored_library, stored_model
from cardio_ib_app.synthesis.library import VALIDATION_BEATS, Library, LibrarySpec
from cardio_ib_app.synthesis.recipe import Recipe

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Trial:
    labels: dict[str, Any]
    """These columns name its rows in a table, and `method` is one of them."""
    settings: Any
    """This is a network's `Training`, another method itself, or None for the mean beat."""
    training: LibrarySpec
    beat_sets: tuple[BeatSet, ...]
    probe: str | None = None
    """This is also measured on the network: either "derivatives" or "specificity"."""
    with_trust: bool = False

    @property
    def orders(self) -> list[LibrarySpec]:
        return [self.training, *(beat_set.order for beat_set in self.beat_sets)]


@dataclass(frozen=True)
class TrialScores:
    beats: list[dict[str, Any]]
    """These are the errors of each test beat, with its `beat_set`."""
    first_maps: dict[str, dict[str, list[float]]]
    """These are the found and true maps of each test set's first beat."""
    figures: dict[str, Any]
    """These come from the probe."""


@dataclass(frozen=True)
class Runner:
    """Keeps each trial's scores in a folder, and runs only those that are not there yet."""

    executor: Executor
    folder: Path
    device: str
    orders: list[Hashable] = field(default_factory=list)
    """Its trials have kept the beats of these in the cache."""
    _warned: set[str] = field(default_factory=set)

    def run(self, trials: Sequence[Trial], stage: str, progress: Progress) -> list[TrialScores]:
        self.orders.extend(order for trial in trials for order in trial.orders)
        return self.map(run_trial, TrialScores, trials, stage, progress)

    def map(
        self,
        work: Callable[..., Result],
        kind: type[Result],
        trials: Sequence[Any],
        stage: str,
        progress: Progress,
    ) -> list[Result]:
        """Runs `work` on each trial and the device. It must give a dataclass of plain values."""
        paths = [self.folder / f"{digest(trial)}.json" for trial in trials]
        scores = [_saved(kind, path) for path in paths]
        due = [index for index, found in enumerate(scores) if found is None]
        done = len(trials) - len(due)
        progress(Update(f"{stage}: {done} of {len(trials)} done", done / len(trials)))
        task = partial(_with_fallback, work, self.device)
        for number, (found, warnings) in run_tasks(
            self.executor, task, (trials[index] for index in due)
        ):
            scores[due[number]], done = found, done + 1
            for warning in warnings:
                self._warn_once(progress, warning)
            with replacing(paths[due[number]]) as scratch:
                scratch.write_text(json.dumps(vars(found)), "utf-8")
            progress(Update(f"{stage}: {done} of {len(trials)} done", done / len(trials)))
        return [found for found in scores if found is not None]

    def on_device(self, work: Callable[[str], Result], progress: Progress) -> Result:
        """Runs work in this process, on the study's device."""
        return on_device(self.device, work, partial(self._warn_once, progress))

    def _warn_once(self, progress: Progress, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            notify(progress, warning)


def beat_table(trials: Sequence[Any], scores: Sequence[TrialScores]) -> pd.DataFrame:
    """Returns a row for each test beat of each trial, under the trial's `labels`."""
    return pd.DataFrame(
        trial.labels | beat
        for trial, found in zip(trials, scores, strict=True)
        for beat in found.beats
    )


def _with_fallback(
    work: Callable[[Any, str], Result], device: str, trial: Any
) -> tuple[Result, list[str]]:
    """Runs a trial on a worker, which can only return the warning that it fell back to the CPU."""
    warnings: list[str] = []
    return on_device(device, partial(work, trial), warnings.append), warnings


def run_trial(trial: Trial, device: str) -> TrialScores:
    grid = trial.training.anatomy.grid
    try:
        estimate = _estimator(trial, device)
    except DivergedError as error:
        named = ", ".join(f"{key} {value}" for key, value in trial.labels.items())
        raise InputError(
            f"Training diverged for {named}. What was finished is kept. To go on, choose the "
            "other methods (--method)."
        ) from error
    beats, first_maps = [], {}
    for beat_set in trial.beat_sets:
        for beat, truth in beat_set.beats(device):
            found = estimate(beat)
            beats.append({"beat_set": beat_set.name} | asdict(compare(grid, found, truth)))
            if isinstance(found, Reconstruction):
                trust = judge_trust(found, beat)
                beats[-1] |= {"percentile": trust.percentile, "flagged": trust.flagged}
            if beat_set.name not in first_maps:
                first_maps[beat_set.name] = _maps(found, "") | _maps(truth, "true_")
    figures = {}
    if trial.probe:
        model = stored_model(trial.training, trial.settings, device)
        figures = probe(trial.probe, model, trial.training, trial.beat_sets[0], device)
    return TrialScores(beats, first_maps, figures)


class _TrialResources:
    """A method's `Resources` in a trial, whose own beats and training replace the usual ones."""

    def __init__(self, trial: Trial, device: str) -> None:
        self.anatomy, self.leads = trial.training.anatomy, trial.training.leads
        self._trial, self._device = trial, device

    def cached(self, key: Hashable, make: Callable[[], Result]) -> Result:
        return make()

    def on_device(self, work: Callable[[str], Result]) -> Result:
        # A fault of the GPU starts the whole trial again.
        return work(self._device)

    def trained_model(self, network: str, progress: Progress) -> Model:
        return stored_model(self._trial.training, self._trial.settings, self._device)

    def training_beats(self, count: int, progress: Progress) -> tuple[Library, Recipe]:
        return stored_library(self._trial.training, self._device), self._trial.training.recipe

    def given_ecgs(self) -> None:
        return None


def _estimator(trial: Trial, device: str) -> Callable[[Beat], Estimate]:
    if trial.settings is None:
        tmp = stored_library(trial.training, device).tmp[VALIDATION_BEATS:]
        u, time_ms = tmp.mean(axis=0, dtype="f4") / 255, trial.beat_sets[0].order.frames_ms
        mean = Estimate(time_ms, fields_at(time_ms, u, trial.training.frames_ms))
        return lambda beat: mean
    # All variants of the network are applied alike, and the training decides which this is.
    method = Network() if isinstance(trial.settings, Training) else trial.settings
    prepared = method.prepare(_TrialResources(trial, device))
    if trial.with_trust:
        return lambda beat: counted_from(method.solve(prepared, beat), -beat.zero_ms)
    return lambda beat: method.estimate(prepared, beat, beat.time_ms)


def _maps(result: Estimate | Truth, prefix: str) -> dict[str, list[float]]:
    return {
        f"{prefix}activation_ms": result.fields["activation_ms"].astype(float).round(1).tolist()
    }


def _saved(kind: type[Result], path: Path) -> Result | None:
    try:
        return kind(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
