"""The case on the left, its maps over its traces, and the result's figures on the right."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from cardio_ib_app.gui.actions import Actions
from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.memory import Memory
from cardio_ib_app.gui.pages.base import Page
from cardio_ib_app.gui.pages.explore.case_panel import CasePanel
from cardio_ib_app.gui.pages.explore.welcome import Welcome
from cardio_ib_app.gui.state.jobs import JobRunner
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.layouts import across

if TYPE_CHECKING:
    from cardio_ib_app.gui.pages.explore.views import Views
    from cardio_ib_app.render.composition import Composition

TRACES_SHARE = 0.25


class ExplorePage(Page):
    def __init__(
        self, session: Session, runner: JobRunner, prompts: Prompts, do: Actions, memory: Memory
    ) -> None:
        super().__init__(session, runner, prompts)
        self._do, self._memory = do, memory
        self.views: Views | None = None
        self.case_panel = CasePanel(session, do, prompts)
        self.welcome = Welcome(do, runner)
        self._upper = QWidget()
        self._upper.setLayout(across(self.case_panel, self.welcome, spacing_px=0))
        self.splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.splitter.addWidget(self._upper)
        self._columns = across(self.splitter, spacing_px=0)
        self.setLayout(self._columns)
        session.display_coming.connect(self._add_views)
        session.display_changed.connect(self._show_parts)
        for action in (do.show_case_panel, do.show_metrics):
            action.toggled.connect(self._show_parts)
        self._show_parts()

    def composition(self) -> "Composition | None":
        display = self.session.display
        return None if self.views is None or display is None else self.views.composition(display)

    def release(self) -> None:
        if self.views is not None:
            self.views.release()

    def _add_views(self) -> None:
        """With the first case, so that the empty window does not wait for VTK."""
        from cardio_ib_app.gui.pages.explore.views import Views
        from cardio_ib_app.gui.views.ecg.panel import TracePanel
        from cardio_ib_app.gui.views.metrics_panel import MetricsPanel

        self.session.display_coming.disconnect(self._add_views)
        self.views = Views(self.session)
        self.metrics = MetricsPanel(self.session)
        self.traces = TracePanel(self.session, self.runner, self.prompts)
        self._upper.layout().addWidget(self.views)  # type: ignore[union-attr]
        self._columns.addWidget(self.metrics)
        self.splitter.addWidget(self.traces)
        self.splitter.splitterMoved.connect(self._remember_split)
        self.traces.wants_height.connect(self._split)
        self._split(0)

    def _show_parts(self) -> None:
        is_open = self.session.display is not None
        self.welcome.setVisible(not is_open)
        self.case_panel.setVisible(is_open and self._do.show_case_panel.isChecked())
        if self.views is not None:
            self.views.setVisible(is_open)
            self.traces.setVisible(is_open)
            self.metrics.setVisible(is_open and self._do.show_metrics.isChecked())

    def _split(self, wanted_px: int) -> None:
        """As the user last left it for these traces, or else with the room that they ask for."""
        whole_px, mode = self.splitter.height(), self.session.view.traces
        usual = max(TRACES_SHARE, wanted_px / whole_px)
        traces_px = round(whole_px * self._memory.number(f"split/{mode}", usual))
        self.splitter.setSizes([max(whole_px - traces_px, 1), traces_px])

    def _remember_split(self) -> None:
        share = self.traces.height() / self.splitter.height()
        self._memory.keep(f"split/{self.session.view.traces}", share)
