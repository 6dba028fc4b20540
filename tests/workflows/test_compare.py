import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from cardio_ib_app import InputError
from cardio_ib_app.analysis.results import Measured, Samples
from cardio_ib_app.case.view import MapChoice
from cardio_ib_app.core.progress import silent
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.linear import tmp_patterns as linear
from cardio_ib_app.inverse.linear.greensite import TimeCourses
from cardio_ib_app.inverse.linear.regularisation import Tikhonov
from cardio_ib_app.inverse.methods import methods_giving
from cardio_ib_app.inverse.methods.base import Gives
from cardio_ib_app.inverse.methods.linear import Greensite
from cardio_ib_app.render.composition import Panel
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.maps.comparison import Column, comparison_panels
from cardio_ib_app.render.maps.comparison_truth import measured_summary, truth_panel
from cardio_ib_app.workflows.background import ReconstructionWorker
from cardio_ib_app.workflows.compare import add_truth_to_each, names_its_ecgs, reconstruct_each
from cardio_ib_app.workflows.l_curve import l_curve, with_strength
from cardio_ib_app.workflows.reconstruct import prepare_method
from cardio_ib_app.workflows.resources import AnatomyCache


def panel(case, result, name):
    display = make_display(case, result)
    return Panel(display, read_map(display, MapChoice(name)))


@pytest.mark.parametrize("method", methods_giving(Gives.L_CURVE))
def test_the_l_curve_marks_the_methods_own_choice_and_a_new_one_factors_nothing(
    example_case, method, monkeypatch
):
    curve = l_curve(example_case, method)
    assert (np.diff(curve.misfits) >= 0).all()
    assert (np.diff(curve.sizes_mv) <= 0).all()
    monkeypatch.setattr(Tikhonov, "__init__", None)
    own, smooth = (
        with_strength(example_case, method, it, None) for it in (None, 30 * curve.automatic)
    )
    assert own.regularisation.strength == pytest.approx(curve.automatic)
    assert smooth.regularisation.strength == pytest.approx(30 * curve.automatic)
    misfits = [
        np.linalg.norm(it.reprojected_mv - example_case.beat.signals_mv) for it in (own, smooth)
    ]
    assert misfits[1] > 1.5 * misfits[0]


def test_a_point_of_greensites_curve_is_the_misfit_of_its_solution(example_case):
    prepared = prepare_method(example_case, method := Greensite())
    ecg_mv = linear.frames_mv(example_case.beat, result_frames_ms(example_case.beat))
    courses = TimeCourses(prepared.tikhonov, ecg_mv, method.model_error, method.weakest_course)
    fitted_mv = prepared.transfer.ecg_mv(courses.inverted(3))
    curve = l_curve(example_case, "greensite")
    misfit = np.linalg.norm(fitted_mv - ecg_mv) / np.linalg.norm(ecg_mv)
    assert curve.point(3 * curve.automatic)[0] == pytest.approx(misfit, rel=0.02)


def test_what_was_prepared_does_not_keep_an_anatomy_for_ever(example_case):
    cache, kept = AnatomyCache(), []
    for _ in range(4):
        anatomy = replace(example_case.anatomy)
        cache.value(anatomy, "a setup", lambda own=anatomy: [own])
        kept.append(weakref.ref(anatomy))
    gc.collect()
    assert [it() is None for it in kept] == [True, True, False, False]


def test_activation_differences_share_a_scale_and_give_the_scored_error(example_case):
    case = example_case
    truth = panel(case, case.truth, "activation")
    results = case.reconstructions[0], with_strength(case, "epicardial", None, None)
    columns = [Column(it.method, panel(case, it, "activation"), truth) for it in results]
    panels = comparison_panels(columns, "activation", "truth")
    assert [it.map.title for it in panels[1::2]] == ["epicardial", "epicardial − truth"]
    for first, second in (panels[:2], panels[2:]):
        assert first.map.scale.limits == second.map.scale.limits
    assert [it.map.on for it in panels[2:]] == ["nodes", "envelope"]
    for difference in panels[2:]:
        scored_ms = difference.display.summary.errors.at_error_ms
        assert np.nanmean(np.abs(difference.map.values)) == pytest.approx(scored_ms, rel=0.15)


