import numpy as np
from PySide6.QtCore import Qt

from cardio_ib_app.anatomy.heart.segments import WALL_SEGMENTS
from cardio_ib_app.gui.state.tasks import with_views
from cardio_ib_app.workflows.sandbox import Sandbox
from cardio_ib_app.workflows.sandbox_setup import Setup


def test_a_left_block_is_taken_to_a_plan_and_its_report(user, standard, qtbot, tmp_path):
    sandbox = Sandbox(standard)
    case = sandbox.case(sandbox.simulate(Setup("lbbb", leads="12-lead")))
    user.session.open(with_views(case, lambda _: None))
    page = user.window.show_page("sandbox").patient
    leads, status = page.leads, user.window.status.job

    def settled():
        qtbot.waitUntil(lambda: page.is_settled, timeout=180_000)
        return page.live.plan

    user.click(page.run_fit)
    user.wait()
    unpaced = settled()
    assert (unpaced.is_pace_map, unpaced.leads, leads.report.isEnabled()) == (False, (), False)

    user.click(leads.best)
    assert page.live.activity
    assert leads.sites.isVisible(), "the search still holds, so its list and map do not blink"
    best = settled()
    assert best.search is unpaced.search
    assert best.search.sites[0].segment in WALL_SEGMENTS["lateral"]
    change = {row[0]: row[3] for row in page.outcome.changes.rows}["LVTAT, ms"]
    assert change == leads.sites.rows[0][1]
    assert change.startswith("−")
    exported = page.composition()
    assert exported.plan.leads == best.leads
    assert not any(panel.map.absence for panel in exported.panels)
    before, after = (panel.map for panel in exported.panels[:2])
    assert before.scale.limits == after.scale.limits
    qtbot.waitUntil(lambda: status.text() == "Ready")

    # From the front, a click lands on the RV, and so adds a lead and leaves the LV's.
    user.press(user.window.menu_actions.tools.presets["RAO"])
    pane = page.hearts.panes[0]
    spot = pane.plotter.rect().center()
    site_mm = pane.pick(spot.toPointF()).point_mm
    for maximised in (0, None):
        qtbot.mouseClick(pane.plotter, Qt.MouseButton.LeftButton, pos=pane.plotter.rect().center())
        assert len(page.history.setup.pacing) == 2
        qtbot.mouseDClick(pane.plotter, Qt.MouseButton.LeftButton)
        assert (len(page.history.setup.pacing), page.hearts.maximised) == (1, maximised)
        settled()
    qtbot.mouseClick(pane.plotter, Qt.MouseButton.LeftButton, pos=spot)
    both = settled()
    assert both.leads[0] == best.leads[0]
    assert np.linalg.norm(both.leads[1].site_mm - site_mm) < 6
    leads.rows[1].delay.setValue(-100)
    assert settled().after.qrs_ms > best.after.qrs_ms + 15
    for _ in range(2):
        user.window.menu_actions.undo.trigger()
    np.testing.assert_array_equal(settled().after.ecg_mv, best.after.ecg_mv)

    user.click(leads.report)
    user.name_file(tmp_path / "plan.pdf")
    user.wait()
    assert (tmp_path / "plan.pdf").read_bytes().startswith(b"%PDF")

    user.click(user.window.page.jobs["pace-map"])
    assert settled().leads == ()
    user.click(leads.best)
    assert settled().after.match > 0.8
    assert page.outcome.title.text().startswith("Match")
