from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from cardio_ib_app import InputError, simulate, summarise_case
from cardio_ib_app.benchmarks.accuracy import measure_accuracy
from cardio_ib_app.core.progress import Cancelled
from cardio_ib_app.files.store.model_cache import keep_model
from cardio_ib_app.files.store.model_file import open_model, save_model
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.network.model import Subject, Training
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.synthesis.recipe import PHYSICS_VERSION, Recipe
from cardio_ib_app.workflows import reconstruct as workflow
from cardio_ib_app.workflows import resources
from cardio_ib_app.workflows.models import delete_model, list_models

reconstruct = partial(workflow.reconstruct, method="svs")


def never_train(update):
    if update.stage == "Simulating beats":
        raise Cancelled


@pytest.fixture
def case(release_case):
    """The release's example, for whose anatomy nothing has been prepared."""
    return replace(release_case, anatomy=replace(release_case.anatomy))


@pytest.fixture(scope="module")
def model(release_model):
    return open_model(release_model)


def test_the_releases_network_is_accurate_on_unseen_paced_beats_with_scar(
    release_anatomy, release_model
):
    errors = measure_accuracy(release_anatomy, "vest", "svs", count=16, model=release_model)
    assert errors["tmp_r"] >= 0.95
    assert errors["at_r_healthy"] >= 0.93
    assert errors["dice"] >= 0.75
    assert 0.85 <= errors["interval_coverage"] <= 0.95


@pytest.mark.parametrize(
    "change",
    [
        lambda r: replace(r, signals_mv=0.4 * r.signals_mv),
        lambda r: replace(r, signals_mv=r.signals_mv[:120] - r.signals_mv[7], leads=r.leads[:120]),
        lambda r: replace(r, signals_mv=r.signals_mv[::-1], leads=r.leads[::-1]),
        lambda r: replace(r, signals_mv=r.signals_mv[:, ::2], rate_hz=r.rate_hz / 2),
        lambda r: replace(r, signals_mv=r.signals_mv[5:], leads=r.leads[5:]),
    ],
    ids=["gain", "reference", "order", "rate", "missing leads"],
)
def test_how_a_beat_was_recorded_hardly_changes_the_result(release_case, release_model, change):
    found = reconstruct(change(release_case.recording), release_case.anatomy, model=release_model)
    assert mean_gap_ms(found.result, release_case.result) < 2.5


def mean_gap_ms(first, second):
    return np.nanmean(np.abs(first.fields["activation_ms"] - second.fields["activation_ms"]))


def test_a_new_anatomy_is_trained_for_once_and_then_read_from_the_cache(example_case, monkeypatch):
    exact = Recipe(heart_shift_mm=0.0, heart_turn_deg=0.0, electrode_shift_mm=0.0)
    monkeypatch.setattr(resources, "Training", partial(Training, beats=64, steps=20, recipe=exact))
    anatomy, recording, updates = example_case.anatomy, example_case.recording, []
    first = reconstruct(recording, anatomy, method="svs-l", progress=updates.append)
    stages = [update.stage for update in updates]
    (early,) = [update for update in updates if update.provisional]
    assert updates.index(early) < stages.index("Simulating beats")
    assert summarise_case(early.provisional).trust.verdict == "unchecked"
    assert summarise_case(early.provisional).ecg_correlation > 0.9
    assert {"Simulating beats", "Training the network"} <= set(stages)
    again = reconstruct(
        recording, replace(anatomy, name="again"), method="svs-l", progress=never_train
    )
    np.testing.assert_array_equal(again.result.fields["tmp_mv"], first.result.fields["tmp_mv"])


def test_a_case_of_the_release_gets_its_result_again_from_its_model(case, release_model):
    then, now = case.result, workflow.reconstruct_case(case, "svs", release_model).result
    assert now.network == "own"
    assert np.abs(now.fields["tmp_mv"] - then.fields["tmp_mv"]).mean() < 0.5
    assert not any("another version" in warning for warning in now.warnings)
    assert now.novelty_percentile == pytest.approx(then.novelty_percentile, abs=1)


