"""The open case as the commands write it: its folder of results, and its transfer matrix."""

from functools import partial
from pathlib import Path

from cardio_ib_app.gui.dialogs.base import FormDialog
from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.state import tool_tasks as tasks
from cardio_ib_app.gui.state.fields import LEAD_SETS
from cardio_ib_app.gui.state.jobs import Lane
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.questions import Answer, ask
from cardio_ib_app.signals.lead_names import listed

_WRITTEN = ("case.cib", "maps.vtp", "summary.json", "epicardial.csv", "ecg.csv")


def write_results_folder(prompts: Prompts) -> None:
    """Writes the folder for the result that is on screen."""
    session, display = prompts.session, prompts.session.display
    if session.case is None or display is None or (result := display.result) is None:
        session.show_error("There is no result to write. Reconstruct first.")
        return
    case = session.as_seen(session.case)

    def write(folder: Path) -> None:
        work = partial(tasks.write_folder, case, result, folder)
        text = f"The results are in {folder}."
        prompts.commands.start(
            "Writing the results", Lane.LONG, work, lambda _: session.show_success(text)
        )

    def chosen(folder: Path) -> None:
        # A patient's own recording is often called ecg.csv.
        if taken := [name for name in _WRITTEN if (folder / name).exists()]:
            detail = f"{folder.name} already holds {listed(taken)}."
            ask(prompts.window, "Replace these files?", detail, {Answer.Yes: lambda: write(folder)})
        else:
            write(folder)

    prompts.files.directory(prompts.window, "Write the results into a folder", chosen)


def export_transfer(prompts: Prompts) -> None:
    if (case := prompts.session.case) is None:
        return

    def write(lead_set: str | None, path: Path) -> None:
        prompts.commands.export(path, partial(tasks.write_transfer, case, lead_set, path))

    def accepted() -> None:
        chosen, others = partial(write, leads.read()), (".mat", ".csv")
        prompts.files.new(prompts.window, title, "Matrices", "transfer.npz", chosen, others)

    title = "Export the transfer matrix"
    introduction = "Leads × the heart's vertices, in mV of ECG per mV of TMP."
    dialog = FormDialog(prompts.window, title, introduction, "Export…")
    leads = Choice({"Those of the open beat": None, **LEAD_SETS})
    dialog.rows.addRow("Leads", leads)
    dialog.accepted.connect(accepted)
    dialog.open()
