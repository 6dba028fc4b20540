"""Starting the window."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cardio_ib_app.gui.display import check_display

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from cardio_ib_app.gui.window import MainWindow

PREFERRED_SIZE_PX = (1500, 900)
COLLECT_EVERY_MS = 1000
SWITCH_INTERVAL_S = 0.001


def make_application() -> "QApplication":
    from PySide6.QtCore import Qt
    from PySide6.QtGui import QSurfaceFormat
    from PySide6.QtWidgets import QApplication

    from cardio_ib_app.gui.widgets.style import theme

    # VTK needs this format. pyvistaqt would set it too late, once the window is up.
    surface = QSurfaceFormat()
    surface.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    surface.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface.setVersion(3, 2)
    QSurfaceFormat.setDefaultFormat(surface)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    application.setApplicationName("CardioIB")
    theme.choose(theme.name)
    return application


def open_window(path: Path | None = None) -> "MainWindow":
    """Shows the window, and starts opening `path`, or else the example."""
    application = make_application()
    from PySide6.QtCore import QSize, QTimer

    from cardio_ib_app.gui.state.jobs import Lane
    from cardio_ib_app.gui.widgets.style import icon
    from cardio_ib_app.gui.window import MainWindow

    window = MainWindow()
    window.setWindowIcon(icon("heart-pulse", "#e5534b"))
    preferred = QSize(*PREFERRED_SIZE_PX)
    window.resize(preferred.boundedTo(application.primaryScreen().availableSize()))
    if window.preferences.restore_geometry(window) or window.size() == preferred:
        window.show()
    else:
        window.showMaximized()
    if not gc.isenabled():

        def is_busy() -> bool:
            # A cohort works in other processes, and may do so for hours.
            return any(job.lane is not Lane.COHORT for job in window.runner.jobs)

        collector = QTimer(window, interval=COLLECT_EVERY_MS)
        collector.timeout.connect(lambda: _collect_garbage(fully=not is_busy()))

        def begin_collecting() -> None:
            # The first jobs import the libraries, and no collection need ever walk through those.
            if not (is_busy() or collector.isActive()):
                gc.freeze()
                collector.start()

        window.runner.changed.connect(begin_collecting)
    application.processEvents()
    if path is None:
        window.prompts.open_example()
    else:
        window.prompts.open_any(path)
    window.prompts.offer_recovery()
    window.prompts.cohort.discard_abandoned()
    return window


def run(path: Path | None = None) -> int:
    """Runs the window until it closes. `path` is a saved case, an ECG or a folder."""
    check_display()
    prepare_process()
    application = make_application()
    window = open_window(path)
    signal.signal(signal.SIGINT, lambda *_: window.interrupt())
    return application.exec()


def prepare_process() -> None:
    # Spinning OpenMP threads starve playback while a network trains. Read once, at import.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # A collection set off by a worker would destroy Qt and VTK objects in the wrong thread.
    gc.disable()
    # A frame enters Python hundreds of times, and each time waits this long for a busy worker.
    sys.setswitchinterval(SWITCH_INTERVAL_S)


def _collect_garbage(fully: bool) -> None:
    """Collects the oldest generation that is due. A full collection would stall a running job."""
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    due = [generation for generation, (count, limit) in enumerate(counts) if count > limit]
    if due:
        gc.collect(due[-1] if fully else min(due[-1], 1))
