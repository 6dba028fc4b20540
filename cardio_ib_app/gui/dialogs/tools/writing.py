"""The open case as the commands write it: its folder of results, and its transfer matrix."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from cardio_ib_app.gui.dialogs.questions import Answer, Form, ask
from cardio_ib_app.gui.state import tool_tasks as work
from cardio_ib_app.gui.state.jobs import JobRunner, Lane
from cardio_ib_app.gui.state.session import Message, Session
from cardio_ib_app.gui.widgets.basic import choices
from cardio_ib_app.gui.widgets.fields import LEAD_SETS
from cardio_ib_app.signals.lead_names import listed

if TYPE_CHECKING:
    from cardio_ib_app.gui.dialogs.prompts import Prompts

_WRITTEN = ("case.cib", "maps.vtp", "summary.json", "epicardial.csv", "ecg.csv")


def write_results_folder(
    window: QWidget, session: Session, runner: JobRunner, prompts: "Prompts"
) -> None:
    """For the result that is on screen."""
    display = session.display
    if display is None or (result := display.result) is None:
        session.show_error("There is no result to write. Reconstruct first.")
        return
    case = replace(display.case, view=session.current_view)

    def write(folder: Path) -> None:
        told = Message(f"The results are in {folder}.", is_error=False)
        job = partial(work.write_folder, case, result, folder)
        prompts.commands.start(
            "Writing the results", Lane.LONG, job, lambda _: session.show_message(told)
        )

    def chosen(folder: Path) -> None:
        # A patient's own recording is often called ecg.csv.
        if taken := [name for name in _WRITTEN if (folder / name).exists()]:
            detail = f"{folder.name} already holds {listed(taken)}."
            ask(window, "Replace these files?", detail, {Answer.Yes: partial(write, folder)})
        else:
            write(folder)

    title = "Write the results into a folder"
    prompts.files.existing(window, title, "", chosen, QFileDialog.FileMode.Directory)


def export_transfer(
    window: QWidget, session: Session, runner: JobRunner, prompts: "Prompts"
) -> None:
    if (case := session.case) is None:
        return

    def write(leads: str | None, path: Path) -> None:
        told = Message(f"Exported {path}.", is_error=False)
        job = partial(work.write_transfer, case, leads, path)
        prompts.commands.start(
            f"Exporting {path.name}", Lane.LONG, job, lambda _: session.show_message(told)
        )

    def accepted() -> None:
        chosen = partial(write, dialog.leads.currentData())
        title = dialog.windowTitle()
        prompts.files.new(window, title, "Matrices", "transfer.npz", chosen, (".mat", ".csv"))

    dialog = TransferDialog(window)
    dialog.accepted.connect(accepted)
    dialog.open()


class TransferDialog(Form):
    def __init__(self, parent: QWidget) -> None:
        introduction = "Leads × the heart's vertices, in mV of ECG per mV of TMP."
        super().__init__(parent, "Export the transfer matrix", introduction, "Export…")
        self.leads = choices({"Those of the open beat": None, **LEAD_SETS})
        self.rows.addRow("Leads", self.leads)
