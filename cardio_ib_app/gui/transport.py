"""Play, pause, the time slider and the speed."""

from PySide6.QtCore import QElapsedTimer, QSize, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSlider

from cardio_ib_app.gui.dialogs import choices
from cardio_ib_app.gui.legends import KeyStrip
from cardio_ib_app.gui.playhead import SLOWDOWNS
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.style import HOVER, icon
from cardio_ib_app.gui.widgets import label, set_tip, tool_button
from cardio_ib_app.render.palette import DARK
from cardio_ib_app.render.scene import Key
from cardio_ib_app.render.wording import number

FRAME_MS = 33


class Transport(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self._session, self._playhead = session, session.playhead
        self.play = tool_button(tip="Play or pause (Space)")
        self.play.setIconSize(QSize(20, 20))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(20)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clock = label(role="heading")
        self.clock.setMinimumWidth(72)
        self.clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        set_tip(self.clock, "On the recording's clock.")
        self.speed = choices({f"{n}× slower" if n > 1 else "Real time": n for n in SLOWDOWNS})
        self.speed.setCurrentIndex(self.speed.findData(self._playhead.slowdown))
        self.keys = KeyStrip()
        self.keys.setFixedWidth(250)
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 4, 0, 0)
        row.setSpacing(10)
        row.addWidget(self.play)
        row.addWidget(self.slider, stretch=1)
        row.addWidget(self.clock)
        row.addWidget(self.speed)
        row.addSpacing(10)
        row.addWidget(self.keys)

        self._elapsed = QElapsedTimer()
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._playhead.advance(self._elapsed.restart()))
        self.play.clicked.connect(lambda: self._playhead.toggle())
        self.slider.sliderPressed.connect(lambda: self._playhead.set_playing(False))
        self.slider.actionTriggered.connect(self._slid)
        self.speed.activated.connect(self._speed_chosen)
        self._playhead.moved.connect(self._show_time)
        self._playhead.changed.connect(self._refresh)
        session.display_changed.connect(self._show_keys)

    def _slid(self) -> None:
        self._playhead.seek(self.slider.sliderPosition())

    def _speed_chosen(self) -> None:
        self._playhead.slowdown = self.speed.currentData()

    def _show_time(self, time_ms: float) -> None:
        self.slider.setValue(round(time_ms))
        self.clock.setText(number(time_ms, 0, "ms"))

    def _show_keys(self) -> None:
        display = self._session.display
        self.keys.keys = [Key("patch", HOVER, "QRS"), Key("line", DARK.measured, "measured")]
        if display is not None and display.traces.reprojected_mv is not None:
            self.keys.keys.append(Key("line", DARK.reprojected, "re-projected"))
        self.keys.update()

    def _refresh(self) -> None:
        start_ms, end_ms = self._playhead.span_ms
        self.slider.setRange(round(start_ms), round(end_ms))
        self.play.setIcon(icon("pause" if self._playhead.playing else "play"))
        if self._playhead.playing:
            self._elapsed.start()
            self._timer.start()
        else:
            self._timer.stop()
