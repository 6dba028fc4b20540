"""The questions that come between a click and its command."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QFileDialog, QWidget

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.gui.case_dialog import ECG_FILTER, CaseDialog
from cardio_ib_app.gui.commands import Commands
from cardio_ib_app.gui.dialogs import (
    Answer,
    FileChooser,
    OptionDialog,
    ask,
    file_filter,
)
from cardio_ib_app.gui.jobs import JobRunner, Lane, Tie
from cardio_ib_app.gui.requests import CaseRequest
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.simulate_dialog import SimulateDialog
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.workflows.export import EXPORT_FORMATS

if TYPE_CHECKING:
    from cardio_ib_app.workflows.assess_model import BeatComparison

# Not imported from their formats' modules, which would slow the window's start.
CASE_SUFFIX = ".cib"
MODEL_SUFFIX = ".safetensors"


class Prompts:
    def __init__(self, window: QWidget, session: Session, runner: JobRunner) -> None:
        self._window = window
        self._session = session
        self._runner = runner
        self._files = FileChooser()
        self.commands = Commands(session, runner)
        self.commands.option_missing.connect(self._ask_for_option)

    def open_path(self, path: Path) -> None:
        """A saved case, a patient's folder, or an ECG for the open anatomy."""
        if path.is_dir():
            self.new_case(path)
        elif path.suffix.lower() == CASE_SUFFIX:
            self.before_leaving(lambda: self.commands.open_saved(path))
        else:
            self._open_recordings(path)

    def open_example(self) -> None:
        self.before_leaving(lambda: self.commands.open_saved(None))

    def open_case(self) -> None:
        cases = file_filter("CardioIB cases", (CASE_SUFFIX,))
        self._files.existing(self._window, "Open a saved case", cases, self.open_path)

    def open_folder(self) -> None:
        title, mode = "Open a patient's folder", QFileDialog.FileMode.Directory
        self._files.existing(self._window, title, "", self.new_case, mode)

    def open_ecg(self) -> None:
        title, mode = "Open ECGs on this anatomy", QFileDialog.FileMode.ExistingFiles
        self._files.existing(self._window, title, ECG_FILTER, self._open_recordings, mode)

    def new_case(self, folder: Path | None = None) -> None:
        from cardio_ib_app.workflows.case_folders import find_case_files

        case = self._session.case
        dialog = CaseDialog(self._window, self._files, None if case is None else case.anatomy)
        if folder is not None:
            self._files.folder = folder
            dialog.fill(find_case_files(folder))
        dialog.accepted.connect(lambda: self.open_new(dialog.request()))
        dialog.open()

    def open_new(self, request: CaseRequest) -> None:
        self.before_leaving(lambda: self.commands.open_new(request))

    def simulate(self) -> None:
        def accepted() -> None:
            request = dialog.request()
            self.before_leaving(lambda: self.commands.simulate(request))

        dialog = SimulateDialog(self._window)
        dialog.accepted.connect(accepted)
        dialog.open()

    def train(self) -> None:
        name = f"{self._session.method}{MODEL_SUFFIX}"
        self._files.new(self._window, "Train a model into", "Models", name, self.commands.train)

    def choose_model(self) -> None:
        models = file_filter("Models", (MODEL_SUFFIX,))
        self._files.existing(self._window, "Choose a model", models, self._session.choose_model)

    def assess(self) -> None:
        session = self._session
        name = METHODS[session.method].label if session.model is None else session.model.name

        def show(compared: "BeatComparison") -> None:
            from cardio_ib_app.gui.assessment_dialog import AssessmentDialog

            if session.display is not None:
                AssessmentDialog(self._window, name, session.display, compared).show()

        self.commands.assess(show)

    def save(self, then: Callable[[], Any] | None = None) -> None:
        if self._session.path is None:
            self.save_as(then)
        else:
            self.commands.save(self._session.path, then)

    def save_as(self, then: Callable[[], Any] | None = None) -> None:
        self._files.new(
            self._window,
            "Save the case",
            "CardioIB cases",
            self._name(CASE_SUFFIX),
            lambda path: self.commands.save(path, then),
        )

    def export(self, suffix: str) -> None:
        # The figure is of the instant on screen when it was asked for.
        self._session.playhead.set_playing(False)
        kind = EXPORT_FORMATS[suffix]
        self._files.new(self._window, "Export", kind, self._name(suffix), self.commands.export)

    def before_leaving(self, then: Callable[[], Any], quitting: bool = False) -> None:
        """Goes on at once if nothing would be lost, and otherwise asks."""

        def settle_results() -> None:
            if self._session.unsaved:
                answers = {Answer.Save: lambda: self.save(then), Answer.Discard: then}
                ask(self._window, "Save this case first?", "Its results are not saved.", answers)
            else:
                then()

        if running := self.jobs_at_stake(quitting):
            detail = f"{running[0]} has not finished."
            ask(self._window, "Stop the running job?", detail, {Answer.Yes: settle_results})
        else:
            settle_results()

    def jobs_at_stake(self, quitting: bool) -> list[str]:
        long_jobs = self._runner.wanted(Lane.LONG)
        return [job.title for job in long_jobs if quitting or job.tie is not Tie.NONE]

    def _open_recordings(self, *paths: Path) -> None:
        self.open_new(CaseRequest(self.commands.anatomy, paths[0], others=paths))

    def _ask_for_option(self, request: CaseRequest, error: InputError) -> None:
        dialog = OptionDialog(self._window, request, error)
        dialog.accepted.connect(lambda: self.commands.open_new(dialog.request()))
        dialog.open()

    def _name(self, suffix: str) -> str:
        case = self._session.case
        source = self._session.path or Path("case" if case is None else case.recording.name)
        return f"{source.stem}{suffix}"
