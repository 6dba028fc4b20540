"""The jobs that keep a plan, and then its search, up with the leads."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from cardio_ib_app.analysis.pacing_plan import PacingPlan, SiteSearch
from cardio_ib_app.case.case import Case
from cardio_ib_app.gui.state import pacing_tasks as tasks
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.pacing_leads import Leads, Question
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.gui.widgets.basic import MainThreadPoster


class LivePacing(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, runner: JobRunner) -> None:
        super().__init__(parent)
        self.patient: tasks.Patient | None = None
        self.problem = ""
        """This says why the heart cannot be paced, or why these leads cannot."""
        self.search_problem = ""
        self._wanted: tuple[Leads, bool] | None = None
        self._plan: PacingPlan | None = None
        self._is_plan_latest = False
        self._question: Question | None = None
        self._searches: dict[Question, SiteSearch] = {}
        # In a thread of its own, a search holds up no click.
        self._own_runner = JobRunner(MainThreadPoster(self).post.emit)
        self._plans = LatestJob(runner, "Pacing", Lane.PREVIEW)
        self._searching = LatestJob(self._own_runner, "Searching", Lane.PREVIEW)

    @property
    def plan(self) -> PacingPlan | None:
        """The last plan, with the search for the present leads once that has ended."""
        search = self._question and self._searches.get(self._question)
        return self._plan and self._plan.with_search(search)

    @property
    def activity(self) -> str:
        """What is still being worked out, or nothing."""
        if self.patient is None:
            return "" if self.problem else "Preparing the patient's heart"
        if not self._is_plan_latest:
            return "Pacing"
        is_searched = self._question in self._searches or self.search_problem
        return "" if is_searched else "Trying pacing sites"

    def prepare(self, case: Case) -> None:
        self.forget()
        self._plans.submit(partial(tasks.prepare, case), self._take_patient, self._fail)

    def follow(self, leads: Leads, is_pace_map: bool) -> None:
        if (patient := self.patient) is None or self._wanted == (leads, is_pace_map):
            return
        if self._plan is not None and self._plan.is_pace_map != is_pace_map:
            self._plan = None
        self._wanted, self._is_plan_latest = (leads, is_pace_map), False
        work = partial(tasks.plan, patient, leads.of_job(is_pace_map), is_pace_map)
        self._plans.submit(work, self._take_plan, self._fail)
        question = leads.question(patient.anatomy, is_pace_map)
        if question != self._question:
            self._question, self.search_problem = question, ""
            self._searching.cancel()
            if question not in self._searches:
                done = partial(self._take_search, question)
                self._searching.submit(partial(tasks.search, patient, question), done, self._miss)

    def forget(self) -> None:
        self._plans.cancel()
        self._searching.cancel()
        self.patient = self._plan = self._wanted = self._question = None
        self.problem = self.search_problem = ""
        self._searches = {}

    def release(self) -> None:
        self.forget()
        self._own_runner.shut_down()

    def _take_patient(self, patient: tasks.Patient) -> None:
        self.patient = patient
        self.changed.emit()

    def _take_plan(self, answer: tuple[PacingPlan, str]) -> None:
        (self._plan, self.problem), self._is_plan_latest = answer, True
        self.changed.emit()

    def _take_search(self, question: Question, search: SiteSearch) -> None:
        # Only the two jobs' latest are kept, since each holds several beats.
        others = {q: s for q, s in self._searches.items() if q.is_pace_map != question.is_pace_map}
        self._searches = others | {question: search}
        self.changed.emit()

    def _miss(self, error: Exception) -> None:
        self.search_problem = explain(error)
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._plan, self._is_plan_latest, self.problem = None, True, explain(error)
        self.changed.emit()
