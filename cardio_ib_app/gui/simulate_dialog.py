"""The form that describes a beat to simulate."""

from PySide6.QtWidgets import QSpinBox, QWidget

from cardio_ib_app.anatomy.segments import SEGMENT_NAMES
from cardio_ib_app.gui.dialogs import Form, choices
from cardio_ib_app.gui.requests import BeatRequest

RHYTHMS = {
    "Sinus": "sinus",
    "Left bundle branch block": "lbbb",
    "Right bundle branch block": "rbbb",
    "Paced or ectopic": None,
}
SEGMENTS = {name[0].upper() + name[1:]: number for number, name in SEGMENT_NAMES.items()}
SCAR_KINDS = {"Healed infarct, with no cells": "healed", "Tissue that stays at rest": "resting"}


class SimulateDialog(Form):
    def __init__(self, parent: QWidget) -> None:
        introduction = (
            "The beat is simulated on the open anatomy and becomes a new case. "
            "Reconstruct it to see a method's errors against the truth."
        )
        super().__init__(parent, "Simulate a beat", introduction, "Simulate")
        self.rhythm = choices(RHYTHMS)
        self.origin = choices(SEGMENTS)
        self.second_site = choices({"None": None, **SEGMENTS})
        self.delay = QSpinBox(maximum=200, singleStep=10, suffix=" ms")
        self.scar = choices({"None": None, **SEGMENTS})
        self.radius = QSpinBox(minimum=5, maximum=40, value=20, suffix=" mm")
        self.wall_share = choices({"Transmural": 1.0, "Subendocardial: the inner half": 0.5})
        self.outline = choices({"Round": 0.0, "Irregular": 0.25})
        self.kind = choices(SCAR_KINDS)
        self.noise = choices({"None": None} | {f"{db} dB": float(db) for db in (40, 30, 20, 10)})
        for text, field in {
            "Rhythm": self.rhythm,
            "Site": self.origin,
            "Second site": self.second_site,
            "Its delay": self.delay,
            "Scar": self.scar,
            "Radius": self.radius,
            "Depth": self.wall_share,
            "Outline": self.outline,
            "Kind": self.kind,
            "Noise": self.noise,
        }.items():
            self.rows.addRow(text, field)
        for combo in (self.rhythm, self.second_site, self.scar):
            combo.currentIndexChanged.connect(self._enable)
        self._enable()

    def request(self) -> BeatRequest:
        sites = [self.origin.currentData(), self.second_site.currentData()]
        paced = tuple(site for site in sites if site and self.origin.isEnabled())
        return BeatRequest(
            rhythm=self.rhythm.currentData(),
            paced_segments=paced,
            delays_ms=(0.0, float(self.delay.value()))[: len(paced)],
            scar_segment=self.scar.currentData(),
            scar_radius_mm=self.radius.value(),
            scar_depth=self.wall_share.currentData(),
            scar_irregularity=self.outline.currentData(),
            scar_kind=self.kind.currentData(),
            snr_db=self.noise.currentData(),
        )

    def _enable(self) -> None:
        paced = self.rhythm.currentData() is None
        for site in (self.origin, self.second_site):
            site.setEnabled(paced)
        self.delay.setEnabled(paced and self.second_site.currentData() is not None)
        for field in (self.radius, self.wall_share, self.outline, self.kind):
            field.setEnabled(self.scar.currentData() is not None)
