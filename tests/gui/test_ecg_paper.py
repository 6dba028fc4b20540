from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.widgets.ecg_paper import EcgPaper
from cardio_ib_app.gui.widgets.paper_view import PaperView, screen_px_per_mm
from cardio_ib_app.render.ecg.sheet import Layout, lay_out
from cardio_ib_app.render.ecg.tracing import Lead, Tracing
from cardio_ib_app.signals.lead_names import TWELVE_LEADS

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def tracing(layout, height_mv=1.0):
    """A square wave of 100 ms in every second, or one of them."""
    time_ms = np.arange(-50.0, 500, 2) if layout is Layout.BEAT else np.arange(-4000.0, 6000, 2)
    signal_mv = height_mv * (time_ms % 1000 < 100)
    return Tracing(tuple(Lead(name, "", signal_mv) for name in TWELVE_LEADS), time_ms, 100.0, ())


def shown(qtbot, layout, speed_mm_s, size_px=(1100, 420), playhead=None):
    view = PaperView(playhead, can_move_qrs=True)
    qtbot.addWidget(view)
    view.resize(*size_px)
    view.show()
    qtbot.waitExposed(view)
    view.show_tracing(tracing(layout), layout, speed_mm_s)
    return view


def at(plot, time_ms, value_mv=0.0, track=0):
    return QPoint(round(plot.axes[track].x_px(time_ms)), round(plot.axes[track].y_px(value_mv)))


def drag(qtbot, plot, start, end, modifier=PLAIN):
    qtbot.mousePress(plot, LEFT, modifier, start)
    qtbot.mouseMove(plot, end)
    qtbot.mouseRelease(plot, LEFT, modifier, end)


@pytest.mark.parametrize("speed_mm_s", [25, 100])
def test_a_wave_and_the_pulse_are_drawn_at_the_stated_speed_and_gain(qtbot, speed_mm_s):
    view = shown(qtbot, Layout.BEAT, speed_mm_s)
    px_per_mm, first = screen_px_per_mm(view.screen()), view.plot.axes[0].rect.toRect()
    assert (view.sheet.caption[0], view.px_per_mm) == (f"{speed_mm_s} mm/s, 10 mm/mV", px_per_mm)
    image = view.plot.grab().toImage()
    # Halfway up, the only ink is the two edges of the pulse and the two of the wave.
    y_px, ground = at(view.plot, 0, 0.4).y(), image.pixelColor(1, 1).green()
    inked = [
        x for x in range(first.right()) if abs(image.pixelColor(x, y_px).green() - ground) > 90
    ]
    edges_px = [run.mean() for run in np.split(inked, np.flatnonzero(np.diff(inked) > 1) + 1)]
    widths_mm = np.diff(edges_px)[::2] / px_per_mm
    assert widths_mm == pytest.approx([5, 0.1 * speed_mm_s], abs=0.4)
    x_px = round(5 * px_per_mm)
    rows = range(first.top(), first.bottom())
    top_px = np.mean([y for y in rows if abs(image.pixelColor(x_px, y).green() - ground) > 90])
    assert at(view.plot, 0).y() - top_px == pytest.approx(10 * px_per_mm, abs=1.5)


@pytest.mark.parametrize("size_px", [(500, 390), (1080, 240)])
def test_every_lead_shows_without_scrolling_down_in_a_pane_or_a_strip(qtbot, size_px):
    view = shown(qtbot, Layout.BEAT, 100, size_px)
    for layout in Layout:
        for speed_mm_s in (25, 100):
            view.show_tracing(tracing(layout, 2.5), layout, speed_mm_s)
            width_px, height_px = view.plot.minimumSize().toTuple()
            assert height_px <= size_px[1]
            assert width_px <= size_px[0] or layout is Layout.STACKED
            one_box_ms = view.plot.axes[0].time_at_ms(5 * view.px_per_mm)
            one_box_ms -= view.plot.axes[0].time_at_ms(0)
            assert one_box_ms == pytest.approx(5000 / speed_mm_s)


