"""The check that there is a screen to open the window on."""

import os
import sys

from cardio_ib_app.core.errors import InputError


def check_display() -> None:
    """Raises `InputError` if there is no display, where Qt would abort the process."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(os.environ.get(name) for name in names):
        raise InputError(
            "There is no display to open the window on. Start it from a desktop, or use the "
            "commands, which need none: cardio-ib --help."
        )
