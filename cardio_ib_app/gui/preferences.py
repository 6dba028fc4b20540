"""What the window remembers from one start to the next."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QWidget

from cardio_ib_app.files.store.user_folders import user_folder

MOST_RECENT = 10


class Preferences:
    """The window's stored preferences. A damaged or missing entry gives the default."""

    def __init__(self) -> None:
        path = user_folder("config") / "window.ini"
        self._settings = QSettings(str(path), QSettings.Format.IniFormat)

    def store(self, key: str, value: object) -> None:
        self._settings.setValue(key, value)

    def text(self, key: str, default: str = "") -> str:
        return str(self._settings.value(key, default, str))

    def flag(self, key: str, default: bool) -> bool:
        return bool(self._settings.value(key, default, bool))

    def number(self, key: str, default: float) -> float:
        with suppress(ValueError):
            return float(self.text(key))
        return default

    def texts(self, key: str) -> list[str]:
        return [str(text) for text in self._settings.value(key, [], list)]  # type: ignore[attr-defined]

    def restore_geometry(self, window: QWidget) -> bool:
        geometry = self._settings.value("geometry")
        return isinstance(geometry, QByteArray) and window.restoreGeometry(geometry)

    def recent_files(self) -> list[Path]:
        return [Path(text) for text in self.texts("recent")]

    def add_recent(self, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent_files()])
        self.store("recent", [str(each) for each in paths][:MOST_RECENT])

    def close(self) -> None:
        self._settings.sync()
