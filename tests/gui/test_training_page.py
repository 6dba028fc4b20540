import multiprocessing
from dataclasses import replace
from threading import Event

import numpy as np
from PySide6.QtCore import QObject, Qt, QUrl, Slot
from PySide6.QtGui import QColor, QDesktopServices, QImage

from cardio_ib_app.files.store.model_cache import cached_models, keep_model
from cardio_ib_app.files.store.model_file import open_model
from cardio_ib_app.gui.dialogs.base import SettingsDialog
from cardio_ib_app.gui.state.jobs import Lane
from cardio_ib_app.inverse.network.curves import Curves, TrainingUpdate
from cardio_ib_app.inverse.network.model import Subject
from cardio_ib_app.studies.reports.folder import Contents, SavedPicture, Table, write_contents

CURVES = Curves(40, ((10, 9.0), (20, 4.0), (30, -2.0)), ((20, 0.08), (30, 0.05)))
NAME = '=<b>"A" & $B$</b>'


class Browser(QObject):
    @Slot(QUrl)
    def visit(self, url):
        self.visited = url.toLocalFile()


def select(user, models, **cells):
    table = models.table
    row = next(n for n, row in enumerate(table.rows) if cells.items() <= row.items())
    middle = table.visualRect(table.model().index(row, 0)).center()
    user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    return table.rows[row]


def test_models_are_listed_used_exported_and_deleted(user, release_model, tmp_path):
    session, others = user.session, open_model(release_model)
    own = replace(
        others,
        method="svs-deterministic",
        settings=replace(others.settings, network="svs-deterministic"),
        subject=replace(Subject.of(session.case.anatomy, session.case.beat.leads), name=NAME),
        curves=CURVES,
    )
    others_path, path = keep_model(others), keep_model(own)
    user.window.prompts.commands.refresh_models()
    user.press(user.window.menu_actions.pages["training"])
    user.wait()
    tab = user.window.page.networks
    models = tab.list
    assert "svs-deterministic" not in session.opened.untrained

    assert select(user, models, Anatomy="standard")["Open case"] == "No fit"
    assert "another heart" in models.details.text()
    assert not models.use.isEnabled()

    assert select(user, models, Anatomy=NAME)["Open case"] == "Fits"
    np.testing.assert_array_equal(tab.curves.held_out.line.getData(), [[20, 30], [0.08, 0.05]])
    user.click(models.use)
    assert (session.method, models.table.rows[0]["Open case"]) == ("svs-deterministic", "In use")
    user.click(models.export)
    user.name_file(tmp_path / "kept.safetensors")
    user.wait()
    assert (tmp_path / "kept.safetensors").read_bytes() == path.read_bytes()

    user.click(models.delete)
    user.answer("Cancel")
    assert set(cached_models()) == {others_path, path}
    user.click(models.delete)
    user.answer("Yes")
    user.wait()
    assert cached_models() == [others_path]
    assert len(models.table.rows) == 1
    assert "svs-deterministic" in session.opened.untrained

    user.click(models.add)
    user.name_file(tmp_path / "kept.safetensors")
    user.wait()
    assert session.model == tmp_path / "kept.safetensors"
    assert select(user, models, **{"Kept in": "File"})["Open case"] == "In use"
    assert not models.delete.isEnabled()


def test_a_study_keeps_its_reading_options_and_drops_the_choices_that_it_hides(user):
    page = user.window.show_page("training")
    page.tabs.setCurrentWidget(page.studies)
    form = page.studies.form
    form.fields["seeds"].setValue(5)
    user.choose(form.study, "real")
    user.click(form.fields["reading"])
    dialog = user.dialog(SettingsDialog)
    user.qtbot.keyClicks(dialog.form["rate_hz"], "500")
    user.choose(dialog.form["unit"], "uV")
    user.click(dialog.confirm)
    user.click(form.fields["reading"])
    user.click(user.dialog(SettingsDialog).confirm)
    request = form.request()
    given = {name: value for name, value in request.reading.items() if value is not None}
    assert (given, request.seeds) == ({"rate_hz": 500, "unit": "uV"}, None)
    user.choose(form.fields["anatomy"], "dilated")
    user.choose(form.study, "subjects")
    assert (form.request().anatomy, form.request().seeds) == (None, 5)
    assert not form.fields["anatomy"].isVisible()


