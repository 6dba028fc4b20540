import json
import multiprocessing
from dataclasses import astuple

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from cardio_ib_app import assess, summarise_case
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import GivenTransfer
from cardio_ib_app.core.progress import silent
from cardio_ib_app.files.anatomy.transfer import save_transfer
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.forward.torso_model import Conductivities
from cardio_ib_app.gui.dialogs.base import SettingsDialog
from cardio_ib_app.gui.dialogs.ecg_import import ImportDialog
from cardio_ib_app.gui.dialogs.simulate import SimulateDialog
from cardio_ib_app.gui.dialogs.tools.cohort import CohortDialog
from cardio_ib_app.gui.dialogs.tools.file_info import InfoDialog
from cardio_ib_app.gui.dialogs.tools.measuring import BenchDialog
from cardio_ib_app.gui.dialogs.tools.table_dialog import TableDialog
from cardio_ib_app.gui.state import tasks
from cardio_ib_app.gui.state.fields import names_in
from cardio_ib_app.gui.state.requests import (
    CONDUCTIVITIES_S_PER_M,
    VELOCITIES_M_PER_S,
    CaseRequest,
    EcgFile,
)
from cardio_ib_app.gui.widgets.place_editors import POINT
from cardio_ib_app.simulation.tissue import Conduction
from cardio_ib_app.workflows.describe import describe

LEFT = Qt.MouseButton.LeftButton


def use(user, action):
    user.session.playhead.set_playing(False)
    getattr(user.window.menu_actions, action).trigger()


def fill(user, row, path):
    user.click(row.browse)
    user.name_file(path)


def copied(user, dialog):
    user.click(dialog.copy)
    return [line.split("\t") for line in QApplication.clipboard().text().splitlines()]


def test_a_simulated_beat_is_written_out_and_comes_back_through_a_cohort(user, tmp_path):
    site_mm = segment_centre_mm(user.session.case.anatomy, 11)
    use(user, "simulate")
    dialog = user.dialog(SimulateDialog)
    user.choose(dialog.form["rhythm"], "paced")
    place = dialog.form["sites"].rows[0].place
    user.choose(place.segment, POINT)
    for field, mm in zip(place.axes, site_mm, strict=True):
        field.setValue(mm)
    user.click(dialog.form.more.toggleButton())
    user.click(dialog.form["scar_segments"].boxes[7])
    user.click(dialog.confirm)
    user.wait()
    beat, out = tmp_path / "beat", tmp_path / "out"
    beat.mkdir()
    use(user, "write_results")
    user.name_file(beat)
    user.wait()
    truth = json.loads((beat / "summary.json").read_text())
    assert np.linalg.norm(truth["origin_mm"] - site_mm) < 8
    assert truth["segments"]["7"]["scar_fraction"] > 0.9
    (beat / "ecg.csv").rename(beat / "=<b>one.csv")
    (beat / "broken.csv").write_text("nothing")

    out.mkdir()
    page = user.window.show_page("cohort")
    user.click(page.set_up)
    dialog = user.dialog(CohortDialog)
    dialog.anatomy.setCurrentIndex(dialog.anatomy.count() - 1)
    dialog.form["ecgs"].set_paths(beat / "broken.csv", beat / "=<b>one.csv")
    assert dialog.form["ecgs"].names.toolTip().endswith(f"<br>{beat}/=&lt;b&gt;one.csv</p>")
    fill(user, dialog.form["folder"], out)
    fill(user, dialog.form["truth"], beat / "case.cib")
    user.choose(dialog.form["method"], "tikhonov")
    user.qtbot.keyClicks(dialog.form["strength"], "2e-")
    assert not dialog.confirm.isEnabled()
    user.qtbot.keyClicks(dialog.form["strength"], "3")
    dialog.form["preparation"]["left_out"].setText(user.session.case.beat.leads.names[3])
    user.click(dialog.confirm)
    user.wait()

    table = page.table
    user.qtbot.waitUntil(lambda: len(table.shown) == 2)
    assert [(row.record, row.has_failed) for row in table.shown] == [
        ("=<b>one.csv", False),
        ("broken.csv", True),
    ]
    assert not table.isColumnHidden(table.model().columnCount() - 3), "the error of the times"
    first = table.visualRect(table.model().index(0, 0)).center()
    user.qtbot.mouseClick(table.viewport(), LEFT, pos=first)
    user.qtbot.mouseDClick(table.viewport(), LEFT, pos=first)
    user.answer("Discard")
    user.wait()
    assert user.session.path == out / "=<b>one" / "case.cib"
    summary = summarise_case(user.session.case)
    assert summary.regularisation.strength == 2e-3
    assert summary.errors.at_r_healthy is not None
    assert len(user.session.case.beat.leads.names) == 119


