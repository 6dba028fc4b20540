"""What the window does differently on each windowing system."""

from PySide6.QtCore import QLibraryInfo
from PySide6.QtGui import QGuiApplication


def panes_are_native() -> bool:
    """Whether each 3-D view gets a system window of its own.

    Otherwise Qt composes the whole main window through OpenGL at every repaint, which in software
    costs as much as a view does. That matters on X11, where remote desktops have no GPU.
    """
    has_own_surfaces = QLibraryInfo.version().segments() >= [6, 8]
    return QGuiApplication.platformName() == "xcb" and has_own_surfaces
