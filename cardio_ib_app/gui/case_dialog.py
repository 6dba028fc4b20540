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
from cardio_ib_app.files.electrodes import ELECTRODE_SUFFIXES
from cardio_ib_app.files.meshes import MESH_SUFFIXES
from cardio_ib_app.files.recordings import RECORDING_SUFFIXES
from cardio_ib_app.files.transfer import TRANSFER_SUFFIXES
from cardio_ib_app.gui.dialogs import MESH_UNITS, FileChooser, Form, choices, file_filter
from cardio_ib_app.gui.requests import AnatomyFiles, CaseRequest, EcgFile
from cardio_ib_app.gui.style import icon
from cardio_ib_app.gui.widgets import label, narrow_combo, rule, set_tip, tool_button
from cardio_ib_app.signals.preparation import Preparation

if TYPE_CHECKING:
    from cardio_ib_app.workflows.case_folders import CaseFiles

ECG_FILTER = file_filter("ECG recordings", (*RECORDING_SUFFIXES, ".XML")) + ";;All files (*)"
MESH_FILTER = file_filter("Meshes", (*MESH_SUFFIXES, ".mat"))
OWN_FILES = "own files"
OPEN_ANATOMY = "open anatomy"
LONGEST_MS = 1e9


class FileRow(QWidget):
    """The files chosen for one part of a case, by name, and a button to choose others."""

    def __init__(self, chooser: FileChooser, title: str, name_filter: str, many: bool) -> None:
        super().__init__()
        self.paths: tuple[Path, ...] = ()
        self.names: QComboBox = narrow_combo()
        self.remove = tool_button(tip="Leave this out")
        self.remove.setIcon(icon("close"))
        self.remove.setEnabled(False)
        self.remove.clicked.connect(lambda: self.set_paths())
        self.browse = QPushButton("Choose…", autoDefault=False)
        mode = QFileDialog.FileMode.ExistingFiles if many else QFileDialog.FileMode.ExistingFile
        self.browse.clicked.connect(
            lambda: chooser.existing(self, title, name_filter, self.set_paths, mode)
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.names, stretch=1)
        row.addWidget(self.browse)
        row.addWidget(self.remove)

    @property
    def chosen(self) -> Path | None:
        return self.paths[max(self.names.currentIndex(), 0)] if self.paths else None

    def set_paths(self, *paths: Path) -> None:
        self.paths = paths
        self.remove.setEnabled(bool(paths))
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
            "Only the heart is needed: a closed wall, its pieces, or an epicardium alone. "
            "The ECG's leads are matched to the electrodes by name."
        )
        super().__init__(parent, "New case", introduction, "Open")
        self.setMinimumWidth(600)
        self._open_anatomy = open_anatomy
        sources = {"The patient's own files": OWN_FILES}
        if open_anatomy is not None and not open_anatomy.is_template:
            sources["The anatomy that is open"] = OPEN_ANATOMY
        self.anatomy = choices(sources | {f"Template: {name}": name for name in TEMPLATES})
        self.heart = PiecesRow(chooser, "Choose the heart, or its pieces", MESH_FILTER, many=True)
        self.torso = FileRow(chooser, "Choose the torso", MESH_FILTER, many=False)
        tables = file_filter("Electrodes", ELECTRODE_SUFFIXES)
        self.electrodes = FileRow(chooser, "Choose the electrodes", tables, many=False)
        self.lungs = PiecesRow(chooser, "Choose the lungs", MESH_FILTER, many=True)
        matrices = file_filter("Matrices", TRANSFER_SUFFIXES)
        self.transfer = FileRow(chooser, "Choose the transfer matrix", matrices, many=False)
        self.mesh_unit = choices({"From the heart's size": None, **MESH_UNITS})
        self.review = QCheckBox("Preview it first, to overrule what the file states")
        self.recordings = FileRow(chooser, "Choose one or more ECGs", ECG_FILTER, many=True)
        self.limited = QCheckBox("Only from")
        self.start, self.end = (
            QDoubleSpinBox(minimum=-LONGEST_MS, maximum=LONGEST_MS, decimals=0, suffix=" ms")
            for _ in range(2)
        )
        self.end.setValue(1000)
        stretch = QHBoxLayout()
        stretch.setSpacing(8)
        for widget in (self.limited, self.start, label("to"), self.end):
            stretch.addWidget(widget)
        stretch.addStretch()

        self._parts = (self.heart, self.torso, self.electrodes, self.lungs, self.transfer)
        self.rows.addRow("Anatomy", self.anatomy)
        titles = ("Heart", "Torso", "Electrodes", "Lungs", "Transfer matrix")
        for title, row in zip(titles, self._parts, strict=True):
            self.rows.addRow(title, row)
        self.rows.addRow("Mesh unit", self.mesh_unit)
        self.rows.addRow(rule())
        self.rows.addRow("ECG", self.recordings)
        self.rows.addRow("", stretch)
        self.rows.addRow("", self.review)
        for row in (*self._parts, self.recordings):
            row.names.currentIndexChanged.connect(self._refresh)
        self.anatomy.currentIndexChanged.connect(self._refresh)
        self.limited.toggled.connect(self._refresh)
        self._refresh()

    def fill(self, files: "CaseFiles") -> None:
        self.heart.set_paths(*files.heart)
        self.torso.set_paths(*filter(None, [files.torso]))
        self.electrodes.set_paths(*filter(None, [files.electrodes]))
        self.lungs.set_paths(*files.lungs)
        self.transfer.set_paths(*filter(None, [files.transfer]))
        self.recordings.set_paths(*files.recordings)
        if not files.has_anatomy:
            self.anatomy.setCurrentIndex(self.anatomy.findData(TEMPLATES[0]))

    def request(self) -> CaseRequest:
        anatomy, ecg = self.anatomy.currentData(), self.recordings.chosen
        if anatomy == OWN_FILES:
            anatomy = AnatomyFiles(
                self.heart.paths,
                self.torso.chosen,
                self.electrodes.chosen,
                self.lungs.paths,
                self.transfer.chosen,
                self.mesh_unit.currentData(),
            )
        elif anatomy == OPEN_ANATOMY:
            anatomy = self._open_anatomy
        window_ms = (self.start.value(), self.end.value()) if self.limited.isChecked() else None
        file = None if ecg is None else EcgFile(ecg)
        return CaseRequest(anatomy, file, self.recordings.paths, Preparation(window_ms))

    def _refresh(self) -> None:
        own, has_ecg = self.anatomy.currentData() == OWN_FILES, bool(self.recordings.paths)
        for part in (*self._parts, self.mesh_unit):
            part.setEnabled(own)
        for box in (self.limited, self.review):
            box.setEnabled(has_ecg)
        for field in (self.start, self.end):
            field.setEnabled(has_ecg and self.limited.isChecked())
        has_matrix = bool(self.transfer.paths)
        for row, without in (
            (self.heart, "Choose the heart"),
            (self.torso, "None needed" if has_matrix else "None: the standard torso"),
            (self.electrodes, "None: no body map" if has_matrix else "None: 12 leads and a vest"),
            (self.lungs, "None"),
            (self.transfer, "None: computed from the torso"),
            (self.recordings, "None: simulate a sinus beat"),
        ):
            row.names.setPlaceholderText(without)
        self.confirm.setEnabled(bool(self.heart.paths) or not own)
