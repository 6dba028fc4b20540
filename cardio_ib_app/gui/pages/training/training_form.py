"""The form that describes a training."""

from PySide6.QtCore import QSignalBlocker

from cardio_ib_app.gui.pages.training.job_form import OPEN, JobForm, anatomies, chosen_anatomy
from cardio_ib_app.gui.state.fields import LEAD_SETS
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.state.training_tasks import TrainingRequest
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.inverse.network import variants
from cardio_ib_app.signals.leads import default_lead_sets

SIZES = {
    "full": (variants.DEFAULT_BEATS, variants.DEFAULT_STEPS),
    "short": (1000, 400),
    "trial": (variants.MIN_BEATS, variants.MIN_STEPS),
}
"""The number of beats and of steps in each size of training."""
CUSTOM = "custom"
RECORDED = "recorded"
CACHE, FILE = "cache", "file"

_SIZE_NOTES = {
    "full": "On two cores it takes about three minutes.",
    "short": "On two cores it takes about a minute, and the network is less accurate.",
    "trial": "It takes seconds, and only shows that training works: the network learns little.",
}
_PLACE_NOTES = {
    CACHE: "Run takes the newest model that fits the case, but a short one only as a last resort.",
    FILE: "Run uses a file only while it is chosen.",
}


class TrainingForm(JobForm):
    def __init__(self, session: Session) -> None:
        fields = SettingsForm(TrainingRequest, spacing_px=6)
        super().__init__("Train a network", "Train", fields)
        self._session, self._had_case = session, False
        self.introduction.setText(
            "Beats are simulated in the anatomy, and a network learns to find them from their ECGs."
        )
        sizes = {name.capitalize(): name for name in (*SIZES, CUSTOM)}
        self.preset = Choice(sizes, "Sets the beats and the steps.")
        places = {"In the cache": CACHE, "In a file…": FILE}
        self.place = Choice(places, "A cached model can be exported to a file later.")
        fields.rows.insertRow(fields.row_of("beats"), "Size", self.preset)
        fields.rows.addRow("Keep it", self.place)
        fields["beta"].write(variants.DEFAULT_BETA)
        fields.edited.connect(self._follow_edit)
        self.preset.edited.connect(self._apply_preset)
        self.place.edited.connect(self._refresh)
        session.details_changed.connect(self._follow_case)
        self._follow_case()

    def request(self) -> TrainingRequest:
        case, leads = self._session.case, self.fields["leads"].read()
        return self.fields.read(
            anatomy=chosen_anatomy(self.fields["anatomy"], self._session),
            leads=case.beat.leads if case and leads == RECORDED else leads,
        )

    def _follow_case(self) -> None:
        self.fields["anatomy"].offer(anatomies(self._session))
        has_case = self._session.case is not None
        if has_case and not self._had_case:
            self.fields["anatomy"].write(OPEN)
            self._refresh()
            self.fields["leads"].write(RECORDED)
        self._had_case = has_case
        self._refresh()

    def _follow_edit(self, name: str) -> None:
        # It never goes back to a preset, which would rewrite a number that is still being typed.
        if name in ("beats", "steps"):
            self.preset.write(CUSTOM)
        self._refresh()

    def _apply_preset(self) -> None:
        if size := SIZES.get(self.preset.read()):
            with QSignalBlocker(self.fields):
                self.fields["beats"].write(size[0])
                self.fields["steps"].write(size[1])
        self._refresh()

    def _refresh(self) -> None:
        fields, case, offered = self.fields, self._session.case, dict[str, object](LEAD_SETS)
        if case and fields["anatomy"].read() == OPEN:
            possible = default_lead_sets(case.anatomy.electrodes)
            offered = {"As in the open recording": RECORDED}
            offered |= {text: name for text, name in LEAD_SETS.items() if name in possible}
        fields["leads"].offer(offered)
        fields.enable_fields(beta=variants.VARIANTS[fields["method"].read()].stochastic)
        notes = _SIZE_NOTES.get(self.preset.read()), _PLACE_NOTES[self.place.read()]
        self.note.setText(" ".join(filter(None, notes)))
