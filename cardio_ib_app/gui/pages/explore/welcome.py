"""What the window shows while no case is open."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QVBoxLayout, QWidget

from cardio_ib_app.gui.actions import Actions
from cardio_ib_app.gui.state.jobs import CancelScope, JobRunner
from cardio_ib_app.gui.widgets.basic import action_button, clear_layout, label, menu_text

CENTRED = Qt.AlignmentFlag.AlignHCenter
_MOST_RECENT = 5


class Welcome(QFrame):
    def __init__(self, actions: Actions, runner: JobRunner) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self._actions, self._runner = actions, runner
        self._advice, self._starts = label(role="muted"), QWidget()
        self._lists = QGridLayout(self._starts)
        self._lists.setHorizontalSpacing(48)
        self._lists.setVerticalSpacing(8)
        column = QVBoxLayout(self)
        column.addStretch(2)
        for part in (label("CardioIB", "large"), self._advice):
            column.addWidget(part, alignment=CENTRED)
        column.addSpacing(20)
        column.addWidget(self._starts, alignment=CENTRED)
        column.addStretch(3)
        runner.changed.connect(self._show_progress)
        self._show_progress()

    def showEvent(self, event: QShowEvent) -> None:
        actions = self._actions
        clear_layout(self._lists)
        lists = {
            "Your data": [
                actions.open_folder,
                actions.open_ecg,
                actions.new_case,
                actions.open_case,
                actions.open_cohort,
            ],
            "Examples": list(actions.examples.values()),
            "Recent": actions.recent_files()[:_MOST_RECENT],
        }
        for column, title in enumerate(filter(lists.get, lists)):
            self._lists.addWidget(label(title, "heading"), 0, column)
            for row, action in enumerate(lists[title], start=1):
                link = action_button(
                    action, menu_text(re.sub("&(.)", r"\1", action.text())), "link"
                )
                self._lists.addWidget(link, row, column, Qt.AlignmentFlag.AlignLeft)
        hint = label("You can also drop files, or a folder, on this window.", "note")
        hint.setContentsMargins(0, 20, 0, 0)
        self._lists.addWidget(hint, max(map(len, lists.values())) + 1, 0, 1, -1, CENTRED)

    def _show_progress(self) -> None:
        jobs = [job for job in self._runner.shown if job.scope is CancelScope.LATEST_REQUEST]
        idle = "The heart's electrical activity, from the ECG on the body's surface"
        self._advice.setText(f"{jobs[-1].title}…" if jobs else idle)
        self._starts.setVisible(not jobs)
