import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox

from cardio_ib_app import open_case
from cardio_ib_app.anatomy.model import RV_SECTOR
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.gui.dialogs.assessment import AssessmentDialog
from cardio_ib_app.gui.dialogs.case import CaseDialog
from cardio_ib_app.gui.dialogs.simulate import SimulateDialog
from cardio_ib_app.workflows import assess_model
from tests.gui.screen import changed_share
from tests.patients import write_patient


def click_time(user, time_ms):
    traces = user.window.explore.traces.beat
    user.qtbot.mouseClick(traces, Qt.MouseButton.LeftButton, pos=user.instant(traces, time_ms))
    assert user.session.playhead.time_ms == pytest.approx(time_ms, abs=3)


def open_folder(user, folder):
    user.pick_file(user.window.menu_actions.open_folder, folder)
    user.dialog(CaseDialog).confirm.click()
    user.wait()


def test_the_window_starts_by_playing_an_infarct_with_its_errors(start):
    user = start()
    assert user.session.playhead.playing
    assert user.session.case.result.method == "fit"
    assert user.session.display.summary.scar_found
    assert float(user.window.explore.metrics.errors.values["Scar Dice"]) > 0.6
    tmp = user.window.explore.views.panes[1].plotter
    assert max(changed_share(user.pixels(tmp), user.pixels(tmp)) for _ in range(4)) > 0.02


def test_a_real_case_is_drawn_in_four_views_and_two_follow_the_cursor(user, shared_data):
    open_folder(user, shared_data / "cases" / "ecgsim-male")
    user.choose(user.window.explore.case_panel.method, "svs")
    user.window.explore.case_panel.run.click()
    user.wait()
    case = user.session.case
    assert (case.recording.name, case.result.method) == ("ecg.csv", "svs")

    views = []
    for time_ms in (25, case.beat.qrs_ms - 35):
        click_time(user, time_ms)
        panes = zip(user.session.view.maps, user.window.explore.views.panes, strict=True)
        views.append({choice.name: user.pixels(pane.plotter) for choice, pane in panes})
    for name, first in views[0].items():
        drawn = np.abs(first - first[0, 0]).max(axis=2) > 20
        assert 0.08 < drawn.mean() < 0.8, name
        assert len(np.unique(first[drawn], axis=0)) > 100, name
        moved = changed_share(first, views[1][name])
        assert moved > 0.02 if name in ("ecg", "tmp") else moved == 0, name

    # With no compositor, as here, a closed menu stays on screen unless the window repaints.
    panel = user.window.explore.case_panel
    uncovered, menu = user.pixels(panel), user.take_from(user.window.menuBar(), "File")
    user.qtbot.wait(100)
    menu.close()
    assert changed_share(uncovered, user.pixels(panel)) < 0.01


def test_a_beat_is_simulated_reconstructed_and_saved_by_clicking(user, tmp_path):
    window = user.window
    window.menu_actions.simulate.trigger()
    dialog = user.dialog(SimulateDialog)
    user.choose(dialog.form["rhythm"], "paced")
    user.choose(dialog.form["sites"].rows[0].place.segment, RV_SECTOR)
    dialog.confirm.click()
    user.wait()
    assert window.explore.metrics.figures.values["Origin"] == "RV free wall"

    user.session.playhead.set_playing(False)
    user.choose(window.explore.case_panel.method, "fit")
    window.explore.case_panel.run.click()
    user.wait()
    assert float(window.explore.metrics.errors.values["Activation r"]) > 0.9
    assert "unsaved" in window.windowTitle()

    user.pick_file(window.menu_actions.save, tmp_path / "paced 1.2")
    user.wait()
    assert window.windowTitle().startswith("paced 1.2.cib —")
    assert open_case(tmp_path / "paced 1.2.cib").result.method == "fit"


@pytest.mark.parametrize(
    ("fault", "message"),
    [("missing", "no file"), ("outside", "outside the torso"), ("leads", "do not match")],
)
def test_bad_input_gets_one_message_and_leaves_the_case(user, tmp_path, fault, message):
    case = user.session.case
    write_patient(case, tmp_path, fault)
    user.pick_file(user.window.menu_actions.open_folder, tmp_path)
    dialog = user.dialog(CaseDialog)
    if fault == "missing":
        (tmp_path / "torso.vtp").unlink()
    dialog.confirm.click()
    user.wait()
    assert user.window.banner.isVisible()
    assert message in user.window.banner.text.text()
    assert user.session.case is case


def test_unsaved_results_are_not_lost_without_a_question(user, tmp_path):
    user.choose(user.window.explore.case_panel.method, "tikhonov")
    user.window.explore.case_panel.run.click()
    user.wait()
    case = user.session.case
    write_ecg_csv(case.recording, tmp_path / "next.csv")
    for leave in (
        user.window.close,
        lambda: user.drop(tmp_path / "next.csv"),
    ):
        leave()
        user.dialog(QMessageBox).button(QMessageBox.StandardButton.Cancel).click()
        user.wait()
        assert user.window.isVisible()
        assert user.session.case is case


def test_a_fit_improves_on_screen_and_is_scored_against_a_loaded_site(user, tmp_path):
    shown, metrics = [], user.window.explore.metrics
    user.session.playhead.set_playing(False)
    user.session.display_changed.connect(lambda: shown.append(user.session.display.summary))
    user.window.explore.case_panel.run.click()
    user.wait()
    *early, final = shown
    assert {summary.trust.verdict for summary in early} == {"unchecked"}
    assert (final.method, metrics.verdict.word.text()) == ("fit", "Plausible")
    assert final.errors.dice > 0.6
    site_mm = np.add(final.origin_mm, [0, 0, 3])
    (tmp_path / "site.csv").write_text("x_mm,y_mm,z_mm\n" + ",".join(map(str, site_mm)))
    user.pick_file(user.window.menu_actions.add_truth, tmp_path / "site.csv")
    user.wait()
    assert metrics.errors.values["Origin error"] == "3.0 mm (template)"


def test_the_model_is_judged_and_a_click_shows_a_beat_beside_its_synthesis(user, monkeypatch):
    monkeypatch.setattr(assess_model, "_TRAINING_BEATS", 16)
    monkeypatch.setattr(assess_model, "_SYNTHESES", 16)
    assert user.window.explore.metrics.verdict.word.text() == "Plausible"
    user.session.playhead.set_playing(False)
    user.choose(user.window.explore.case_panel.model, "assess")
    dialog = user.dialog(AssessmentDialog)
    assert 2 < float(dialog.figures.values["Generalisation, G"].split()[0]) < 20
    before = [user.pixels(pane.plotter) for pane in dialog.panes]
    row, matrix = dialog.beat.value() % 16 + 1, dialog.matrix
    place = matrix.mapFromScene(matrix.plot.vb.mapViewToScene(QPoint(8, row)))
    user.qtbot.mouseClick(matrix.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert dialog.beat.value() == row
    for pane, pixels in zip(dialog.panes, before, strict=True):
        assert changed_share(pixels, user.pixels(pane.plotter)) > 0.005
