"""Choosing the beat, and how it is prepared."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QPushButton, QWidget

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.dialogs.beat_controls import LeadList, StretchBar
from cardio_ib_app.gui.dialogs.preview import PreviewDialog
from cardio_ib_app.gui.state import tasks
from cardio_ib_app.gui.state.fields import PREPARATION_STEPS
from cardio_ib_app.gui.state.jobs import JobRunner
from cardio_ib_app.gui.state.requests import EcgFile
from cardio_ib_app.gui.state.tasks import PreparedBeat
from cardio_ib_app.gui.state.wording import explain, lost_results_warning
from cardio_ib_app.gui.views.ecg.recording import RhythmStrip, lead_titles, shape_colour
from cardio_ib_app.gui.widgets.basic import ElidedLabel, SentenceList, label, rule, select
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, extend, hbox, vbox
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import SideBySide
from cardio_ib_app.gui.widgets.tracks import Span, Trace, Track, overlay_trace
from cardio_ib_app.render.flags import strip_flags
from cardio_ib_app.signals.beats import MAX_SEARCH_MS, MIN_SEARCH_MS
from cardio_ib_app.signals.lead_names import aha_names, counted, lead_key
from cardio_ib_app.signals.preparation import AUTOMATIC, DOMINANT, Preparation
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.workflows.revise import dropped_truth, with_chosen_beat

SIZE_PX = (1180, 720)
SIDE_PX = 236
ROOM_MS = 30.0
AUTOMATIC_LIMITS: dict[str, Any] = {"qrs_ms": None, "baseline_ms": None}


def _beat_track(beat: Beat, lead: str) -> Track:
    """Overlays all the leads, with `lead` in bold, under the QRS and the baseline to drag."""
    signals_mv, time_ms = beat.leads.referenced(beat.signals_mv), beat.time_ms
    traces = [overlay_trace(time_ms, signals_mv, 0.5)]
    keys = [lead_key(name) for name in beat.leads.names]
    spellings = map(lead_key, (lead, *aha_names([lead])))
    if (row := next((keys.index(key) for key in spellings if key in keys), None)) is not None:
        traces.append(Trace(time_ms, signals_mv[row], "text", 2.2))
    # With no baseline taken, an empty span waits at the start for the user to set one.
    baseline_ms = beat.baseline_ms or (time_ms[0], min(time_ms[0] + 10, time_ms[-1]))
    name, opacity = ("Baseline", 0.25) if beat.baseline_ms else ("No baseline", 0.0)
    # The keys are fields of `Preparation`. The narrow span is on top, where it can be caught.
    spans = [
        Span(beat.qrs_limits_ms, shape_colour(beat.group), 0.12, "QRS", key="qrs_ms"),
        Span(baseline_ms, "truth", opacity, name, key="baseline_ms", is_labelled_below=True),
    ]
    span_ms = min(time_ms[0], baseline_ms[0]) - ROOM_MS, max(time_ms[-1], baseline_ms[1]) + 5
    low_mv, high_mv = float(signals_mv.min()), float(signals_mv.max())
    room_mv = max(0.12 * (high_mv - low_mv), 1e-6)
    return Track("", traces, span_ms, (low_mv - room_mv, high_mv + room_mv), spans)


class BeatsDialog(PreviewDialog):
    def __init__(
        self, parent: QWidget, runner: JobRunner, case: Case, source: EcgFile | None
    ) -> None:
        super().__init__(parent, runner, "Beats and leads", "Apply", SIZE_PX)
        recording = case.recording
        self._case, self._source = case, source
        self.preparation = case.beat.preparation
        self.prepared = PreparedBeat(recording, case.beat)
        self.shape = Choice()
        self.shape.setIconSize(QSize(10, 10))
        self.steps = SettingsForm(Preparation, PREPARATION_STEPS, spacing_px=6)
        self.leads = LeadList(recording.leads, recording.intracardiac_rows)
        self.strip, self.strip_title = RhythmStrip(), ElidedLabel("heading")
        self._whole_ms = (source and recording.file_span_ms) or tasks.span_ms(recording)
        self.stretch = StretchBar(self._whole_ms, MAX_SEARCH_MS, MIN_SEARCH_MS)
        self.plot, self.limits = TracePlot(SideBySide()), ElidedLabel("muted")
        self.find_limits = QPushButton("Automatic limits", autoDefault=False)
        self.done_steps = SentenceList()
        self.reset = self.add_reset_button()
        self._lay_out(can_move=source is not None or recording.file_span_ms is None)

        self.shape.activated.connect(lambda: self._pick(self.shape.currentData()))
        self.strip.picked.connect(self._pick)
        self.steps.edited.connect(lambda: self._change(**self.steps.values()))
        self.leads.itemChanged.connect(lambda: self._change(left_out=self.leads.left_out))
        self.leads.currentRowChanged.connect(self._draw)
        self.stretch.moved.connect(self._move)
        self.plot.span_moved.connect(self._move_limits)
        self.find_limits.clicked.connect(lambda: self._change(**AUTOMATIC_LIMITS))
        self.reset.clicked.connect(self._reset)
        self._show_choices()
        self.show_preview(self.prepared)

    def revised(self) -> Case:
        """Returns the case with the prepared beat selected."""
        assert self.prepared.beat is not None
        return with_chosen_beat(self._case, self.prepared.recording, self.prepared.beat)

    def preview_work(self) -> Callable[[Progress], Any]:
        recording, anatomy = self.prepared.recording, self._case.anatomy
        return partial(tasks.prepare_beat, recording, self._source, anatomy, self.preparation)

    def show_preview(self, outcome: PreparedBeat) -> None:
        self.prepared, beat = outcome, outcome.beat
        self._draw()
        if beat is None:
            assert outcome.problem is not None
            self.done_steps.fill((), ())
            self.limits.setText("No beat")
            self.settle(False, explain(outcome.problem), is_problem=True)
            return
        self._show_groups(beat)
        self.leads.show_leads(self.preparation.left_out, beat.bad_leads)
        warnings = [strip_flags(text) for text in beat.warnings if text not in beat.steps]
        self.done_steps.fill(beat.steps or ["No step changed anything."], warnings)
        self.limits.setText(f"QRS {beat.qrs_ms:.0f} ms. Drag a band or its edges to correct it.")
        is_changed = self.preparation != self._case.beat.preparation
        revised = self.revised()
        losses = [lost_results_warning(self._case, revised), *dropped_truth(revised)]
        self.settle(is_changed, " ".join(losses).strip() if is_changed else "")

    def _span_ms(self) -> tuple[float, float]:
        """Returns the stretch that is searched for beats."""
        start_ms, end_ms = self.preparation.window_ms or tasks.span_ms(self.prepared.recording)
        start_ms = max(start_ms, self._whole_ms[0])
        return start_ms, min(end_ms, self._whole_ms[1], start_ms + MAX_SEARCH_MS)

    def _change(self, **fields: Any) -> None:
        self.preparation = replace(self.preparation, **fields)
        self._show_choices()
        self.update_soon()

    def _pick(self, group: int) -> None:
        if self.prepared.beat is None or group != self.prepared.beat.group or self.is_updating:
            self._change(beat=DOMINANT if group == 1 else str(group), **AUTOMATIC_LIMITS)

    def _move(self, start_ms: float, end_ms: float) -> None:
        # Another stretch has other beats, and numbers their shapes afresh.
        self._change(window_ms=(start_ms, end_ms), beat=DOMINANT, **AUTOMATIC_LIMITS)

    def _move_limits(self, field: str, start_ms: float, end_ms: float) -> None:
        self._change(**{field: (round(start_ms, 1), round(end_ms, 1))})

    def _reset(self) -> None:
        """Makes every step automatic again. A long record stays at the stretch that is shown."""
        is_long = self.prepared.recording.file_span_ms is not None
        self.preparation = replace(AUTOMATIC, window_ms=self.preparation.window_ms)
        self._change(**({} if is_long else {"window_ms": None}))

    def _show_choices(self) -> None:
        preparation, beat = self.preparation, self.prepared.beat
        self.steps.write(preparation)
        self.leads.show_leads(preparation.left_out, beat.bad_leads if beat else ())
        self.stretch.show_span(self._span_ms())
        self.find_limits.setEnabled(bool(preparation.qrs_ms or preparation.baseline_ms))

    def _show_groups(self, beat: Beat) -> None:
        self.shape.clear()
        for group in beat.groups:
            swatch = QPixmap(10, 10)
            swatch.fill(theme.colour(shape_colour(group.number)))
            beats = counted(len(group.times_ms), "beat")
            text = f"{group.number}  {group.label.capitalize()}, {beats}"
            self.shape.addItem(QIcon(swatch), text, group.number)
        select(self.shape, beat.group)

    def _draw(self) -> None:
        recording, beat, row = self.prepared.recording, self.prepared.beat, self.leads.currentRow()
        self.strip_title.setText(f"{lead_titles(recording)[row]} of {recording.name}, as recorded")
        self.strip.show_lead(recording, row, self._span_ms(), beat)
        self.plot.show_tracks([] if beat is None else [_beat_track(beat, recording.leads[row])])

    def _lay_out(self, can_move: bool) -> None:
        side = vbox(
            *(label("Beat shape", "heading"), self.shape, rule()),
            *(label("Steps", "heading"), self.steps, rule()),
            *(label("Leads", "heading"), self.leads),
            label("Select to see, untick to leave out.", "note", wrap=True),
            spacing_px=6,
        )
        hint = label("Click a beat to choose its shape. Scroll to zoom.", "muted")
        title = label("Prepared beat", "heading")
        heading = hbox(title, Grow(self.limits), self.find_limits, spacing_px=12)
        done_title = label("What was done", "heading")
        done_title.setMinimumHeight(self.find_limits.sizeHint().height())
        done = boxed(vbox(done_title, self.done_steps, spacing_px=6), SIDE_PX)
        lower = hbox(Grow(vbox(heading, self.plot, spacing_px=6)), done, spacing_px=14)
        top = hbox(Grow(self.strip_title), hint)
        views = vbox(top, Grow(self.strip, 2), self.stretch, spacing_px=6)
        if not can_move:
            note = "The case holds only this stretch. Open the ECG file to reach the rest."
            views.addWidget(label(note, "note"))
        extend(views, (rule(), Grow(lower, 4)))
        extend(self.body, (boxed(side, SIDE_PX), Grow(views)))
