"""Reconstructing many ECGs into a folder of results, and opening that folder's table."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from cardio_ib_app.gui.dialogs.base import SettingsDialog
from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.dialogs.tools.batch_table import BatchTable
from cardio_ib_app.gui.state import tool_tasks as tasks
from cardio_ib_app.gui.state.jobs import Lane
from cardio_ib_app.gui.state.requests import BatchRequest
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.gui.widgets.questions import FileChooser
from cardio_ib_app.inverse.methods import METHODS


def reconstruct_many(prompts: Prompts) -> None:
    session, anatomy = prompts.session, prompts.commands.anatomy

    def accepted() -> None:
        request = dialog.form.read(device=session.device)
        title, work = f"Batch into {request.folder.name}", partial(tasks.batch, anatomy, request)
        prompts.commands.start(title, Lane.LONG, work, partial(_show, prompts))

    name = anatomy if isinstance(anatomy, str) else anatomy.name
    dialog = BatchDialog(prompts.window, prompts.files, name)
    dialog.form["ecgs"].write(session.other_recordings)
    dialog.form["model"].write(session.model)
    dialog.form["method"].write(session.method)
    dialog.accepted.connect(accepted)
    dialog.open()


def open_batch(prompts: Prompts) -> None:
    """Shows the table of an earlier batch, or of one that was cancelled."""

    def chosen(folder: Path) -> None:
        read, show = partial(tasks.read_batch, folder), partial(_show, prompts)
        prompts.commands.start("Reading the summary", Lane.INTERACTIVE, read, show)

    prompts.files.directory(prompts.window, "Open a batch's folder of results", chosen)


def _show(prompts: Prompts, results: tasks.BatchResults) -> None:
    BatchTable(prompts.window, results, prompts.open_path).show()


class BatchDialog(SettingsDialog):
    def __init__(self, parent: QWidget, chooser: FileChooser, anatomy_name: str) -> None:
        introduction = (
            f"Each ECG is reconstructed on the open anatomy ({anatomy_name}), and gets a folder of "
            "results, beside any that are there already. You can go on working meanwhile."
        )
        form = SettingsForm(BatchRequest, chooser=chooser)
        super().__init__(parent, "Reconstruct many ECGs", introduction, "Start", form)
        self.setMinimumWidth(600)

    def refresh(self) -> bool:
        method = METHODS[self.form["method"].read()]
        settings = {name: method.has_setting(name) for name in ("strength", "order")}
        self.form.show_fields(model=method.network, **settings)
        return self.form.is_complete
