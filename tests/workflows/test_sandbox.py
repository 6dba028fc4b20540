from dataclasses import replace

import numpy as np
import pytest

from cardio_ib_app import InputError
from cardio_ib_app.analysis.maps import origin_mm, upstroke_ms
from cardio_ib_app.analysis.summarise import summarise
from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.anatomy.body.placement import apply_placement
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import GivenTransfer
from cardio_ib_app.forward.torso_model import TorsoModel
from cardio_ib_app.signals.lead_names import TWELVE_LEADS
from cardio_ib_app.signals.leads import written_leads
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.workflows.reconstruct import reconstruct_case
from cardio_ib_app.workflows.sandbox import Sandbox
from cardio_ib_app.workflows.sandbox_setup import Setup


@pytest.fixture(scope="module")
def sandbox(example_case):
    return Sandbox(example_case.anatomy)


def site(sandbox, segment):
    return tuple(segment_centre_mm(sandbox.anatomy, segment).tolist())


def paced_at(sandbox, *segments, **fields):
    return Setup("paced", tuple(site(sandbox, segment) for segment in segments), **fields)


def times_ms(sandbox, setup):
    return sandbox.simulate(setup).beat.activation_ms


def ecg_mv(sandbox, setup):
    return sandbox.simulate(setup).recording.signals_mv


