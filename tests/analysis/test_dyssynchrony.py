import numpy as np
import pytest

from cardio_ib_app.analysis.dyssynchrony import dyssynchrony, epicardium
from cardio_ib_app.anatomy.heart.segments import SEPTAL_SEGMENTS


@pytest.fixture
def stepped_ms(standard):
    """The RV at 10 ms and the septum at 20; the LV's free wall at 70, but for 100 in segment 17."""
    place = standard.coordinates
    walls = [place.in_rv, np.isin(place.segment, SEPTAL_SEGMENTS), place.segment == 17]
    return np.select(walls, [10.0, 20.0, 100.0], 70.0)


def test_the_figures_of_a_stepped_map_are_its_steps(standard, stepped_ms):
    found = dyssynchrony(standard, stepped_ms)
    apex_share = np.mean(standard.coordinates.segment[epicardium(standard)[0]] == 17)
    assert (found.lvtat_ms, found.rvtat_ms, found.latest_segment) == (80, 0, 17)
    assert found.veu_ms == pytest.approx(60 + 30 * apex_share)
    assert (found.veu_interval_ms, found.latest_segments) == (None, None)
    assert dyssynchrony(standard, stepped_ms - 33).veu_ms == pytest.approx(found.veu_ms)


def test_veu_ignores_the_inside_of_the_walls(standard, stepped_ms):
    inside_late_ms = np.where(standard.coordinates.depth < 0.5, 300, stepped_ms)
    found, wanted = (dyssynchrony(standard, ms).veu_ms for ms in (inside_late_ms, stepped_ms))
    assert found == wanted


def test_muscle_without_times_gives_no_figure(standard, stepped_ms):
    place = standard.coordinates
    found = dyssynchrony(
        standard, np.where(place.in_rv | (place.segment == 17), np.nan, stepped_ms)
    )
    assert (found.lvtat_ms, found.rvtat_ms, found.veu_ms) == (50, None, None)
    assert found.latest_segment != 17
    assert dyssynchrony(standard, np.where(place.in_rv, stepped_ms, np.nan)) is None


def test_intervals_widen_with_the_margins(standard, stepped_ms):
    narrow, wide = (
        dyssynchrony(standard, stepped_ms, np.full(len(stepped_ms), ms)) for ms in (5.0, 50.0)
    )
    assert np.ptp(wide.veu_interval_ms) == pytest.approx(10 * np.ptp(narrow.veu_interval_ms))
    assert np.mean(narrow.lvtat_interval_ms) == pytest.approx(80)
    assert narrow.rvtat_interval_ms[0] == 0
    assert narrow.latest_segments == (17,)
    assert set(wide.latest_segments) == set(range(1, 18)) - set(SEPTAL_SEGMENTS)
