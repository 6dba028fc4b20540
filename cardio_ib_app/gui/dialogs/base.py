"""What the dialogs share."""

from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtGui import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QPushButton, QWidget

from cardio_ib_app.gui.widgets.basic import label, show_text, single_shot
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.gui.widgets.layouts import Grow, vbox

_SCREEN_MARGIN_PX = QSize(40, 70)
_TITLE_BAR_PX = 30


class Dialog(QDialog):
    """A dialog that fits the screen, and is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str, size_px: tuple[int, int] | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if size_px is not None:
            room = parent.screen().availableSize() - _SCREEN_MARGIN_PX
            self.resize(QSize(*size_px).boundedTo(room))


def dialog_buttons(verb: str, dialog: QDialog) -> tuple[QDialogButtonBox, QPushButton]:
    """Returns a button box with Cancel and a confirming button, and that button."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    # Otherwise it would become the default whenever the other is disabled.
    buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
    buttons.rejected.connect(dialog.reject)
    return buttons, buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)


def fit_height(dialog: QDialog) -> None:
    """Fits a dialog's height to the rows that it shows, and keeps it on the screen."""
    layout, screen = dialog.layout(), dialog.screen().availableGeometry()
    assert layout is not None
    layout.activate()
    wrapped_px = layout.totalHeightForWidth(dialog.width()) if layout.hasHeightForWidth() else 0
    dialog.resize(dialog.width(), wrapped_px or dialog.sizeHint().height())
    if dialog.isVisible() and (over_px := dialog.frameGeometry().bottom() - screen.bottom()) > 0:
        dialog.move(dialog.x(), max(dialog.y() - over_px, screen.top() + _TITLE_BAR_PX))


class FormDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, introduction: str, verb: str) -> None:
        super().__init__(parent, title)
        self.setMinimumWidth(440)
        self.rows = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        self.buttons, self.confirm = dialog_buttons(verb, self)
        self.buttons.accepted.connect(self.accept)
        parts = label(introduction, "muted", wrap=True), self.rows, Grow(), self.buttons
        self.column = vbox(*parts, spacing_px=14, margins_px=(16, 16, 16, 16))
        self.setLayout(self.column)
        self.confirm.setDefault(True)


class SettingsDialog(FormDialog):
    """A dialog round a `SettingsForm`. It can be confirmed only when the form is complete."""

    def __init__(
        self, parent: QWidget, title: str, introduction: str, verb: str, form: SettingsForm[Any]
    ) -> None:
        super().__init__(parent, title, introduction, verb)
        self.setMinimumWidth(560)
        self.form, self.problem = form, label(role="problem", wrap=True)
        self.column.insertWidget(1, form)
        self.column.insertWidget(2, self.problem)
        self._refit = single_shot(self, lambda: fit_height(self))
        form.edited.connect(self.follow_form)
        form.more.toggled.connect(self.follow_form)

    def refresh(self) -> bool:
        """Shows the rows that apply, and returns whether all that is needed has been given."""
        return self.form.is_complete

    def follow_form(self) -> None:
        is_complete, problem = self.refresh(), self.form.problem
        show_text(self.problem, problem)
        self.confirm.setEnabled(is_complete and not problem)
        self._refit.start()

    def open(self) -> None:
        self.follow_form()
        super().open()
