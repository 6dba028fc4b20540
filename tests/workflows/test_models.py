from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from cardio_ib_app import InputError, simulate, summarise_case, template_anatomy, train
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.benchmarks.accuracy import measure_accuracy
from cardio_ib_app.core.progress import Cancelled
from cardio_ib_app.files.store.model_cache import (
    find_model,
    keep_model,
    shipped_models,
)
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


@pytest.fixture(scope="module")
def paced(release_anatomy):
    return simulate(release_anatomy, origin_mm=segment_centre_mm(release_anatomy, 11)).recording


def activation_ms(recording, **options):
    return reconstruct(recording, progress=never_train, **options).result.fields["activation_ms"]


def test_the_shipped_network_is_accurate_on_unseen_paced_beats_with_scar(release_anatomy):
    errors = measure_accuracy(release_anatomy, "vest", "svs", count=48)
    assert errors["tmp_r"] >= 0.95
    assert errors["at_r_healthy"] >= 0.93
    assert errors["dice"] >= 0.75
    assert 0.85 <= errors["interval_coverage"] <= 0.95


@pytest.mark.usefixtures("release_defaults")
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
def test_how_a_beat_was_recorded_hardly_changes_the_result(paced, change):
    assert np.abs(activation_ms(change(paced)) - activation_ms(paced)).mean() < 2.5


@pytest.mark.usefixtures("release_defaults")
def test_twelve_leads_use_their_own_shipped_network(paced):
    twelve = replace(paced, signals_mv=paced.signals_mv[120:], leads=paced.leads[120:])
    assert np.corrcoef(activation_ms(twelve), activation_ms(paced))[0, 1] > 0.9


def test_a_new_anatomy_is_trained_for_once_and_then_read_from_the_cache(monkeypatch):
    monkeypatch.setattr(resources, "Training", partial(Training, beats=64, steps=20))
    anatomy, updates = template_anatomy("slender", spacing_mm=5.5), []
    recording = simulate(anatomy).recording
    first = reconstruct(recording, anatomy, progress=updates.append)
    stages = [update.stage for update in updates]
    (early,) = [update for update in updates if update.provisional]
    assert updates.index(early) < stages.index("Simulating beats")
    assert summarise_case(early.provisional).trust.verdict == "unchecked"
    assert summarise_case(early.provisional).ecg_correlation > 0.9
    assert {"Simulating beats", "Training the network"} <= set(stages)
    again = reconstruct(recording, replace(anatomy, name="read again"), progress=never_train)
    np.testing.assert_array_equal(again.result.fields["tmp_mv"], first.result.fields["tmp_mv"])


@pytest.mark.parametrize("name", TEMPLATES)
def test_no_network_of_the_release_is_taken_for_todays_template(name):
    anatomy = template_anatomy(name)
    for leads in ("vest", "12-lead"):
        subject = Subject.of(anatomy, named_lead_set(anatomy.electrodes, leads))
        assert find_model(subject, "svs") is None


def test_each_template_of_the_release_keeps_both_its_networks():
    subjects = [open_model(path).subject for path in shipped_models()]
    kinds = {(subject.name, subject.leads.unipolar) for subject in subjects}
    assert kinds == {(name, is_vest) for name in TEMPLATES for is_vest in (True, False)}
    for subject in subjects:
        assert find_model(subject, "svs").settings.recipe == Recipe()


def test_the_list_tells_the_releases_templates_from_todays(example_case):
    listed = list_models(example_case)
    assert {model.facts.anatomy for model in listed} == {f"{name} (0.1.0)" for name in TEMPLATES}
    for model in listed:
        assert not model.is_default
        assert f"another heart, that of '{model.facts.anatomy}'" in model.facts.mismatch


def test_a_case_of_the_release_gets_its_result_again(release_case):
    case = replace(release_case, anatomy=replace(release_case.anatomy))
    then, now = case.result, workflow.reconstruct_case(case, "svs").result
    assert np.abs(now.fields["tmp_mv"] - then.fields["tmp_mv"]).mean() < 0.5
    assert not any("another version" in warning for warning in now.warnings)
    assert now.novelty_percentile == pytest.approx(then.novelty_percentile, abs=1)


