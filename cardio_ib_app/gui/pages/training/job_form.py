"""What the page's two forms share."""

from typing import Any

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.gui.state.fields import TEMPLATE_NAMES
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import SidePanel, label, push_button
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.gui.widgets.layouts import Gap, Grow

FORM_PX = 310
OPEN = "open"


def anatomies(session: Session, own_files: bool = True) -> dict[str, object]:
    case = session.case
    opened = {f"Open case: {case.anatomy.name}": OPEN} if case and own_files else {}
    return {**opened, **TEMPLATE_NAMES}


def chosen_anatomy(choice: Choice, session: Session) -> Anatomy | str:
    name = choice.read()
    return session.case.anatomy if name == OPEN and session.case else name


class JobForm(SidePanel):
    """A form, with the button that queues its job, and a note beneath."""

    def __init__(self, heading: str, verb: str, fields: SettingsForm[Any]) -> None:
        super().__init__(FORM_PX)
        self.fields, self.start = fields, push_button(verb, role="primary")
        self.introduction, self.note = label(role="muted", wrap=True), label(role="note", wrap=True)
        self.add_section(heading, self.introduction, Gap(2), fields, Gap(4))
        self.add(self.start, self.note, Grow())
