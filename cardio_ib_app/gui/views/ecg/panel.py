"""The transport, and under it whichever traces the view names."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from cardio_ib_app.gui.state.jobs import JobRunner
from cardio_ib_app.gui.state.reviser import Reviser
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.views.ecg.beat import BeatView
from cardio_ib_app.gui.views.ecg.probe import ProbeView
from cardio_ib_app.gui.views.ecg.recording import RecordingView
from cardio_ib_app.gui.views.ecg.sheet import ZOOMS, SheetView
from cardio_ib_app.gui.widgets.basic import choices, exclusive_group, set_tip, tool_button
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, extend, hbox, vbox
from cardio_ib_app.gui.widgets.legends import KeyStrip
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.transport import Transport
from cardio_ib_app.render.ecg.sheet import has_rhythm

MODES = {
    "beat": ("Beat", "All the leads overlaid, and single leads with their re-projection."),
    "sheet": ("12 leads", "A 12-lead sheet at 25 mm/s and 10 mm/mV."),
    "recording": ("Recording", "The whole recording, with its beats to choose from."),
}
HEIGHTS_PX = {"beat": 170, "recording": 220}
MOST_OF_WINDOW = 0.45
KEYS_PX = 300


class TracePanel(QFrame):
    wants_height = Signal(int)

    def __init__(self, session: Session, runner: JobRunner, reviser: Reviser) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self._session, playhead = session, session.playhead
        self._mode, self._probe, self._requested_height = "", session.view.probe, ("", 0)
        # A Qt signal does not keep its receiver alive.
        self._reviser = reviser
        self.transport, self.keys = Transport(playhead), KeyStrip()
        self.beat, self.probe = BeatView(playhead), ProbeView(playhead, runner)
        self.sheet, self.recording = SheetView(playhead, runner), RecordingView(playhead)
        self._views: dict[str, BeatView | SheetView | RecordingView]
        self._views = {"beat": self.beat, "sheet": self.sheet, "recording": self.recording}
        self.modes = {mode: tool_button(text, tip) for mode, (text, tip) in MODES.items()}
        self.layouts = choices({"3 × 4": True, "The beat": False})
        self.layouts.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        set_tip(
            self.layouts, "The recording with a rhythm strip, or the beat and its re-projection."
        )
        self.zoom_in = tool_button(tip="Zoom in", icon_name="magnify-plus-outline")
        self.zoom_out = tool_button(tip="Zoom out", icon_name="magnify-minus-outline")
        zooms = vbox(self.zoom_in, self.zoom_out, Grow(), spacing_px=2, margins_px=(2, 0, 4, 0))
        self._zooms = boxed(zooms)
        self._lay_out()

        for mode, button in self.modes.items():
            button.clicked.connect(lambda _=False, mode=mode: session.change_view(traces=mode))
        for plot in (self.beat, self.sheet.plot, self.recording.strip):
            plot.hovered.connect(self.keys.show_reading)
        self.zoom_in.clicked.connect(lambda: self._zoom(1))
        self.zoom_out.clicked.connect(lambda: self._zoom(-1))
        self.layouts.activated.connect(self._refresh)
        self.sheet.changed.connect(self._show_tools)
        self.probe.dismiss.clicked.connect(lambda: session.change_view(probe=None))
        self.probe.switched.connect(reviser.switch)
        self.recording.strip.picked.connect(reviser.choose_shape)
        session.display_changed.connect(self._refresh)
        session.view_changed.connect(self._follow_view)
        theme.changed.connect(self._refresh)
        self._follow_view()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _follow_view(self) -> None:
        session, view = self._session, self._session.view
        mode = view.traces if view.traces in MODES else "beat"
        if (mode, view.probe) == (self._mode, self._probe):
            return
        is_picked = view.probe not in (None, self._probe)
        saved = session.opened.view if session.opened else None
        is_restored = saved is not None and (saved.probe, saved.traces) == (view.probe, mode)
        self._probe = view.probe
        if is_picked and not is_restored and mode != "beat":
            session.change_view(traces="beat")
            return
        self._mode = mode
        self.modes[mode].setChecked(True)
        self._refresh()

    def _refresh(self) -> None:
        """Draws the view that is on screen, and makes the others let go of their case."""
        display = self._session.display if self.isVisible() else None
        shown = {mode: display if mode == self._mode else None for mode in MODES}
        probe = self._session.view.probe if shown["beat"] else None
        for mode, view in self._views.items():
            view.setVisible(mode == self._mode)
        self.probe.setVisible(probe is not None)
        can_choose = shown["sheet"] is not None and has_rhythm(shown["sheet"].case.recording)
        self.layouts.setVisible(can_choose)
        self.beat.show_display(shown["beat"])
        self.probe.show_probe(shown["beat"], probe)
        self.sheet.show_display(shown["sheet"], can_choose and self.layouts.currentData())
        self.recording.show_display(shown["recording"])
        self._show_tools()

    def _show_tools(self) -> None:
        mode, sheet = self._mode, self.sheet
        self.keys.show_keys(self._views[mode].keys)
        self.keys.show_reading("")
        self.recording.lead.setVisible(mode == "recording")
        self._zooms.setVisible(mode != "beat")
        self.zoom_in.setEnabled(mode != "sheet" or sheet.zoom < ZOOMS[-1])
        self.zoom_out.setEnabled(mode != "sheet" or sheet.zoom > ZOOMS[0])
        self._ask_for_room()

    def _ask_for_room(self) -> None:
        """Asks for a height only when the need changes, so that one which the user set stays."""
        height_px, sheet = HEIGHTS_PX.get(self._mode), self.sheet
        if sheet.sheet is not None:
            paper_px = round(sheet.sheet.size_mm[1] * sheet.px_per_mm / sheet.zoom)
            height_px = self.transport.sizeHint().height() + paper_px + 8
        if (
            height_px is not None
            and self.isVisible()
            and (self._mode, height_px) != self._requested_height
        ):
            self._requested_height = self._mode, height_px
            self.wants_height.emit(min(height_px, round(MOST_OF_WINDOW * self.window().height())))

    def _zoom(self, steps: int) -> None:
        (self.sheet if self._mode == "sheet" else self.recording).step_zoom(steps)

    def _lay_out(self) -> None:
        self.keys.setFixedWidth(KEYS_PX)
        self.recording.lead.setFixedWidth(104)
        exclusive_group(self, self.modes.values())
        switch = boxed(hbox(*self.modes.values(), spacing_px=2))
        extend(self.transport.row, (self.keys, self.layouts, self.recording.lead, switch))
        views = Grow(self.beat, 3), Grow(self.probe, 2), Grow(self.sheet), Grow(self.recording)
        body = hbox(*views, self._zooms, spacing_px=0)
        self.setLayout(vbox(self.transport, Grow(body), spacing_px=2))
