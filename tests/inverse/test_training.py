from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch

from cardio_ib_app import InputError
from cardio_ib_app.core.progress import Cancelled, silent
from cardio_ib_app.files.store.cache import CachedArrays
from cardio_ib_app.files.store.model_file import open_model, save_model
from cardio_ib_app.inverse.beat_index import BeatIndex
from cardio_ib_app.inverse.network import svs, training
from cardio_ib_app.inverse.network.model import VARIANTS, Training
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.studies.runner.protocol import PAPER_RECIPE
from cardio_ib_app.synthesis.library import LibrarySpec, simulate_library
from tests.shortcuts import VALIDATION_BEATS

SETTINGS = Training("svs-deterministic", beats=64, steps=30, batch_size=16, recipe=PAPER_RECIPE)


@pytest.fixture(scope="module")
def order(standard):
    leads = named_lead_set(standard.electrodes, "vest")
    return LibrarySpec.for_training(standard, leads, PAPER_RECIPE, SETTINGS.beats, 0)


@pytest.fixture(scope="module")
def library(order):
    return simulate_library(order, "cpu", silent)


@pytest.fixture(scope="module")
def learn(order, library):
    def learn(progress=silent, checkpoint=None, beats=library, **changes):
        return svs.learn(order, beats, replace(SETTINGS, **changes), "cpu", progress, checkpoint)

    return learn


@pytest.fixture(scope="module")
def model(learn):
    return learn()


def same_weights(first, second):
    return all(np.array_equal(value, second.weights[name]) for name, value in first.weights.items())


def beat_of(order, library, index):
    return Beat(order.leads, library.ecg_mv[index, 0].astype(float), order.frames_ms, 0, 140, 1)


def test_a_short_training_lowers_the_held_out_error(learn, library):
    trained, untrained = learn(steps=100), learn(steps=10, learning_rate=0.0)
    u = library.tmp / np.float32(255)
    mean_beats_error = np.mean((u[:VALIDATION_BEATS] - u[VALIDATION_BEATS:].mean(axis=0)) ** 2)
    assert trained.held_out_mse < 0.8 * untrained.held_out_mse
    assert trained.held_out_mse < mean_beats_error


def test_the_seed_decides_the_weights(learn, model):
    assert same_weights(learn(), model)
    assert not same_weights(learn(seed=1), model)


def test_a_stopped_run_goes_on_to_the_same_weights(learn, model):
    def stop_late(update):
        if update.fraction > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        learn(stop_late, CachedArrays("checkpoints", "a run"))
    updates = []
    assert same_weights(learn(updates.append, CachedArrays("checkpoints", "a run")), model)
    assert updates[0].fraction > 0.6
    assert updates[0].curves.loss == model.curves.loss[:21]
    assert min(error for _, error in model.curves.held_out_mse) == model.held_out_mse


def test_no_weight_is_learnt_from_the_validation_beats(learn, library):
    other = replace(library, tmp=library.tmp.copy(), ecg_mv=library.ecg_mv.copy())
    other.tmp[:VALIDATION_BEATS], other.ecg_mv[:VALIDATION_BEATS] = other.tmp[-1], other.ecg_mv[-1]
    first, second = learn(steps=10), learn(steps=10, beats=other)
    assert same_weights(first, second)
    assert first.held_out_mse != second.held_out_mse


def test_training_stops_early_and_keeps_its_best(learn, monkeypatch):
    calls, seen = count(), []

    def best_at_the_second(_, network):
        seen.append(network.decoder.excited.bias.detach().half().numpy())
        return torch.tensor(abs(next(calls) - 1) + 0.5)

    monkeypatch.setattr(training._Validation, "__call__", best_at_the_second)
    stopped = learn(steps=160)
    assert (len(seen), stopped.held_out_mse) == (7, 0.5)
    np.testing.assert_array_equal(stopped.weights["decoder.excited.bias"], seen[1])


def test_a_run_that_diverges_says_so(learn):
    with pytest.raises(InputError, match="diverged by step"):
        learn(learning_rate=1e30)


@pytest.mark.parametrize("network", VARIANTS)
def test_only_stochastic_networks_give_uncertainty(learn, order, library, network, tmp_path):
    save_model(learn(network=network, steps=10), tmp_path / "model")
    beat, time_ms = beat_of(order, library, 0), np.arange(0.0, 400, 4)
    found = svs.estimate(open_model(tmp_path / "model"), order.anatomy, beat, time_ms)
    stochastic = network in ("svs", "svs-l")
    assert ("activation_margin_ms" in found.fields) == stochastic
    assert (found.origin_radius_mm is not None) == stochastic


def test_one_wrong_bit_in_a_model_is_noticed(model, tmp_path):
    path = tmp_path / "model.safetensors"
    save_model(model, path)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        open_model(path)


def test_the_nearest_simulation_to_a_training_beat_is_itself(order, library):
    index, beats = VALIDATION_BEATS + 9, BeatIndex.of(library, whitening=0.35)
    found = beats.mean_of_nearest(beat_of(order, library, index), 1, np.r_[40.0, 44])
    true_u = library.tmp[index][:, np.isin(order.frames_ms, (40, 44))] / 255
    np.testing.assert_allclose(found.fields["tmp_mv"], -85 + 100 * true_u, atol=0.1)
