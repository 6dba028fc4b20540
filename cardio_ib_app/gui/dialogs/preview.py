"""The base of the dialogs that preview a choice before it is applied."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialogButtonBox, QPushButton, QWidget

from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.dialogs.base import Dialog, dialog_buttons
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.widgets.basic import label, set_role, single_shot
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox

PAUSE_MS = 200


class PreviewDialog(Dialog):
    """Previews each change in a job. Only choices whose preview has worked can be confirmed."""

    enter_confirms = False
    """Whether Enter confirms the dialog. Otherwise it only ends the typing of a number."""

    def __init__(
        self, parent: QWidget, runner: JobRunner, title: str, verb: str, size_px: tuple[int, int]
    ) -> None:
        super().__init__(parent, title, size_px)
        self.is_updating = False
        self.check: Callable[[Callable[[], None]], None] = lambda go_on: go_on()
        """This is called on confirming, with the function that closes. It may ask first."""
        self._is_confirmed = False
        self._previews = LatestJob(runner, title, Lane.INTERACTIVE)
        self._pause = single_shot(self, self._start_preview, PAUSE_MS)
        self.finished.connect(self._stop)

        self.status = label(role="muted", wrap=True)
        self.buttons, self.confirm = dialog_buttons(verb, self)
        self.buttons.accepted.connect(self._confirm)
        self.body = hbox(spacing_px=14)
        footer = hbox(Grow(self.status), self.buttons, spacing_px=14)
        self.setLayout(vbox(Grow(self.body), footer, spacing_px=10, margins_px=(14, 14, 14, 12)))
        # Qt forgets a default button that is set before it is in the dialog.
        self.confirm.setDefault(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.enter_confirms or event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def preview_work(self) -> Callable[[Progress], Any]:
        """Returns the job's work, which previews the present choices."""
        raise NotImplementedError

    def show_preview(self, outcome: Any) -> None:
        """Shows what the work returned. It must end by calling `settle`."""
        raise NotImplementedError

    def add_reset_button(self) -> QPushButton:
        reset = self.buttons.addButton("Reset", QDialogButtonBox.ButtonRole.ResetRole)
        reset.setAutoDefault(False)
        return reset

    def update_soon(self) -> None:
        self.is_updating, self._is_confirmed = True, False
        self._previews.cancel()
        self._pause.start()
        self.confirm.setEnabled(True)
        self._show_status("Working…", "muted")

    def settle(self, can_confirm: bool, text: str = "", is_problem: bool = False) -> None:
        self.is_updating = False
        self.confirm.setEnabled(can_confirm)
        self._show_status(text, "problem" if is_problem else "muted")
        was_confirmed, self._is_confirmed = self._is_confirmed, False
        if was_confirmed and can_confirm:
            self.check(self.accept)

    def show_failure(self, error: Exception) -> None:
        self.settle(False, explain(error), is_problem=True)

    def _show_status(self, text: str, role: str) -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def _start_preview(self) -> None:
        self._previews.submit(self.preview_work(), self.show_preview, self.show_failure)

    def _confirm(self) -> None:
        """Confirms the dialog, once any preview that is under way has worked."""
        if self.is_updating:
            self._is_confirmed = True
        else:
            self.check(self.accept)

    def _stop(self) -> None:
        self._pause.stop()
        self._previews.cancel()
