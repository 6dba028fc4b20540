"""A trial of the general network: trained on some generated bodies, and tested on others."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors.numpy import load_file, save_file

from cardio_ib_app.analysis.metrics import compare
from cardio_ib_app.core.progress import silent
from cardio_ib_app.files.atomic import check_writable, replacing
from cardio_ib_app.files.store.cache import CachedArrays, cache_path
from cardio_ib_app.inverse.general.answer import ask
from cardio_ib_app.inverse.general.projection import HeartFrame, Projection
from cardio_ib_app.inverse.general.result import as_estimate
from cardio_ib_app.learning.general_network.batches import Batches
from cardio_ib_app.learning.general_network.calibration import calibrated
from cardio_ib_app.learning.general_network.examples import Examples
from cardio_ib_app.learning.general_network.simulated import simulated_examples
from cardio_ib_app.learning.general_network.training import Schedule, train_network
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.trials import TrialScores
from cardio_ib_app.synthesis.bodies import varied_body

_latest_body = lru_cache(maxsize=1)(varied_body)


@dataclass(frozen=True)
class ExampleSet:
    """Beats from one generated body, with their own draw of lead sets and errors of geometry."""

    body_seed: int
    seed: int
    count: int

    def stored(self) -> Examples:
        """Reads the examples from the cache. The first task to ask simulates them."""
        home = cache_path("study-beats", self)
        path = home / "examples.safetensors"
        check_writable(home.with_suffix(".lock"))
        with FileLock(home.with_suffix(".lock")):
            if not path.exists():
                made = simulated_examples(_latest_body(self.body_seed), self.count, self.seed)
                with replacing(path) as scratch:
                    save_file(made, scratch)
        return load_file(path)


@dataclass(frozen=True, eq=False)
class GeneralTrial:
    labels: dict[str, Any]
    schedule: Schedule
    training: tuple[ExampleSet, ...]
    calibration: tuple[ExampleSet, ...]
    """These only set the width of the network's intervals."""
    beat_sets: tuple[BeatSet, ...]

    @property
    def orders(self) -> list[Hashable]:
        return [*self.training, *self.calibration, *(each.order for each in self.beat_sets)]


def run_general_trial(trial: GeneralTrial, device: str) -> TrialScores:
    examples = _joined(trial.training)
    cached = CachedArrays("study-models", trial.training, trial.schedule)
    if (weights := cached.load()) is None:
        weights = train_network([(Batches(examples, device), 1.0)], trial.schedule, device, silent)
        cached.save(weights)
    model, _ = calibrated(weights, examples["context"], _joined(trial.calibration))
    beats = []
    for beat_set in trial.beat_sets:
        anatomy = beat_set.order.anatomy
        projection = Projection(HeartFrame(anatomy), beat_set.order.leads)
        labels = {"anatomy": anatomy.name, "beat_set": beat_set.name}
        for beat, truth in beat_set.beats(device):
            answer = ask(model, projection, beat, device)
            found = as_estimate(model, projection, beat, answer, beat.time_ms)
            beats.append(labels | asdict(compare(anatomy.grid, found, truth)))
    return TrialScores(beats, {}, {"training_beats": len(examples["tmp"])})


def _joined(sets: Sequence[ExampleSet]) -> Examples:
    parts = [each.stored() for each in sets]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
