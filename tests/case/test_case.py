"""A case holds several beats, and its attributes are those of the selected one."""

import pickle
from dataclasses import replace

import pytest

from cardio_ib_app import InputError, write_results


@pytest.fixture
def two_beats(example_case):
    return example_case.add_beat(example_case.recording, replace(example_case.beat, group=2))


def test_an_added_beat_is_selected_and_has_no_result(example_case, two_beats):
    assert (two_beats.beat.group, two_beats.result, two_beats.truth) == (2, None, None)
    first = two_beats.select(0)
    assert (first.beat, first.result) == (example_case.beat, example_case.result)


def test_a_result_goes_only_to_the_selected_beat(example_case, two_beats):
    found = replace(example_case.result)
    case = two_beats.with_reconstruction(replace(found)).with_reconstruction(found)
    assert [entry.reconstructions for entry in case.beats] == [(example_case.result,), (found,)]


def test_beats_share_their_recording_in_another_process_too(two_beats):
    assert len(pickle.loads(pickle.dumps(two_beats)).recordings) == 1


@pytest.mark.parametrize("index", [-1, 2])
def test_selecting_a_beat_that_the_case_lacks_is_refused(two_beats, index):
    with pytest.raises(InputError, match=f"no beat {index}. It has 2"):
        two_beats.select(index)


def test_the_results_of_two_recordings_are_not_replaced_by_those_of_one(example_case, tmp_path):
    other = replace(example_case.recording, signals_mv=-example_case.recording.signals_mv)
    write_results(example_case.add_beat(other, example_case.beat).select(0), tmp_path)
    with pytest.raises(InputError, match="already exists"):
        write_results(example_case, tmp_path)
