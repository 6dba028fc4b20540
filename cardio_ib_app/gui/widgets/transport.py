"""Play, pause, the time slider and the speed."""

from PySide6.QtCore import QElapsedTimer, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QSlider

from cardio_ib_app.gui.state.playhead import SLOWDOWNS, Playhead
from cardio_ib_app.gui.widgets.basic import choices, label, select, set_tip, tool_button
from cardio_ib_app.gui.widgets.layouts import Grow, hbox
from cardio_ib_app.gui.widgets.style import icon
from cardio_ib_app.render.wording import number

FRAME_MS, SLOW_FRAME_MS = 33, 100


class Transport(QFrame):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self._playhead = playhead
        self.play = tool_button(tip="Play or pause (Space)")
        self.play.setIconSize(QSize(20, 20))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(20)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clock = label(role="heading")
        self.clock.setMinimumWidth(72)
        self.clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        set_tip(self.clock, "The time from the QRS onset.")
        self.speed = choices({f"{n}× slower" if n > 1 else "Real time": n for n in SLOWDOWNS})
        select(self.speed, playhead.slowdown)
        set_tip(self.speed, "How fast it plays. A slow machine skips frames to keep true time.")
        parts = self.play, Grow(self.slider), self.clock, self.speed
        self.row = hbox(*parts, spacing_px=10, margins_px=(8, 4, 10, 0))
        self.setLayout(self.row)

        self._elapsed = QElapsedTimer()
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._playhead.advance(self._elapsed.restart()))
        self.play.clicked.connect(lambda: self._playhead.toggle())
        self.slider.sliderPressed.connect(lambda: self._playhead.set_playing(False))
        self.slider.actionTriggered.connect(lambda: playhead.seek(self.slider.sliderPosition()))
        self.speed.activated.connect(self._speed_chosen)
        self._playhead.moved.connect(self._show_time)
        self._playhead.changed.connect(self._refresh)
        self._refresh()
        self._show_time(playhead.time_ms)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stops the timer, since only the transport on screen drives its playhead."""
        self._timer.stop()

    def _speed_chosen(self) -> None:
        self._playhead.slowdown = self.speed.currentData()

    def _show_time(self, time_ms: float) -> None:
        self.slider.setValue(round(time_ms))
        self.clock.setText(number(time_ms, 0, "ms"))

    def _refresh(self) -> None:
        start_ms, end_ms = self._playhead.span_ms
        self.slider.setRange(round(start_ms), round(end_ms))
        self.play.setIcon(icon("pause" if self._playhead.playing else "play"))
        if self._playhead.playing and self.isVisible():
            self._elapsed.start()
            self._timer.start(SLOW_FRAME_MS if self._playhead.low_frame_rate else FRAME_MS)
        else:
            self._timer.stop()
