"""What the page's two forms share."""

import os
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from cardio_ib_app.anatomy.model import TEMPLATES, Anatomy
from cardio_ib_app.gui.dialogs import FileChooser
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.style import icon
from cardio_ib_app.gui.widgets import SidePanel, label, narrow_combo, set_tip, tool_button

FORM_PX = 310
OPEN = "open"
LEAD_SETS = {"The vest": "vest", "12-lead": "12-lead"}


def combo(options: dict[str, object]) -> QComboBox:
    made = narrow_combo()
    refill(made, options)
    return made


def refill(box: QComboBox, options: dict[str, object]) -> None:
    """Keeps the choice if it is still offered, and otherwise takes the first. It emits nothing."""
    if [*options] != [box.itemText(row) for row in range(box.count())]:
        chosen = box.currentData()
        box.blockSignals(True)
        box.clear()
        for text, value in options.items():
            box.addItem(text, value)
        box.setCurrentIndex(max(box.findData(chosen), 0))
        box.blockSignals(False)


def anatomies(session: Session, own_files: bool = True) -> dict[str, object]:
    case = session.case
    opened = {f"Open case: {case.anatomy.name}": OPEN} if case and own_files else {}
    return {**opened, **{f"Template: {name}": name for name in TEMPLATES}}


def chosen_anatomy(box: QComboBox, session: Session) -> Anatomy | str:
    name = box.currentData()
    return session.case.anatomy if name == OPEN and session.case else name


class JobForm(SidePanel):
    """Labelled rows, then the button that queues the job, and a note."""

    def __init__(self, heading: str, verb: str) -> None:
        super().__init__(FORM_PX)
        self.introduction = label(role="muted", wrap=True)
        self.rows = QFormLayout(horizontalSpacing=10, verticalSpacing=6)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.start = QPushButton(verb)
        self.start.setProperty("role", "primary")
        self.note = label(role="note", wrap=True)
        self.add_section(label(heading, "heading"))
        self.column.addWidget(self.introduction)
        self.column.addSpacing(2)
        self.column.addLayout(self.rows)
        self.column.addSpacing(4)
        self.column.addWidget(self.start)
        self.column.addWidget(self.note)
        self.column.addStretch()

    def add(self, text: str, field: QWidget, tip: str) -> None:
        set_tip(field, tip)
        self.rows.addRow(text, field)


class FolderField(QWidget):
    """A path to type, or to browse for."""

    changed = Signal()

    def __init__(self, files: FileChooser, title: str) -> None:
        super().__init__()
        self.text = QLineEdit()
        self.browse = tool_button(tip=title)
        self.browse.setIcon(icon("folder-open-outline"))
        folders = QFileDialog.FileMode.Directory
        self.browse.clicked.connect(lambda: files.existing(self, title, "", self.choose, folders))
        self.text.textChanged.connect(self.changed)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        row.addWidget(self.text, stretch=1)
        row.addWidget(self.browse)

    @property
    def path(self) -> Path | None:
        text = self.text.text().strip()
        # Not `Path.expanduser`, which raises for a name such as "~draft".
        return Path(os.path.expanduser(text)).absolute() if text else None  # noqa: PTH111

    def choose(self, path: Path) -> None:
        self.text.setText(str(path))
