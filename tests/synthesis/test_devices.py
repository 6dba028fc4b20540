"""A seed draws the same on any device. A wider or a smaller CPU stands in for a GPU."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from cardio_ib_app.core.progress import silent
from cardio_ib_app.inverse.network import svs, training
from cardio_ib_app.inverse.network.model import Training
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.simulation.monodomain.cpu_stepper import CpuStepper
from cardio_ib_app.studies.runner.protocol import PAPER_RECIPE
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS, stream_beats
from cardio_ib_app.synthesis.library import LibrarySpec, simulate_library
from cardio_ib_app.synthesis.recipe import Recipe

EXACT = replace(Recipe(), heart_shift_mm=0, heart_turn_deg=0, electrode_shift_mm=0)


def test_a_wider_device_draws_the_same_beats_and_still_fills_its_batch(standard, monkeypatch):
    leads, run, batches = named_lead_set(standard.electrodes, "12-lead"), CpuStepper.run, []

    def ecgs_mv():
        stream = stream_beats(standard, leads, EXACT, 136, FRAMES_MS, 3, views=2)
        return np.concatenate([beats.ecg_mv for beats in stream])

    def counted_run(self, beats, frames_ms):
        batches.append(len(beats))
        return run(self, beats, frames_ms)

    narrow_mv = ecgs_mv()
    monkeypatch.setattr(CpuStepper, "batch_size", 32)
    monkeypatch.setattr(CpuStepper, "run", counted_run)
    np.testing.assert_allclose(ecgs_mv(), narrow_mv, atol=1e-4)
    assert sorted(batches) == [4, 32, 32]


def test_a_device_short_of_memory_trains_on_the_same_draws(standard, monkeypatch):
    settings = Training("svs", beats=64, steps=10, batch_size=15, recipe=PAPER_RECIPE)
    leads = named_lead_set(standard.electrodes, "12-lead")
    order = LibrarySpec.for_training(standard, leads, PAPER_RECIPE, settings.beats, 0)
    library, loss = simulate_library(order, "cpu", silent), training.bottleneck_loss

    def learn():
        losses = []
        svs.learn(order, library, settings, "cpu", lambda update: losses.append(update.loss), None)
        return next(filter(None, losses)), torch.get_rng_state()

    def loss_in_little_memory(tmp, *others):
        if len(tmp) > 7:
            raise torch.OutOfMemoryError
        return loss(tmp, *others)

    roomy_loss, roomy_state = learn()
    monkeypatch.setattr(training, "bottleneck_loss", loss_in_little_memory)
    cramped_loss, cramped_state = learn()
    assert cramped_loss == pytest.approx(roomy_loss, rel=1e-4)
    assert torch.equal(cramped_state, roomy_state)
