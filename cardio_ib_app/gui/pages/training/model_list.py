"""The table of models, what the selected one is, and the buttons that act on it."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import label, push_button, set_role, set_tip, show_text
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox
from cardio_ib_app.gui.widgets.tables import ValueTable
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.render.wording import ABSENT

if TYPE_CHECKING:
    from cardio_ib_app.workflows.models import ListedModel

_PLACES = {"cache": "Cache", "file": "File"}
_HEADINGS = (
    "Network",
    "Anatomy",
    "Leads",
    "Beats",
    "Steps",
    "Kept in",
    "Date",
    "Size",
    "Open case",
)
_NAME_PX = 160
_NO_MODELS = "You have trained no models. svs needs none, since it has the general network."


def model_name(model: "ListedModel") -> str:
    facts = model.facts
    if facts is None or model.place == "file":
        return model.path.name
    return f"{facts.settings.network} for {facts.anatomy}"


class ModelList(QWidget):
    selection_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.models: list[ListedModel] = []
        self.is_current = False
        self.table = ValueTable(widest_px=_NAME_PX)
        self.details = label(role="muted", wrap=True)
        self.caution = label(role="warning", wrap=True)
        self.use = push_button("Use", "Have Run take this model for the open case.")
        self.export = push_button("Export…", "Copy this model to a file, to keep or to hand on.")
        self.delete = push_button(
            "Delete…", "Remove this model from the cache. Your own files stay."
        )
        self.add = push_button("Add a file…", "List a model that is in a file of yours.")
        bar = hbox(Grow(label("Models", "heading")), self.use, self.export, self.delete, self.add)
        parts = bar, Grow(self.table), self.details, self.caution
        self.setLayout(vbox(*parts, spacing_px=6, margins_px=(12, 8, 12, 10)))
        self.table.selectionModel().selectionChanged.connect(self._describe)
        self.table.doubleClicked.connect(self.use.click)
        self._describe()

    @property
    def selected(self) -> "ListedModel | None":
        rows = self.table.selectionModel().selectedRows()
        return self.models[rows[0].row()] if rows else None

    def fill(self, models: list["ListedModel"], selected_path: Path | None = None) -> None:
        """Lists the models. The selection stays, unless another is given."""
        selected_path = selected_path or (self.selected.path if self.selected else None)
        self.models, self.is_current = models, True
        self.table.fill(_HEADINGS, [self._row(model) for model in models])
        for row, model in enumerate(models):
            if model.path == selected_path:
                self.table.selectRow(row)
        self._describe()

    def mark_stale(self) -> None:
        """Disables Use until the list has been read for the case that is now open."""
        self.is_current = False
        self.use.setEnabled(False)

    def is_in_use(self, model: "ListedModel") -> bool:
        session, facts = self._session, model.facts
        if not facts or facts.settings.network != METHODS[session.method].network:
            return False
        if session.model:
            return model.path == session.model
        # The fit takes the ECGs of a model that is chosen, but never of one that is only cached.
        return model.is_default and facts.settings.network == session.method

    def _row(self, model: "ListedModel") -> list[str]:
        facts, about = model.facts, ["Damaged", *[ABSENT] * 4]
        if facts:
            settings = facts.settings
            leads = f"Vest, {facts.lead_count}" if facts.is_vest else "12-lead"
            about = [settings.network, facts.anatomy, leads]
            about += [str(settings.beats), str(settings.steps)]
        date = f"{model.written:%Y-%m-%d %H:%M}"
        size = f"{model.size_bytes / 1e6:.1f} MB"
        return [*about, _PLACES[model.place], date, size, self._fit(model)]

    def _fit(self, model: "ListedModel") -> str:
        if self._session.case is None or model.facts is None:
            return ABSENT
        return "No fit" if model.facts.mismatch else "In use" if self.is_in_use(model) else "Fits"

    def _describe(self) -> None:
        model = self.selected
        facts = model.facts if model else None
        self.use.setEnabled(bool(model and self.is_current and self._fit(model) == "Fits"))
        self.export.setEnabled(facts is not None)
        self.delete.setEnabled(bool(model and model.place == "cache"))
        if self.models:
            details = ["Select a model."]
        else:
            details = [_NO_MODELS if self.is_current else "Reading the models…"]
        cautions = []
        if model and facts:
            settings = facts.settings
            beta = f"β {settings.beta:g}, " if settings.variant.stochastic else ""
            details = [
                f"{model_name(model)}: {beta}seed {settings.seed}, held-out error "
                f"{facts.held_out_mse:.4f}."
            ]
            if facts.mismatch:
                details.append(f"It does not fit the open case: {facts.mismatch}.")
            cautions = [*facts.warnings]
        elif model:
            details = [f"{model.path.name} is damaged, or is not a model that this version reads."]
        self.details.setText(" ".join(details))
        set_role(self.details, "problem" if model and not facts else "muted")
        set_tip(self.details, str(model.path) if model else "")
        show_text(self.caution, " ".join(cautions))
        self.selection_changed.emit()
