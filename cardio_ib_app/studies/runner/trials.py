"""A study's unit of work: one method with one set of settings, prepared and then examined."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pandas as pd

from cardio_ib_app.analysis.metrics import compare
from cardio_ib_app.analysis.results import Estimate, Reconstruction, Truth
from cardio_ib_app.analysis.trust import judge_trust
from cardio_ib_app.core.device import choose_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.core.tasks import run_tasks
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.inverse import nearest
from cardio_ib_app.inverse.frames import fields_at
from cardio_ib_app.inverse.methods import find_method
from cardio_ib_app.inverse.network import svs
from cardio_ib_app.inverse.network.model import Training
from cardio_ib_app.inverse.network.training import DivergedError
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.studies.runner.catalogue import MEAN_BEAT
from cardio_ib_app.studies.runner.exams import Exam
from cardio_ib_app.studies.runner.probes import probe
from cardio_ib_app.studies.runner.store import stored_library, stored_model
from cardio_ib_app.synthesis.library import VALIDATION_BEATS, LibrarySpec

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Trial:
    labels: dict[str, Any]
    """The columns that name its rows in a table; `method` is one."""
    settings: Any
    training: LibrarySpec
    exams: tuple[Exam, ...]
    probe: str | None = None
    """What else is measured on the network: "derivatives" or "specificity"."""
    with_trust: bool = False

    @property
    def orders(self) -> list[LibrarySpec]:
        return [self.training, *(exam.order for exam in self.exams)]


@dataclass(frozen=True)
class Marks:
    beats: list[dict[str, Any]]
    """The errors of each test beat, with its `exam`."""
    first_maps: dict[str, dict[str, list[float]]]
    """For each exam's first beat, the found and true maps."""
    figures: dict[str, Any]
    """From the probe."""


@dataclass(frozen=True)
class Runner:
    """Keeps each trial's marks in a folder, and runs only those that are not there yet."""

    executor: Executor
    folder: Path
    device: str
    orders: list[LibrarySpec] = field(default_factory=list)
    """Those that its trials have used."""

    def run(self, trials: Sequence[Trial], stage: str, progress: Progress) -> list[Marks]:
        self.orders.extend(order for trial in trials for order in trial.orders)
        return self.map(run_trial, Marks, trials, stage, progress)

    def map(
        self,
        work: Callable[..., Result],
        kind: type[Result],
        trials: Sequence[Any],
        stage: str,
        progress: Progress,
    ) -> list[Result]:
        """`work` takes a trial and the device, and gives a dataclass of plain values."""
        paths = [self.folder / f"{digest(trial)}.json" for trial in trials]
        marks = [_saved(kind, path) for path in paths]
        due = [index for index, found in enumerate(marks) if found is None]
        done = len(trials) - len(due)
        progress(Update(f"{stage}: {done} of {len(trials)} done", done / len(trials)))
        task = partial(work, device=self.device)
        for number, found in run_tasks(self.executor, task, [trials[index] for index in due]):
            marks[due[number]], done = found, done + 1
            with replacing(paths[due[number]]) as scratch:
                scratch.write_text(json.dumps(vars(found)), "utf-8")
            progress(Update(f"{stage}: {done} of {len(trials)} done", done / len(trials)))
        return [found for found in marks if found is not None]


def beat_table(trials: Sequence[Trial], marks: Sequence[Marks]) -> pd.DataFrame:
    """A row for each test beat of each trial."""
    return pd.DataFrame(
        trial.labels | beat
        for trial, found in zip(trials, marks, strict=True)
        for beat in found.beats
    )


def run_trial(trial: Trial, device: str) -> Marks:
    device, grid = choose_device(device), trial.training.anatomy.grid
    try:
        estimate = _prepared(trial, device)
    except DivergedError as error:
        named = ", ".join(f"{key} {value}" for key, value in trial.labels.items())
        raise InputError(
            f"Training diverged for {named}. What was finished is kept. To go on, choose the "
            "other methods with --method."
        ) from error
    beats, first_maps = [], {}
    for exam in trial.exams:
        for beat, truth in exam.beats(device):
            found = estimate(beat)
            beats.append({"exam": exam.name} | asdict(compare(grid, found, truth)))
            if isinstance(found, Reconstruction):
                trust = judge_trust(found, beat)
                beats[-1] |= {"percentile": trust.percentile, "flagged": trust.flagged}
            if exam.name not in first_maps:
                first_maps[exam.name] = _maps(found, "") | _maps(truth, "true_")
    figures = {}
    if trial.probe:
        model = stored_model(trial.training, trial.settings, device)
        figures = probe(trial.probe, model, trial.training, trial.exams[0], device)
    return Marks(beats, first_maps, figures)


def _prepared(trial: Trial, device: str) -> Callable[[Beat], Estimate]:
    order, settings, method = trial.training, trial.settings, trial.labels["method"]
    if method == MEAN_BEAT:
        u = stored_library(order, device).tmp[VALIDATION_BEATS:].mean(axis=0, dtype="f4") / 255
        time_ms = trial.exams[0].order.frames_ms
        mean = Estimate(time_ms, fields_at(time_ms, u, order.frames_ms))
        return lambda beat: mean
    module: ModuleType
    prepared: Any
    if isinstance(settings, Training):
        module, prepared = svs, stored_model(order, settings, device)
    elif isinstance(settings, nearest.Settings):
        module, prepared = nearest, nearest.learn(stored_library(order, device), settings)
    else:
        module = find_method(method).module
        prepared = module.prepare(order.anatomy, order.leads, settings, device, silent)
    if trial.with_trust:
        return lambda beat: module.solve(prepared, order.anatomy, beat)
    return lambda beat: module.estimate(prepared, order.anatomy, beat, beat.time_ms)


def _maps(result: Estimate | Truth, prefix: str) -> dict[str, list[float]]:
    return {
        f"{prefix}activation_ms": result.fields["activation_ms"].astype(float).round(1).tolist()
    }


def _saved(kind: type[Result], path: Path) -> Result | None:
    try:
        return kind(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