def test_a_model_serves_only_its_own_heart_and_leads(
    release_case, release_model, standard, tmp_path
):
    anatomy, vest, path = release_case.anatomy, release_case.recording, tmp_path / "cut.safetensors"
    with pytest.raises(InputError, match="trained on 120 leads"):
        reconstruct(simulate(anatomy, leads="12-lead").recording, anatomy, model=release_model)
    with pytest.raises(InputError, match="another heart"):
        reconstruct(vest, standard, model=release_model)
    path.write_bytes(release_model.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        reconstruct(vest, anatomy, model=path)


def model_and_warnings(case, network):
    offered = resources.CaseResources(case, METHODS[network])
    return offered.trained_model(network, never_train), offered.warnings


def test_a_short_training_serves_only_where_no_other_network_does(case, model):
    for network in ("svs", "svs-l"):
        keep_model(replace(model, method=network, settings=Training(network, beats=64, steps=10)))
    assert [it.facts.settings.network for it in list_models(case) if it.is_default] == ["svs-l"]
    assert model_and_warnings(case, "svs") == (None, [])
    _, (warning,) = model_and_warnings(case, "svs-l")
    assert "short training, on 64 beats for 10 steps" in warning


def test_a_cached_model_takes_the_general_networks_place_until_it_is_deleted(
    release_case, example_case, model, release_model
):
    def network(case):
        return summarise_case(workflow.reconstruct_case(case, "svs", progress=never_train)).network

    path = keep_model(model)
    assert [it.path for it in list_models(release_case) if it.is_default] == [path]
    assert (network(release_case), network(example_case)) == ("own", "general")

    delete_model(path)
    assert network(release_case) == "general"
    with pytest.raises(InputError, match="only cached models"):
        delete_model(release_model)

    path.write_bytes(b"half a model")
    assert list_models(release_case)[0].facts is None


@pytest.mark.parametrize("version", [1, PHYSICS_VERSION + 1])
def test_a_result_says_if_its_model_is_from_another_simulator(
    release_case, model, tmp_path, version
):
    path = tmp_path / "old.safetensors"
    save_model(replace(model, physics_version=version), path)
    found = workflow.reconstruct_case(release_case, "svs", path).reconstructions[-1]
    assert "another version of CardioIB" in found.warnings[-1]


@pytest.mark.parametrize("leads", ["vest", "12-lead"])
def test_a_model_notices_a_moved_or_another_torso(standard, leads):
    subject = Subject.of(standard, named_lead_set(standard.electrodes, leads))
    moved = replace(subject, electrodes_mm=subject.electrodes_mm + np.array([0, 30, 0]))
    assert "30 mm from where it was" in subject.mismatch(moved)
    assert "another torso" in subject.mismatch(replace(subject, skin_mm2=1.1 * subject.skin_mm2))
    assert subject.mismatch(replace(subject, electrodes_mm=subject.electrodes_mm + 0.1)) is None


def test_a_model_sent_to_a_worker_serves_an_ecg_that_lacks_a_lead(release_case, model, monkeypatch):
    anatomy, whole = release_case.anatomy, release_case.recording
    keep_model(model)
    reconstruct(whole, anatomy)
    models, workers_cache = resources.CACHE.models(anatomy), resources.AnatomyCache()
    monkeypatch.setattr(resources, "CACHE", workers_cache)
    monkeypatch.setattr(resources, "find_model", lambda *_: None)
    copy = workers_cache.receive(replace(anatomy), models)
    assert workers_cache.receive(replace(anatomy)) is copy
    fewer = replace(whole, signals_mv=whole.signals_mv[1:], leads=whole.leads[1:])
    found = reconstruct(fewer, copy).result
    assert found.network == "own"
    assert mean_gap_ms(found, release_case.result) < 2.5
