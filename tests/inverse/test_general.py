"""The one network for any anatomy, against truth and against what must not change its answer."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import cardio_ib_app as cib
from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.geometry.surfaces import face_centres_mm
from cardio_ib_app.anatomy.geometry.voxels import Lattice
from cardio_ib_app.anatomy.heart.regions import Region, region_site_mm
from cardio_ib_app.anatomy.heart.valves import heart_frame_of
from cardio_ib_app.anatomy.model import TEMPLATES, Electrodes, GivenTransfer
from cardio_ib_app.anatomy.templates.population import generate_body
from cardio_ib_app.core.progress import Cancelled, silent
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.inverse.general.answer import ask, shipped_model
from cardio_ib_app.inverse.general.architecture import GeneralNetwork
from cardio_ib_app.inverse.general.experience import unfamiliar
from cardio_ib_app.inverse.general.projection import HeartFrame, Projection
from cardio_ib_app.inverse.general.syntheses import synthesise
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.learning.general_network import training
from cardio_ib_app.learning.general_network.batches import Batches
from cardio_ib_app.signals.leads import default_lead_sets, named_lead_set
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from tests.made_up_examples import made_up_examples
from tests.shapes import moved

UNSEEN_SEED = 7
"""Training draws its bodies from seeds of 2³² and more."""


def by_network(recording, anatomy):
    return cib.reconstruct(recording, anatomy, method="svs", device="cpu")


def mean_gap_ms(first, second):
    """Compares two cases' activation maps, of which a node may be scar in only one."""
    times_ms = [case.result.fields["activation_ms"] for case in (first, second)]
    return np.nanmean(np.abs(times_ms[0] - times_ms[1]))


def scored(simulated, anatomy=None):
    case = by_network(simulated.recording, anatomy or simulated.anatomy)
    return cib.summarise_case(case.with_truth(simulated.truth, simulated.beat.zero_ms))


def only(recording, rows):
    names = tuple(np.array(recording.leads)[rows].tolist())
    return replace(recording, leads=names, signals_mv=recording.signals_mv[rows])


@pytest.fixture(scope="module")
def paced(standard):
    return cib.simulate(standard, origin_mm=cib.segment_centre_mm(standard, 11), device="cpu")


@pytest.fixture(scope="module")
def found(paced):
    return by_network(paced.recording, paced.anatomy)


@pytest.fixture(scope="module")
def frame(standard):
    return HeartFrame(standard)


@pytest.fixture(scope="module")
def vest(frame):
    return Projection(frame, named_lead_set(frame.anatomy.electrodes, "vest"))


@pytest.mark.parametrize(
    ("change", "tolerance_ms"),
    [
        (lambda r: replace(r, signals_mv=0.4 * r.signals_mv), 0.1),
        (lambda r: replace(r, signals_mv=r.signals_mv - r.signals_mv[7]), 0.5),
        (lambda r: only(r, np.random.default_rng(0).permutation(120)), 0.1),
        (lambda r: replace(r, signals_mv=r.signals_mv[:, ::2], rate_hz=r.rate_hz / 2), 1.5),
        (lambda r: only(r, slice(5, None)), 2.5),
    ],
    ids=["gain", "reference", "order", "rate", "missing leads"],
)
def test_how_a_beat_was_recorded_does_not_change_the_answer(paced, found, change, tolerance_ms):
    recording = change(only(paced.recording, slice(120)))
    assert mean_gap_ms(by_network(recording, paced.anatomy), found) < tolerance_ms


@pytest.mark.parametrize("rows", [slice(120, None), slice(120, -1)], ids=["all", "no V6"])
def test_twelve_leads_give_much_the_same_map_as_the_vest(paced, found, rows):
    twelve = by_network(only(paced.recording, rows), paced.anatomy)
    times_ms = np.array([case.result.fields["activation_ms"] for case in (twelve, found)])
    assert np.corrcoef(times_ms[:, np.isfinite(times_ms).all(axis=0)])[0, 1] > 0.9


