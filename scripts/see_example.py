"""Opens the window, and fails unless the example's four maps reach the screen."""

import sys

import numpy as np
from PySide6.QtCore import QTimer

from cardio_ib_app.gui.app import make_application, open_window
from cardio_ib_app.gui.window import MainWindow

TIMEOUT_MS = 120_000


def maps_on_screen(window: MainWindow) -> int:
    """The views in which the X server shows many colours."""
    views = window.explore.views
    if views is None or window.runner.jobs or not views.is_settled:
        return 0
    picture, count = window.screen().grabWindow(window.winId()), 0
    for view in (pane.plotter for pane in views.panes):
        image = picture.copy(view.rect().translated(view.mapTo(window, view.rect().topLeft())))
        pixels = image.toImage()
        count += len(np.unique(np.frombuffer(pixels.constBits(), np.uint32))) > 200
    return count


if __name__ == "__main__":
    application, window = make_application(), open_window()
    watch = QTimer(interval=500)
    watch.timeout.connect(lambda: maps_on_screen(window) == 4 and application.exit(0))
    watch.start()
    QTimer.singleShot(TIMEOUT_MS, lambda: application.exit(1))
    failed, message = application.exec(), window.session.message
    window.close_without_asking()
    sys.exit(f"The example was not drawn: {message}" if failed else 0)
