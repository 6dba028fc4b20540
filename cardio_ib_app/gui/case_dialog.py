"""The form for a new case: an anatomy and an ECG together, since each must match the other."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QHBoxLayout,
    QPushButton,
    QWidget,
)

from cardio_ib_app.anatomy.model import TEMPLATES, Anatomy
from cardio_ib_app.files.meshes import MESH_SUFFIXES
from cardio_ib_app.files.recordings import RECORDING_SUFFIXES
from cardio_ib_app.files.tables import TABLE_SUFFIXES
from cardio_ib_app.gui.dialogs import FileChooser, Form, choices, file_filter
from cardio_ib_app.gui.requests import AnatomyFiles, CaseRequest
from cardio_ib_app.gui.widgets import label, narrow_combo, set_tip

if TYPE_CHECKING:
    from cardio_ib_app.workflows.case_folders import CaseFiles

ECG_FILTER = file_filter("ECG recordings", RECORDING_SUFFIXES)
MESH_FILTER = file_filter("Meshes", MESH_SUFFIXES)
OWN_FILES = "own files"
OPEN_ANATOMY = "open anatomy"
LONGEST_MS = 1e8


class FileRow(QWidget):
    """The files chosen for one part of a case, by name, and a button to choose others."""

    def __init__(self, chooser: FileChooser, title: str, name_filter: str, many: bool) -> None:
        super().__init__()
        self.paths: tuple[Path, ...] = ()
        self.names: QComboBox = narrow_combo()
        self.names.setPlaceholderText("None chosen")
        self.browse = QPushButton("Choose…", autoDefault=False)
        mode = QFileDialog.FileMode.ExistingFiles if many else QFileDialog.FileMode.ExistingFile
        self.browse.clicked.connect(
            lambda: chooser.existing(self, title, name_filter, self.set_paths, mode)
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.names, stretch=1)
        row.addWidget(self.browse)

    def set_paths(self, *paths: Path) -> None:
        self.paths = paths
        self.names.clear()
        self.names.addItems(self._entries(paths))
        self.names.setCurrentIndex(0)
        set_tip(self.names, os.linesep.join(map(str, paths)))

    def _entries(self, paths: Sequence[Path]) -> list[str]:
        return [path.name for path in paths]


class PiecesRow(FileRow):
    """Files that are all used, rather than chosen among."""

    def _entries(self, paths: Sequence[Path]) -> list[str]:
        return [" + ".join(path.name for path in paths)] if paths else []


class CaseDialog(Form):
    def __init__(
        self, parent: QWidget, chooser: FileChooser, open_anatomy: Anatomy | None = None
    ) -> None:
        introduction = (
            "The heart may be a closed wall, its pieces, or an epicardium alone. "
            "The ECG's leads are matched to the electrodes by name."
        )
        super().__init__(parent, "New case", introduction, "Open")
        self.setMinimumWidth(540)
        self._open_anatomy = open_anatomy
        sources = {"The patient's own files": OWN_FILES}
        if open_anatomy is not None and not open_anatomy.is_template:
            sources["The anatomy that is open"] = OPEN_ANATOMY
        self.anatomy = choices(sources | {f"Template: {name}": name for name in TEMPLATES})
        self.heart = PiecesRow(chooser, "Choose the heart, or its pieces", MESH_FILTER, many=True)
        self.torso = FileRow(chooser, "Choose the torso", MESH_FILTER, many=False)
        tables = file_filter("Electrode positions", TABLE_SUFFIXES)
        self.electrodes = FileRow(chooser, "Choose the electrodes", tables, many=False)
        self.recordings = FileRow(chooser, "Choose one or more ECGs", ECG_FILTER, many=True)
        self.limited = QCheckBox("Only from")
        self.start, self.end = (
            QDoubleSpinBox(minimum=-LONGEST_MS, maximum=LONGEST_MS, decimals=0, suffix=" ms")
            for _ in range(2)
        )
        self.end.setValue(1000)
        stretch = QHBoxLayout()
        for widget in (self.limited, self.start, label("to"), self.end):
            stretch.addWidget(widget)
        stretch.addStretch()

        self.rows.addRow("Anatomy", self.anatomy)
        self.rows.addRow("Heart", self.heart)
        self.rows.addRow("Torso", self.torso)
        self.rows.addRow("Electrodes", self.electrodes)
        self.rows.addRow("ECG", self.recordings)
        self.rows.addRow("", stretch)
        for row in (self.heart, self.torso, self.electrodes, self.recordings):
            row.names.currentIndexChanged.connect(self._refresh)
        self.anatomy.currentIndexChanged.connect(self._refresh)
        self.limited.toggled.connect(self._refresh)
        self._refresh()

    def fill(self, files: "CaseFiles") -> None:
        self.heart.set_paths(*files.heart)
        self.torso.set_paths(*filter(None, [files.torso]))
        self.electrodes.set_paths(*filter(None, [files.electrodes]))
        self.recordings.set_paths(*files.recordings)
        if files.recordings and not (files.heart or files.torso or files.electrodes):
            self.anatomy.setCurrentIndex(self.anatomy.findData(TEMPLATES[0]))

    def request(self) -> CaseRequest:
        anatomy = self.anatomy.currentData()
        if anatomy == OWN_FILES:
            anatomy = AnatomyFiles(self.heart.paths, self.torso.paths[0], self.electrodes.paths[0])
        elif anatomy == OPEN_ANATOMY:
            anatomy = self._open_anatomy
        return CaseRequest(
            anatomy,
            self.recordings.paths[self.recordings.names.currentIndex()],
            others=self.recordings.paths,
            window_ms=(self.start.value(), self.end.value()) if self.limited.isChecked() else None,
        )

    def _refresh(self) -> None:
        own = self.anatomy.currentData() == OWN_FILES
        meshes = (self.heart, self.torso, self.electrodes)
        for row in meshes:
            row.setEnabled(own)
        for field in (self.start, self.end):
            field.setEnabled(self.limited.isChecked())
        needed = (*meshes, self.recordings) if own else (self.recordings,)
        self.confirm.setEnabled(all(row.paths for row in needed))
