from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.core.progress import silent
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.heart_model.rhythms import Rhythm
from cardio_ib_app.inverse.network import svs
from cardio_ib_app.studies import flatness, geometry, pathology
from cardio_ib_app.studies.derivatives import derivative_sizes
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.protocol import LEVELS, Size
from cardio_ib_app.studies.runner.store import stored_model
from cardio_ib_app.studies.runner.trials import TrialScores
from cardio_ib_app.synthesis import recipe
from cardio_ib_app.synthesis.library import simulate_library
from tests.shortcuts import VALIDATION_BEATS

SIZE = Size(beats=64, steps=40, tests=16, few_tests=16)


@pytest.fixture(scope="module")
def protocol(standard):
    return Plan((standard,), size=SIZE).protocols()[0]


def nearest_and_farthest_mm(protocol, order, count, monkeypatch):
    """Of the origins, and of the scars' centres, from the points that were left out."""
    origins, centres, foci, patch = [], [], Rhythm.foci, recipe.patch_nodes
    with monkeypatch.context() as spy:
        spy.setattr(Rhythm, "foci", lambda r, sites: origins.extend(sites) or foci(r, sites))
        spy.setattr(recipe, "patch_nodes", lambda a, c, *r: centres.append(c) or patch(a, c, *r))
        random = np.random.default_rng(0)
        for _ in range(count):
            recipe.draw_parameters(order.anatomy, order.recipe, random)
    assert len(origins) == count
    gaps_mm = [
        np.linalg.norm(np.array(points) - segment_centre_mm(order.anatomy, segment), axis=1)
        for points, segment in zip((origins, centres), protocol.left_out_segments, strict=True)
    ]
    scale = recipe.size_share(order.anatomy)
    return [(gaps.min() / scale, gaps.max() / scale) for gaps in gaps_mm]


def test_training_and_tuning_keep_out_of_both_regions(protocol, monkeypatch):
    for order in (protocol.training(), protocol.validation()):
        for nearest_mm, _ in nearest_and_farthest_mm(protocol, order, 300, monkeypatch):
            assert 35 <= nearest_mm < 38


@pytest.mark.parametrize("level", LEVELS)
def test_a_high_level_lies_well_inside_its_region(protocol, level, monkeypatch):
    ranges_mm = nearest_and_farthest_mm(protocol, protocol.test(level), 40, monkeypatch)
    for kind, (nearest_mm, farthest_mm) in zip(("origin", "scar"), ranges_mm, strict=True):
        assert farthest_mm <= 18 if f"{kind}-high" in level else nearest_mm >= 35


def test_no_test_beat_and_no_scar_from_elsewhere_reaches_the_network(protocol, monkeypatch):
    given = []

    def fit(training, validation, overlays, *rest):
        given.extend([training.tmp.numpy(), validation.tmp.numpy(), overlays])
        raise StopIteration

    monkeypatch.setattr(svs, "fit", fit)
    with pytest.raises(StopIteration):
        stored_model(protocol.training(), protocol.settings("svs"), "cpu")
    *seen, overlays = given
    assert overlays is None

    # Frames differ between the sets, so a beat is known by its scar and its TMP at 40 ms.
    def prints(tmp, frames_ms):
        frame = list(frames_ms).index(40)
        return {(beat.max(axis=1) > 127).tobytes() + beat[:, frame].tobytes() for beat in tmp}

    sets = [prints(tmp, protocol.training().frames_ms) for tmp in seen]
    for order in (protocol.validation(), *map(protocol.test, LEVELS)):
        sets.append(prints(simulate_library(order, "cpu", silent).tmp, order.frames_ms))
    assert len(set.union(*sets)) == sum(map(len, sets)) == 64 + VALIDATION_BEATS + 5 * 16


@pytest.mark.parametrize("study", [pathology, geometry, flatness])
def test_a_study_tunes_on_validation_beats_and_trains_outside_both_regions(standard, study):
    plan, asked = Plan((standard,), size=SIZE, seeds=2), []

    def run(trials, stage, progress):
        asked.append(trials)
        if stage != "Tuning":
            raise StopIteration
        return [TrialScores([{"tmp_r": 1, "at_r_healthy": 1, "dice": 1}], {}, {})] * len(trials)

    with pytest.raises(StopIteration):
        study.run(plan, SimpleNamespace(run=run), silent)
    (protocol,), (tuned, tested) = plan.protocols(), asked
    assert {digest(beat_set.order) for trial in tuned for beat_set in trial.beat_sets} == {
        digest(protocol.validation())
    }
    learnt_from = {order.seed for trial in tuned for order in trial.orders}
    assert learnt_from.isdisjoint(
        beat_set.order.seed for trial in tested for beat_set in trial.beat_sets
    )
    for trial in tuned + tested:
        upright = replace(trial.training.recipe, upright_turn_deg=0.0)
        assert digest(replace(trial.training, recipe=upright)) == digest(protocol.training())


def test_derivatives_are_those_of_a_known_function_in_standard_units():
    def error(w):
        return 3 * w[:, 0] * w[:, 1] + w[:, 2] ** 2

    first, mixed = derivative_sizes(error, torch.tensor([1.0, 2, 3]), torch.tensor([2.0, 1, 0.5]))
    assert first == pytest.approx(np.linalg.norm([12, 3, 3]))
    assert mixed == pytest.approx(6 * np.sqrt(2))
