"""The case's 12 leads on paper, under the choice of layout, speed and gain, and the callipers."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.widgets.basic import choices, exclusive_group, select, set_tip, tool_button
from cardio_ib_app.gui.widgets.layouts import Gap, Grow, hbox, vbox
from cardio_ib_app.gui.widgets.paper_view import ZOOMS, PaperView
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.ecg.sheet import GAINS_MM_MV, SPEEDS_MM_S, Layout
from cardio_ib_app.render.ecg.tracing import (
    NO_LEADS,
    Tracing,
    beat_tracing,
    has_rhythm,
    recorded_tracing,
)
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.signals.recording import Beat

_LAYOUTS = {
    Layout.BEAT: ("The beat", "The beat that is fitted, and its re-projection. Drag a QRS limit."),
    Layout.STANDARD: ("3 × 4", "The recording in the standard layout, with a rhythm strip."),
    Layout.STACKED: ("12 × 1", "The recording on one time axis. Drag a QRS limit."),
}
_LEAST_WIDTH_PX, _NARROW_PX = 500, 590
_CALLIPERS_TIP = (
    "Callipers: drag across for an interval, or up for an amplitude. Drag a leg to adjust, "
    "or the bar to move, and right-click to remove. Shift-drag works without this button."
)


def _make_tracing(display: Display, is_recorded: bool, progress: Progress) -> Tracing | None:
    if is_recorded:
        return recorded_tracing(display.case)
    found = display.result if isinstance(display.result, Reconstruction) else None
    return beat_tracing(display.case, found.reprojected_mv if found else None)


class SheetView(QWidget):
    def __init__(self, playhead: Playhead, runner: JobRunner) -> None:
        super().__init__()
        self.paper = PaperView(playhead, can_move_qrs=True)
        self.plot = self.paper.plot
        self.layouts = {layout: tool_button(*words) for layout, words in _LAYOUTS.items()}
        self.speed = choices({f"{speed} mm/s": speed for speed in SPEEDS_MM_S})
        self.gain = choices({"Auto gain": None} | {f"{mm:g} mm/mV": mm for mm in GAINS_MM_MV})
        for combo in (self.speed, self.gain):
            combo.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        set_tip(self.gain, "The automatic gain is 10 mm/mV, halved until the waves fit.")
        self.callipers = tool_button("Callipers", icon_name="arrow-expand-horizontal")
        self.callipers.setCheckable(True)
        set_tip(self.callipers, _CALLIPERS_TIP)
        self.zoom_in = tool_button(tip="Zoom in (Ctrl-scroll)", icon_name="magnify-plus-outline")
        self.zoom_out = tool_button(tip="Zoom out", icon_name="magnify-minus-outline")
        self._lay_out()

        self.beat: Beat | None = None
        """The paper shows this beat, which lags behind the display's while a job is at work."""
        self._job = LatestJob(runner, "Reading the 12 leads", Lane.PREVIEW, shows_each=True)
        self._display: Display | None = None
        self._chosen = Layout.BEAT
        self._speeds_mm_s = dict.fromkeys(Layout, 100) | {Layout.STANDARD: 25}
        for layout, button in self.layouts.items():
            button.clicked.connect(lambda _=False, layout=layout: self._choose_layout(layout))
        self.speed.activated.connect(self._choose_speed)
        self.gain.activated.connect(self._restyle)
        self.callipers.toggled.connect(self._measure)
        self.zoom_in.clicked.connect(lambda: self.paper.step_zoom(1))
        self.zoom_out.clicked.connect(lambda: self.paper.step_zoom(-1))
        self.paper.changed.connect(self._show_tools)
        self._show_tools()

    @property
    def keys(self) -> list[Key]:
        if self.paper.sheet is None:
            return []
        tracing = self.paper.sheet.tracing
        is_derived = all(lead.remark for lead in tracing.leads)
        keys = [Key("line", "measured", "derived" if is_derived else "measured")]
        if tracing.overlaid_label:
            keys.append(Key("line", "reprojected", tracing.overlaid_label))
        return keys

    def show_display(self, display: Display | None) -> None:
        before, self._display = self._display, display
        if display is None or before is None or display.case.recording is not before.case.recording:
            self._job.cancel()
            self._show_nothing("")
        # The recording has no re-projection, so another result leaves it as it is.
        if display is not None and (display.case.beat is not self.beat or not self._is_recorded):
            self._read()

    def resizeEvent(self, event: QResizeEvent) -> None:
        styles, is_narrow = Qt.ToolButtonStyle, self.width() < _NARROW_PX
        style = styles.ToolButtonIconOnly if is_narrow else styles.ToolButtonTextBesideIcon
        self.callipers.setToolButtonStyle(style)

    @property
    def _layout(self) -> Layout:
        """The layout that was chosen, unless the recording is too short for it."""
        is_short = self._display is not None and not has_rhythm(self._display.case.recording)
        return Layout.BEAT if is_short and self._chosen is Layout.STANDARD else self._chosen

    @property
    def _is_recorded(self) -> bool:
        return self._layout is not Layout.BEAT

    def _read(self) -> None:
        if (display := self._display) is not None:
            self._job.submit(
                partial(_make_tracing, display, self._is_recorded),
                partial(self._show, display.case.beat, self._layout),
                lambda error: self._show_nothing(explain(error)),
            )

    def _show(self, beat: Beat, layout: Layout, tracing: Tracing | None) -> None:
        if beat is not self.beat:
            self.plot.clear_callipers()
        self.beat, self.plot.placeholder = beat, NO_LEADS
        self.paper.show_tracing(tracing, layout, self._speeds_mm_s[layout], self.gain.currentData())

    def _show_nothing(self, sentence: str) -> None:
        self.beat, self.plot.placeholder = None, sentence
        self.paper.show_tracing(None)

    def _choose_layout(self, layout: Layout) -> None:
        self._chosen = layout
        self._read()

    def _choose_speed(self) -> None:
        self._speeds_mm_s[self._layout] = self.speed.currentData()
        self._restyle()

    def _restyle(self) -> None:
        if (sheet := self.paper.sheet) is not None and self.beat is not None:
            self._show(self.beat, sheet.layout, sheet.tracing)

    def _measure(self, is_on: bool) -> None:
        self.plot.is_measuring = is_on
        if not is_on:
            self.plot.clear_callipers()

    def _show_tools(self) -> None:
        display, layout = self._display, self._layout
        is_long = display is None or has_rhythm(display.case.recording)
        self.layouts[Layout.STANDARD].setEnabled(is_long)
        self.layouts[layout].setChecked(True)
        select(self.speed, self._speeds_mm_s[layout])
        self.zoom_in.setEnabled(self.paper.zoom < ZOOMS[-1])
        self.zoom_out.setEnabled(self.paper.zoom > ZOOMS[0])

    def _lay_out(self) -> None:
        exclusive_group(self, self.layouts.values())
        scale = Gap(6), self.speed, Gap(4), self.gain, Gap(6)
        tools = self.callipers, self.zoom_out, self.zoom_in
        row = hbox(*self.layouts.values(), *scale, *tools, Grow(), spacing_px=1)
        row.setContentsMargins(8, 0, 4, 0)
        self.setMinimumWidth(_LEAST_WIDTH_PX)
        self.setLayout(vbox(row, Grow(self.paper), spacing_px=2))