def test_a_model_serves_only_its_own_heart_and_leads(release_anatomy, paced, tmp_path):
    path = tmp_path / "model.safetensors"
    train(release_anatomy, path, leads="12-lead", beats=64, steps=10)
    with pytest.raises(InputError, match="trained on 8 leads"):
        reconstruct(paced, release_anatomy, model=path)
    with pytest.raises(InputError, match="another heart"):
        reconstruct(paced, template_anatomy("dilated"), model=path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        reconstruct(paced, release_anatomy, model=path)


def model_and_warnings(case, network):
    offered = resources.CaseResources(case, METHODS[network])
    return offered.trained_model(network, never_train), offered.warnings


def shipped_for(case):
    return find_model(Subject.of(case.anatomy, case.beat.leads), "svs")


def test_a_short_training_serves_only_where_no_other_model_does(release_case):
    case = replace(release_case, anatomy=replace(release_case.anatomy))
    shipped = shipped_for(case)
    for network in ("svs", "svs-l"):
        keep_model(replace(shipped, method=network, settings=Training(network, beats=64, steps=10)))
    defaults = {it.facts.settings.network: it.place for it in list_models(case) if it.is_default}
    assert defaults == {"svs": "shipped", "svs-l": "cache"}
    assert shipped_for(case).settings == shipped.settings
    _, (warning,) = model_and_warnings(case, "svs-l")
    assert "short training, on 64 beats for 10 steps" in warning


def test_a_cached_model_serves_until_it_is_deleted(release_case):
    case = replace(release_case, anatomy=replace(release_case.anatomy))
    shipped = shipped_for(case)
    path = keep_model(replace(shipped, settings=Training(seed=7)))
    assert [it.path for it in list_models(case) if it.is_default] == [path]
    assert model_and_warnings(case, "svs")[0].settings.seed == 7

    delete_model(path)
    model, warnings = model_and_warnings(case, "svs")
    assert (model.settings, warnings) == (shipped.settings, [])
    (default,) = [it for it in list_models(case) if it.is_default]
    with pytest.raises(InputError, match="only cached models"):
        delete_model(default.path)

    path.write_bytes(b"half a model")
    assert list_models(case)[0].facts is None


@pytest.mark.parametrize("version", [1, PHYSICS_VERSION + 1])
def test_a_result_says_if_its_model_is_from_another_simulator(release_case, tmp_path, version):
    path = tmp_path / "old.safetensors"
    save_model(replace(shipped_for(release_case), physics_version=version), path)
    found = workflow.reconstruct_case(release_case, "svs", path).reconstructions[-1]
    assert "another version of CardioIB" in found.warnings[-1]


@pytest.mark.parametrize("leads", ["vest", "12-lead"])
def test_a_model_notices_a_moved_or_another_torso(standard, leads):
    subject = Subject.of(standard, named_lead_set(standard.electrodes, leads))
    moved = replace(subject, electrodes_mm=subject.electrodes_mm + np.array([0, 30, 0]))
    assert "30 mm from where it was" in subject.mismatch(moved)
    assert "another torso" in subject.mismatch(replace(subject, skin_mm2=1.1 * subject.skin_mm2))
    assert subject.mismatch(replace(subject, electrodes_mm=subject.electrodes_mm + 0.1)) is None


def test_a_model_sent_to_a_worker_serves_an_ecg_that_lacks_a_lead(
    release_anatomy, paced, monkeypatch
):
    whole_ms = activation_ms(paced, anatomy=release_anatomy)
    models, workers_cache = resources.CACHE.models(release_anatomy), resources.AnatomyCache()
    monkeypatch.setattr(resources, "CACHE", workers_cache)
    monkeypatch.setattr(resources, "find_model", lambda *_: None)
    copy = workers_cache.receive(replace(release_anatomy), models)
    assert workers_cache.receive(replace(release_anatomy)) is copy
    fewer = replace(paced, signals_mv=paced.signals_mv[1:], leads=paced.leads[1:])
    assert np.abs(activation_ms(fewer, anatomy=copy) - whole_ms).mean() < 2.5
