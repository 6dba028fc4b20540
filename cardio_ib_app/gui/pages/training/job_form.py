"""What the page's two forms share."""

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import SidePanel, label, push_button, set_tip
from cardio_ib_app.gui.widgets.fields import TEMPLATE_NAMES

FORM_PX = 310
OPEN = "open"


def anatomies(session: Session, own_files: bool = True) -> dict[str, object]:
    case = session.case
    opened = {f"Open case: {case.anatomy.name}": OPEN} if case and own_files else {}
    return {**opened, **TEMPLATE_NAMES}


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
        self.start = push_button(verb, role="primary")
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
