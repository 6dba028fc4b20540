"""The main window: its layout, and what happens when it closes."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QVBoxLayout, QWidget

from cardio_ib_app.gui.actions import Actions
from cardio_ib_app.gui.case_panel import CasePanel
from cardio_ib_app.gui.jobs import JobRunner
from cardio_ib_app.gui.prompts import Prompts
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.status import Banner, StatusBar
from cardio_ib_app.gui.widgets import button, frame, label

if TYPE_CHECKING:
    from cardio_ib_app.gui.views import Views

TRACES_PX = (118, 230)


class MainWindow(QMainWindow):
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.session = Session()
        self.runner = JobRunner(self._posted.emit)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.prompts = Prompts(self, self.session, self.runner)
        self.do = Actions(self, self.session, self.runner, self.prompts)
        self.case_panel = CasePanel(self.session, self.do, self.prompts)
        self.banner = Banner(self.session)
        self.status = StatusBar(self.session, self.runner)
        self.views: Views | None = None
        self._may_close = self._is_interrupted = False

        self._welcome = self._make_welcome()
        self._grid = QGridLayout()
        self._grid.addWidget(self.case_panel, 0, 0)
        self._grid.addWidget(self._welcome, 0, 1)
        self._grid.setColumnStretch(1, 1)
        self._grid.setRowStretch(0, 9)
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.banner)
        column.addLayout(self._grid, stretch=1)
        # Qt would otherwise destroy and remake the native window when the first view arrives.
        QOpenGLWidget(centre).hide()
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)

        self.session.display_coming.connect(self._add_views)
        self.session.details_changed.connect(self._show_title)
        self.runner.changed.connect(self._show_welcome)
        self._show_title()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and (self.session.unsaved or self.prompts.jobs_at_stake(True)):
            event.ignore()
            self.prompts.before_leaving(self.close_without_asking, quitting=True)
            return
        self.session.playhead.set_playing(False)
        self.hide()
        self.runner.shut_down()
        self.prompts.safekeeping.close(keep=self._is_interrupted and self.session.unsaved)
        for dialog in self.findChildren(QDialog):
            dialog.close()
        if self.views is not None:
            self.views.release()
        event.accept()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def interrupt(self) -> None:
        """Ctrl+C in the terminal asks nothing, so unsaved work is left for the next start."""
        self._is_interrupted = True
        self.close_without_asking()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(bool(urls) and all(url.isLocalFile() for url in urls))

    def dropEvent(self, event: QDropEvent) -> None:
        self.prompts.open_path(*(Path(url.toLocalFile()) for url in event.mimeData().urls()))

    def _call(self, function: Callable[[], None]) -> None:
        function()

    def _make_welcome(self) -> QWidget:
        welcome, centred = frame("view"), Qt.AlignmentFlag.AlignHCenter
        self._advice = label(role="muted")
        self._starts = QWidget()
        starts = QVBoxLayout(self._starts)
        starts.addWidget(button(self.do.open_folder, "Open a patient's folder…"))
        starts.addWidget(button(self.do.open_ecg, "Open an ECG on the standard heart…"))
        starts.addWidget(button(self.do.open_example, "Open the example"))
        starts.addWidget(label("Or drop files or a folder here.", "note"), alignment=centred)
        column = QVBoxLayout(welcome)
        column.addStretch()
        for part in (label("CardioIB", "large"), self._advice, self._starts):
            column.addWidget(part, alignment=centred)
        column.addStretch()
        self._show_welcome()
        return welcome

    def _show_welcome(self) -> None:
        jobs = self.runner.shown
        idle = "The heart's electrical activity, from the ECG on the body's surface"
        self._advice.setText(f"{jobs[-1].title}…" if jobs else idle)
        self._starts.setVisible(not jobs)

    def _add_views(self) -> None:
        """With the first case, so that the empty window does not wait for VTK."""
        from cardio_ib_app.gui.metrics_panel import MetricsPanel
        from cardio_ib_app.gui.traces import TraceView
        from cardio_ib_app.gui.transport import Transport
        from cardio_ib_app.gui.views import Views

        self.session.display_coming.disconnect(self._add_views)
        self.views = Views(self.session)
        self.metrics = MetricsPanel(self.session)
        self.transport = Transport(self.session)
        self.traces = TraceView(self.session)
        self.traces.setMinimumHeight(TRACES_PX[0])
        self.traces.setMaximumHeight(TRACES_PX[1])
        self._welcome.hide()
        self._grid.addWidget(self.views, 0, 1)
        self._grid.addWidget(self.metrics, 0, 2, 3, 1)
        self._grid.addWidget(self.transport, 1, 0, 1, 2)
        self._grid.addWidget(self.traces, 2, 0, 1, 2)
        self._grid.setRowStretch(2, 2)
        self.do.reset_views.triggered.connect(self.views.reset_cameras)

    def _show_title(self) -> None:
        case, path = self.session.case, self.session.path
        name = path.name if path is not None else case.recording.name if case is not None else ""
        mark = " (unsaved)" if self.session.unsaved else ""
        self.setWindowTitle(f"{name}{mark} — CardioIB" if name else "CardioIB")
