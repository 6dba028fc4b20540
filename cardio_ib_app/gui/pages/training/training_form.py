"""The form that describes a training."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox

from cardio_ib_app.gui.pages.training.job_form import OPEN, JobForm, anatomies, chosen_anatomy
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.state.training_tasks import TrainingRequest
from cardio_ib_app.gui.widgets.basic import narrow_combo, refill_combo, select
from cardio_ib_app.gui.widgets.fields import LEAD_SETS
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.network import variants
from cardio_ib_app.signals.leads import default_lead_sets

SIZES = {
    "full": (variants.USUAL_BEATS, variants.USUAL_STEPS),
    "short": (1000, 400),
    "trial": (variants.LEAST_BEATS, variants.LEAST_STEPS),
}
"""Beats and steps."""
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
        super().__init__("Train a network", "Train")
        self._session = session
        self._had_case = False
        self.introduction.setText(
            "Beats are simulated in the anatomy, and a network learns to find them from their ECGs."
        )
        self.anatomy, self.leads = narrow_combo(), narrow_combo()
        self.method = narrow_combo({it.label: name for name, it in METHODS.items() if it.learned})
        self.preset = narrow_combo({name.capitalize(): name for name in (*SIZES, CUSTOM)})
        self.beats = QSpinBox(
            minimum=variants.LEAST_BEATS, maximum=variants.MOST_BEATS, singleStep=500
        )
        self.steps = QSpinBox(minimum=variants.LEAST_STEPS, maximum=1_000_000, singleStep=100)
        self.beta = QDoubleSpinBox(decimals=5, maximum=1000, singleStep=0.001)
        self.beta.setValue(variants.USUAL_BETA)
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.place = narrow_combo({"In the cache": CACHE, "In a file…": FILE})
        self.add("Anatomy", self.anatomy, "For meshes of your own, first open a case with them.")
        self.add("Leads", self.leads, "A network serves recordings that lack a few of its leads.")
        self.add("Network", self.method, "The fitted simulation starts from svs.")
        self.add("Size", self.preset, "Sets the beats and the steps.")
        self.add("Beats", self.beats, "How many to simulate and learn from.")
        self.add("Steps", self.steps, "How many batches of beats to learn from, at most.")
        self.add("β", self.beta, "The bottleneck's weight. A deterministic network has none.")
        self.add("Seed", self.seed, "Fixes all randomness.")
        self.add("Keep it", self.place, "A cached model can be exported to a file later.")

        self.preset.currentIndexChanged.connect(self._apply_preset)
        for box in (self.beats, self.steps):
            box.valueChanged.connect(self._name_preset)
        for choice in (self.anatomy, self.method, self.preset, self.place):
            choice.currentIndexChanged.connect(self._refresh)
        session.details_changed.connect(self._follow_case)
        self._apply_preset()
        self._follow_case()

    def request(self) -> TrainingRequest:
        case, leads = self._session.case, self.leads.currentData()
        return TrainingRequest(
            chosen_anatomy(self.anatomy, self._session),
            self.method.currentData(),
            case.beat.leads if case and leads == RECORDED else leads,
            self.beta.value() if self.beta.isEnabled() else None,
            self.beats.value(),
            self.steps.value(),
            self.seed.value(),
        )

    def _follow_case(self) -> None:
        refill_combo(self.anatomy, anatomies(self._session))
        has_case = self._session.case is not None
        if has_case and not self._had_case:
            self.anatomy.setCurrentIndex(0)
            self._refresh()
            self.leads.setCurrentIndex(0)
        self._had_case = has_case
        self._refresh()

    def _refresh(self) -> None:
        case, offered = self._session.case, dict[str, object](LEAD_SETS)
        if case and self.anatomy.currentData() == OPEN:
            possible = default_lead_sets(case.anatomy.electrodes)
            offered = {"As in the open recording": RECORDED}
            offered |= {text: name for text, name in LEAD_SETS.items() if name in possible}
        refill_combo(self.leads, offered)
        self.beta.setEnabled(variants.VARIANTS[self.method.currentData()].stochastic)
        notes = _SIZE_NOTES.get(self.preset.currentData()), _PLACE_NOTES[self.place.currentData()]
        self.note.setText(" ".join(filter(None, notes)))

    def _apply_preset(self) -> None:
        if size := SIZES.get(self.preset.currentData()):
            for box, value in zip((self.beats, self.steps), size, strict=True):
                with QSignalBlocker(box):
                    box.setValue(value)

    def _name_preset(self) -> None:
        # Never back to a preset, which would rewrite a number that is still being typed.
        select(self.preset, CUSTOM)
