"""The editors for files and folders."""

import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from cardio_ib_app.gui.state.fields import FOLDER, Field
from cardio_ib_app.gui.widgets.basic import set_tip, tool_button
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.layouts import Grow, hbox
from cardio_ib_app.gui.widgets.questions import FileChooser

_MOST_NAMED, _MOST_IN_TIP = 4, 20


class FileEditor(QWidget):
    """One file or folder, by name, with a button to choose another.

    If `is_several`, the user chooses several files, and then one of them from a list.
    """

    edited = Signal()

    def __init__(self, chooser: FileChooser, field: Field, is_several: bool = False) -> None:
        super().__init__()
        self.paths: tuple[Path, ...] = ()
        self.names = Choice()
        self.names.setPlaceholderText(field.absent)
        self.remove = tool_button(tip="Leave this out", icon_name="close")
        self.remove.setEnabled(False)
        self.browse = QPushButton("Choose…", autoDefault=False)
        self.setLayout(hbox(Grow(self.names), self.browse, self.remove))
        self.names.activated.connect(self.edited)
        self.remove.clicked.connect(lambda: self.set_paths())
        if field.files == FOLDER:
            self.browse.clicked.connect(lambda: chooser.directory(self, field.tip, self.set_paths))
        else:
            ask = chooser.several if is_several else chooser.existing
            self.browse.clicked.connect(lambda: ask(self, field.tip, field.files, self.set_paths))

    def read(self) -> Any:
        return self.paths[max(self.names.currentIndex(), 0)] if self.paths else None

    def write(self, value: Any) -> None:
        self.set_paths(*(value if isinstance(value, tuple) else filter(None, [value])))

    def set_paths(self, *paths: Path) -> None:
        self.paths = paths
        self.remove.setEnabled(bool(paths))
        self.names.clear()
        self.names.addItems(self._entries())
        self.names.setCurrentIndex(0)
        set_tip(self.names, "\n".join(map(str, paths[:_MOST_IN_TIP])))
        self.edited.emit()

    def _entries(self) -> list[str]:
        return [path.name for path in self.paths]


class FileListEditor(FileEditor):
    """Several files that are all used, rather than chosen among."""

    def read(self) -> tuple[Path, ...]:
        return self.paths

    def _entries(self) -> list[str]:
        if len(self.paths) > _MOST_NAMED:
            return [f"{len(self.paths):,} files, from {self.paths[0].name}"]
        return [" + ".join(path.name for path in self.paths)] if self.paths else []


class FolderEditor(QWidget):
    """A folder's path, to type or to browse for. The folder need not exist yet."""

    def __init__(self, chooser: FileChooser, title: str) -> None:
        super().__init__()
        self.text = QLineEdit()
        self.edited = self.text.textChanged
        self.browse = tool_button(tip=title, icon_name="folder-open-outline")
        self.browse.clicked.connect(lambda: chooser.directory(self, title, self.write))
        self.setLayout(hbox(Grow(self.text), self.browse, spacing_px=2))

    def read(self) -> Path | None:
        text = self.text.text().strip()
        # `Path.expanduser` would raise for a name such as "~draft".
        return Path(os.path.expanduser(text)).absolute() if text else None  # noqa: PTH111

    def write(self, path: Path | None) -> None:
        self.text.setText(str(path or ""))
