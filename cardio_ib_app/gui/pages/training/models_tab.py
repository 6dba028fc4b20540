"""Training networks, and keeping them."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from cardio_ib_app.gui.dialogs.prompts import MODEL_SUFFIX, Prompts
from cardio_ib_app.gui.pages.training.curves_view import CurvesView
from cardio_ib_app.gui.pages.training.model_list import ModelList, model_name
from cardio_ib_app.gui.pages.training.training_form import CACHE, TrainingForm
from cardio_ib_app.gui.state import training_tasks as tasks
from cardio_ib_app.gui.state.fields import MODEL_FILTER
from cardio_ib_app.gui.state.jobs import Job, Lane, LatestJob
from cardio_ib_app.gui.widgets.basic import single_shot
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox
from cardio_ib_app.gui.widgets.questions import Answer, ask
from cardio_ib_app.gui.widgets.status import REFRESH_MS
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.network.curves import TrainingUpdate

if TYPE_CHECKING:
    from cardio_ib_app.workflows.models import ListedModel


class ModelsTab(QWidget):
    def __init__(self, prompts: Prompts) -> None:
        super().__init__()
        session, runner = prompts.session, prompts.runner
        self._session, self._runner, self._prompts = session, runner, prompts
        self._commands = prompts.commands
        self._listing = LatestJob(runner, "Reading the models", Lane.PREVIEW)
        self._listed_key: object = None
        self._files: list[Path] = []
        self._new_model: Path | None = None
        """A model that was just trained or added, which is to be selected, and used if it fits."""
        self._trainings: WeakSet[Job] = WeakSet()
        self._long_jobs = 0
        self.form, self.curves, self.list = TrainingForm(session), CurvesView(), ModelList(session)
        self.setLayout(
            hbox(self.form, Grow(vbox(Grow(self.curves), Grow(self.list))), spacing_px=0)
        )

        self._poll = single_shot(self, self._draw_curves, REFRESH_MS)
        self.form.start.clicked.connect(self._ask_where)
        self.list.selection_changed.connect(self._draw_curves)
        self.list.use.clicked.connect(self._use)
        self.list.export.clicked.connect(self._export)
        self.list.delete.clicked.connect(self._delete)
        self.list.add.clicked.connect(self._add_file)
        session.details_changed.connect(self._follow_session)
        runner.changed.connect(self._follow_jobs)

    def showEvent(self, event: QShowEvent) -> None:
        self._read_list()
        self._draw_curves()

    def _ask_where(self) -> None:
        request = self.form.request()
        if self.form.place.read() == CACHE:
            self._train(request, None)
        else:
            name, train = f"{request.method}{MODEL_SUFFIX}", partial(self._train, request)
            self._prompts.files.new(self, "Train a model into", "Models", name, train)

    def _train(self, request: tasks.TrainingRequest, out: Path | None) -> None:
        def done(path: Path) -> None:
            self._session.show_success(f"The trained model is in {out or 'the cache'}.")
            self._commands.refresh_models()
            self._add_model(path)

        anatomy = request.anatomy if isinstance(request.anatomy, str) else request.anatomy.name
        title = f"Training {out.name if out else f'{request.method} for {anatomy}'}"
        work = partial(tasks.train, request, out, self._session.device)
        self._trainings.add(self._commands.start(title, Lane.LONG, work, done))
        self._draw_curves()

    def _add_file(self) -> None:
        self._prompts.files.existing(self, "Add a model to the list", MODEL_FILTER, self._add_model)

    def _add_model(self, path: Path) -> None:
        self._files.insert(0, path)
        self._new_model = path
        self._read_list()

    def _use(self) -> None:
        if (model := self.list.selected) and model.facts:
            session, network = self._session, model.facts.settings.network
            if session.method != network:
                session.choose_method(network)
            session.choose_model(None if model.is_default else model.path)
            self._session.show_success(f"Run now takes {model_name(model)}.")

    def _export(self) -> None:
        if (model := self.list.selected) is None:
            return

        def chosen(path: Path) -> None:
            work = partial(tasks.export_model, model.path, path)
            self._commands.export(path, work, Lane.INTERACTIVE)

        stem = re.sub(r"\W+", "-", model_name(model).removesuffix(MODEL_SUFFIX))
        self._prompts.files.new(self, "Export the model", "Models", stem + MODEL_SUFFIX, chosen)

    def _delete(self) -> None:
        if (model := self.list.selected) is None:
            return

        def done(_: None) -> None:
            if self._session.model == model.path:
                self._session.choose_model(None)
            self._commands.refresh_models()
            self._read_list()

        def delete() -> None:
            work = partial(tasks.delete_model, model.path)
            self._commands.start("Deleting the model", Lane.INTERACTIVE, work, done)

        detail = "Only a new training brings it back. Results that were made with it stay."
        question = f"Delete {model_name(model)}, of {model.written:%d %B at %H:%M}?"
        ask(self, question, detail, {Answer.Yes: delete}, {Answer.Yes: "Delete"})

    def _list_key(self) -> object:
        """Returns what the list depends on, in a form that keeps no closed case alive."""
        case, model = self._session.case, self._session.model
        return case and (id(case.anatomy), case.beat.leads.names), model

    def _follow_session(self) -> None:
        if self.isVisible():
            if self._list_key() != self._listed_key:
                self._read_list()
            elif self.list.is_current:
                self.list.fill(self.list.models)

    def _follow_jobs(self) -> None:
        earlier, self._long_jobs = self._long_jobs, len(self._runner.active(Lane.LONG))
        if self.isVisible():
            self._draw_curves()
            # A reconstruction may have trained a network.
            if self._long_jobs < earlier:
                self._read_list()

    def _read_list(self) -> None:
        self._listed_key, chosen = self._list_key(), self._session.model
        self.list.mark_stale()
        if chosen and chosen not in self._files:
            self._files.append(chosen)
        work = partial(tasks.list_models, self._session.case, tuple(self._files))
        self._listing.submit(work, self._show_list, self._commands.report)

    def _show_list(self, models: list["ListedModel"]) -> None:
        if self._list_key() != self._listed_key:
            self._read_list()
            return
        session, fresh, self._new_model = self._session, self._new_model, None
        self.list.fill(models, fresh)
        model = self.list.selected
        if fresh and session.case and model and model.facts and not model.facts.mismatch:
            is_wanted = model.facts.settings.network == METHODS[session.method].network
            if is_wanted and model.path == fresh:
                session.choose_model(None if model.is_default else fresh)

    def _draw_curves(self) -> None:
        """Draws the curves of any training that is running, or else the selected model's."""
        running = next(iter(self._runner.active(Lane.LONG)), None)
        update = running.update if running else None
        if running and isinstance(update, TrainingUpdate):
            self.curves.draw(running.title, update.curves, "")
        elif running and running in self._trainings:
            self.curves.draw(running.title, None, "The curves begin once the beats are simulated.")
        elif (model := self.list.selected) and model.facts:
            absence = "This model's file holds no curves."
            self.curves.draw(f"Curves of {model_name(model)}", model.facts.curves, absence)
        else:
            self.curves.draw(
                "Curves", None, "Start a training to watch it here, or select a model."
            )
        if running and self.isVisible():
            self._poll.start()
