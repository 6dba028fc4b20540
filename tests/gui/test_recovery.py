import errno
import subprocess
import sys

import h5py
from PySide6.QtWidgets import QMessageBox

from cardio_ib_app.files.store.recovery import Copy, claim_abandoned

DOOMED_WINDOW = """
import sys
from PySide6.QtCore import QTimer
from cardio_ib_app.gui.app import make_application, open_window

window = open_window()
window.session.playhead.set_playing = lambda playing: None
def act():
    if window.runner.jobs:
        return
    if window.session.unsaved:
        print("unsaved", flush=True)
        timer.stop()
        return
    window.menu_actions.choose_beat.trigger()
    dialog = make_application().activeModalWidget()
    dialog.steps["remove_mains"].click()
    dialog.confirm.click()
    timer.stop()
    dialog.accepted.connect(timer.start)
timer = QTimer(interval=50)
timer.timeout.connect(act)
timer.start()
QTimer.singleShot(120_000, window.close_without_asking)
make_application().exec()
"""


def copies(folder):
    return list(folder.glob("*/*.cib"))


def test_work_outlasts_a_killed_window_and_is_not_taken_from_a_living_one(
    start, recovery_folder, tmp_path
):
    with subprocess.Popen([sys.executable, "-c", DOOMED_WINDOW], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"unsaved\n"
            assert claim_abandoned() is None
        finally:
            child.kill()
    user = start(tmp_path / "absent.cib")
    user.answer("Open")
    user.wait()
    assert not user.session.case.beat.preparation.remove_mains
    assert user.session.case.reconstructions == ()
    assert "unsaved" in user.window.windowTitle()
    assert len(copies(recovery_folder)) == 1
    assert claim_abandoned() is None

    user.pick_file(user.window.menu_actions.save, tmp_path / "kept.cib")
    user.wait()
    assert list(recovery_folder.iterdir()) == []


def test_a_damaged_copy_or_a_full_disk_costs_a_message(
    start, recovery_folder, example_case, monkeypatch, tmp_path
):
    left = Copy()
    left.keep(example_case)
    left.release()
    left.path.write_bytes(left.path.read_bytes()[:5000])
    user = start(tmp_path / "absent.cib")
    user.answer("Open")
    user.wait()
    assert "could not be recovered" in user.window.banner.text.text()
    assert [path.stat().st_size for path in recovery_folder.iterdir()] == [5000]

    commands = user.window.prompts.commands
    commands.change_beat(example_case.replace_selected(reconstructions=()))
    user.wait()
    (copy,) = copies(recovery_folder)
    earlier = copy.read_bytes()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(h5py.Group, "create_dataset", full)
    commands.change_beat(example_case)
    user.wait()
    assert "No space left" in user.window.banner.text.text()
    assert user.session.case is example_case
    assert copy.read_bytes() == earlier

    user.window.close()
    user.answer("Discard")
    assert not user.window.isVisible()
    assert copies(recovery_folder) == []


def test_a_copy_that_is_put_off_is_offered_again_until_it_is_discarded(
    start, recovery_folder, example_case, tmp_path
):
    left = Copy()
    left.keep(example_case)
    left.release()
    for answer, remaining in (("Cancel", 1), ("Discard", 0)):
        user = start(tmp_path / "absent.cib")
        assert user.dialog(QMessageBox).text().startswith("Recover")
        user.answer(answer)
        user.wait()
        user.window.close()
        assert len(copies(recovery_folder)) == remaining
