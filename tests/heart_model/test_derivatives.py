"""Every block's derivative against finite differences, and the quick QRS against the full ECG."""

import importlib
import pkgutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from cardio_ib_app import segment_centre_mm
from cardio_ib_app.anatomy.heart.links import ALL_STEPS, neighbours
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.heart_model import blocks
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.blocks.action_potential import Droop, Plateau, Upstroke
from cardio_ib_app.heart_model.blocks.as_fitted import AsFitted
from cardio_ib_app.heart_model.blocks.conduction import WallThickness
from cardio_ib_app.heart_model.blocks.geometry import Geometry
from cardio_ib_app.heart_model.blocks.scar import FittedScar, KnownScar, ScarBall, ScarPatch
from cardio_ib_app.heart_model.blocks.sources import Onset
from cardio_ib_app.heart_model.parameters import Block, Place
from cardio_ib_app.heart_model.qrs import LeadFields, QrsModel
from cardio_ib_app.heart_model.rhythms import RHYTHMS
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.simulation.eikonal.action_potential import logistic
from cardio_ib_app.simulation.eikonal.solver import NEVER_MS, Eikonal, Velocities
from cardio_ib_app.simulation.tissue import fibre_directions

QRS_MS, T_WAVE_MS = np.arange(-8.0, 180, 4), np.arange(200.0, 480, 20)
BEATS = ("ectopic with resting scar", "block with healed scar", "fusion", "two sites", "patches")


@pytest.fixture(scope="module")
def heart(standard):
    return Ventricles(standard)


@pytest.fixture(scope="module")
def misplacement(standard):
    return Misplacement(standard, named_lead_set(standard.electrodes, "12-lead"))


@pytest.fixture(scope="module")
def model(misplacement):
    fields = LeadFields(misplacement, np.eye(8, dtype="f4"), np.zeros(misplacement.code_size))
    return QrsModel(fields, QRS_MS, np.eye(len(QRS_MS)))


@pytest.fixture(scope="module")
def beats(standard, heart, misplacement):
    site_mm, scar_mm = (
        heart.on_muscle(segment_centre_mm(standard, number) + np.array([0.9, -0.4, 0.7]))
        for number in (5, 7)
    )
    ectopic, rbbb, sinus = (RHYTHMS[name] for name in ("ectopic", "rbbb_lafb", "sinus"))
    resting, healed = (ScarBall.around(scar_mm, kind) for kind in ("resting", "healed"))
    outline_mm = np.maximum(
        healed.outline_mm(heart), ScarBall.around(site_mm, "healed").outline_mm(heart)
    )
    patches = replace(
        ScarPatch.within(heart, outline_mm, "healed"), mean=np.append(0.7, np.zeros(12))
    )
    walls = WallThickness(sd=np.array([[0.2, 0, 0], [0.1, 0.2, 0], [-0.1, 0.1, 0.2]]))
    waves = (
        ectopic.parameters().with_blocks(*ectopic.foci([site_mm]), resting),
        rbbb.parameters().with_blocks(healed),
        sinus.parameters().with_blocks(*sinus.foci([site_mm], [-15])),
        ectopic.parameters().with_blocks(*ectopic.foci([site_mm, scar_mm], [0, 20])),
        sinus.parameters().with_blocks(patches, walls),
    )
    rest = Onset(), Upstroke(), Plateau(), Droop(), Geometry(mean=np.zeros(misplacement.code_size))
    random = np.random.default_rng(0)
    return {
        name: wave.with_blocks(*rest, *sinus.recovery_blocks()).drawn(random, 0.3)
        for name, wave in zip(BEATS, waves, strict=True)
    }


def assert_slopes(signal_of, parameters, jacobian, heart, tolerance):
    random = np.random.default_rng(0)
    for block, columns in parameters.columns.items():
        step = np.zeros(jacobian.shape[1])
        # A step of a place is kept short, since the nodes round it change.
        step[columns] = min(0.004, 0.02 / np.max(block.sd)) * random.normal(size=len(block.mean))
        after, before = (signal_of(parameters.moved(way * step, heart)) for way in (1, -1))
        change = (after - before) / 2
        miss = np.linalg.norm(change - jacobian @ step)
        assert miss <= tolerance * np.linalg.norm(change) + 1e-5 * np.abs(after).max(), block.name


@pytest.mark.parametrize("name", BEATS)
def test_each_block_of_the_qrs_jacobian_matches_finite_differences(name, beats, heart, model):
    def signal_of(parameters):
        return model.qrs(ModelBeat(heart, parameters)).signal

    jacobian = model.jacobian(model.qrs(ModelBeat(heart, beats[name])))
    assert_slopes(signal_of, beats[name], jacobian, heart, tolerance=0.2)


def test_each_block_of_the_t_wave_jacobian_matches_finite_differences(beats, heart, model):
    parameters = beats["fusion"].pinned().with_blocks(*RHYTHMS["sinus"].recovery_blocks())
    beat = ModelBeat(heart, parameters)
    matrix = model.qrs(beat).matrix.T.astype(float)

    def signal_of(parameters):
        return (matrix @ ModelBeat(heart, parameters).excitation(T_WAVE_MS)).T.ravel()

    assert_slopes(signal_of, parameters, beat.t_wave_jacobian(matrix, T_WAVE_MS), heart, 0.02)