def test_the_same_beat_on_a_later_clock_has_no_difference(example_case):
    beat, truth = example_case.beat, example_case.truth
    late_beat = replace(
        beat,
        time_ms=beat.time_ms + 5000,
        qrs_onset_ms=beat.qrs_onset_ms + 5000,
        qrs_end_ms=beat.qrs_end_ms + 5000,
        visible_qrs_ms=tuple(np.add(beat.qrs_limits_ms, 5000)),
    )
    late = example_case.replace_selected(beat=late_beat).with_truth(truth, beat.zero_ms + 5000)
    column = Column("late", panel(late, late.truth, "tmp"), panel(example_case, truth, "tmp"))
    shown, difference = comparison_panels([column], "tmp", "early")
    np.testing.assert_allclose(shown.map.time_ms, truth.time_ms)
    assert np.abs(difference.map.values).max() < 0.01


def test_a_measured_truth_is_blank_far_from_its_measurements(example_case):
    nodes_mm, true_ms = (
        example_case.anatomy.grid.positions_mm,
        example_case.truth.fields["activation_ms"],
    )
    height_mm = nodes_mm[:, 2] - np.median(nodes_mm[:, 2])
    measured = Measured(activation_ms=Samples(nodes_mm[height_mm < 0], true_ms[height_mm < 0] + 70))
    case = example_case.replace_selected(truth=None, measured=measured)
    shown = truth_panel(case, [make_display(case, case.result)], "activation", False).map
    timed = (height_mm < 0) & np.isfinite(true_ms)
    np.testing.assert_allclose(shown.values[timed], true_ms[timed] - true_ms[timed].min(), atol=0.1)
    assert np.isnan(shown.values[height_mm > 15]).all()
    assert measured_summary(case).dyssynchrony is None

    whole = case.replace_selected(measured=Measured(activation_ms=Samples(nodes_mm, true_ms + 70)))
    simulated = make_display(example_case, example_case.truth).summary
    assert measured_summary(whole).dyssynchrony.veu_ms == pytest.approx(
        simulated.dyssynchrony.veu_ms, abs=3
    )


def test_only_a_file_that_names_its_ecgs_is_the_truth_of_several(example_case, tmp_path):
    cases = [
        example_case.replace_selected(recording=replace(example_case.recording, name=f"{it}.csv"))
        for it in "abc"
    ]
    first, second = (
        ",".join(map(str, it)) for it in example_case.anatomy.heart.vertices_mm[[0, -1]]
    )
    (tmp_path / "site.csv").write_text(f"x,y,z\n{first}\n")
    (tmp_path / "sites.csv").write_text(f"beat,x,y,z\na,{first}\nb,{second}\n")
    one = add_truth_to_each(cases, [tmp_path / "site.csv"], silent)
    assert [it.measured is not None for it in one] == [True, False, False]
    a, b, c = add_truth_to_each(cases, [tmp_path / "sites.csv"], silent)
    assert a.measured.site_mm == one[0].measured.site_mm != b.measured.site_mm
    assert "no row for c.csv" in str(c)


def test_a_column_for_each_ecg_serves_several_beside_an_unnamed_index(example_case, tmp_path):
    rows = "".join(f"{row},{row + 1},{row + 2}\n" for row in range(20))
    (tmp_path / "times.csv").write_text(f",first,second\n{rows}")
    assert names_its_ecgs(tmp_path / "times.csv", example_case)


def test_a_method_that_refuses_a_beat_does_not_stop_the_rest(example_case, monkeypatch):
    def refuse(*_):
        raise InputError("Not this one.")

    monkeypatch.setattr(Greensite, "solve", refuse)
    wanted = [(example_case, "greensite"), (example_case, "tikhonov")]
    refused, solved = reconstruct_each(ReconstructionWorker(), wanted, None, "cpu", silent)
    assert isinstance(refused, InputError)
    assert solved.result.method == "tikhonov"
