"""What the window does differently on each windowing system."""

from PySide6.QtCore import QEvent, QLibraryInfo, QObject, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget


def panes_are_native() -> bool:
    """Whether each 3-D view gets a system window of its own.

    Otherwise Qt composes the whole main window through OpenGL at every repaint, which in software
    costs as much as a view does. That matters on X11, where remote desktops have no GPU.
    """
    has_own_surfaces = QLibraryInfo.version().segments() >= [6, 8]
    return QGuiApplication.platformName() == "xcb" and has_own_surfaces


class _Repainter(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:  # noqa: N802
        if event.type() == QEvent.Type.Expose and isinstance(window := self.parent(), QWidget):
            window.update()
        return False


def repaint_when_uncovered(window: QWidget) -> None:
    """Repaints a window when it is uncovered, which Qt stops doing once it has a native pane.

    On a desktop with no compositor, closed menus and dialogs would stay on the screen.
    """
    if window.findChild(_Repainter, options=Qt.FindChildOption.FindDirectChildrenOnly) is None:
        window.windowHandle().installEventFilter(_Repainter(window))
