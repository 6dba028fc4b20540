"""The shipped network's whole training, from nothing. What is finished is kept in the cache."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.anatomy.templates.population import generate_body
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.learnt import learnt_arrays
from cardio_ib_app.core.progress import Progress, Update, notify, portion
from cardio_ib_app.core.workers import open_executor, run_tasks
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.store.cache import cache_path, digest
from cardio_ib_app.inverse.fit.reader import fold_of
from cardio_ib_app.learning.cohort import Record, learning_records
from cardio_ib_app.learning.general_network.batches import Batches
from cardio_ib_app.learning.general_network.calibration import calibrated
from cardio_ib_app.learning.general_network.examples import Examples
from cardio_ib_app.learning.general_network.patients import patient_examples
from cardio_ib_app.learning.general_network.simulated import simulated_examples
from cardio_ib_app.learning.general_network.training import Schedule, train_network
from cardio_ib_app.learning.rebuild import Learnt
from cardio_ib_app.synthesis.bodies import varied_body
from cardio_ib_app.workflows.anatomy import template_anatomy

_FIRST_SEED = 2**32
"""The bodies of tests, studies and benchmarks have other seeds."""
_REAL_SHARE = 3 / 16
_SIMULATING_SHARE = 0.35


@dataclass(frozen=True)
class Course:
    bodies: int = 120
    templates: tuple[str, ...] = (*TEMPLATES, *TEMPLATES[:1] * 3) * 2
    """Real people are seen on templates, so without these a template would stand for them."""
    held_out_bodies: int = 4
    beats_per_body: int = 1000
    groups_of_people: int = 8
    beats_per_group: int = 3000


@dataclass(frozen=True)
class Shard:
    """The examples from one body or one group of people, which one process makes."""

    path: Path
    seed: int
    count: int
    template: str | None = None
    """This takes the place of a generated body."""
    records: tuple[Record, ...] = ()

    def make(self) -> None:
        if self.records:
            other = template_anatomy(self.template) if self.template else generate_body(self.seed)
            made = patient_examples(self.records, template_anatomy(), other, self.count, self.seed)
        else:
            body = template_anatomy(self.template) if self.template else varied_body(self.seed)
            made = simulated_examples(body, self.count, self.seed)
        with replacing(self.path) as scratch:
            save_file(made, scratch)


def learn(data: Path, progress: Progress, device: str) -> Learnt:
    course, schedule = Course(), Schedule()
    teachers = [learnt_arrays(name) for name in ("healthy-population", "ecg-reader")]
    folder = cache_path("general-network", str(data.resolve()), repr(course), teachers)
    shards = planned_shards(data, folder, course)
    make_shards([one for some in shards for one in some], portion(progress, 0, _SIMULATING_SHARE))
    real, simulated, *held_out = map(load_shards, shards)

    def train(device: str) -> dict[str, Array]:
        shares = (simulated, 1 - _REAL_SHARE), (real, _REAL_SHARE)
        sources = [(Batches(examples, device), share) for examples, share in shares]
        report = portion(progress, _SIMULATING_SHARE, 1)
        return train_network(sources, schedule, device, report, folder / digest(repr(schedule)))

    weights = on_device(device, train, partial(notify, progress))
    model, figures = calibrated(weights, simulated["context"], *held_out)
    shutil.rmtree(folder)
    return Learnt(dict(model.arrays), figures)


def planned_shards(data: Path, folder: Path, course: Course) -> list[list[Shard]]:
    """Returns the real and the simulated shards, and then the held-out simulated and real ones."""
    records = list(learning_records(data))
    seen = [record for record in records if fold_of(record.patient) > 0]
    groups = [seen[at :: course.groups_of_people] for at in range(course.groups_of_people)]
    groups.append([record for record in records if fold_of(record.patient) == 0])
    *real, held_out_real = (
        Shard(folder / f"people {at}", _FIRST_SEED + at, course.beats_per_group, other, (*group,))
        for at, (group, other) in enumerate(zip_longest(groups, TEMPLATES[1 : len(groups)]))
    )
    kinds = [*[None] * (course.held_out_bodies + course.bodies), *course.templates]
    bodies = [
        Shard(folder / f"body {at}", 2 * _FIRST_SEED + at, course.beats_per_body, template)
        for at, template in enumerate(kinds)
    ]
    held_out = course.held_out_bodies
    return [real, bodies[held_out:], bodies[:held_out], [held_out_real]]


def make_shards(shards: Sequence[Shard], progress: Progress) -> None:
    """Makes those that are not there yet, the slowest first."""
    missing = sorted(
        (one for one in shards if not one.path.exists()), key=lambda one: -len(one.records)
    )
    with open_executor(None, None, worker_gb=1.0) as executor:
        for done, _ in enumerate(run_tasks(executor, Shard.make, missing), 1):
            progress(Update("Making examples", 1 - (len(missing) - done) / len(shards)))


def load_shards(shards: Sequence[Shard]) -> Examples:
    """Joins them one at a time, since two copies of the whole might not fit in memory."""
    whole, filled, most = Examples(), 0, sum(shard.count for shard in shards)
    for shard in shards:
        for name, values in load_file(shard.path).items():
            if name not in whole:
                whole[name] = np.empty((most, *values.shape[1:]), values.dtype)
            whole[name][filled : filled + len(values)] = values
        filled += len(values)
    return {name: values[:filled] for name, values in whole.items()}
