"""The left panel: anatomy, recording, method, run."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.case.case import Case
from cardio_ib_app.gui.actions import Actions
from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.state.requests import CaseRequest, EcgFile
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import (
    SidePanel,
    button,
    label,
    narrow_combo,
    select,
    set_tip,
    tooltip_html,
)
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.render.wording import number, which_beat
from cardio_ib_app.signals.lead_names import counted

WIDTH_PX = 228


def _recording_facts(case: Case) -> str:
    recording, beat = case.recording, case.beat
    ectopic = sum(len(group.times_ms) for group in beat.groups[1:]) if beat.group == 1 else 0
    return (
        f"{len(beat.leads.names)} of {counted(len(recording.leads), 'lead')}, "
        f"at {recording.rate_hz:g} Hz\n"
        f"{which_beat(beat).capitalize()}, "
        f"QRS {number(beat.qrs_end_ms - beat.qrs_onset_ms, 0, 'ms')}"
    ) + (f"\nSee Beats… for {counted(ectopic, 'ectopic beat')}" if ectopic else "")


class CasePanel(SidePanel):
    def __init__(self, session: Session, actions: Actions, prompts: Prompts) -> None:
        super().__init__(WIDTH_PX)
        self._session, self._actions, self._prompts = session, actions, prompts
        self.anatomy, self.recording, self.method, self.model = (narrow_combo() for _ in range(4))
        self.anatomy.setPlaceholderText("None")
        self.recording.setPlaceholderText("None")
        self.anatomy_facts, self.recording_facts = (label(role="note", wrap=True) for _ in range(2))
        self.training_notice = label(
            "The first run on this anatomy and these leads trains the network, which takes a few "
            "minutes. A first answer comes sooner, and later ECGs reuse the network.",
            "warning",
            wrap=True,
        )
        self.run = button(actions.reconstruct, "Run", "primary")
        for name, method in METHODS.items():
            self.method.addItem(method.label, name)
            tip = tooltip_html(method.description)
            self.method.setItemData(self.method.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)

        self.correct = self._add_heading("1  Anatomy", actions.correct_anatomy, "Correct…")
        self.column.addWidget(self.anatomy)
        self.column.addWidget(self.anatomy_facts)
        self._add_row(button(actions.open_folder, "Folder…"), button(actions.new_case, "Files…"))
        self.beats = self._add_heading("2  Recording", actions.choose_beat, "Beats…")
        self.column.addWidget(self.recording)
        self.column.addWidget(self.recording_facts)
        self.open_ecg = button(actions.open_ecg, "Open ECG…")
        self._add_row(self.open_ecg, button(actions.simulate, "Simulate…"))
        self.add_section(label("3  Method", "heading"))
        self.column.addWidget(self.method)
        self.column.addWidget(self.model)
        self.method_facts = label(role="note", wrap=True)
        self.column.addWidget(self.method_facts)
        self.column.addWidget(self.training_notice)
        self.column.addSpacing(4)
        self.column.addWidget(self.run)
        self.column.addStretch()

        self.anatomy.activated.connect(self._anatomy_chosen)
        self.recording.activated.connect(self._recording_chosen)
        self.method.activated.connect(lambda: session.choose_method(self.method.currentData()))
        self.model.activated.connect(self._model_chosen)
        session.details_changed.connect(self._refresh)
        self._refresh()

    def _add_heading(self, title: str, action: QAction, text: str) -> QPushButton:
        heading, link = QWidget(), button(action, text, "link")
        row = QHBoxLayout(heading)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(label(title, "heading"), stretch=1)
        row.addWidget(link)
        self.add_section(heading)
        return link

    def _add_row(self, *buttons: QWidget) -> None:
        row = QHBoxLayout()
        for each in buttons:
            row.addWidget(each)
        self.column.addLayout(row)

    # A list shows what is open, so each goes back until the choice has been opened.

    def _anatomy_chosen(self) -> None:
        template, case = self.anatomy.currentData(), self._session.case
        self._refresh()
        if case is not None and template not in (None, self.anatomy.currentData()):
            others = self._session.other_recordings
            request = CaseRequest(template, case.recording, others, case.beat.preparation)
            self._prompts.open_new(request)

    def _recording_chosen(self) -> None:
        path, case = self.recording.currentData(), self._session.case
        self._refresh()
        if case is not None and path not in (None, self.recording.currentData()):
            others, truth = self._session.other_recordings, self._session.truth_files
            self._prompts.open_new(
                CaseRequest(case.anatomy, EcgFile(Path(path)), others, truth=truth)
            )

    def _model_chosen(self) -> None:
        choice = self.model.currentData()
        self._refresh()
        if choice == "automatic":
            self._session.choose_model(None)
        elif choice == "choose":
            self._actions.choose_model.trigger()
        elif choice == "train":
            self._actions.train.trigger()
        elif choice == "assess" and not self._actions.assess.isEnabled():
            self._session.show_error("Wait for the running job, or cancel it.")
        elif choice == "assess":
            self._actions.assess.trigger()

    def _refresh(self) -> None:
        case = self._session.case
        for combo, facts in (
            (self.anatomy, self.anatomy_facts),
            (self.recording, self.recording_facts),
        ):
            combo.clear()
            combo.setEnabled(case is not None)
            facts.setVisible(case is not None)
        if case is not None:
            self._show_anatomy(case)
            self._show_recording(case)
        self._show_method()

    def _show_anatomy(self, case: Case) -> None:
        anatomy = case.anatomy
        if not anatomy.is_template:
            self.anatomy.addItem(anatomy.name)
        for name in TEMPLATES:
            self.anatomy.addItem(f"Template: {name}", name)
        self.anatomy.setCurrentIndex(
            self.anatomy.findData(anatomy.name) if anatomy.is_template else 0
        )
        self.anatomy_facts.setText(
            f"{counted(anatomy.grid.node_count, 'node')}, {anatomy.grid.spacing_mm:g} mm apart\n"
            f"{counted(len(anatomy.electrodes.names), 'electrode')}"
            + ("" if anatomy.electrodes.have_positions else ", with no positions")
            + ("" if anatomy.adjustment == Adjustment() else "; corrected")
        )

    def _show_recording(self, case: Case) -> None:
        source = self._session.source
        for path in self._session.other_recordings:
            self.recording.addItem(path.name, str(path))
        index = -1 if source is None else self.recording.findData(str(source.path))
        if index < 0:
            self.recording.insertItem(index := 0, "")
        # The file's own name may be the patient's.
        self.recording.setItemText(index, case.recording.name)
        self.recording.setCurrentIndex(index)
        set_tip(self.recording, case.recording.name)
        self.recording_facts.setText(_recording_facts(case))

    def _show_method(self) -> None:
        session, method = self._session, METHODS[self._session.method]
        select(self.method, session.method)
        self.model.clear()
        if session.model is not None:
            self.model.addItem(f"Model: {session.model.name}")
        self.model.addItem("Model: automatic", "automatic")
        self.model.addItem("Choose a model file…", "choose")
        self.model.addItem("Train a model…", "train")
        self.model.addItem("Assess this model…", "assess")
        self.model.setVisible(method.network is not None)
        self.model.setEnabled(session.opened is not None)
        untrained = session.opened is not None and session.method in session.opened.untrained
        must_train = untrained and session.model is None
        self.training_notice.setVisible(must_train)
        self.method_facts.setVisible(not must_train)
        self.method_facts.setText(method.description)
