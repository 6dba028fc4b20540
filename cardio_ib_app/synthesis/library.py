"""A set of simulated beats held whole, for the methods that learn from one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS, stream_beats
from cardio_ib_app.synthesis.recipe import Recipe

VALIDATION_BEATS = 128
"""A training library starts with this many beats, which no method learns from."""

_VIEWS = 4

Allocate = Callable[[str, tuple[int, ...], DTypeLike], Array]


@dataclass(frozen=True, eq=False)
class LibrarySpec:
    """All that decides a library's beats."""

    anatomy: Anatomy
    leads: LeadSet
    recipe: Recipe
    count: int
    seed: int
    frames_ms: Array

    @classmethod
    def for_training(
        cls, anatomy: Anatomy, leads: LeadSet, recipe: Recipe, beats: int, seed: int
    ) -> "LibrarySpec":
        return cls(anatomy, leads, recipe, VALIDATION_BEATS + beats, seed, FRAMES_MS)


@dataclass(frozen=True, eq=False)
class Library:
    """The arrays of `Beats`, for a whole library."""

    tmp: Array
    ecg_mv: Array

    def __getitem__(self, beats: slice) -> "Library":
        return Library(self.tmp[beats], self.ecg_mv[beats])


def simulate_library(
    spec: LibrarySpec,
    device: str,
    progress: Progress,
    allocate: Allocate = lambda name, shape, kind: np.empty(shape, kind),
) -> Library:
    anatomy, count, frames_ms = spec.anatomy, spec.count, spec.frames_ms
    views = _VIEWS if spec.recipe.varies_the_ecg else 1
    tmp = allocate("tmp", (count, anatomy.grid.node_count, len(frames_ms)), np.uint8)
    ecg_mv = allocate("ecg_mv", (count, views, len(spec.leads.names), len(frames_ms)), np.float16)
    done = 0
    for beats in stream_beats(
        anatomy, spec.leads, spec.recipe, count, frames_ms, spec.seed, device, views
    ):
        batch = slice(done, done + len(beats.plans))
        tmp[batch], ecg_mv[batch], done = beats.tmp, beats.ecg_mv, batch.stop
        progress(Update("Simulating beats", done / count))
    return Library(tmp, ecg_mv)