def test_those_beats_hold_every_kind_of_block(beats):
    kinds = {
        value
        for found in pkgutil.iter_modules(blocks.__path__, f"{blocks.__name__}.")
        for value in vars(importlib.import_module(found.name)).values()
        if isinstance(value, type) and issubclass(value, Block)
    }
    tested = {type(block) for parameters in beats.values() for block in parameters}
    assert kinds - tested == {Block, Place, FittedScar, KnownScar, AsFitted}


def test_a_pinned_block_has_no_columns_and_does_not_move(beats, heart):
    free = beats["fusion"]
    pinned = free.with_blocks(Onset().pinned_at(-7.0))
    moved = pinned.moved(np.ones(len(pinned.z_scores)), heart)
    assert len(pinned.z_scores) == len(free.z_scores) - 1
    assert moved[Onset].values.tolist() == [-7.0]


@pytest.mark.parametrize("name", BEATS[:3])
def test_the_quick_qrs_is_the_ecg_of_the_tmp(name, beats, heart, model, misplacement):
    beat = ModelBeat(heart, beats[name])
    early = QRS_MS < 100
    exact_mv = beat.ecg_mv(misplacement.transfer(beat.state.geometry), beat.excitation(QRS_MS))
    quick_mv = 100 * model.qrs(beat).signal.reshape(len(QRS_MS), -1).T
    assert np.linalg.norm((quick_mv - exact_mv)[:, early]) < 0.1 * np.linalg.norm(exact_mv)


def test_near_its_source_a_wave_takes_the_distance_over_the_velocity(standard):
    nodes_mm = standard.grid.positions_mm
    gaps_mm = np.linalg.norm(nodes_mm - segment_centre_mm(standard, 11), axis=1)
    eikonal = Eikonal(standard, fibre_directions(standard, 60))
    source_ms = np.where(gaps_mm == 0, 0, NEVER_MS)
    times_ms = eikonal.spread(
        source_ms, Velocities(0.5, 0.5, (0.5, 0.5)), np.ones(len(nodes_mm))
    ).arrival_ms
    near = (gaps_mm > 0) & (gaps_mm < 20)
    assert (times_ms >= gaps_mm / 0.5 - 1e-4).all()
    assert np.mean(times_ms[near] / (gaps_mm[near] / 0.5)) < 1.1


def test_a_wave_takes_the_same_shortest_paths_as_scipy_finds(standard, heart):
    random, count, cavity = np.random.default_rng(0), heart.node_count, heart.eikonal.cavity
    share = random.uniform(0.1, 3, count) * (random.random(count) > 0.1)
    links = [neighbours(standard.grid, step)[:2] for step in ALL_STEPS]
    first, second = np.hstack(links)
    spans_mm = heart.nodes_mm[second] - heart.nodes_mm[first]
    lengths_mm = np.linalg.norm(spans_mm, axis=1)
    along = sum(np.sum(spans_mm * heart.fibres[end], axis=1) ** 2 for end in (first, second)) / 2
    muscle_ms = np.sqrt(along / 0.7**2 + (lengths_mm**2 - along) / 0.3**2)
    in_layer = np.array([0, 4.0, 0.5])[cavity[first]] * (cavity[first] == cavity[second])
    m_per_s = np.maximum(np.minimum(share[first], share[second]) * lengths_mm / muscle_ms, in_layer)
    graph = sparse.csr_array((lengths_mm / (m_per_s + 1e-12), (first, second)), (count, count))
    sources, starts_ms = np.flatnonzero(share)[[0, 900, -1]], np.array([-20.0, 0, 35])
    true_ms = np.min(dijkstra(graph, False, sources) + starts_ms[:, None], axis=0)

    source_ms = np.full(count, NEVER_MS)
    source_ms[sources] = starts_ms
    wave = heart.eikonal.spread(source_ms, Velocities(0.7, 0.3, (4.0, 0.5)), share)
    np.testing.assert_allclose(wave.arrival_ms, true_ms.clip(max=NEVER_MS), atol=1e-3)
    assert sorted(wave.order) == np.flatnonzero(true_ms < NEVER_MS).tolist()
    summed_ms = wave.accumulate(np.where(wave.parents < 0, source_ms, wave.travel_ms)[:, None])
    np.testing.assert_allclose(summed_ms[:, 0], wave.arrival_ms, atol=1e-9)


def test_the_quick_logistic_function_is_the_true_one_and_reaches_its_limits():
    values = np.append(np.linspace(-30, 30, 6001), [-1e9, 1e9])
    assert np.abs(logistic(values) - expit(values)).max() < 1e-6
    assert logistic(values)[-2:].tolist() == [0, 1]


def test_channels_have_the_fields_of_the_leads_that_they_mix(standard):
    vest = Misplacement(standard, leads := named_lead_set(standard.electrodes, None))
    random = np.random.default_rng(0)
    channels, code = random.normal(size=(3, len(leads.names))), random.normal(size=vest.code_size)
    mixed = channels @ vest.transfer(code).lead_field
    found = vest.in_channels(channels).transfer(code).lead_field
    assert np.linalg.norm(found - mixed) < 1e-4 * np.linalg.norm(mixed)


def test_a_small_misplacement_changes_the_ecg_as_its_derivatives_say(standard):
    misplacement = Misplacement(standard, named_lead_set(standard.electrodes, "12-lead"))
    code = np.random.default_rng(0).normal(0, 0.2, misplacement.code_size)
    here, changes = misplacement.linearised(0 * code)
    true = misplacement.transfer(code).matrix() - here.matrix()
    linear = replace(here, lead_field=np.tensordot(code, changes, 1)).matrix()
    assert np.linalg.norm(linear - true) < 0.25 * np.linalg.norm(true)