def error(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@pytest.mark.parametrize("segment", [4, 7, 11])
def test_the_origin_is_where_the_heart_is_paced(sandbox, segment):
    simulated = sandbox.simulate(paced_at(sandbox, segment))
    rises_ms = upstroke_ms(simulated.tmp, simulated.recording.time_ms)
    assert np.abs(rises_ms - simulated.beat.activation_ms).max() < 1
    assert np.linalg.norm(origin_mm(sandbox.anatomy.grid, rises_ms) - site(sandbox, segment)) < 5


def test_each_source_fires_a_delay_after_the_last(sandbox):
    first, second = (times_ms(sandbox, paced_at(sandbox, segment)) for segment in (9, 11))
    both = times_ms(sandbox, paced_at(sandbox, 9, 11, delay_ms=30))
    np.testing.assert_allclose(both, np.minimum(first, second + 30))
    resynchronised = Setup("lbbb", (site(sandbox, 5),))
    assert times_ms(sandbox, resynchronised).mean() < times_ms(sandbox, Setup("lbbb")).mean() - 10


def test_bundle_branch_blocks_widen_the_qrs_and_set_its_sign_in_v1(sandbox):
    for rhythm, (least_ms, most_ms), late_sign in (
        ("sinus", (60, 100), -1),
        ("lbbb", (120, 170), -1),
        ("rbbb", (120, 170), 1),
    ):
        simulated = sandbox.simulate(Setup(rhythm))
        recording, (onset_ms, end_ms) = simulated.recording, simulated.limits.qrs_ms
        late = (recording.time_ms > (onset_ms + end_ms) / 2) & (recording.time_ms < end_ms)
        assert least_ms < end_ms - onset_ms < most_ms
        assert late_sign * recording.signals_mv[recording.leads.index("V1"), late].mean() > 0


def test_velocity_divides_the_activation_times(sandbox):
    for setup in (Setup("rbbb"), paced_at(sandbox, 7)):
        for speed in (0.5, 1.6):
            changed_ms = times_ms(sandbox, replace(setup, speed=speed))
            np.testing.assert_allclose(speed * changed_ms, times_ms(sandbox, setup), rtol=1e-6)


def test_noise_has_the_asked_snr_and_is_the_same_each_time(sandbox):
    clean, noisy = ecg_mv(sandbox, Setup()), ecg_mv(sandbox, Setup(snr_db=12))
    assert -20 * np.log10(error(noisy, clean)) == pytest.approx(12, abs=0.1)
    np.testing.assert_array_equal(noisy, ecg_mv(sandbox, Setup(snr_db=12)))


def test_a_turn_agrees_with_a_torso_solved_anew(sandbox):
    turn_deg = (15.0, -10.0, 30.0)
    turned = sandbox.simulate(paced_at(sandbox, 7, turn_deg=turn_deg))
    moved = apply_placement(sandbox.anatomy, Adjustment(heart_turn_deg=turn_deg))
    transfer = TorsoModel(moved).transfer(written_leads(moved.electrodes))
    exact_mv = transfer.ecg_mv(AMPLITUDE_MV * turned.tmp)
    assert error(turned.recording.signals_mv, exact_mv) < 0.02
    assert error(ecg_mv(sandbox, paced_at(sandbox, 7)), exact_mv) > 0.25
    assert sandbox.case(turned).anatomy is sandbox.anatomy


def test_a_painted_scar_is_silent_and_the_wave_goes_round_it(sandbox):
    ends_mm = site(sandbox, 7), site(sandbox, 13)
    scar = sandbox.brushed(*ends_mm, 12)
    assert scar > sandbox.brushed(ends_mm[0], ends_mm[0], 12)
    healthy, scarred = (
        sandbox.simulate(paced_at(sandbox, 12, scar=nodes)) for nodes in (frozenset(), scar)
    )
    assert not scarred.tmp[list(scar)].any()
    assert np.isnan(scarred.beat.activation_ms[list(scar)]).all()
    delays_ms = scarred.beat.activation_ms - healthy.beat.activation_ms
    assert np.nanmin(delays_ms) > -1e-6
    assert np.nanmax(delays_ms) > 10

    def st_mv(**fields):
        recording = sandbox.simulate(Setup(**fields)).recording
        return recording.signals_mv[:, recording.time_ms.searchsorted(120)]

    resting_mv, healed_mv = (st_mv(scar=scar, scar_kind=kind) for kind in ("resting", "healed"))
    assert error(resting_mv, st_mv()) > 3 * error(healed_mv, st_mv())
    with pytest.raises(InputError, match="pacing site is in scar"):
        sandbox.simulate(paced_at(sandbox, 7, scar=scar))
    assert "in scar" in sandbox.simulate(paced_at(sandbox, 7, 4, scar=scar)).warnings[0]


def test_the_network_finds_the_site_and_a_turn_costs_accuracy(sandbox):
    def errors(**fields):
        case = sandbox.case(sandbox.simulate(paced_at(sandbox, 11, **fields)))
        assert sandbox.methods(case) == ("svs", "greensite", "tikhonov", "epicardial")
        found = reconstruct_case(case, "svs").result
        return case, summarise(case.anatomy, case.beat, found, case.truth).errors

    _, still = errors()
    assert still.origin_error_mm < 10
    assert still.at_r_healthy > 0.95
    assert errors(turn_deg=(0, 0, 40))[1].at_error_ms > 1.5 * still.at_error_ms
    noisy, found = errors(leads="12-lead", snr_db=10)
    assert noisy.recording.leads == TWELVE_LEADS
    assert found.at_r_healthy > 0.9


def test_no_method_that_would_have_to_train_is_offered(sandbox):
    case = sandbox.case(sandbox.simulate(Setup()))
    assert sandbox.methods(case) == ("svs", "greensite", "tikhonov", "epicardial")


def test_a_ready_made_matrix_forbids_a_turn_or_any_beat(sandbox):
    anatomy = sandbox.anatomy
    shape = len(anatomy.electrodes.names), len(anatomy.heart.vertices_mm)
    given = GivenTransfer("tmp", np.random.default_rng(0).normal(size=shape), ())
    fixed = Sandbox(replace(anatomy, given_transfer=given))
    assert not fixed.can_turn
    assert fixed.methods(fixed.case(fixed.simulate(Setup()))) == ("svs", "greensite", "tikhonov")
    with pytest.raises(InputError, match="fixes where the heart"):
        fixed.simulate(Setup(turn_deg=(0, 0, 10)))
    with pytest.raises(InputError, match="takes epicardial potentials"):
        Sandbox(replace(anatomy, given_transfer=replace(given, kind="potentials")))
