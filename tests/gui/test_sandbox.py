from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox

from cardio_ib_app.anatomy.model import GivenTransfer
from cardio_ib_app.gui.state.tasks import OpenCase
from cardio_ib_app.simulation.rhythm_names import PREEXCITATION_MS
from cardio_ib_app.workflows.sandbox_setup import Setup

LEFT = Qt.MouseButton.LeftButton


def simulated_page(user):
    sandbox = user.window.show_page("sandbox")
    user.click(sandbox.jobs["simulate"])
    return sandbox.simulated


def settle(user, page):
    user.qtbot.waitUntil(lambda: page.is_settled, timeout=180_000)
    return None if page.readout.plot.ecg is None else page.readout.plot.ecg.signals_mv


def spot(widget, across, down=0.5):
    return QPoint(round(across * widget.width()), round(down * widget.height()))


def drag(user, widget, *spots):
    user.qtbot.mousePress(widget, LEFT, pos=spots[0])
    for place in spots[1:]:
        user.qtbot.mouseMove(widget, place)


def purple_share(pixels):
    return np.mean((pixels[..., 2] > pixels[..., 1] + 60) & (pixels[..., 1] < 60))


def test_edits_by_pointing_move_the_ecg_and_the_maps_and_can_be_undone(user, qtbot):
    page = simulated_page(user)
    controls, plot, stack = page.controls, page.readout.plot, page.undo_stack
    sinus_mv = settle(user, page)
    assert (len(sinus_mv), controls.method.currentData(), page.unsaved()) == (12, "svs", "")

    pane = page.hearts.panes[0]
    heart, paced_spot = pane.plotter, spot(pane.plotter, 0.4, 0.45)
    site_mm = pane.pick(paced_spot.toPointF()).point_mm
    with qtbot.waitSignal(page.ecg_shown):
        qtbot.mouseClick(heart, LEFT, pos=paced_spot)
    # Until the new beat is reconstructed, nothing may pass for its errors.
    assert set(page.readout.errors.values()) == {"—"}
    assert user.session.activity
    paced_mv = settle(user, page)
    assert np.abs(paced_mv[:, :200] - sinus_mv[:, :200]).max() > 0.5
    assert plot.ghost.signals_mv is sinus_mv
    true, found = page.composition().panels[:2]
    assert np.linalg.norm(true.display.origin_mm - site_mm) < 8
    assert np.linalg.norm(found.display.origin_mm - site_mm) < 15
    assert found.map.scale.limits == true.map.scale.limits
    assert float(page.readout.errors["Activation r"]) > 0.9
    user.take("File", "Close case")
    assert "The sandbox has edits" in user.dialog(QMessageBox).text()
    user.answer("Cancel")

    user.click(controls.tools["paint"])
    settle(user, page)
    scar_view = page.hearts.panes[2].plotter
    before = user.pixels(page.hearts)
    drag(user, scar_view, *(spot(scar_view, 0.62, down) for down in (0.45, 0.55, 0.65)))
    assert purple_share(user.pixels(scar_view)) > 0.01
    qtbot.mouseRelease(scar_view, LEFT)
    scarred_mv, scar = settle(user, page), page.history.setup.scar
    assert stack.count() == 2
    assert plot.ghost.signals_mv is paced_mv
    assert np.abs(user.pixels(page.hearts) - before).mean() > 1

    user.click(page.strip.undo)
    np.testing.assert_array_equal(settle(user, page), paced_mv)
    assert np.abs(user.pixels(page.hearts) - before).mean() < 0.01
    user.window.menu_actions.redo.trigger()
    np.testing.assert_array_equal(settle(user, page), scarred_mv)

    qtbot.mouseClick(heart, LEFT, pos=paced_spot)
    assert settle(user, page) is None
    assert "pacing site is in scar" in page.readout.message.text()
    assert (page.composition(), page.readout.errors) == (None, {})
    assert not page.open_as_case.isEnabled()
    user.click(controls.tools["erase"])
    qtbot.mouseClick(heart, LEFT, pos=paced_spot)
    assert frozenset() < page.history.setup.scar <= scar

    handle, steps = controls.turns[2], stack.count()
    drag(user, handle, *(spot(handle, across) for across in (0.5, 0.6, 0.7, 0.85)))
    qtbot.mouseRelease(handle, LEFT, pos=spot(handle, 0.85))
    settle(user, page)
    assert stack.count() == steps + 1
    assert page.live.result.simulated.setup.turn_deg == (0, 0, handle.value())
    assert handle.value() > 25
    assert page.readout.message.text() == ""

    qtbot.mouseClick(plot, LEFT, pos=spot(plot, 0.3))
    assert 150 < page.playhead.time_ms < 400

    edited, case = page.history.setup, page.live.result.case
    user.click(page.open_as_case)
    user.wait()
    assert user.window.page is user.window.explore
    assert user.session.case.truth is case.truth
    assert (user.session.unsaved, page.unsaved()) == (True, "")

    user.window.show_page("sandbox")
    user.click(page.strip.reset)
    assert page.history.setup == Setup()
    stack.undo()
    assert page.history.setup == edited

    given = GivenTransfer("potentials", np.zeros((1, 1)), ())
    other = replace(
        case.anatomy, name="<b>$x$", grid=replace(case.anatomy.grid), given_transfer=given
    )
    opened = user.session.opened
    user.session.open(OpenCase(replace(case, anatomy=other), opened.displays, frozenset()))
    assert settle(user, page) is None
    assert "No beat can be simulated in <b>$x$" in page.notice.text()
    assert (page.composition(), stack.count(), page.hearts.isVisible()) == (None, 0, False)


def test_a_rhythm_that_needs_sites_gets_its_typical_ones(user):
    page = simulated_page(user)
    controls, before_mv = page.controls, settle(user, page)
    typical = ("biventricular", 2, 0), ("preexcited", 1, PREEXCITATION_MS), ("lafb", 0, 0)
    for rhythm, sites, delay_ms in typical:
        user.choose(controls.rhythm, rhythm)
        after_mv, setup = settle(user, page), page.history.setup
        assert (setup.rhythm, len(setup.sites_mm), setup.delay_ms) == (rhythm, sites, delay_ms)
        assert controls.delay.isEnabled() == (sites > 0)
        assert not page.live.problem
        assert np.abs(after_mv[:, :100] - before_mv[:, :100]).max() > 0.1
        before_mv = after_mv
