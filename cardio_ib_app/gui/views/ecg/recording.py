"""One lead of the whole recording, with the beats to choose from."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtWidgets import QFrame

from cardio_ib_app.gui.dialogs.beat_plots import RhythmStrip, group_colour, rhythm_lead
from cardio_ib_app.gui.state import tasks
from cardio_ib_app.gui.views.ecg.time_plots import lead_reading
from cardio_ib_app.gui.widgets.basic import ElidedLabel, label, narrow_combo, set_tip
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.keys import Key
from cardio_ib_app.signals.lead_names import counted
from cardio_ib_app.signals.recording import Beat, Recording

ZOOM_STEP = 2.0


class RecordingView(QFrame):
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self._shown: tuple[Recording, Beat] | None = None
        self.strip, self.lead = RhythmStrip(), narrow_combo()
        self.strip.setMinimumHeight(60)
        # Or it would swallow the files that are dropped on the window.
        self.strip.setAcceptDrops(False)
        self.lead.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        set_tip(self.lead, "The lead that is plotted.")
        self.title, self.hint = ElidedLabel("note"), label(role="note")
        self._cursor = pg.InfiniteLine()
        self.strip.box.addItem(self._cursor, ignoreBounds=True)
        heading = hbox(Grow(self.title), self.hint, margins_px=(12, 2, 12, 0))
        self.setLayout(vbox(heading, Grow(self.strip), spacing_px=0))
        self.lead.activated.connect(self._draw)
        self.strip.scene().sigMouseMoved.connect(self._hover)

    @property
    def keys(self) -> list[Key]:
        groups = self._shown[1].groups if self._shown else ()
        word = "shape " if len(groups) < 3 else ""
        texts = {it.number: counted(len(it.times_ms), "beat") for it in groups}
        return [Key("patch", group_colour(n), f"{word}{n}: {text}") for n, text in texts.items()]

    def show_display(self, display: Display | None) -> None:
        self._cursor.setPen(theme.colours.text)
        before = self._shown
        self._shown = None if display is None else (display.case.recording, display.case.beat)
        if self._shown is None:
            self.strip.forget()
        elif self._shown != before:
            recording = self._shown[0]
            if before is None or before[0].leads != recording.leads:
                self.lead.clear()
                self.lead.addItems([f"Lead {name}" for name in recording.leads])
                self.lead.setCurrentIndex(rhythm_lead(recording.leads))
            self._draw()

    def show_time(self, time_ms: float) -> None:
        self._cursor.setValue(time_ms / 1000)

    def step_zoom(self, steps: int) -> None:
        """About the beat, if that is in sight."""
        (first_s, last_s), at_s = self.strip.box.viewRange()[0], self._cursor.value()
        centre = (at_s, 0) if first_s <= at_s <= last_s else None
        self.strip.box.scaleBy(x=ZOOM_STEP**-steps, center=centre)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit("")

    def _draw(self) -> None:
        if self._shown is None:
            return
        recording, beat = self._shown
        self.strip.show_stretch(recording, self.lead.currentIndex(), tasks.span_ms(recording), beat)
        title = f"{recording.name}, as recorded"
        if recording.file_span_ms is not None:
            title += ". It is longer: Beats and leads reaches the rest"
        self.title.setText(title)
        choice = "Its beats have one shape."
        if len(beat.groups) > 1:
            choice = f"Shape {beat.group} is chosen. Click a beat to choose its shape."
        self.hint.setText(f"{choice} Scroll to zoom, drag to pan.")

    def _hover(self, point: QPointF) -> None:
        if self._shown is not None:
            recording, row = self._shown[0], self.lead.currentIndex()
            at_ms, name = 1000 * self.strip.box.mapSceneToView(point).x(), recording.leads[row]
            signal_mv = recording.signals_mv[row]
            self.hovered.emit(lead_reading(name, at_ms, recording.time_ms, signal_mv, None))
