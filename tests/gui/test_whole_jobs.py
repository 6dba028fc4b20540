"""What people open the window for, from start to finish, by clicking."""

from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pandas as pd
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog, QLineEdit

from cardio_ib_app import simulate
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.gui.dialogs.case import CaseDialog
from cardio_ib_app.gui.dialogs.export.dialog import ExportDialog
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.render.scene.cutting import cut_through
from tests.gui.screen import changed_share, drawn_share
from tests.patients import write_patient

AWKWARD = "=2+3 \"<b>it's&amp;$x^2$"


def export(user, item, suffix, path, **numbers):
    user.take("File", item)
    dialog = user.dialog(ExportDialog)
    user.choose(dialog.form.format, suffix)
    for name, value in numbers.items():
        dialog.form[name].setValue(value)
    user.click(user.settle(dialog).confirm)
    user.name_file(path)
    user.wait()


def test_a_pvcs_regions_and_report_are_three_clicks_from_its_file(user, shared_data, tmp_path):
    explore, session = user.window.explore, user.session
    user.take("File", "Open ECG")
    user.name_file(shared_data / "ptbxl" / "00219_hr.hea")
    user.wait()
    assert QApplication.activeModalWidget() is None
    assert session.case.result.method == "fit"
    assert "LVTAT" in explore.metrics.finding.dyssynchrony.values
    assert explore.metrics.to_sandbox.text() == "Plan pacing…"
    conducted, (_, ectopic) = session.case.result, explore.shapes.cards

    user.click(ectopic)  # The first click.
    user.wait()
    assert ectopic.text() == "PVC ×1"
    regions = explore.metrics.finding.regions
    assert not regions.visibleRegion().isEmpty()
    assert any("RVOT" in region for region in regions.values)
    shown = [pane.scene.title for pane in explore.views.panes if pane.isVisible()]
    assert shown == ["Origin probability", "Activation time"]
    assert explore.traces.sheet.isVisible()
    assert explore.metrics.to_sandbox.text() == "Pace-map…"

    user.click(explore.metrics.report)  # The second.
    dialog = user.dialog(QFileDialog)
    name = dialog.findChild(QLineEdit, "fileNameEdit")
    assert name.text() == "00219_hr-PVC-report.pdf"
    name.setText(str(tmp_path / name.text()))
    buttons = dialog.findChild(QDialogButtonBox)
    user.click(buttons.button(QDialogButtonBox.StandardButton.Save))  # The third.
    user.wait()
    (sheet,) = PdfReader(tmp_path / "00219_hr-PVC-report.pdf").pages
    assert all(region in sheet.extract_text() for region in regions.values)
    assert session.case.select(0).result is conducted
    assert not user.window.prompts.would_lose_work(), "opening the file gives these results again"

    user.click(explore.metrics.finding.cut_through)
    assert session.view.cut == cut_through(session.case.anatomy, session.display.origin_mm)


def test_a_12_lead_file_becomes_a_movie(user, standard, tmp_path):
    pvc = simulate(standard, origin_mm=segment_centre_mm(standard, 11), leads="12-lead")
    write_ecg_csv(pvc.recording, tmp_path / "pvc.csv")
    explore = user.window.explore

    assert not explore.case_panel.method.isVisible()
    user.click(explore.case_panel.method_fold.toggleButton())
    user.choose(explore.case_panel.method, "svs")
    user.take("File", "Open ECG")
    user.name_file(tmp_path / "pvc.csv")
    user.wait()
    figures, regions = explore.metrics.figures.values, explore.metrics.finding.regions
    assert figures["Network"] == "general"
    assert explore.metrics.finding.scar.values == {"Scar": "not assessed"}
    assert regions.isVisible()
    assert next(iter(regions.values)) == "LV lateral wall"
    assert not explore.metrics.figures.isVisible()
    user.press(user.window.menu_actions.four_views)
    user.wait()
    assert explore.metrics.figures.isVisible()
    assert all(drawn_share(user.pixels(pane.plotter)) > 0.05 for pane in explore.views.panes)

    export(user, "Export movie", ".mp4", tmp_path / "pvc.mp4", duration_s=0.5)
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "pvc.mp4"))
    stated = next(reader)
    frames = [np.frombuffer(frame, np.uint8).reshape(1080, 1920, 3)[::4, ::4] for frame in reader]
    assert (stated["fps"], len(frames)) == (30, 15)
    at_rest, on_plateau = frames[0].astype(int), frames[5].astype(int)
    assert drawn_share(at_rest) > 0.1
    assert changed_share(at_rest, on_plateau) > 0.02