@pytest.mark.parametrize("handedness", [1, -1], ids=["moved", "mirrored"])
def test_the_answer_does_not_depend_on_the_meshes_frame(standard, paced, found, handedness):
    turn = Rotation.from_rotvec([0.7, -1.9, 0.4]).as_matrix() @ np.diag([handedness, 1, 1])

    def placed(part):
        part = moved(part, turn, [300, -120, 45])
        is_inside_out = handedness < 0 and not isinstance(part, Electrodes)
        return replace(part, faces=part.faces[:, ::-1]) if is_inside_out else part

    parts = [placed(standard.heart)], placed(standard.torso), placed(standard.electrodes)
    other = build_anatomy(*parts, name="moved", is_template=True)
    # The two grids are cut anew, so each node is compared with the nearest.
    back_mm = (other.grid.positions_mm - [300, -120, 45]) @ turn
    nearest = KDTree(standard.grid.positions_mm).query(back_mm)[1]
    there_ms = by_network(paced.recording, other).result.fields["activation_ms"]
    assert np.nanmean(np.abs(there_ms - found.result.fields["activation_ms"][nearest])) < 3


def test_the_moments_from_a_vest_follow_the_true_moments(frame, vest, paced):
    grid, tmp_mv = frame.anatomy.grid, paced.truth.fields["tmp_mv"]
    transfer = torso_model(frame.anatomy).transfer(vest.leads)
    centre_mm = np.average(grid.positions_mm, axis=0, weights=grid.volumes_ml)
    x, y, z = heart_frame_of(frame.anatomy)[0] @ (grid.centres_mm - centre_mm).T
    # These are the dipole and the quadrupole, in the order and with the signs of Legendre's.
    harmonics = [y, z, -x, -x * y, y * z, 2 * z**2 - x**2 - y**2, -x * z, x**2 - y**2]
    true = harmonics @ transfer.currents_ua(tmp_mv, None)
    estimated = vest.moments(transfer.ecg_mv(tmp_mv)).T[: len(true)]
    correlations = np.corrcoef(estimated, true).diagonal(len(true))
    assert correlations.min() > 0.85
    assert correlations.mean() > 0.95
    twelve = Projection(frame, named_lead_set(frame.anatomy.electrodes, "12-lead"))
    assert twelve.resolution.sum() < vest.resolution.sum() / 2


def test_numpy_and_torch_give_the_same_answer(vest, found):
    wanted, in_numpy = ask(shipped_model(), vest, found.beat), shipped_model().network_on("cpu")
    network = GeneralNetwork({k: torch.tensor(v) for k, v in in_numpy.arrays.items()}, torch)
    ecg_mv, recorded = on_frames(found.beat, FRAMES_MS)
    told = vest.moments(ecg_mv), recorded, vest.context(True), vest.frame.places, FRAMES_MS
    *inputs, places, times_ms = (torch.tensor(np.float32([values])) for values in told)
    code = network.encode(*inputs).mean
    decoded = network.decode(code, places)
    decoded.kind_logits[:, 0] += network.arrays["vest scar offset"]
    for values, wanted_values in zip(decoded, wanted.decoded, strict=True):
        np.testing.assert_allclose(values, wanted_values, rtol=1e-3, atol=1e-3)
    u = network.excitation(decoded, times_ms)[0]
    np.testing.assert_allclose(u, wanted.excitation(FRAMES_MS), atol=1e-3)
    assert network.novelty(code, *inputs).item() == pytest.approx(wanted.novelty, rel=1e-3)


@pytest.fixture(scope="module")
def unseen():
    return replace(generate_body(UNSEEN_SEED), is_template=False)


def test_origins_are_found_in_a_body_that_training_never_saw(unseen):
    sites_mm = [cib.segment_centre_mm(unseen, segment) for segment in (1, 11, 15)]
    sites_mm.append(region_site_mm(unseen, Region("rvot_free_wall")))
    summaries = [scored(cib.simulate(unseen, origin_mm=mm, snr_db=35)) for mm in sites_mm]
    assert np.mean([summary.errors.origin_error_mm for summary in summaries]) < 12
    assert min(summary.errors.at_r_healthy for summary in summaries) > 0.9
    assert [summary.origin_ventricle for summary in summaries] == ["lv", "lv", "lv", "rv"]
    assert not any(summary.trust.cause for summary in summaries)
    assert not any(summary.scar_found for summary in summaries)