def test_files_are_described_stacks_are_assessed_and_a_benchmark_is_cancelled(user, tmp_path):
    case = user.session.case
    np.savetxt(tmp_path / "bare.csv", case.recording.signals_mv[:5].T, delimiter=",")
    use(user, "file_information")
    user.name_file(tmp_path / "bare.csv")
    info = user.dialog(InfoDialog)
    user.qtbot.waitUntil(info.reading["rate_hz"].isVisible)
    user.qtbot.keyClicks(info.reading["rate_hz"], "1000")
    user.choose(info.reading["unit"], "mV")
    user.qtbot.waitUntil(info.copy.isEnabled)
    rows = copied(user, info)
    assert ["Leads", "5"] in rows
    assert float(rows[-1][2]) == pytest.approx(case.recording.signals_mv[4].max())
    info.close()

    stacks = np.random.default_rng(0).random((2, 6, 8, 8))
    use(user, "assess_stacks")
    dialog = user.dialog(SettingsDialog)
    for row, name, stack in zip(
        (dialog.form["training"], dialog.form["syntheses"]), "ab", stacks, strict=True
    ):
        np.save(tmp_path / name, stack)
        fill(user, row, tmp_path / f"{name}.npy")
    user.qtbot.keyClicks(dialog.form["crop"], "1:7, 0:6")
    user.click(dialog.confirm)
    user.wait()
    figures = dict(copied(user, user.dialog(TableDialog)))
    expected = assess(*stacks[:, :, 1:7, :6], 2).specificity
    assert float(figures["Specificity, S"]) == pytest.approx(expected)

    earlier = set(multiprocessing.active_children())
    use(user, "benchmark")
    dialog = user.dialog(BenchDialog)
    user.choose(dialog.name, "shuffle")
    user.click(dialog.confirm)
    user.qtbot.waitUntil(lambda: bool(set(multiprocessing.active_children()) - earlier))
    user.window.runner.cancel(user.window.runner.shown[0])
    user.wait()
    assert set(multiprocessing.active_children()) <= earlier
    assert user.session.message is None


def test_a_new_case_takes_the_truth_that_fits_and_warns_of_the_rest(example_case, tmp_path):
    site_mm = tuple(segment_centre_mm(example_case.anatomy, 5).tolist())
    write_ecg_csv(example_case.recording, tmp_path / "ecg.csv")
    (tmp_path / "site.csv").write_text("x,y,z\n{},{},{}\n".format(*site_mm))
    (tmp_path / "scar.csv").write_text("nothing")
    truth = tmp_path / "site.csv", tmp_path / "scar.csv"
    request = CaseRequest(example_case.anatomy, EcgFile(tmp_path / "ecg.csv"), truth=truth)
    case = tasks.open_new(request, silent).case
    assert case.measured.site_mm == pytest.approx(site_mm)
    assert "scar.csv was not taken" in case.recording.warnings[-1]


@pytest.mark.parametrize(
    ("text", "names"),
    [(" I II ", ("I", "II")), ("V3, left arm,", ("V3", "left arm")), ("", ())],
)
def test_typed_names_may_hold_spaces_and_end_in_a_comma(text, names):
    assert names_in(text) == names


def test_reading_a_file_again_keeps_every_digit_of_its_rate(user, tmp_path):
    file = EcgFile(tmp_path / "ecg.csv", rate_hz=1017.2526)
    dialog = ImportDialog(user.window, user.window.runner, file, overrule=True)
    assert dialog.file() == file
    dialog.reject()


def test_the_simulation_form_starts_from_the_simulators_own_physics():
    assert astuple(Conduction())[:2] == VELOCITIES_M_PER_S
    assert astuple(Conductivities())[:3] == CONDUCTIVITIES_S_PER_M


@pytest.mark.parametrize("name", ["H.mat", "H.npz", "H.csv", "forward.npy"])
def test_a_transfer_matrix_is_not_described_as_an_ecg(tmp_path, name):
    matrix = np.random.default_rng(0).random((3, 40))
    if name == "forward.npy":
        np.save(tmp_path / name, matrix.T)
    else:
        save_transfer(GivenTransfer("tmp", matrix, ("a", "b", "c")), tmp_path / name)
    facts = describe(tmp_path / name)
    assert (facts["format"], len(facts["leads"]), facts["vertices"]) == ("transfer matrix", 3, 40)
