import numpy as np
import pytest

from cardio_ib_app import InputError, simulate, summarise_case
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import RV_SECTOR
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.heart_model.blocks.conduction import FastLayers
from cardio_ib_app.heart_model.blocks.scar import with_scar
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.heart_model.stimulation import described_beat
from cardio_ib_app.simulation.scar import Scar, patch_nodes
from tests.shapes import crossing_ms


def scar_of(case):
    return case.truth.fields["scar_probability"] >= 0.5


def activation_ms(case):
    times_ms = case.truth.fields["activation_ms"]
    return times_ms - np.nanmin(times_ms)


def node_at(anatomy, segment):
    offsets_mm = anatomy.grid.positions_mm - segment_centre_mm(anatomy, segment)
    return np.linalg.norm(offsets_mm, axis=1).argmin()


def test_a_second_site_starts_after_its_delay_and_shortens_the_beat(standard):
    sites_mm = [segment_centre_mm(standard, segment) for segment in (RV_SECTOR, 11)]
    alone, both = (
        simulate(standard, origin_mm=sites_mm[0]),
        simulate(standard, origin_mm=sites_mm, delays_ms=[0, 30]),
    )
    assert activation_ms(both)[node_at(standard, 11)] == pytest.approx(30, abs=4)
    assert activation_ms(both).max() < activation_ms(alone).max()
    # The last few nodes are in the outflow tracts, which are far from both sites.
    assert np.quantile(activation_ms(both), 0.95) < np.quantile(activation_ms(alone), 0.95) - 25


@pytest.mark.parametrize(("rhythm", "late", "early"), [("lbbb", "11", "rv"), ("rbbb", "rv", "11")])
def test_the_ventricle_with_a_blocked_branch_is_late(standard, rhythm, late, early):
    sinus, blocked = (summarise_case(simulate(standard, rhythm=r)).segments for r in (None, rhythm))
    assert blocked[late].activation_ms > blocked[early].activation_ms + 30
    assert blocked[late].activation_ms > sinus[late].activation_ms + 30


def test_scar_from_segments_fills_just_those(standard):
    case = simulate(standard, scar_segments=[4, 10])
    np.testing.assert_array_equal(scar_of(case), np.isin(standard.coordinates.segment, [4, 10]))


def test_a_subendocardial_scar_spares_the_outer_wall(standard):
    scar, place = (
        scar_of(simulate(standard, scar_segments=[11], scar_depth=0.5)),
        standard.coordinates,
    )
    assert scar[(place.segment == 11) & (place.depth < 0.4)].all()
    assert not scar[place.depth > 0.6].any()


@pytest.mark.parametrize("from_file", [False, True])
def test_scar_from_an_array_on_the_mesh_matches_the_same_ball(standard, tmp_path, from_file):
    centre_mm = segment_centre_mm(standard, 12)
    marked = np.linalg.norm(standard.heart.vertices_mm - centre_mm, axis=1) < 25
    write_surface(standard.heart, {"LGE": marked.astype(float)}, tmp_path / "heart.vtp")
    source = {"scar_map": tmp_path / "heart.vtp", "scar_array": "LGE"}
    found = scar_of(simulate(standard, **(source if from_file else {"scar_map": marked})))
    wanted = patch_nodes(standard, centre_mm, 25)
    assert 2 * np.sum(found & wanted) / (found.sum() + wanted.sum()) > 0.93


@pytest.mark.parametrize(
    ("scar", "cause"),
    [
        ({"scar_map": np.ones(10)}, "one value per vertex"),
        ({"scar": (50, -31, -43)}, "and radius"),
        ({"scar_array": "LGE"}, "has no mesh"),
    ],
)
def test_a_scar_that_is_not_fully_given_is_refused(example_case, scar, cause):
    with pytest.raises(InputError, match=cause):
        simulate(example_case.anatomy, **scar)


def test_an_irregular_scar_is_no_ball_but_of_about_its_size(standard):
    centre_mm = segment_centre_mm(standard, 11)
    ball, ragged = (patch_nodes(standard, centre_mm, 25, share, seed=1) for share in (0, 0.3))
    assert np.sum(ball != ragged) > 0.15 * ball.sum()
    assert 0.5 < ragged.sum() / ball.sum() < 2


def test_a_border_zone_slows_the_wave(standard):
    nodes = patch_nodes(standard, segment_centre_mm(standard, 11), 18)
    paced = described_beat(standard, "paced", [segment_centre_mm(standard, 7)])
    rhythm = paced.with_blocks(FastLayers(m_per_s=(0.3, 0.3)))
    scars = [Scar(nodes, border_mm=10, border_speed=share) for share in (1.0, 0.7)]
    frames_ms = np.arange(0.0, 300, 2)
    beats = Monodomain(standard).run([with_scar(rhythm, scar) for scar in scars], frames_ms)
    usual_ms, slowed_ms = (crossing_ms(u, frames_ms) for u in beats)
    border = scars[1].speed_share(standard.grid) == 0.7
    assert np.isfinite(slowed_ms[border]).all()
    assert np.mean((slowed_ms - usual_ms)[border]) > 5


def test_a_reference_moves_the_vest_by_one_signal_and_leaves_the_12_leads(standard):
    average_mv, own_mv = (
        simulate(standard, reference=name).recording.signals_mv for name in ("average", "e5")
    )
    np.testing.assert_allclose(average_mv[:120].mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose(own_mv[:120], average_mv[:120] - average_mv[4], atol=1e-4)
    np.testing.assert_allclose(own_mv[120:], average_mv[120:], atol=1e-4)


def test_twice_the_conductivity_everywhere_halves_the_ecg(standard):
    usual_mv = simulate(standard).recording.signals_mv
    doubled_mv = simulate(standard, conductivities_s_per_m=(0.4, 1.2, 0.1)).recording.signals_mv
    np.testing.assert_allclose(doubled_mv, usual_mv / 2, atol=1e-3)


def test_twelve_leads_alone_are_those_of_the_whole_recording(standard):
    whole, twelve = (simulate(standard, leads=leads) for leads in (None, "12-Lead"))
    assert twelve.recording.leads == whole.recording.leads[-12:]
    np.testing.assert_allclose(
        twelve.recording.signals_mv, whole.recording.signals_mv[-12:], atol=1e-4
    )
    assert len(twelve.beat.leads.names) == 8
