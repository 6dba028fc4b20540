"""The baseline that a network must beat: the simulated beats whose ECGs are most like this one."""

from dataclasses import dataclass, field

import numpy as np
import torch

from cardio_ib_app.analysis.results import Estimate, Reconstruction
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.inverse.frames import fields_at, result_frames_ms
from cardio_ib_app.inverse.lead_modes import LeadModes
from cardio_ib_app.inverse.network.input import read_beat, scaled
from cardio_ib_app.inverse.network.model import EcgSample
from cardio_ib_app.inverse.novelty import novelty_percentile, sample_ecgs
from cardio_ib_app.inverse.reprojection import from_prior
from cardio_ib_app.signals.recording import Beat, LeadSet
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from cardio_ib_app.synthesis.library import VALIDATION_BEATS, Library, LibrarySpec, simulate_library
from cardio_ib_app.synthesis.recipe import Recipe


@dataclass(frozen=True)
class Settings:
    neighbours: int = 4
    """How many beats are averaged."""
    whitening: float = 0.35
    """From 0, which compares the ECGs as they are, to 1, which gives every map equal weight."""
    beats: int = 2500
    recipe: Recipe = field(default_factory=Recipe)


@dataclass(frozen=True, eq=False)
class Prepared:
    settings: Settings
    modes: LeadModes
    ecgs: Array
    """Beats × frames × modes."""
    powers: Array
    """Beats × frames: the sums of their squares."""
    tmp: Array
    sample: EcgSample


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Prepared:
    progress(Update("Modelling the torso", 0.0))
    order = LibrarySpec.for_training(anatomy, leads, settings.recipe, settings.beats, seed=0)
    return learn(simulate_library(order, device, progress), settings)


def learn(library: Library, settings: Settings) -> Prepared:
    training = library[VALIDATION_BEATS:]
    modes = LeadModes.of(training.ecg_mv)
    scores = torch.from_numpy(modes.scores(training.ecg_mv[:, 0]))
    recorded = torch.ones(scores.shape[:2], dtype=torch.bool)
    ecgs = scaled(scores, recorded, torch.from_numpy(modes.sizes), settings.whitening).numpy()
    sample = sample_ecgs(library, modes, settings.recipe)
    return Prepared(settings, modes, ecgs, np.sum(ecgs**2, axis=2), training.tmp, sample)


def solve(prepared: Prepared, anatomy: Anatomy, beat: Beat) -> Reconstruction:
    found = estimate(prepared, anatomy, beat, result_frames_ms(beat))
    return from_prior("nearest", found, anatomy, beat, novelty(prepared, beat))


def novelty(prepared: Prepared, beat: Beat) -> float:
    return novelty_percentile(prepared.sample, prepared.modes, beat)


def estimate(prepared: Prepared, anatomy: Anatomy, beat: Beat, time_ms: Array) -> Estimate:
    settings = prepared.settings
    read = read_beat(prepared.modes, FRAMES_MS, beat, settings.whitening)
    ecg, recorded = (part[0].numpy() for part in read)
    products = np.tensordot(prepared.ecgs, ecg * recorded[:, None], 2)
    likeness = products / np.sqrt(prepared.powers @ recorded + 1e-20)
    best = np.argsort(-likeness)[: settings.neighbours]
    u = prepared.tmp[best].mean(axis=0, dtype=np.float32) / 255
    return Estimate(time_ms, fields_at(time_ms, u, beat.qrs_onset_ms + FRAMES_MS))
