import multiprocessing
from dataclasses import replace

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt

from cardio_ib_app.gui.dialogs.export.dialog import KINDS, ExportDialog
from cardio_ib_app.render.composition import compose


def test_the_preview_follows_the_choices_and_is_what_the_file_holds(user, tmp_path):
    window, session, qtbot = user.window, user.session, user.qtbot
    session.playhead.set_playing(False)
    composition = compose(session.display, replace(session.view, time_ms=60.0))
    dialog = ExportDialog(window.prompts, composition, "movie")
    dialog.open()
    form = dialog.form

    def turn_to(kind):
        middle = dialog.tabs.tabRect(KINDS.index(kind)).center()
        qtbot.mouseClick(dialog.tabs, Qt.MouseButton.LeftButton, pos=middle)

    user.choose(form.format, ".gif")
    form["speed"].selectAll()
    qtbot.keyClicks(form["speed"], "0.01")
    qtbot.keyClick(form["speed"], Qt.Key.Key_Return)
    assert "choose MP4" in user.settle(dialog).status.text()
    assert not dialog.confirm.isEnabled()

    turn_to("data")
    user.choose(form.format, ".csv")
    user.choose(form["data"], "ecg")
    assert user.settle(dialog).table.as_text().startswith("time_ms\t")

    turn_to("figure")
    user.choose(form["panel"], 2)
    form["dpi"].setValue(100)
    for side in ("RAO", "Base"):
        user.click(form["look_from"].boxes[side])
    assert (form.options().sides, form.options().width_mm) == (("RAO", "Base"), 183)
    user.choose(form.preset, 89.0)
    assert "350 pixels across" in user.settle(dialog).status.text()
    image = dialog.picture.image
    previewed = Image.frombytes("RGBX", image.size().toTuple(), bytes(image.constBits()))
    assert np.mean(user.pixels(dialog.preview).min(axis=2) > 250) > 0.1

    user.click(dialog.confirm)
    user.name_file(tmp_path / "figure.png")
    user.wait()
    assert "figure.png" in session.message.text
    written = np.array(Image.open(tmp_path / "figure.png").resize((40, 40)), int)
    assert written.std() > 20
    assert np.abs(written - np.array(previewed.convert("RGB").resize((40, 40)))).mean() < 3
    qtbot.waitUntil(lambda: not multiprocessing.active_children())