def test_own_meshes_and_vest_become_a_model_a_comparison_and_a_pdf(user, example_case, tmp_path):
    window, session = user.window, user.session
    write_patient(example_case, tmp_path)
    (tmp_path / "ecg.csv").rename(tmp_path / f"{AWKWARD}.csv")
    site_mm = segment_centre_mm(example_case.anatomy, 11)
    (tmp_path / "truth.csv").write_text("x,y,z\n{},{},{}\n".format(*site_mm))
    user.take("File", "Open patient folder")
    user.name_file(tmp_path)
    user.click(user.dialog(CaseDialog).confirm)
    user.wait()
    assert "svs" not in session.opened.untrained
    np.testing.assert_allclose(session.case.measured.site_mm, site_mm)
    assert window.windowTitle().startswith(AWKWARD)
    assert window.explore.case_panel.recording.currentText().startswith(AWKWARD)

    user.press(window.menu_actions.pages["training"])
    user.wait()
    user.choose(window.page.networks.form.preset, "trial")
    user.click(window.page.networks.form.start)
    user.wait()
    assert session.model is not None
    assert drawn_share(user.pixels(window.page.networks.curves)) > 0.01

    user.press(window.menu_actions.pages["compare"])
    user.wait()
    page = window.page
    for method in ("svs", "tikhonov", "epicardial"):
        user.click(page.choices.methods[method])
    user.click(page.choices.run)
    user.wait()
    assert {result.method for result in session.case.reconstructions} == {
        "svs",
        "tikhonov",
        "epicardial",
    }
    assert {result.network for result in session.case.reconstructions} == {"own", None}
    maps = [user.pixels(pane.plotter) for pane in page.grid.panes[:3]]
    assert all(drawn_share(pixels) > 0.1 for pixels in maps)
    assert len({pane.bar.scale.limits for pane in page.grid.panes[:3]}) == 1

    user.click(page.export)
    user.name_file(tmp_path / "table.csv")
    user.wait()
    table = pd.read_csv(tmp_path / "table.csv")
    assert len(table) == 3
    assert table.iloc[0].astype(str).str.contains(f"'{AWKWARD}", regex=False).any()

    export(user, "Export figure", ".pdf", tmp_path / "figure.pdf")
    (sheet,) = PdfReader(tmp_path / "figure.pdf").pages
    for words in ("Network (svs)", "Tikhonov", "Epicardial potentials", AWKWARD, "not diagnosis"):
        assert words in sheet.extract_text()
    assert len(sheet.images) >= 3


def test_a_saved_case_reopens_to_the_same_picture(start, qtbot, tmp_path):
    user = start()
    window, views = user.window, user.window.explore.views
    user.choose(window.explore.case_panel.method, "greensite")
    user.click(window.explore.case_panel.run)
    user.wait()
    window.explore.metrics.results.activated.emit(1)
    user.session.playhead.seek(80)
    user.take("View", "Light theme")
    user.take("View", "Case panel")
    user.press(window.menu_actions.tools.cut)
    user.session.change_view(
        maps=(*user.session.view.maps[:3], replace(user.session.view.maps[3], name="velocity"))
    )
    user.wait()
    user.drag(views.panes[1].plotter, (30, 10))
    qtbot.mouseClick(views.panes[1].plotter, Qt.MouseButton.LeftButton)
    user.wait()
    user.drag(window.explore.splitter.handle(1), (0, -60))
    qtbot.mouseMove(window.status)
    before = user.pixels(window.explore)
    assert before.mean() > 200

    user.take("File", "Quit")
    user.answer("Save")
    user.name_file(tmp_path / "kept & seen.cib")
    qtbot.waitUntil(lambda: not window.isVisible())
    theme.choose("dark")

    user = start()
    user.take("File", "Open recent", "kept  seen.cib")
    user.wait()
    assert user.session.display.result.method == "fit"
    assert changed_share(before, user.pixels(user.window.explore)) < 1e-4
