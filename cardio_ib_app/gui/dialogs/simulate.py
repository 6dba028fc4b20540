"""The form that describes a beat to simulate."""

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES
from cardio_ib_app.anatomy.model import RV_SECTOR
from cardio_ib_app.files.anatomy.meshes import MAP_SUFFIXES
from cardio_ib_app.gui.dialogs.questions import FileChooser, file_filter
from cardio_ib_app.gui.state.requests import BeatRequest
from cardio_ib_app.gui.widgets.basic import choices
from cardio_ib_app.gui.widgets.fields import (
    LEAD_SETS,
    NumberField,
    TextField,
    in_a_grid,
    in_a_row,
    spin,
)
from cardio_ib_app.gui.widgets.file_fields import FileRow
from cardio_ib_app.gui.widgets.forms import FoldingForm
from cardio_ib_app.gui.widgets.place_fields import PlaceField, SiteList

RHYTHMS = {
    "Sinus": "sinus",
    "Left bundle branch block": "lbbb",
    "Right bundle branch block": "rbbb",
    "Paced or ectopic": None,
}
SCAR_KINDS = {"Healed infarct, with no cells": "healed", "Tissue that stays at rest": "resting"}
# Not imported from the simulator and the torso model, which would load numba.
VELOCITIES_M_PER_S = (0.7, 0.36)
CONDUCTIVITIES_S_PER_M = (0.2, 0.6, 0.05)


class SimulateDialog(FoldingForm):
    def __init__(self, parent: QWidget, chooser: FileChooser) -> None:
        introduction = (
            "The beat is simulated on the open anatomy and becomes a new case. "
            "Reconstruct it to see a method's errors against the truth."
        )
        super().__init__(parent, "Simulate a beat", introduction, "Simulate")
        self.rhythm, self.sites = choices(RHYTHMS), SiteList()
        self.origin = self.sites.rows[0].place.segment
        self.sites.changed.connect(self.follow)
        self.scar = PlaceField(optional=True)
        self.radius, self.irregularity = spin((1, 100), " mm", 20), spin((0, 50), " %")
        self.wall_share, self.kind = spin((1, 100), " %", 100), choices(SCAR_KINDS)
        self.wall_share.setToolTip(
            "The share of the wall that is scar, from the endocardium outward"
        )
        self.noise = NumberField("None, or such as 30")
        self._ball = in_a_row(self.radius, "varying by", self.irregularity)
        self._wall = in_a_row(self.wall_share, "as", self.kind)
        self.lay_out(
            {
                "Rhythm": self.rhythm,
                "Sites": self.sites,
                "Scar": self.scar,
                "Its radius": self._ball,
                "Its depth": self._wall,
                "Noise": in_a_row(self.noise, "dB below the signal"),
            },
            {
                "Scar": self._more_scar(chooser),
                "Physics": self._physics(),
                "Recording": self._recording(),
            },
            width_px=720,
        )

    def request(self) -> BeatRequest:
        is_paced = self.rhythm.currentData() is None
        conductivities = tuple(field.value() for field in self.conductivities)
        return BeatRequest(
            sites=tuple(row.place.value for row in self.sites.rows if is_paced and row.place.value),
            scar_centre=self.scar.value,
            scar_radius_mm=self.radius.value(),
            spacing_mm=self.spacing.value,
            options={
                "rhythm": self.rhythm.currentData(),
                "delays_ms": [row.delay.value() for row in self.sites.rows] if is_paced else None,
                "scar_kind": self.kind.currentData(),
                "scar_segments": self._scar_segments(),
                "scar_map": self.scar_map.chosen,
                "scar_array": self.scar_array.typed,
                "scar_depth": self.wall_share.value() / 100,
                "scar_irregularity": self.irregularity.value() / 100,
                "velocities_m_per_s": tuple(field.value() for field in self.velocities),
                "step_ms": self.step.value,
                # None reuses the torso model that the anatomy already has.
                "conductivities_s_per_m": (
                    None if conductivities == CONDUCTIVITIES_S_PER_M else conductivities
                ),
                "leads": self.leads.currentData(),
                "reference": self.reference.currentText().strip() or "average",
                "snr_db": self.noise.value,
                "seed": self.seed.value(),
            },
        )

    def refresh(self) -> bool:
        has_ball, has_map = self.scar.value is not None, bool(self.scar_map.paths)
        self.rows.setRowVisible(self.sites, self.rhythm.currentData() is None)
        self.rows.setRowVisible(self._ball, has_ball)
        self.rows.setRowVisible(self._wall, has_ball or has_map or bool(self._scar_segments()))
        self.scar_array.setEnabled(has_map)
        return True

    def _scar_segments(self) -> list[int]:
        return [number for number, box in self.segments.items() if box.isChecked()]

    def _more_scar(self, chooser: FileChooser) -> dict[str, QWidget]:
        self.segments: dict[int, QCheckBox] = {}
        for number, name in SECTOR_NAMES.items():
            box = QCheckBox("RV" if number == RV_SECTOR else str(number))
            box.setToolTip(name)
            box.toggled.connect(self.follow)
            self.segments[number] = box
        boxes = in_a_grid(self.segments.values(), 6)
        title, meshes = "Choose a mesh with a map of scar", file_filter("Meshes", MAP_SUFFIXES)
        self.scar_map = FileRow(chooser, title, meshes, without="None")
        self.scar_array = TextField("The one named like scar; from 0.5 up is scar")
        return {"AHA segments": boxes, "Map on a mesh": self.scar_map, "Its array": self.scar_array}

    def _physics(self) -> dict[str, QWidget]:
        along, across = (spin((0.05, 3), " m/s", value, 2) for value in VELOCITIES_M_PER_S)
        torso, blood, lungs = (spin((0.001, 5), " S/m", it, 3) for it in CONDUCTIVITIES_S_PER_M)
        self.velocities, self.conductivities = (along, across), (torso, blood, lungs)
        self.spacing, self.step = NumberField("The anatomy's"), NumberField("The longest stable")
        return {
            "Velocity": in_a_row("along fibres", along, "across", across),
            "Conductivity": in_a_row("torso", torso, "blood", blood, "lungs", lungs),
            "Grid spacing, mm": self.spacing,
            "Time step, ms": self.step,
        }

    def _recording(self) -> dict[str, QWidget]:
        self.leads = choices({"All that the anatomy has": None, **LEAD_SETS})
        self.reference = choices({"average": None, "Wilson": None})
        self.reference.setEditable(True)
        self.reference.setToolTip("The vest's average, Wilson's terminal, or an electrode's name")
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.seed.setToolTip("Fixes the noise and the scar's outline")
        return {"Leads": self.leads, "The vest's reference": self.reference, "Seed": self.seed}