@pytest.mark.parametrize(("kind", "least_dice"), [("resting", 0.65), ("healed", 0.45)])
def test_a_scar_is_found_in_a_body_that_training_never_saw(unseen, kind, least_dice):
    origin_mm, scar_mm = (cib.segment_centre_mm(unseen, segment) for segment in (11, 7))
    scar = {"scar": (*scar_mm, 26), "scar_kind": kind}
    summary = scored(cib.simulate(unseen, origin_mm=origin_mm, snr_db=35, **scar))
    assert summary.scar_status == "found"
    assert summary.errors.dice > least_dice


def test_the_fit_finds_a_focus_that_the_network_takes_for_a_left_block(standard):
    site_mm = cib.segment_centre_mm(standard, 18)
    simulated = cib.simulate(standard, origin_mm=site_mm, snr_db=35, leads="12-lead")
    summary = cib.summarise_case(cib.reconstruct(simulated.recording, standard))
    assert (summary.rhythm, summary.origin_ventricle) == ("ectopic", "rv")


def test_a_ready_made_matrix_and_a_heart_with_no_torso_are_served(standard, paced, tmp_path):
    cib.write_transfer(standard, tmp_path / "H.npz", leads="vest")
    cib.write_results(paced, tmp_path / "truth")
    heart = tmp_path / "truth" / "maps.vtp"
    for anatomy in (cib.read_anatomy(heart, transfer=tmp_path / "H.npz"), cib.read_anatomy(heart)):
        summary = cib.summarise_case(by_network(paced.recording, anatomy))
        assert np.linalg.norm(summary.origin_mm - cib.segment_centre_mm(standard, 11)) < 15
        assert summary.trust.cause is None


def test_a_matrix_that_takes_potentials_is_refused(standard, paced):
    names = standard.electrodes.names
    matrix = GivenTransfer(
        "potentials", np.ones((len(names), len(standard.heart.vertices_mm))), names
    )
    with pytest.raises(cib.InputError, match="epicardial"):
        by_network(paced.recording, replace(standard, given_transfer=matrix))


def test_a_left_ventricle_alone_is_served(standard):
    lattice = Lattice.around(standard.heart.vertices_mm, np.eye(3), 2.0)
    nearest = KDTree(standard.grid.positions_mm).query(lattice.all_positions_mm())[1]
    muscle = lattice.inside(standard.heart) & ~standard.coordinates.in_rv[nearest]
    heart = lattice.outline(ndimage.binary_opening(muscle))
    alone = build_anatomy([heart], standard.torso, standard.electrodes, name="an LV")
    summary = scored(cib.simulate(alone, origin_mm=cib.segment_centre_mm(alone, 11)))
    assert not alone.coordinates.in_rv.any()
    assert summary.errors.origin_error_mm < 12
    assert summary.errors.at_r_healthy > 0.9


@pytest.mark.long
def test_a_thousand_leads_are_served(standard):
    centres_mm = face_centres_mm(standard.torso)
    places_mm = np.random.default_rng(0).choice(centres_mm, 1024, replace=False)
    electrodes = Electrodes(tuple(f"E{number}" for number in range(1024)), places_mm)
    anatomy = replace(standard, electrodes=electrodes)
    summary = scored(cib.simulate(anatomy, origin_mm=cib.segment_centre_mm(anatomy, 11)))
    assert summary.errors.origin_error_mm < 12
    assert summary.errors.at_r_healthy > 0.93


@pytest.mark.parametrize("name", TEMPLATES)
def test_no_template_is_unfamiliar(name):
    frame = HeartFrame(cib.template_anatomy(name))
    for leads in default_lead_sets(frame.anatomy.electrodes).values():
        assert unfamiliar(shipped_model(), Projection(frame, leads)) == ()


