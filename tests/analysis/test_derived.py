import numpy as np
import pytest

from cardio_ib_app.analysis.derived import derive
from cardio_ib_app.analysis.differences import activation_error_ms
from cardio_ib_app.analysis.results import Measured, Reconstruction, Samples, Truth

TIME_MS = np.arange(-30.0, 570.0, 4.0)


def planar_beat(grid, speed_m_s, duration_ms, time_ms=TIME_MS):
    along_mm = grid.positions_mm @ np.array([2, -1, 2]) / 3
    activation_ms = (along_mm - along_mm.min()) / speed_m_s
    since_ms = time_ms - activation_ms[:, None]
    u = (np.tanh(since_ms / 4) - np.tanh((since_ms - np.reshape(duration_ms, (-1, 1))) / 25)) / 2
    return Truth(time_ms, {"tmp_mv": 100 * u - 85, "activation_ms": activation_ms})


@pytest.mark.parametrize("speed_m_s", [0.6, 1.5])
def test_a_plane_wave_gives_back_its_speed_and_durations(example_case, speed_m_s):
    grid = example_case.anatomy.grid
    duration_ms = 220 + 60 * example_case.anatomy.coordinates.height
    truth = planar_beat(grid, speed_m_s, duration_ms)
    found = derive(grid, example_case.beat, truth)
    assert np.median(found.velocity_m_s) == pytest.approx(speed_m_s, rel=0.01)
    assert np.percentile(found.velocity_m_s, 90) == pytest.approx(speed_m_s, rel=0.1)
    assert found.duration_ms == pytest.approx(duration_ms, abs=1)
    recovery_ms = truth.fields["activation_ms"] + duration_ms
    assert found.repolarisation_ms == pytest.approx(recovery_ms, abs=1)


def test_a_recording_that_ends_in_the_plateau_has_no_repolarisation(example_case):
    grid = example_case.anatomy.grid
    found = derive(grid, example_case.beat, planar_beat(grid, 1.5, 280, TIME_MS[:55]))
    assert found.repolarisation_ms is None
    assert found.duration_ms is None


def test_the_error_ignores_a_common_shift_and_stays_near_what_was_measured(example_case):
    anatomy, beat = example_case.anatomy, example_case.beat
    truth = planar_beat(anatomy.grid, 1.0, 250)
    true_ms, late = truth.fields["activation_ms"], anatomy.coordinates.segment == 7
    found = Reconstruction(TIME_MS, {"activation_ms": true_ms + 30 + 12 * late}, "svs", None)
    assert activation_error_ms(anatomy, beat, found, truth, None) == pytest.approx(12 * late)
    assert activation_error_ms(anatomy, beat, found, None, None) is None

    apical = anatomy.coordinates.height < 0.3
    measured = Measured(activation_ms=Samples(anatomy.grid.positions_mm[apical], true_ms[apical]))
    error_ms = activation_error_ms(anatomy, beat, found, None, measured)
    assert error_ms[apical & ~late] == pytest.approx(0, abs=0.01)
    assert np.isnan(error_ms[anatomy.coordinates.height > 0.6]).all()
