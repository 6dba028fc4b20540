"""The fields for files and folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton, QWidget

from cardio_ib_app.files.ecg.recordings import RECORDING_SUFFIXES
from cardio_ib_app.gui.dialogs.questions import FileChooser, file_filter
from cardio_ib_app.gui.widgets.basic import narrow_combo, set_tip, tool_button
from cardio_ib_app.gui.widgets.layouts import Grow, hbox

ECG_FILTER = file_filter("ECG recordings", (*RECORDING_SUFFIXES, ".XML")) + ";;All files (*)"
MODEL_FILTER = file_filter("Models", (".safetensors",))
_MOST_NAMED, _MOST_IN_TIP = 4, 20


class FileRow(QWidget):
    """The files chosen for one purpose, by name, and a button to choose others."""

    def __init__(
        self,
        chooser: FileChooser,
        title: str,
        name_filter: str,
        mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFile,
        without: str = "",
    ) -> None:
        super().__init__()
        self.paths: tuple[Path, ...] = ()
        self.names = narrow_combo()
        self.names.setPlaceholderText(without)
        self.remove = tool_button(tip="Leave this out", icon_name="close")
        self.remove.setEnabled(False)
        self.remove.clicked.connect(lambda: self.set_paths())
        self.browse = QPushButton("Choose…", autoDefault=False)
        self.browse.setToolTip(title)
        self.browse.clicked.connect(
            lambda: chooser.existing(self, title, name_filter, self.set_paths, mode)
        )
        self.setLayout(hbox(Grow(self.names), self.browse, self.remove))

    @property
    def chosen(self) -> Path | None:
        return self.paths[max(self.names.currentIndex(), 0)] if self.paths else None

    def set_paths(self, *given: Path | None) -> None:
        self.paths = paths = tuple(filter(None, given))
        self.remove.setEnabled(bool(paths))
        self.names.clear()
        self.names.addItems(self._entries(paths))
        self.names.setCurrentIndex(0)
        set_tip(self.names, "\n".join(map(str, paths[:_MOST_IN_TIP])))

    def _entries(self, paths: Sequence[Path]) -> list[str]:
        return [path.name for path in paths]


class PiecesRow(FileRow):
    """Files that are all used, rather than chosen among."""

    def __init__(
        self, chooser: FileChooser, title: str, name_filter: str, without: str = ""
    ) -> None:
        super().__init__(chooser, title, name_filter, QFileDialog.FileMode.ExistingFiles, without)

    def _entries(self, paths: Sequence[Path]) -> list[str]:
        if len(paths) > _MOST_NAMED:
            return [f"{len(paths):,} files, from {paths[0].name}"]
        return [" + ".join(path.name for path in paths)] if paths else []


class FolderField(QWidget):
    """A path to type, or to browse for."""

    changed = Signal()

    def __init__(self, files: FileChooser, title: str) -> None:
        super().__init__()
        self.text = QLineEdit()
        self.browse = tool_button(tip=title, icon_name="folder-open-outline")
        folders = QFileDialog.FileMode.Directory
        self.browse.clicked.connect(lambda: files.existing(self, title, "", self.choose, folders))
        self.text.textChanged.connect(self.changed)
        self.setLayout(hbox(Grow(self.text), self.browse, spacing_px=2))

    @property
    def path(self) -> Path | None:
        text = self.text.text().strip()
        # Not `Path.expanduser`, which raises for a name such as "~draft".
        return Path(os.path.expanduser(text)).absolute() if text else None  # noqa: PTH111

    def choose(self, path: Path) -> None:
        self.text.setText(str(path))
