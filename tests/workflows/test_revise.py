from dataclasses import replace

import numpy as np
import pytest

from cardio_ib_app import InputError
from cardio_ib_app.analysis.results import Measured, Samples
from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.anatomy.body.placement import apply_placement
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.revise import (
    dropped_truth,
    with_anatomy,
    with_beat,
    with_chosen_beat,
    with_lead,
    with_shape,
)
from tests.signals import synthetic


def measured_for(case):
    points_mm, time_ms = case.anatomy.heart.vertices_mm[:5], case.beat.time_ms
    grams = Samples(points_mm, np.ones((5, len(time_ms))))
    times = Samples(points_mm, np.arange(5.0))
    return Measured(tuple(points_mm[0]), times, grams, time_ms, scar_segments=(4,))


@pytest.fixture(scope="module")
def rhythm(example_case):
    """Sinus beats and two ectopic ones, with every kind of truth for a beat of the first half."""
    recording = synthetic.recording(
        synthetic.rhythm_mv(synthetic.TEN_SECONDS_MS, [500, 1400, 3200, 4100, 5900, 6800, 8600])
        + synthetic.rhythm_mv(synthetic.TEN_SECONDS_MS, [2100, 7500], seed=3, qrs_ms=150, p_mv=0),
        rate_hz=500,
    )
    case = make_case(recording, example_case.anatomy, Preparation(window_ms=(0, 5000)))
    return case.replace_selected(measured=measured_for(case))


def test_switching_a_lead_keeps_all_the_truth_and_can_be_undone(rhythm):
    off = with_lead(rhythm, "V3", is_on=False)
    assert off.beat.bad_leads == ("V3",)
    assert off.measured is rhythm.measured
    assert with_lead(off, "V3", is_on=True).beat.preparation == rhythm.beat.preparation


def test_another_shape_joins_the_case_and_shares_only_the_scar(rhythm):
    ectopic = with_shape(rhythm, 2)
    assert ectopic.beat.qrs_onset_ms == pytest.approx(2100, abs=30)
    assert vars(ectopic.measured) == vars(Measured(scar_segments=(4,)))
    assert (ectopic.beats[0], dropped_truth(ectopic)) == (rhythm.entry, [])


def test_a_prepared_beat_replaces_only_the_one_of_its_shape(rhythm):
    both = with_shape(rhythm, 2).select(0)
    assert with_chosen_beat(both, both.recording, replace(both.beats[1].beat)).beats == both.beats
    off = with_lead(both.select(1), "V3", is_on=False).beat
    revised = with_chosen_beat(both, both.recording, off)
    assert (len(revised.beats), revised.beats[0], revised.beat) == (2, rhythm.entry, off)


def test_a_shape_of_another_stretch_is_not_taken_for_the_one_with_its_number(rhythm):
    later = make_case(rhythm.recording, rhythm.anatomy, Preparation(window_ms=(5200, 9998)))
    moved = with_chosen_beat(with_shape(rhythm, 2).select(0), later.recording, later.beat)
    ectopic = with_shape(moved, 2)
    assert ectopic.beat.qrs_onset_ms == pytest.approx(7500, abs=30)
    assert len(ectopic.beats) == 3


@pytest.mark.parametrize(("shape", "keeps_site"), [("dominant", True), ("ectopic", False)])
def test_in_another_stretch_a_shape_is_known_by_its_likeness(rhythm, shape, keeps_site):
    later = make_case(
        rhythm.recording, rhythm.anatomy, Preparation(window_ms=(5200, 9998), beat=shape)
    )
    revised = with_beat(rhythm, later.recording, later.beat)
    assert (revised.measured.site_mm is not None) == keeps_site
    assert revised.measured.electrograms_mv is None
    assert "electrograms" in dropped_truth(revised)[0]


def test_a_corrected_anatomy_keeps_the_truth_unless_it_has_other_nodes(example_case):
    case = example_case.replace_selected(measured=measured_for(example_case))
    moved = with_anatomy(case, apply_placement(case.anatomy, Adjustment(electrodes_up_mm=10)))
    assert (moved.measured, moved.reconstructions) == (case.measured, ())
    np.testing.assert_equal(vars(moved.truth), vars(case.truth))
    assert not dropped_truth(moved)
    regridded = with_anatomy(case, replace(case.anatomy, grid=replace(case.anatomy.grid)))
    assert (regridded.measured, regridded.truth) == (case.measured, None)
    assert "the simulated beat" in dropped_truth(regridded)[0]


@pytest.fixture(scope="module")
def patient(example_case, rhythm):
    """Three beats of two recordings, each with a result. The second is selected."""
    ectopic = with_shape(rhythm, 2)
    case = replace(example_case, beats=(*example_case.beats, *ectopic.beats))
    for index in (2, 1):
        case = case.select(index).with_reconstruction(example_case.result)
    return case


def test_revising_the_selected_beat_leaves_the_others_alone(patient):
    revised = with_lead(patient, "V3", is_on=False)
    assert (revised.selected, revised.reconstructions) == (1, ())
    assert revised.beats[::2] == patient.beats[::2]
    assert revised.recordings == patient.recordings
    chosen = with_shape(patient, 2)
    assert (chosen.selected, chosen.beats) == (2, patient.beats), (
        "a shape that it holds is selected"
    )


def test_a_corrected_anatomy_revises_every_beat(patient):
    anatomy = replace(patient.anatomy, grid=replace(patient.anatomy.grid))
    revised = with_anatomy(patient, anatomy)
    assert (revised.anatomy, revised.selected) == (anatomy, 1)
    assert revised.recordings == patient.recordings
    for before, after in zip(patient.beats, revised.beats, strict=True):
        assert (after.reconstructions, after.truth, after.measured) == ((), None, before.measured)
        assert after.beat is not before.beat
        assert after.beat.qrs_onset_ms == pytest.approx(before.beat.qrs_onset_ms, abs=2)
    assert [len(dropped_truth(revised.select(index))) for index in range(3)] == [1, 0, 0]


def test_a_bad_lead_can_be_switched_on_alone_unless_it_has_no_values(example_case):
    recording = example_case.recording
    marked, other, empty = recording.leads[3:6]
    signals_mv = recording.signals_mv.copy()
    signals_mv[5] = np.nan
    recording = replace(recording, signals_mv=signals_mv, bad_leads=(marked, other))
    case = make_case(recording, example_case.anatomy)
    assert with_lead(case, marked, is_on=True).beat.bad_leads == (other, empty)
    with pytest.raises(InputError, match="lacks its values"):
        with_lead(case, empty, is_on=True)
