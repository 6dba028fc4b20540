"""The right panel: which result is shown, its warnings, figures and bull's-eye."""

from itertools import zip_longest

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QVBoxLayout,
    QWidget,
)

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.analysis.summary import Trust
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.state.wording import without_flags
from cardio_ib_app.gui.widgets.basic import (
    SidePanel,
    label,
    narrow_combo,
    rule,
    set_role,
    set_tip,
    show_text,
    tool_button,
)
from cardio_ib_app.gui.widgets.bullseye import Bullseye
from cardio_ib_app.render.display import Display, result_label
from cardio_ib_app.render.maps.bullseye import BULLSEYES, leading_field, sectors
from cardio_ib_app.render.wording import (
    VERDICTS,
    WALL_FROM_PRIOR,
    Reading,
    error_readings,
    fitted_reading,
    readings,
    trust_reading,
)

WIDTH_PX = 284


def _section(*parts: QWidget) -> QWidget:
    section = QWidget()
    column = QVBoxLayout(section)
    column.setContentsMargins(0, 2, 0, 0)
    for part in (rule(), *parts):
        column.addWidget(part)
    return section


class Table(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, str] = {}
        self._rows: list[tuple[QLabel, QLabel]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)

    def fill(self, shown: list[Reading]) -> None:
        """The labels are used again, since styling new ones would stall playback."""
        self.values = {reading.label: reading.value for reading in shown}
        for row in range(len(self._rows), len(shown)):
            name, value = label(role="muted"), label()
            # In one cell, since a short name goes with a long value.
            self._grid.addWidget(name, row, 0, Qt.AlignmentFlag.AlignLeft)
            self._grid.addWidget(value, row, 0, Qt.AlignmentFlag.AlignRight)
            self._rows.append((name, value))
        for (name, value), reading in zip_longest(self._rows, shown):
            show_text(name, reading.label if reading else "")
            show_text(value, reading.value if reading else "")
            for text in (name, value) if reading else ():
                set_tip(text, reading.explanation)


class Verdict(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.word, self.reason = label(role="heading"), label(role="small", wrap=True)
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 6, 8, 6)
        column.setSpacing(2)
        column.addWidget(self.word)
        column.addWidget(self.reason)

    def show_trust(self, trust: Trust | None) -> None:
        self.setVisible(trust is not None)
        if trust is not None:
            self.word.setText(VERDICTS[trust.verdict])
            self.reason.setText(trust.reason)
            set_role(self, trust.verdict)


class MetricsPanel(SidePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(WIDTH_PX)
        self._session = session
        self.results = narrow_combo()
        self.figures, self.errors, self.bullseye = Table(), Table(), Bullseye()
        self.verdict = Verdict()
        self.warnings = label(role="warning", wrap=True)
        self.notes = label(role="note", wrap=True)
        self.fields = {field: tool_button(text) for field, text in BULLSEYES.items()}
        switch, group = QWidget(), QButtonGroup(self)
        row = QHBoxLayout(switch)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        row.addWidget(label("Segments", "heading"), stretch=1)
        for button in self.fields.values():
            button.setCheckable(True)
            group.addButton(button)
            row.addWidget(button)
        self._against_truth = _section(label("Against the truth", "heading"), self.errors)
        self._segments = _section(switch, self.bullseye)

        heading = QHBoxLayout()
        heading.addWidget(label("Result", "heading"))
        heading.addSpacing(6)
        heading.addWidget(self.results, stretch=1)
        self.column.addLayout(heading)
        for part in (self.verdict, self.warnings, self.figures, self._against_truth):
            self.column.addWidget(part)
        self._segments.setMaximumHeight(self.bullseye.maximumHeight() + 48)
        self.column.addWidget(self._segments)
        self.column.addWidget(_section(self.notes))
        self.column.addStretch()

        self.results.activated.connect(self._result_chosen)
        group.buttonClicked.connect(self._show_segments)
        session.display_changed.connect(self._refresh)
        session.view_changed.connect(self._show_segments)
        self._refresh()

    def _result_chosen(self, index: int) -> None:
        if self._session.opened is not None:
            self._session.show(self._session.opened.displays[index])

    def _refresh(self) -> None:
        opened, display = self._session.opened, self._session.display
        if opened is None or display is None:
            return
        self.results.clear()
        for each in opened.displays:
            self.results.addItem("None yet" if each.result is None else result_label(each.result))
        self.results.setCurrentIndex(opened.displays.index(display))
        self.results.setEnabled(display.result is not None)
        summary = display.summary
        errors = None if summary is None else summary.errors
        trust = None if summary is None else summary.trust
        self.verdict.show_trust(trust)
        shown = [] if summary is None else readings(summary)
        if summary is not None and summary.fitted is not None:
            shown.append(fitted_reading(summary.fitted))
        self.figures.fill(shown if trust is None else [*shown, trust_reading(trust)])
        self.errors.fill([] if errors is None else error_readings(errors))
        self._against_truth.setVisible(errors is not None)
        self._segments.setVisible(summary is not None)
        self.fields[leading_field(display)].setChecked(True)
        self._show_segments()
        self._show_cautions(display)

    def _show_segments(self) -> None:
        if (display := self._session.display) is not None:
            field = next(field for field, button in self.fields.items() if button.isChecked())
            self.bullseye.sectors = sectors(display, field, self._session.view.colour_blind)
            self.bullseye.update()

    def _show_cautions(self, display: Display) -> None:
        case = display.case
        warnings, notes = [*case.recording.warnings, *case.beat.warnings], [*case.anatomy.notes]
        if display.summary is None:
            notes.insert(0, "Choose a method and press Run to reconstruct this beat.")
        else:
            said = [*notes, display.summary.trust and display.summary.trust.reason]
            warnings += [text for text in display.summary.warnings if text not in said]
        if isinstance(display.result, Reconstruction):
            notes.append(WALL_FROM_PRIOR)
        elif display.result is not None:
            notes.append(
                "These are the simulation's own values. Run a method to compare with them."
            )
        self.warnings.setText(without_flags("\n\n".join(dict.fromkeys(warnings))))
        self.warnings.setVisible(bool(warnings))
        self.notes.setText("\n\n".join(notes))
