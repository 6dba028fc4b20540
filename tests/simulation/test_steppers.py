import numpy as np
import pytest
import torch

from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.simulation.monodomain import cpu_stepper
from cardio_ib_app.simulation.monodomain.cpu_stepper import CpuStepper
from cardio_ib_app.simulation.monodomain.torch_stepper import TorchStepper
from cardio_ib_app.synthesis.recipe import Recipe, draw_parameters
from tests.shapes import crossing_ms

FRAMES_MS = np.arange(0.0, 480, 2)


@pytest.fixture(scope="module")
def solved(standard):
    """A medium, six varied beats, and their u from the CPU's batch kernel."""
    simulator, random = Monodomain(standard), np.random.default_rng(1)
    beats = [simulator.node_values(draw_parameters(standard, Recipe(), random)) for _ in range(6)]
    return simulator.medium, beats, simulator.stepper.run(beats, FRAMES_MS)


def assert_same_beats(found, wanted):
    for first, second in zip(found, wanted, strict=True):
        arrivals_ms = (crossing_ms(u, FRAMES_MS) for u in (first, second))
        np.testing.assert_allclose(*arrivals_ms, atol=0.1)
    np.testing.assert_allclose(found, wanted, atol=0.01)


def test_the_torch_stepper_gives_the_same_beats(solved):
    medium, beats, wanted = solved
    assert_same_beats(TorchStepper(medium, "cpu").run(beats, FRAMES_MS), wanted)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_beat_is_the_same_alone_as_in_a_batch(solved, threads, monkeypatch):
    medium, beats, wanted = solved
    monkeypatch.setattr(cpu_stepper, "_NODES_PER_THREAD", 500)
    assert_same_beats(CpuStepper(medium, threads).run(beats[:2], FRAMES_MS), wanted[:2])


def with_room_for(most_beats, stepper, monkeypatch):
    run_block = stepper._run_block

    def limited(beats, steps):
        if len(beats) > most_beats:
            raise torch.OutOfMemoryError
        return run_block(beats, steps)

    monkeypatch.setattr(stepper, "_run_block", limited)
    return stepper


def test_a_device_short_of_memory_gets_smaller_batches(solved, monkeypatch):
    medium, beats, wanted = solved
    stepper = with_room_for(2, TorchStepper(medium, "cpu"), monkeypatch)
    np.testing.assert_allclose(stepper.run(beats, FRAMES_MS[:30]), wanted[:, :30], atol=0.01)


def test_a_device_with_no_room_at_all_gives_up(solved, monkeypatch):
    medium, beats, _ = solved
    with pytest.raises(torch.OutOfMemoryError):
        with_room_for(0, TorchStepper(medium, "cpu"), monkeypatch).run(beats, FRAMES_MS)
