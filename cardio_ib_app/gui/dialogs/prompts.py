"""The questions that come between a click and its command."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.gui.dialogs.case import CaseDialog
from cardio_ib_app.gui.dialogs.questions import Answer, FileChooser, OptionDialog, ask, file_filter
from cardio_ib_app.gui.dialogs.simulate import SimulateDialog
from cardio_ib_app.gui.state.commands import ECG_OPTIONS, Commands
from cardio_ib_app.gui.state.crash_recovery import CrashRecovery
from cardio_ib_app.gui.state.jobs import CancelScope, JobRunner, Lane
from cardio_ib_app.gui.state.requests import AnatomyFiles, CaseRequest, EcgFile
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.file_fields import ECG_FILTER, MODEL_FILTER
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.workflows.examples import EXAMPLES

if TYPE_CHECKING:
    from cardio_ib_app.files.store.recovery import Copy
    from cardio_ib_app.workflows.assess_model import BeatComparison
    from cardio_ib_app.workflows.case_folders import CaseFiles

# Not imported from their formats' modules, which would slow the window's start.
CASE_SUFFIX = ".cib"
MODEL_SUFFIX = ".safetensors"


class Prompts:
    def __init__(
        self,
        window: QWidget,
        session: Session,
        runner: JobRunner,
        show_page: Callable[[str], Any],
        unsaved_page_work: Callable[[], str],
    ) -> None:
        """`unsaved_page_work` says what would go with the anatomy, if anything."""
        self._window, self._unsaved_page_work = window, unsaved_page_work
        self.show_page = show_page
        self._session = session
        self._runner = runner
        self.files = FileChooser()
        self.commands = Commands(session, runner)
        self.recovery = CrashRecovery(session, runner)
        self.commands.option_missing.connect(self._ask_for_option)

    def open_path(self, *paths: Path) -> None:
        """A saved case, ECGs for the open anatomy, or a patient's files or folder."""

        def sorted_out(files: "CaseFiles") -> None:
            has_folder = any(path.is_dir() for path in paths)
            if files.has_anatomy or (has_folder and files.recordings):
                self.files.folder = paths[0] if paths[0].is_dir() else paths[0].parent
                self.new_case(files)
            elif has_folder:
                text = f"No meshes or ECGs were found in {paths[0]}. Choose one patient's folder."
                self._session.show_error(text)
            else:
                # The reader says best what is wrong with a file of no known kind.
                self._open_recordings(*(files.recordings or paths))

        if saved := [path for path in paths if path.suffix.lower() == CASE_SUFFIX]:
            self.before_leaving_anatomy(lambda: self.commands.open_saved(saved[0]))
        else:
            self.commands.sort_files(paths, sorted_out)

    def open_example(self, name: str = next(iter(EXAMPLES))) -> None:
        self.before_leaving_anatomy(lambda: self.commands.open_example(name))

    def open_case(self) -> None:
        cases = file_filter("CardioIB cases", (CASE_SUFFIX,))
        self.files.existing(self._window, "Open a saved case", cases, self.open_path)

    def open_folder(self) -> None:
        title, mode = "Open a patient's folder", QFileDialog.FileMode.Directory
        self.files.existing(self._window, title, "", self.open_path, mode)

    def open_ecg(self) -> None:
        title, mode = "Open ECGs on this anatomy", QFileDialog.FileMode.ExistingFiles
        self.files.existing(self._window, title, ECG_FILTER, self._open_recordings, mode)

    def import_ecg(self) -> None:
        """With a preview first, whatever the file states."""

        def chosen(path: Path) -> None:
            self._import(CaseRequest(self.commands.anatomy, EcgFile(path), (path,)), overrule=True)

        self.files.existing(self._window, "Import an ECG", ECG_FILTER, chosen)

    def read_again(self) -> None:
        session = self._session
        request = CaseRequest(self.commands.anatomy, session.source, session.other_recordings)
        self._import(request, overrule=True)

    def new_case(self, files: "CaseFiles | None" = None) -> None:
        def accepted() -> None:
            request = dialog.request()
            if dialog.review.isChecked() and request.recording is not None:
                self._import(request, overrule=True)
            else:
                self.open_new(request)

        case = self._session.case
        dialog = CaseDialog(self._window, self.files, None if case is None else case.anatomy)
        if files is not None:
            dialog.fill(files)
        dialog.accepted.connect(accepted)
        dialog.open()

    def choose_beat(self) -> None:
        from cardio_ib_app.gui.dialogs.beats import BeatsDialog

        if (case := self._session.case) is not None:
            dialog = BeatsDialog(self._window, self._runner, case, self._session.source)
            dialog.check = lambda go_on: self.before_revising(dialog, go_on)
            dialog.accepted.connect(lambda: self.commands.change_beat(dialog.revised()))
            self._open_large(dialog)

    def correct_anatomy(self) -> None:
        from cardio_ib_app.gui.dialogs.anatomy import AnatomyDialog

        if (display := self._session.display) is not None:
            dialog = AnatomyDialog(self._window, self._runner, display)
            dialog.check = lambda go_on: self.before_revising(dialog, go_on, dialog.anatomy())
            dialog.accepted.connect(lambda: self.commands.change_anatomy(dialog.anatomy()))
            self._open_large(dialog)

    def offer_recovery(self) -> None:
        def offer(copy: "Copy", written: datetime) -> None:
            def recover() -> None:
                self.commands.recover(copy, lambda case: self.recovery.take_over(copy, case))

            def discard() -> None:
                self.recovery.discard(copy)
                self.offer_recovery()

            ask(
                self._window,
                "Recover the unsaved case?",
                f"CardioIB stopped before it was saved. It is from {written:%d %B at %H:%M}.",
                {
                    Answer.Open: lambda: self.before_leaving_anatomy(recover),
                    Answer.Discard: discard,
                },
                {Answer.Open: "Recover", Answer.Discard: "Discard it", Answer.Cancel: "Not now"},
            )

        self.recovery.find_abandoned(offer)

    def open_new(self, request: CaseRequest) -> None:
        stays = request.anatomy is self.commands.anatomy
        before = self.before_leaving if stays else self.before_leaving_anatomy
        before(lambda: self.commands.open_new(request))

    def simulate(self) -> None:
        def accepted() -> None:
            request = dialog.request()
            # Another spacing makes another anatomy.
            stays = request.spacing_mm is None
            before = self.before_leaving if stays else self.before_leaving_anatomy
            before(lambda: self.commands.simulate(request))

        dialog = SimulateDialog(self._window, self.files)
        dialog.accepted.connect(accepted)
        dialog.open()

    def choose_model(self) -> None:
        chosen = self._session.choose_model
        self.files.existing(self._window, "Choose a model", MODEL_FILTER, chosen)

    def add_truth(self) -> None:
        title, mode = (
            "Choose sites, times, electrograms or scar",
            QFileDialog.FileMode.ExistingFiles,
        )
        self.files.existing(self._window, title, "", self.commands.add_truth, mode)

    def assess(self) -> None:
        session = self._session
        name = str(METHODS[session.method].network) if session.model is None else session.model.name

        def show(compared: "BeatComparison") -> None:
            from cardio_ib_app.gui.dialogs.assessment import AssessmentDialog

            if session.display is not None:
                AssessmentDialog(self._window, name, session.display, compared).show()

        self.commands.assess(show)

    def save(self, then: Callable[[], Any] | None = None, parent: QWidget | None = None) -> None:
        if self._session.path is None:
            self.save_as(then, parent)
        else:
            self.commands.save(self._session.path, then)

    def save_as(self, then: Callable[[], Any] | None = None, parent: QWidget | None = None) -> None:
        self.files.new(
            parent or self._window,
            "Save the case",
            "CardioIB cases",
            self._name(CASE_SUFFIX),
            lambda path: self.commands.save(path, then),
        )

    def close_case(self) -> None:
        self.before_leaving_anatomy(self.commands.close_case)

    def before_leaving(self, then: Callable[[], Any], quitting: bool = False) -> None:
        """Goes on at once if nothing would be lost, and otherwise asks."""
        self._settle(self._window, then, lambda: self._session.unsaved, quitting)

    def before_leaving_anatomy(self, then: Callable[[], Any], quitting: bool = False) -> None:
        self._confirm_page_work(self._window, lambda: self.before_leaving(then, quitting))

    def would_lose_work(self) -> bool:
        """In quitting."""
        return bool(self._unsaved_page_work() or self._session.unsaved or self._jobs_to_stop(True))

    def before_revising(
        self, dialog: QWidget, then: Callable[[], Any], anatomy: Anatomy | None = None
    ) -> None:
        """The revised case lacks only the reconstructions, and a truth whose nodes have gone."""

        def at_stake() -> bool:
            if (case := self._session.case) is None or not self._session.unsaved:
                return False
            has_new_nodes = anatomy is not None and anatomy.grid is not case.anatomy.grid
            return bool(case.reconstructions) or (has_new_nodes and case.truth is not None)

        if anatomy is None:
            self._settle(dialog, then, at_stake)
        else:
            self._confirm_page_work(dialog, lambda: self._settle(dialog, then, at_stake))

    def _confirm_page_work(self, parent: QWidget, then: Callable[[], Any]) -> None:
        if work := self._unsaved_page_work():
            texts = {Answer.Discard: "Discard"}
            ask(parent, "Go on without keeping this?", work, {Answer.Discard: then}, texts)
        else:
            then()

    def _settle(
        self,
        parent: QWidget,
        then: Callable[[], Any],
        at_stake: Callable[[], bool],
        quitting: bool = False,
    ) -> None:
        def settle_results() -> None:
            if at_stake():
                answers = {Answer.Save: lambda: self.save(then, parent), Answer.Discard: then}
                detail = "It has results or corrections that are not saved."
                ask(parent, "Save this case first?", detail, answers, {Answer.Discard: "Discard"})
            else:
                then()

        if running := self._jobs_to_stop(quitting):
            detail = f"{running[0]} has not finished."
            ask(parent, "Stop the running job?", detail, {Answer.Yes: settle_results})
        else:
            settle_results()

    def _jobs_to_stop(self, quitting: bool) -> list[str]:
        long_jobs = self._runner.active(Lane.LONG)
        return [job.title for job in long_jobs if quitting or job.scope is not CancelScope.NONE]

    def _open_recordings(self, *paths: Path) -> None:
        self.open_new(CaseRequest(self.commands.anatomy, EcgFile(paths[0]), others=paths))

    def _import(self, request: CaseRequest, overrule: bool) -> None:
        """Without `overrule`, an opening is under way, and leaving has been agreed to."""
        from cardio_ib_app.gui.dialogs.ecg_import import ImportDialog

        if isinstance(request.recording, EcgFile):
            dialog = ImportDialog(self._window, self._runner, request.recording, overrule)
            go_on = self.open_new if overrule else self.commands.open_new
            dialog.accepted.connect(lambda: go_on(replace(request, recording=dialog.file())))
            self._open_large(dialog)

    def _ask_for_option(self, request: CaseRequest, error: InputError) -> None:
        if error.option in ECG_OPTIONS:
            self._import(request, overrule=False)
        elif isinstance(request.anatomy, AnatomyFiles):
            dialog, go_on = (
                OptionDialog(self._window, request.anatomy, error),
                self.commands.open_new,
            )
            dialog.accepted.connect(lambda: go_on(replace(request, anatomy=dialog.files())))
            dialog.open()

    def _open_large(self, dialog: QDialog) -> None:
        # Playback behind it would only slow its previews.
        self._session.playhead.set_playing(False)
        dialog.open()

    def _name(self, suffix: str) -> str:
        case = self._session.case
        source = self._session.path or Path("case" if case is None else case.recording.name)
        return f"{source.stem}{suffix}"