def test_jobs_queue_and_cancel_and_a_studys_folder_is_shown(user, qtbot, tmp_path):
    page, release = user.window.show_page("training"), Event()
    form, queue, studies = page.networks.form, page.queue, page.studies

    def learn(progress):
        progress(TrainingUpdate("Training the network", 0.75, -2.0, curves=CURVES))
        release.wait(60)

    first = user.window.prompts.commands.start(NAME, Lane.LONG, learn, lambda _: None)
    user.choose(form.preset, "trial")
    user.choose(form.fields["method"], "svs-l-deterministic")
    request = form.request()
    assert (request.beats, request.steps, request.beta) == (64, 10, None)
    assert request.anatomy is user.session.case.anatomy
    user.click(form.start)
    qtbot.waitUntil(lambda: page.networks.curves.curves == CURVES)
    np.testing.assert_array_equal(page.networks.curves.loss.line.getData()[1], [9, 4, -2])

    page.tabs.setCurrentWidget(studies)
    user.choose(studies.form.study, "real")
    assert not studies.form.start.isEnabled()
    studies.form.fields["data"].write(tmp_path)
    studies.form.fields["out"].write(tmp_path / "out")
    qtbot.keyClicks(studies.form.fields["case_rates"], "patient7")
    user.click(studies.form.start)
    assert "Write it as in patient7=1000" in user.session.message.text
    qtbot.keyClicks(studies.form.fields["case_rates"], "=1000")
    user.click(studies.form.start)
    running, training, study = queue.cards.values()
    assert (running.job, running.bar.value()) == (first, 750)
    assert [training.state.text(), study.state.text()] == ["Waiting", "Waiting"]

    user.click(study.cancel)
    assert [*queue.cards.values()] == [running, training]
    release.set()
    qtbot.waitUntil(lambda: first not in user.window.runner.jobs, timeout=60_000)
    qtbot.waitUntil(lambda: bool(multiprocessing.active_children()), timeout=60_000)
    user.click(training.cancel)
    user.wait()
    assert (multiprocessing.active_children(), cached_models()) == ([], [])
    outcomes = [(ending.title.split()[0], ending.outcome) for ending in queue.history.ended_jobs]
    assert outcomes == [("Training", "Cancelled"), ('=<b>"A"', "Finished"), ("Real", "Cancelled")]

    view = studies.view
    user.click(view.open)
    user.name_file(tmp_path)
    user.wait()
    assert "holds no results.csv" in user.session.message.text
    plot = QImage(600, 400, QImage.Format.Format_RGB32)
    plot.fill(QColor(200, 30, 90))
    plot.save(str(tmp_path / "levels.png"))
    (tmp_path / "results.csv").write_text("method,mse\nsvs,0.031\n")
    (tmp_path / "report.html").write_text("")
    parts = (
        [SavedPicture("levels.png", "Levels", NAME)],
        [Table("Claims", "", [{"Verdict": "Held"}])],
    )
    write_contents(Contents(NAME, "Why?", True, *parts), tmp_path)
    user.click(view.open)
    user.name_file(tmp_path)
    user.wait()
    assert (user.pixels(view.picture) == (200, 30, 90)).all(axis=2).mean() > 0.1
    user.click(view.later)
    user.click(view.later)
    assert view.table.rows == [{"method": "svs", "mse": "0.031"}]
    browser = Browser()
    QDesktopServices.setUrlHandler("file", browser, "visit")
    user.click(view.report)
    QDesktopServices.unsetUrlHandler("file")
    assert browser.visited == str(tmp_path / "report.html")
