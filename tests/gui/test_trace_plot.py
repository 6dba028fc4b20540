import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import SideBySide, Stacked
from cardio_ib_app.gui.widgets.tracks import Span, Trace, Track

LEFT = Qt.MouseButton.LeftButton
TIME_MS = np.arange(1000.0, 2001.0)
RAMP_MV = (TIME_MS - 1500) / 500


def show(qtbot, plot, *tracks):
    qtbot.addWidget(plot)
    plot.resize(1068, 300)
    plot.show_tracks(tracks)
    plot.show()
    qtbot.waitExposed(plot)
    return plot


def track(name="V1", spans=(), values_mv=RAMP_MV):
    return Track(name, [Trace(TIME_MS, values_mv)], (1000, 2000), (-1, 1), spans)


def drag(qtbot, plot, from_ms, to_ms, index=0):
    axes = plot.axes[index]
    start, end = (QPoint(round(axes.x_px(ms)), round(axes.y_px(0))) for ms in (from_ms, to_ms))
    qtbot.mousePress(plot, LEFT, pos=start)
    qtbot.mouseMove(plot, end)
    qtbot.mouseRelease(plot, LEFT, pos=end)


@pytest.mark.parametrize(
    ("from_ms", "to_ms", "limits_ms"),
    [
        (1200, 1150, [1150, 1400]),
        (1400, 1450, [1200, 1450]),
        (1300, 1350, [1250, 1450]),
        (1200, 1600, [1400, 1400]),
        (1390, 1010, [1000, 1200]),
    ],
)
def test_a_span_moves_whole_or_by_an_edge_in_order_and_in_sight(qtbot, from_ms, to_ms, limits_ms):
    qrs = Span((1200, 1400), "cursor", 0.2, key="qrs")
    plot = show(qtbot, TracePlot(SideBySide()), track(spans=[qrs]))
    with qtbot.waitSignal(plot.span_moved) as moved:
        drag(qtbot, plot, from_ms, to_ms)
    assert moved.args == ["qrs", *(pytest.approx(ms, abs=1) for ms in limits_ms)]


def test_a_drag_in_a_stack_moves_the_playhead_and_reads_its_own_track(qtbot):
    playhead, readings = Playhead(), []
    playhead.set_span((1000, 2000), 1000)
    plot = TracePlot(Stacked(1, "Time"), playhead)
    show(qtbot, plot, track("I"), track("V1", values_mv=np.full(len(TIME_MS), -0.25)))
    plot.hovered.connect(readings.append)
    drag(qtbot, plot, 1100, 1750, index=1)
    assert playhead.time_ms == pytest.approx(1750, abs=2)
    assert f"V1, {playhead.time_ms:.0f} ms: −0.25 mV" in readings


def test_zooming_and_panning_stay_within_the_recording(qtbot):
    plot = show(qtbot, TracePlot(SideBySide(), can_zoom=True), track())
    plot.zoom(4, about_ms=1200)
    assert plot.axes[0].track.span_ms == (1150, 1400)
    drag(qtbot, plot, 1160, 1390)
    assert plot.axes[0].track.span_ms == (1000, 1250)
    plot.zoom(0.1)
    assert plot.axes[0].track.span_ms == (1000, 2000)


def test_a_spike_of_one_sample_shows_in_a_long_recording(qtbot):
    time_ms, values_mv = np.arange(300_000.0), np.zeros(300_000)
    values_mv[123_457], values_mv[200_000:220_000] = 0.9, np.nan
    long = Track("", [Trace(time_ms, values_mv, "#ff0000")], (0, 300_000), (-1, 1))
    plot = show(qtbot, TracePlot(SideBySide()), long)
    image, axes = plot.grab().toImage(), plot.axes[0]

    def is_drawn(at_ms, at_mv):
        x, y = round(axes.x_px(at_ms)), round(axes.y_px(at_mv))
        near = [image.pixelColor(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0)]
        return any(colour.red() > colour.green() + 50 for colour in near)

    assert is_drawn(123_457, 0.8)
    assert is_drawn(190_000, 0)
    assert not is_drawn(210_000, 0)
