"""The status bar, and the banner that carries messages."""

import math

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from cardio_ib_app.gui.state.jobs import Job, JobRunner
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import (
    ElidedLabel,
    choices,
    label,
    set_role,
    set_tip,
    single_shot,
    tool_button,
)
from cardio_ib_app.gui.widgets.layouts import Gap, Grow, boxed, hbox
from cardio_ib_app.render.wording import RESEARCH_ONLY, number

DEVICE_NAMES = {"auto": "Automatic", "cpu": "CPU", "cuda": "GPU"}
REFRESH_MS = 200
SUCCESS_SHOWN_MS = 6000
BAR_STEPS = 1000


def describe(job: Job) -> str:
    if job.cancelled.is_set():
        return f"{job.title}  ·  stopping"
    parts = [job.title]
    if job.update is not None:
        parts.append(job.update.stage)
        if job.update.loss is not None:
            parts.append(f"loss {number(job.update.loss, 3)}")
    if (left_s := job.time_left_s) is not None:
        left = f"{round(left_s / 60)} min" if left_s > 90 else f"{5 * math.ceil(left_s / 5)} s"
        parts.append(f"about {left} left")
    return "  ·  ".join(parts)


class StatusBar(QStatusBar):
    def __init__(self, session: Session, runner: JobRunner) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._runner = session, runner
        self.job = ElidedLabel("muted")
        self.bar = QProgressBar(textVisible=False, maximum=BAR_STEPS)
        self.bar.setFixedWidth(150)
        self.cancel = tool_button("Cancel", icon_name="close")
        self.device = choices({name: device for device, name in DEVICE_NAMES.items()})
        self.device.setMinimumContentsLength(13)
        set_tip(self.device, "Where beats are simulated and networks are trained and run.")
        parts = self.bar, self.cancel, Grow(self.job), label(RESEARCH_ONLY, "warning"), Gap(12)
        device = label("Device", "muted"), self.device
        line = boxed(hbox(*parts, *device, spacing_px=10, margins_px=(10, 0, 8, 0)))
        line.setFixedHeight(26)
        # It is permanent, or hovering over a menu would hide it.
        self.addPermanentWidget(line, stretch=1)

        # Progress is polled, since a job may report thousands of times a second.
        self._poll = single_shot(self, self._refresh, REFRESH_MS)
        self.cancel.clicked.connect(self._cancel_shown)
        self.device.activated.connect(lambda: session.choose_device(self.device.currentData()))
        # A change waits its turn, since the bar paints at once, and with it all that is pending.
        self._soon = single_shot(self, self._refresh)
        runner.changed.connect(self._refresh_soon)
        session.activity_changed.connect(self._refresh_soon)
        self._refresh()

    def _refresh_soon(self) -> None:
        self._soon.start()

    def _shown(self) -> Job | None:
        """Returns the latest job that is still wanted, or else one that is stopping."""
        jobs = self._runner.shown[::-1]
        return min(jobs, key=lambda job: job.cancelled.is_set(), default=None)

    def _cancel_shown(self) -> None:
        if (job := self._shown()) is not None and job.offers_cancel:
            self._runner.cancel(job)

    def _refresh(self) -> None:
        job = self._shown()
        self.bar.setVisible(job is not None)
        self.cancel.setVisible(job is not None and job.offers_cancel)
        self.job.setText((self._session.activity or "Ready") if job is None else describe(job))
        if (found := self._session.device_found) is not None:
            self.device.setItemText(0, f"{DEVICE_NAMES['auto']}: {DEVICE_NAMES[found]}")
        if job is None:
            return
        self.bar.setValue(0 if job.update is None else round(BAR_STEPS * job.update.fraction))
        self.cancel.setEnabled(not job.cancelled.is_set())
        self._poll.start()


class Banner(QFrame):
    """Shows an error until it is dismissed or something else is tried, and a success briefly."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.dismiss = tool_button(tip="Dismiss", icon_name="close")
        self.setLayout(hbox(Grow(self.text), self.dismiss, margins_px=(12, 6, 6, 6)))
        self._fade = QTimer(self, singleShot=True, interval=SUCCESS_SHOWN_MS)
        for signal in (self._fade.timeout, self.dismiss.clicked):
            signal.connect(lambda: session.show_message(None))
        session.message_changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        message = self._session.message
        self._fade.stop()
        self.setVisible(message is not None)
        if message is not None:
            self.text.setText(message.text)
            set_role(self, "error" if message.is_error else "success")
            if not message.is_error:
                self._fade.start()
