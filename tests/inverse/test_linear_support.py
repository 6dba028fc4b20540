"""A linear inverse survives an imperfect torso model, and withholds what it cannot support."""

from dataclasses import replace

import numpy as np
import pytest
import pyvista

from cardio_ib_app import read_recording, reconstruct, simulate, summarise_case
from cardio_ib_app.case.view import MapChoice
from cardio_ib_app.core.arrays import resampled
from cardio_ib_app.files.export.results import write_maps
from cardio_ib_app.forward.conductor import Pose
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.inverse.linear.support import outruns_muscle, spreads_from_one_place
from cardio_ib_app.inverse.linear.timing import centre_ms, widened
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.maps.comparison_table import HEADINGS, Row, cells, record
from cardio_ib_app.render.wording import ABSENT
from cardio_ib_app.workflows.reconstruct import prepare_method, reconstruct_case


@pytest.fixture(scope="module")
def sinus(standard):
    return simulate(standard, snr_db=30)


def test_a_time_moves_smoothly_as_two_peaks_change_places():
    time_ms, shares = np.arange(100.0), np.array([[0.0], [0.49], [0.51], [1.0]])
    early, late = (np.exp(-(((time_ms - ms) / 4) ** 2)) for ms in (30, 70))
    deflections = (1 - shares) * early + shares * late
    times_ms = centre_ms(deflections, time_ms)
    np.testing.assert_allclose(times_ms, [30, 49.2, 50.8, 70], atol=0.1)
    assert widened(times_ms, deflections, time_ms).std() == pytest.approx(20)
    assert widened(times_ms, deflections[:, 25:76], time_ms[25:76]).min() == pytest.approx(25)


def test_the_rules_know_a_plane_waves_speed_and_a_second_focus(standard):
    grid = standard.grid
    points_mm = grid.positions_mm
    for axis in points_mm.T:
        assert not outruns_muscle(grid, axis / 1.2, grid.volumes_ml)
        assert outruns_muscle(grid, axis / 2.4, grid.volumes_ml)
    first, second = (
        np.linalg.norm(points_mm - points_mm[at], axis=1)
        for at in (points_mm[:, 0].argmin(), points_mm[:, 0].argmax())
    )
    assert spreads_from_one_place(points_mm, first)
    assert not spreads_from_one_place(points_mm, np.minimum(first, second + 5))


@pytest.mark.parametrize("method", ["greensite", "tikhonov"])
def test_a_misplaced_heart_and_vest_do_not_wreck_a_paced_beats_map(example_case, method):
    anatomy, beat, truth = example_case.anatomy, example_case.beat, example_case.truth
    placed_mm = np.random.default_rng(0).normal(anatomy.electrodes.positions_mm, 8)
    transfer = torso_model(anatomy).transfer(beat.leads, Pose((0, 0, 10), (8, 0, 0)), placed_mm)
    ecg_mv = resampled(transfer.ecg_mv(truth.fields["tmp_mv"]), truth.time_ms, beat.time_ms)
    case = example_case.replace_selected(beat=replace(beat, signals_mv=ecg_mv))
    summary = summarise_case(case := reconstruct_case(case, method))
    assert summary.withheld is None
    assert read_map(make_display(case, case.result), MapChoice("velocity")).values is None
    assert read_map(make_display(case, case.truth), MapChoice("velocity")).values is not None
    assert summary.total_activation_ms is summary.dyssynchrony is None
    assert any(warning.startswith("No total activation") for warning in summary.warnings)
    assert summary.errors.at_r_healthy > 0.8
    assert summary.errors.origin_error_mm < 25


@pytest.mark.parametrize("method", ["greensite", "tikhonov"])
def test_a_sinus_beat_has_no_times_from_the_tmp_nor_any_figure_of_them(sinus, method, tmp_path):
    case = reconstruct_case(sinus, method)
    display = make_display(case, case.result)
    summary, reason = display.summary, case.result.withheld.reason
    assert reason in summary.warnings
    for name in ("activation", "velocity", "repolarisation", "error"):
        shown = read_map(display, MapChoice(name))
        assert (shown.values, shown.absence) == (None, reason)
    assert {segment.activation_ms for segment in summary.segments.values()} == {None}
    write_maps(case.anatomy, case.beat, case.result, tmp_path / "maps.vtp")
    assert np.isnan(pyvista.read(tmp_path / "maps.vtp")["activation_ms"]).all()

    row = Row(method, "sinus", summary)
    with_values = {at for at, cell in zip(HEADINGS, cells(row), strict=True) if cell.text != ABSENT}
    assert with_values == {"Result", "Beat", "Verdict", "ECG\nr", "TMP\nr", "Scar\n(%)", "λ"}
    lacking = "origin_x_mm total_activation_ms veu_ms at_r origin_error_mm scar_fraction dice"
    assert {record(row)[key] for key in lacking.split()} == {None}

    # A study scores every beat, or the baseline would be judged on its best alone.
    prepared = prepare_method(case, METHODS[method])
    scored = METHODS[method].estimate(prepared, case.beat, case.beat.time_ms[::2])
    assert np.isfinite(scored.fields["activation_ms"]).mean() > 0.8


def test_a_sinus_beat_is_timed_on_the_epicardium_only_after_r_waves_and_from_a_vest(sinus):
    case = reconstruct_case(sinus, "epicardial")
    summary, maps = summarise_case(case), case.result.epicardial
    assert 0.05 < np.isnan(maps.activation_ms[maps.envelope.on_muscle]).mean() < 0.4
    assert summary.errors.at_r > 0.8
    assert summary.origin_mm is summary.total_activation_ms is summary.dyssynchrony is None

    twelve = simulate(sinus.anatomy, snr_db=30, leads="12-lead")
    found = reconstruct_case(twelve, "epicardial").result
    assert np.isnan(found.epicardial.activation_ms).all()
    assert read_map(make_display(twelve, found), MapChoice("activation")).absence in found.warnings


def test_a_measured_sinus_beat_is_no_checkerboard_and_does_not_start_at_the_base(
    shared_data, real_anatomy
):
    anatomy = real_anatomy("ecgsim-male")
    recording = read_recording(shared_data / "cases" / "ecgsim-male" / "ecg.csv")
    found = reconstruct(recording, anatomy, method="greensite").result
    assert np.isnan(found.fields["activation_ms"]).all()
    # In the checkerboard, every node's TMP followed one time course.
    tmp_mv = found.fields["tmp_mv"][::10, found.time_ms < 100]
    sizes = np.linalg.svd(tmp_mv - tmp_mv.mean(axis=0), compute_uv=False)
    assert sizes[1] > 0.25 * sizes[0]

    times_ms = reconstruct(recording, anatomy, method="epicardial").result.fields["activation_ms"]
    earliest = times_ms <= np.nanpercentile(times_ms, 2)
    assert anatomy.coordinates.height[earliest].mean() < 2 / 3
