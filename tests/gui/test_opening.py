import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit

from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.gui.dialogs.case import CaseDialog, OptionDialog
from cardio_ib_app.gui.dialogs.ecg_import import ImportDialog


def asked(dialog):
    return {name for name in dialog.form.values() if dialog.form[name].isVisible()}


def test_only_what_a_file_leaves_open_is_asked_and_a_patients_name_stays_out(
    start, example_case, tmp_path
):
    recording = example_case.recording
    np.savez(
        tmp_path / "two.npz",
        first=500 * recording.signals_mv,
        second=1000 * recording.signals_mv,
        leads=recording.leads,
    )
    user = start(tmp_path / "two.npz")
    qtbot, dialog = user.qtbot, user.settle(user.dialog(ImportDialog))
    assert asked(dialog) == {"variable", "rate_hz", "unit"}
    assert not dialog.confirm.isEnabled()
    assert "own numbers" in dialog.caption.text()
    dialog.form["variable"].setCurrentIndex(dialog.form["variable"].findText("second"))
    user.choose(dialog.form["unit"], "uV")
    assert user.settle(dialog).status.text() == "1 question left."
    assert dialog.caption.text().endswith("mV.")
    qtbot.keyClicks(dialog.form["rate_hz"], "800")
    qtbot.keyClick(dialog.form["rate_hz"], Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: user.session.case is not None, timeout=20_000)
    assert user.session.case.recording.rate_hz == 800
    np.testing.assert_allclose(
        user.session.case.recording.signals_mv, recording.signals_mv, atol=1e-5
    )

    path = tmp_path / "Lovelace.csv"
    write_ecg_csv(recording, path)
    path.write_text(f"Patient: Ada Lovelace\n{path.read_text()}")
    user.drop(path)
    user.wait()
    window, name = user.window, user.session.case.recording.name
    assert name.startswith("ecg-")
    assert window.explore.case_panel.recording.currentText() == name
    assert window.windowTitle() == f"{name} — CardioIB"
    window.menu_actions.save.trigger()
    chooser = user.dialog(QFileDialog)
    assert chooser.findChild(QLineEdit, "fileNameEdit").text() == name.replace(".csv", ".cib")
    chooser.reject()

    window.menu_actions.read_again.trigger()
    dialog = user.settle(user.dialog(ImportDialog))
    assert dialog.stated.values["Rate"] == f"{recording.rate_hz:g} Hz"
    qtbot.keyClicks(dialog.form["rate_hz"], "750,5")
    user.click(user.settle(dialog).confirm)
    user.wait()
    assert user.session.case.recording.rate_hz == 750.5


def test_dropped_files_with_a_matrix_and_no_electrodes_open_to_their_traces(
    start, shared_data, no_first_fit
):
    folder = shared_data / "cases" / "own-matrix"
    user = start(folder / "absent.cib")
    user.drop(*folder.iterdir())
    user.click(user.dialog(CaseDialog).confirm)
    dialog = user.settle(user.dialog(ImportDialog))
    assert asked(dialog) == {"rate_hz"}
    user.qtbot.keyClicks(dialog.form["rate_hz"], "2000")
    user.click(dialog.confirm)
    question = user.dialog(OptionDialog)
    assert not question.confirm.isEnabled()
    user.choose(question.answer, "potentials")
    user.click(question.confirm)
    user.wait()
    assert user.session.case.anatomy.given_transfer.kind == "potentials"
    assert len(user.session.display.traces.names) == 114
    assert "No body map" in user.window.explore.views.panes[0].overlay.sentence
    assert np.mean(user.pixels(user.window.explore.traces).min(axis=2) > 100) > 0.02

    user.drop(shared_data / "ptbxl" / "00219_hr.hea")
    user.wait()
    assert user.session.case.anatomy.name == "standard", "twelve leads cannot go on that vest"
    assert user.session.method == "fit"