def test_a_heart_of_an_odd_size_is_flagged(standard, paced):
    parts = (moved(part, 1.9 * np.eye(3)) for part in (standard.heart, standard.torso))
    electrodes = moved(standard.electrodes, 1.9 * np.eye(3))
    giant = build_anatomy([next(parts)], next(parts), electrodes, name="giant", spacing_mm=10)
    trust = cib.summarise_case(by_network(paced.recording, giant)).trust
    assert (trust.verdict, trust.cause) == ("unreliable", "unfamiliar_anatomy")
    assert "size is larger" in trust.reason


@pytest.mark.parametrize("count", [3, 8])
def test_a_few_electrodes_on_the_back_are_flagged(frame, vest, count):
    positions_mm = vest.leads.weights @ frame.anatomy.electrodes.positions_mm
    hindmost_mm = positions_mm[np.argmax(positions_mm @ frame.anatomy.body_axes[1])]
    rows = KDTree(positions_mm).query(hindmost_mm, count)[1]
    back = LeadSet(tuple(np.array(vest.leads.names)[rows]), vest.leads.weights[rows], True)
    (reason,) = unfamiliar(shipped_model(), Projection(frame, back))
    assert f"{count} leads see less of the heart" in reason


def test_syntheses_are_whole_beats_that_differ_and_spread_smoothly(frame):
    syntheses = synthesise(shipped_model(), frame, 16)
    assert syntheses[..., 0].mean() < 40
    assert syntheses[..., FRAMES_MS.searchsorted(170)].mean() > 160
    times_ms, nodes_mm = (
        FRAMES_MS[(syntheses > 128).argmax(axis=2)],
        frame.anatomy.grid.positions_mm,
    )
    neighbours = KDTree(nodes_mm).query(nodes_mm, 2)[1][:, 1]
    to_neighbour_ms = np.abs(times_ms - times_ms[:, neighbours]).mean()
    assert to_neighbour_ms < np.abs(times_ms - times_ms[:, ::-1]).mean() / 3
    assert to_neighbour_ms < np.abs(times_ms - times_ms[::-1]).mean() / 3


def test_the_tanks_pacing_sites_and_activation_are_found(shared_data, real_anatomy):
    folder, errors = shared_data / "cases" / "tank-paced", []
    for path in sorted(folder.glob("beats/*.csv")):
        case = by_network(cib.read_recording(path), real_anatomy("tank-paced"))
        case = cib.add_truth(case, folder / "pacing_sites.csv", folder / "activation_ms.csv")
        errors.append(cib.summarise_case(case).errors)
    assert len(errors) == 9
    assert np.median([each.origin_error_mm for each in errors]) <= 9
    assert np.median([each.at_r_healthy for each in errors]) > 0.94


def test_another_groups_simulated_activation_is_found(shared_data):
    folder = shared_data / "cases" / "ecgsim-male"
    files = (folder / name for name in ("heart.ply", "torso.ply", "electrodes.csv"))
    anatomy = cib.read_anatomy(*files, lungs=sorted(folder.glob("*_lung.ply")))
    case = by_network(cib.read_recording(folder / "ecg_simulated.csv"), anatomy)
    case = cib.add_truth(case, folder / "ecg_simulated_activation.csv")
    assert cib.summarise_case(case).errors.at_r_healthy > 0.55


def test_a_training_that_is_stopped_and_resumed_gives_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_STEPS_PER_CHECKPOINT", 8)
    sources, updates = [(Batches(made_up_examples(), "cpu"), 1.0)], []
    schedule = training.Schedule(steps=24, batch_size=8, width=128)

    def train(progress, checkpoint=None):
        return training.train_network(sources, schedule, "cpu", progress, checkpoint)

    def stop_late(update):
        if update.fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        train(stop_late, tmp_path / "checkpoint")
    np.testing.assert_equal(train(updates.append, tmp_path / "checkpoint"), train(silent))
    assert [update.fraction for update in updates] == [20 / 24]
