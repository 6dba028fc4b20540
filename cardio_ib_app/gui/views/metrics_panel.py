"""The right panel: which result is shown, its warnings, figures and bull's-eye."""

from PySide6.QtWidgets import QFrame, QWidget

from cardio_ib_app.analysis.caveats import anatomy_caveat
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.analysis.summary import Summary, Trust
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.state.wording import without_flags
from cardio_ib_app.gui.widgets.basic import (
    FigureTable,
    SidePanel,
    exclusive_group,
    label,
    rule,
    set_role,
    show_text,
    tool_button,
)
from cardio_ib_app.gui.widgets.bullseye import Bullseye
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.layouts import Gap, Grow, Part, boxed, hbox, vbox
from cardio_ib_app.render.display import Display, result_label
from cardio_ib_app.render.findings import details, origin_heading, region_readings, rhythm_text
from cardio_ib_app.render.maps.bullseye import (
    BULLSEYES,
    bullseye_caption,
    default_bullseye_field,
    sectors,
)
from cardio_ib_app.render.wording import (
    VERDICTS,
    WALL_FROM_PRIOR,
    error_readings,
    pose_readings,
    readings,
    trust_reading,
)

WIDTH_PX = 284


def _section(*parts: Part) -> QWidget:
    return boxed(vbox(rule(), *parts, margins_px=(0, 2, 0, 0)))


class Verdict(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.word, self.reason = label(role="heading"), label(role="small", wrap=True)
        self.setLayout(vbox(self.word, self.reason, spacing_px=2, margins_px=(8, 6, 8, 6)))

    def show_trust(self, trust: Trust | None) -> None:
        self.setVisible(trust is not None)
        if trust is not None:
            self.word.setText(VERDICTS[trust.verdict])
            self.reason.setText(trust.reason)
            set_role(self, trust.verdict)


class Finding(QWidget):
    """The rhythm, the ranked regions of origin, and what was given."""

    def __init__(self) -> None:
        super().__init__()
        self.rhythm, self.details = label(role="heading", wrap=True), label(role="note", wrap=True)
        self.regions, self._caption = FigureTable(), label(role="note")
        parts = self.rhythm, self._caption, self.regions, self.details
        self.setLayout(vbox(*parts, spacing_px=4, margins_px=(0, 2, 0, 4)))

    def show_summary(self, summary: Summary | None) -> None:
        self.setVisible(summary is not None and bool(summary.rhythm or summary.origin_regions))
        if summary is not None:
            side = summary.origin_ventricle
            caption = f"{origin_heading(summary)}, likelier in the {side.upper()}" if side else ""
            show_text(self._caption, caption)
            show_text(self.rhythm, rhythm_text(summary))
            self.regions.fill(region_readings(summary))
            self.regions.setVisible(bool(summary.origin_regions))
            show_text(self.details, " ".join(details(summary)))


class MetricsPanel(SidePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(WIDTH_PX)
        self._session = session
        self.results = Choice()
        self.figures, self.errors, self.bullseye = FigureTable(), FigureTable(), Bullseye()
        self.finding, self.verdict = Finding(), Verdict()
        self.warnings = label(role="warning", wrap=True)
        self.notes = label(role="note", wrap=True)
        self.caption = label(role="note", wrap=True)
        self.fields = {field: tool_button(text) for field, text in BULLSEYES.items()}
        group = exclusive_group(self, self.fields.values())
        switch = hbox(Grow(label("Segments", "heading")), *self.fields.values(), spacing_px=2)
        self._against_truth = _section(label("Against the truth", "heading"), self.errors)
        self._segments = _section(switch, self.bullseye, self.caption)
        self._segments.setMaximumHeight(self.bullseye.maximumHeight() + 96)
        self.add(hbox(label("Result", "heading"), Gap(6), Grow(self.results)))
        self.add(self.finding, self.verdict, self.warnings, self.figures)
        self.add(self._against_truth, self._segments)
        self.add(_section(self.notes), Grow())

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
        self.finding.show_summary(summary)
        self.verdict.show_trust(trust)
        shown = [] if summary is None else [*readings(summary), *pose_readings(summary)]
        self.figures.fill(shown if trust is None else [*shown, trust_reading(trust)])
        self.errors.fill([] if summary is None else error_readings(summary))
        self._against_truth.setVisible(errors is not None)
        self._segments.setVisible(summary is not None)
        self.fields[default_bullseye_field(display)].setChecked(True)
        self._show_segments()
        self._show_cautions(display)

    def _show_segments(self) -> None:
        if (display := self._session.display) is not None:
            field = next(field for field, button in self.fields.items() if button.isChecked())
            self.bullseye.sectors = sectors(display, field, self._session.view.colour_blind)
            self.bullseye.update()
            show_text(self.caption, bullseye_caption(display, field))

    def _show_cautions(self, display: Display) -> None:
        case = display.case
        warnings, notes = [*case.recording.warnings, *case.beat.warnings], [*case.anatomy.notes]
        if display.summary is None:
            notes.insert(0, "Choose a method and press Run to reconstruct this beat.")
        else:
            shown_elsewhere = [*notes, display.summary.trust and display.summary.trust.reason]
            warnings += [text for text in display.summary.warnings if text not in shown_elsewhere]
        if whose := anatomy_caveat(case.anatomy):
            notes.append(whose)
        if isinstance(display.result, Reconstruction):
            notes.append(WALL_FROM_PRIOR)
        elif display.result is not None:
            notes.append(
                "These are the simulation's own values. Run a method to compare with them."
            )
        show_text(self.warnings, without_flags("\n\n".join(dict.fromkeys(warnings))))
        self.notes.setText("\n\n".join(notes))
