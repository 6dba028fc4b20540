import subprocess
import sys

import pytest

from cardio_ib_app import InputError, summarise_case
from cardio_ib_app.workflows.examples import make_example
from tests.clocks import assert_counts_from_qrs_onset


def test_the_examples_are_listed_without_the_heavy_libraries():
    script = (
        "import sys; from cardio_ib_app.workflows.examples import EXAMPLES;"
        "sys.exit(any(name in sys.modules for name in ('numba', 'torch', 'vtkmodules')))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    with pytest.raises(InputError, match="Choose from infarct"):
        make_example("nothing")


def test_the_premature_beat_is_found_among_sinus_beats_and_scored_on_its_own_clock():
    case = make_example("premature-beats")
    assert [len(group.times_ms) for group in case.beat.groups] == [9, 3]
    summary = summarise_case(case)
    assert summary.qrs_ms == case.beat.groups[1].qrs_ms > 130
    # The septal RVOT lies against the cusps, and shares its probability with them.
    assert "rvot_septal" in [one.region for one in summary.origin_regions[:2]]
    assert summary.errors.origin_error_mm < 5
    assert summary.errors.tmp_r > 0.95
    for result in (case.result, case.truth):
        assert_counts_from_qrs_onset(case, result)


def test_the_paced_beat_has_four_methods_and_ends_with_the_fit():
    case = make_example("paced")
    assert (len(case.reconstructions), case.result.method) == (4, "fit")
    assert summarise_case(case).errors.origin_error_mm < 10


def test_the_left_wall_is_late_in_the_bundle_branch_block():
    segments = summarise_case(make_example("lbbb")).segments
    assert segments["5"].activation_ms > segments["rv"].activation_ms + 40
