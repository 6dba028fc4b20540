"""The form for a new case: an anatomy and an ECG together, since each must match the other."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from cardio_ib_app.anatomy.model import TEMPLATES, Anatomy
from cardio_ib_app.files.anatomy.electrodes import ELECTRODE_SUFFIXES
from cardio_ib_app.files.anatomy.meshes import MESH_SUFFIXES
from cardio_ib_app.files.anatomy.transfer import TRANSFER_SUFFIXES
from cardio_ib_app.gui.dialogs.questions import (
    INDEX_BASES,
    MESH_UNITS,
    TRANSFER_KINDS,
    FileChooser,
    file_filter,
)
from cardio_ib_app.gui.state.requests import AnatomyFiles, CaseRequest, EcgFile
from cardio_ib_app.gui.widgets.basic import choices, rule, select
from cardio_ib_app.gui.widgets.fields import TEMPLATE_NAMES, NumberField, SpanField
from cardio_ib_app.gui.widgets.file_fields import ECG_FILTER, FileRow, PiecesRow
from cardio_ib_app.gui.widgets.forms import FoldingForm
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.case_folders import CaseFiles, truth_of

MESH_FILTER = file_filter("Meshes", (*MESH_SUFFIXES, ".mat"))
OWN_FILES = "own files"
OPEN_ANATOMY = "open anatomy"


class CaseDialog(FoldingForm):
    def __init__(
        self, parent: QWidget, chooser: FileChooser, open_anatomy: Anatomy | None = None
    ) -> None:
        introduction = (
            "Only the heart is needed: a closed wall, its pieces, or an epicardium alone. "
            "The ECG's leads are matched to the electrodes by name."
        )
        super().__init__(parent, "New case", introduction, "Open")
        self._open_anatomy = open_anatomy
        sources = {"The patient's own files": OWN_FILES}
        if open_anatomy is not None and not open_anatomy.is_template:
            sources["The anatomy that is open"] = OPEN_ANATOMY
        self.anatomy = choices(sources | TEMPLATE_NAMES)
        self.heart = PiecesRow(chooser, "Choose the heart, or its pieces", MESH_FILTER)
        self.torso = FileRow(chooser, "Choose the torso", MESH_FILTER)
        tables = file_filter("Electrodes", ELECTRODE_SUFFIXES)
        self.electrodes = FileRow(chooser, "Choose the electrodes", tables)
        self.lungs = PiecesRow(chooser, "Choose the lungs", MESH_FILTER)
        matrices = file_filter("Matrices", TRANSFER_SUFFIXES)
        self.transfer = FileRow(chooser, "Choose the transfer matrix", matrices)
        many = QFileDialog.FileMode.ExistingFiles
        self.recordings = FileRow(chooser, "Choose one or more ECGs", ECG_FILTER, many)
        self.truth = PiecesRow(chooser, "Choose sites, times, electrograms or scar", "")
        self.review = QCheckBox("Preview it first, to overrule what the file states")
        self.stretch = SpanField()
        self.mesh_unit = choices({"From the heart's size": None, **MESH_UNITS})
        self.transfer_kind = choices({"What its file states": None, **TRANSFER_KINDS})
        self.index_base = choices({"What their file shows": None, **INDEX_BASES})
        self.index_base.setToolTip("For electrodes that are given as the torso's vertex numbers")
        self.spacing = NumberField("From the heart's size")
        self._found_truth: tuple[Path, ...] = ()
        self._offered_truth: tuple[Path, ...] = ()
        self.recordings.names.currentIndexChanged.connect(self._offer_truth)
        self.lay_out(
            {
                "Anatomy": self.anatomy,
                "Heart": self.heart,
                "Torso": self.torso,
                "Electrodes": self.electrodes,
                "Lungs": self.lungs,
                "Transfer matrix": self.transfer,
                "ECG": self.recordings,
                "": self.review,
                "Truth": self.truth,
            },
            {
                "More": {
                    "Mesh unit": self.mesh_unit,
                    "Grid spacing, mm": self.spacing,
                    "Electrodes count from": self.index_base,
                    "The matrix takes": self.transfer_kind,
                    "ECG only from": self.stretch,
                }
            },
            width_px=600,
        )
        self.rows.insertRow(6, rule())

    def fill(self, files: CaseFiles) -> None:
        self.heart.set_paths(*files.heart)
        self.torso.set_paths(files.torso)
        self.electrodes.set_paths(files.electrodes)
        self.lungs.set_paths(*files.lungs)
        self.transfer.set_paths(files.transfer)
        self._found_truth = files.truth
        self.recordings.set_paths(*files.recordings)
        if not files.has_anatomy:
            select(self.anatomy, TEMPLATES[0])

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
                self.transfer_kind.currentData() if self.transfer.paths else None,
                self.index_base.currentData(),
                self.spacing.value,
            )
        elif anatomy == OPEN_ANATOMY:
            anatomy = self._open_anatomy
        if ecg is None:
            return CaseRequest(anatomy, None)
        preparation = Preparation(window_ms=self.stretch.span_ms)
        return CaseRequest(
            anatomy, EcgFile(ecg), self.recordings.paths, preparation, self.truth.paths
        )

    def refresh(self) -> bool:
        own, has_ecg = self.anatomy.currentData() == OWN_FILES, bool(self.recordings.paths)
        parts = self.heart, self.torso, self.electrodes, self.lungs, self.transfer
        for part in (*parts, self.mesh_unit, self.spacing):
            part.setEnabled(own)
        for field in (self.stretch, self.review, self.truth):
            field.setEnabled(has_ecg)
        self.index_base.setEnabled(own and bool(self.electrodes.paths))
        self.transfer_kind.setEnabled(own and bool(self.transfer.paths))
        has_matrix = bool(self.transfer.paths)
        for row, without in (
            (self.heart, "Choose the heart"),
            (self.torso, "None needed" if has_matrix else "None: the standard torso"),
            (self.electrodes, "None: no body map" if has_matrix else "None: 12 leads and a vest"),
            (self.lungs, "None"),
            (self.transfer, "None: computed from the torso"),
            (self.recordings, "None: simulate a sinus beat"),
            (self.truth, "None to score against"),
        ):
            row.names.setPlaceholderText(without)
        return bool(self.heart.paths) or not own

    def _offer_truth(self) -> None:
        """That of the chosen ECG, unless the user has chosen otherwise."""
        if (ecg := self.recordings.chosen) is not None and self.truth.paths == self._offered_truth:
            self._offered_truth = truth_of(ecg, self.recordings.paths, self._found_truth)
            self.truth.set_paths(*self._offered_truth)
