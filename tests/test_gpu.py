"""The GPU path on a real GPU. It needs nothing from conftest.py, so `--noconftest` will do."""

import gc
from dataclasses import replace

import numpy as np
import pytest
import torch

from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import silent
from cardio_ib_app.files.store.cache import CachedArrays
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.inverse.general.answer import ask, shipped_model
from cardio_ib_app.inverse.general.projection import HeartFrame, Projection
from cardio_ib_app.inverse.network import svs
from cardio_ib_app.inverse.network.model import VARIANTS, Training
from cardio_ib_app.learning.general_network.batches import Batches
from cardio_ib_app.learning.general_network.training import Schedule, train_network
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.monodomain.torch_stepper import TorchStepper
from cardio_ib_app.synthesis.library import LibrarySpec, simulate_library
from cardio_ib_app.synthesis.recipe import Recipe, draw_parameters
from cardio_ib_app.workflows.anatomy import template_anatomy
from tests.made_up_examples import made_up_examples

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")

GPU = "cuda"
TIME_MS = np.arange(0.0, 400, 4)
EXACT = Recipe(heart_shift_mm=0.0, heart_turn_deg=0.0, electrode_shift_mm=0.0)
SETTINGS = Training("svs", beats=64, steps=40, batch_size=16, recipe=EXACT)


@pytest.fixture(scope="module")
def spec():
    anatomy = template_anatomy("standard")
    leads = named_lead_set(anatomy.electrodes, "12-lead")
    return LibrarySpec.for_training(anatomy, leads, EXACT, SETTINGS.beats, 0)


@pytest.fixture(scope="module")
def library(spec):
    return simulate_library(spec, GPU, silent)


@pytest.fixture(scope="module")
def model(spec, library):
    return svs.learn(spec, library, SETTINGS, GPU, silent)


@pytest.fixture
def estimate(spec, library):
    beat = Beat(spec.leads, library.ecg_mv[0, 0].astype(float), spec.frames_ms, 0, 140, 1)
    svs.network_on.cache_clear()
    return lambda model, device: svs.estimate(model, spec.anatomy, beat, TIME_MS, device)


@pytest.fixture
def take_the_memory():
    """Gives a function that leaves torch no free memory on the GPU until the test ends."""
    hoard = []

    def take():
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(0.0)
        # The limit leaves the free parts of the large and small blocks that torch already holds.
        for size in (2**20 + 512, 2**12):
            with pytest.raises(torch.OutOfMemoryError):
                hoard.extend(torch.empty(size, dtype=torch.uint8, device=GPU) for _ in range(10**5))

    yield take
    hoard.clear()
    torch.cuda.set_per_process_memory_fraction(1.0)


def test_the_gpu_steps_the_same_beats_as_the_cpu(spec):
    simulator, random = Monodomain(spec.anatomy), np.random.default_rng(1)
    beats = [simulator.node_values(draw_parameters(spec.anatomy, EXACT, random)) for _ in range(6)]
    found = TorchStepper(simulator.medium, GPU).run(beats, TIME_MS)
    np.testing.assert_allclose(found, simulator.stepper.run(beats, TIME_MS), atol=0.01)


def test_a_brief_training_learns_as_it_does_on_the_cpu(spec, library, model):
    wanted = svs.learn(spec, library, SETTINGS, "cpu", silent)
    assert model.curves.loss[0][1] == pytest.approx(wanted.curves.loss[0][1], rel=0.01)
    assert model.held_out_mse == pytest.approx(wanted.held_out_mse, rel=0.2)
    assert model.curves.held_out_mse[-1][1] < model.curves.held_out_mse[0][1]


@pytest.mark.parametrize("network", VARIANTS)
def test_inference_on_the_gpu_equals_the_cpus(spec, library, estimate, network):
    settings = replace(SETTINGS, network=network, steps=10)
    trained = svs.learn(spec, library, settings, GPU, silent)
    found, wanted = estimate(trained, GPU), estimate(trained, "cpu")
    assert next(svs.network_on(trained, spec.anatomy.grid, GPU).parameters()).device.type == GPU
    assert found.fields.keys() == wanted.fields.keys()
    np.testing.assert_allclose(found.fields["tmp_mv"], wanted.fields["tmp_mv"], atol=0.01)
    for name, values in wanted.fields.items():
        # A node that lies on a threshold may fall on either side of it.
        close = np.isclose(found.fields[name], values, rtol=0.01, atol=0.1, equal_nan=True)
        assert close.mean() > 0.99, name


def test_the_general_network_answers_on_the_gpu_as_on_the_cpu(spec, library):
    beat = Beat(spec.leads, library.ecg_mv[0, 0].astype(float), spec.frames_ms, 0, 140, 1)
    model, projection = shipped_model(), Projection(HeartFrame(spec.anatomy), spec.leads)
    found, wanted = (ask(model, projection, beat, device) for device in (GPU, "cpu"))
    assert model.network_on(GPU).arrays["code weights"].device.type == GPU
    assert found.novelty == pytest.approx(wanted.novelty, rel=0.01)
    for values, wanted_values in zip(found.decoded, wanted.decoded, strict=True):
        np.testing.assert_allclose(values, wanted_values, rtol=0.01, atol=0.02)


def test_the_general_network_learns_on_the_gpu_as_on_the_cpu():
    def losses(device):
        updates, sources = [], [(Batches(made_up_examples(), device), 1.0)]
        schedule = Schedule(steps=61, batch_size=64, width=128)
        weights = train_network(sources, schedule, device, updates.append)
        assert all(np.isfinite(values).all() for values in weights.values())
        return [update.loss for update in updates]

    # The two devices draw other batches from one seed.
    found, wanted = losses(GPU), losses("cpu")
    assert found[-1] < 0.85 * found[0]
    assert found[-1] == pytest.approx(wanted[-1], rel=0.3)


def test_inference_without_memory_falls_back_to_the_cpu(model, estimate, take_the_memory):
    used, warnings = [], []

    def work(device):
        used.append(device)
        take_the_memory()
        return estimate(model, device)

    found = on_device("auto", work, warnings.append)
    assert used == [GPU, "cpu"]
    assert warnings == ["The GPU ran out of memory, so the work was moved to the CPU."]
    np.testing.assert_array_equal(found.fields["tmp_mv"], estimate(model, "cpu").fields["tmp_mv"])


def test_a_training_whose_memory_goes_finishes_on_the_cpu(
    spec, library, take_the_memory, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    checkpoint, used, warnings = CachedArrays("checkpoints", "gpu"), [], []

    def progress(update):
        if used == [GPU] and checkpoint.load():
            take_the_memory()

    def learn(device):
        used.append(device)
        return svs.learn(spec, library, SETTINGS, device, progress, checkpoint)

    trained = on_device("auto", learn, warnings.append)
    assert (used, len(warnings)) == ([GPU, "cpu"], 1)
    assert trained.curves.loss[-1][0] == SETTINGS.steps


def test_a_named_gpu_without_memory_gives_one_clear_error(spec, take_the_memory):
    def work(device):
        take_the_memory()
        return simulate_library(spec, device, silent)

    with pytest.raises(InputError, match=r"'cuda' was asked for.*out of memory"):
        on_device(GPU, work, pytest.fail)
