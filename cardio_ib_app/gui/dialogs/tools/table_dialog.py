"""A table in a window of its own."""

from collections.abc import Mapping

from PySide6.QtWidgets import QApplication, QDialogButtonBox, QPushButton, QWidget

from cardio_ib_app.gui.dialogs.base import Dialog
from cardio_ib_app.gui.widgets.basic import ElidedLabel, label
from cardio_ib_app.gui.widgets.layouts import Grow, vbox
from cardio_ib_app.gui.widgets.tables import ValueTable


class TableDialog(Dialog):
    """A dialog that leaves the main window usable while it is open."""

    def __init__(self, parent: QWidget, title: str, size_px: tuple[int, int]) -> None:
        super().__init__(parent, title, size_px)
        self.heading, self.note = ElidedLabel("heading"), label(role="muted", wrap=True)
        self.table = ValueTable(widest_px=260)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.buttons.rejected.connect(self.reject)
        self.copy = self.buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.setToolTip("Copy the table, to paste into a spreadsheet")
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(self.as_text()))
        for button in self.buttons.findChildren(QPushButton):
            button.setAutoDefault(False)
        parts = self.heading, self.note, Grow(self.table), self.buttons
        self.column = vbox(*parts, spacing_px=10, margins_px=(16, 16, 16, 16))
        self.setLayout(self.column)

    def as_text(self) -> str:
        return self.table.as_text()


def show_figures(parent: QWidget, title: str, note: str, figures: Mapping[str, object]) -> None:
    height_px = min(180 + 25 * len(figures), 640)
    dialog = TableDialog(parent, title, (440, height_px))
    dialog.heading.setText(title)
    dialog.note.setText(note)
    dialog.table.fill(("Figure", "Value"), list(figures.items()))
    dialog.show()