def test_tall_waves_halve_the_gain_unless_one_is_chosen():
    def sheet(height_mv, gain_mm_mv=None):
        return lay_out(tracing(Layout.BEAT, height_mv), Layout.BEAT, 100, (260, 70), gain_mm_mv)

    assert [sheet(mv).gain_mm_mv for mv in (0.3, 2, 4, 8)] == [10, 10, 5, 2.5]
    assert sheet(8, 10).size_mm[1] > 180


@pytest.mark.parametrize("layout", Layout)
def test_the_top_pulse_stays_on_the_paper_above_a_deep_last_lead(layout):
    low = tracing(layout, 0.2)
    deep = replace(low.leads[-1], signal_mv=-20 * low.leads[-1].signal_mv)
    sheet = lay_out(replace(low, leads=(*low.leads[:-1], deep)), layout, 100, (140, 90), 10)
    assert min(cell.baseline_mm for cell in sheet.cells) - sheet.gain_mm_mv >= 2


def test_a_calliper_is_dragged_out_adjusted_marched_and_removed(qtbot):
    view = shown(qtbot, Layout.STANDARD, 25)
    plot, strip = view.plot, 12

    def place(time_ms, value_mv=0.5):
        return at(plot, time_ms, value_mv, strip)

    drag(qtbot, plot, place(1000), place(2000, 0.4), SHIFT)
    duration, rate = plot.callipers[0].reading(plot.reads_rates).split(", ")
    assert float(duration.removesuffix(" ms")) == pytest.approx(1000, abs=11)
    assert rate in ("59/min", "60/min", "61/min")
    drag(qtbot, plot, place(2000, 0.2), place(3000, 0.2))
    drag(qtbot, plot, place(2000), place(1000))
    assert plot.callipers[0].legs == pytest.approx((0, 2000), abs=20)

    plot.is_measuring = True
    drag(qtbot, plot, place(4050, 0), place(4080, 1))
    view.step_zoom(1)
    assert float(plot.callipers[1].reading(True).removesuffix(" mV")) == pytest.approx(1, abs=0.03)
    qtbot.mouseClick(plot, RIGHT, pos=place(2000))
    assert [calliper.is_interval for calliper in plot.callipers] == [False]


@pytest.mark.parametrize("layout", [Layout.BEAT, Layout.STACKED])
def test_a_qrs_limit_moves_in_every_lead_and_between_them_the_cursor_does(qtbot, layout):
    playhead, moves = Playhead(), []
    playhead.set_span((-50, 500), 0)
    plot = (view := shown(qtbot, layout, 100, playhead=playhead)).plot
    plot.span_moved.connect(lambda *move: moves.append(move))
    drag(qtbot, plot, at(plot, 40, track=7), at(plot, 70, track=7))
    drag(qtbot, plot, at(plot, 100), at(plot, 100) + QPoint(1, 0))
    assert (playhead.time_ms, moves) == (pytest.approx(70, abs=3), [])
    drag(qtbot, plot, at(plot, 100, track=7), at(plot, 130, track=7))
    assert moves == [("qrs", 0, pytest.approx(130, abs=4))]
    assert {axes.track.spans[0].limits_ms for axes in plot.axes} == {moves[0][1:]}
    view.plot.undo_drag()
    assert plot.axes[0].track.spans[0].limits_ms == (0, 100)


def test_playback_draws_neither_the_grid_nor_the_traces_again(qtbot, monkeypatch):
    playhead, drawn = Playhead(), []
    playhead.set_span((-50, 500), 0)
    view = shown(qtbot, Layout.BEAT, 100, playhead=playhead)
    qtbot.wait(20)
    before = view.plot.grab().toImage()
    monkeypatch.setattr(EcgPaper, "draw_behind", lambda *_: drawn.append(True))
    playhead.seek(200)
    qtbot.wait(20)
    assert view.plot.grab().toImage() != before
    assert not drawn
