"""The choices on the left, the maps beside them, and the table and the L-curve beneath."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QSplitter, QVBoxLayout, QWidget

from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.pages.base import Page
from cardio_ib_app.gui.pages.compare.choices_panel import ChoicesPanel
from cardio_ib_app.gui.pages.compare.l_curve_panel import LCurvePanel
from cardio_ib_app.gui.pages.compare.table import ResultTable
from cardio_ib_app.gui.pages.compare.view_bar import ViewBar
from cardio_ib_app.gui.state.compare import drawing
from cardio_ib_app.gui.state.compare.arrangement import Arrangement
from cardio_ib_app.gui.state.compare.commands import CompareCommands
from cardio_ib_app.gui.state.compare.comparison import Comparison
from cardio_ib_app.gui.state.compare.tuner import StrengthTuner
from cardio_ib_app.gui.state.jobs import Lane, LatestJob
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.views.map_grid import MapGrid
from cardio_ib_app.gui.views.map_pane import MapPane
from cardio_ib_app.gui.widgets.basic import ElidedLabel, frame, label, push_button, rule
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox
from cardio_ib_app.gui.widgets.transport import Transport
from cardio_ib_app.inverse.methods import methods_giving
from cardio_ib_app.inverse.methods.base import Gives
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.maps.comparison_table import median_errors_text
from cardio_ib_app.signals.lead_names import counted

_PURPOSE = "Methods, beats and the truth, side by side. Open a case to begin."
_NO_RESULT = "Nothing to draw yet. Tick some methods and run them, or tick a result in the table."


def _splitter(
    direction: Qt.Orientation, first: QWidget, second: QWidget, share: float
) -> QSplitter:
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=1)
    splitter.addWidget(first)
    splitter.addWidget(second)
    # Sizes beyond any screen's are taken as proportions.
    splitter.setSizes([round(1e4 * share), round(1e4 * (1 - share))])
    return splitter


def _message(*parts: QWidget) -> QWidget:
    message = frame("view")
    column = QVBoxLayout(message)
    column.setSpacing(10)
    column.addStretch()
    for part in parts:
        column.addWidget(part, alignment=Qt.AlignmentFlag.AlignHCenter)
    column.addStretch()
    return message


class _Grid(MapGrid):
    def _make_pane(self, index: int) -> MapPane:
        """Only the first pane names the side that all are seen from, which leaves titles room."""
        pane = MapPane()
        if index:
            pane.view.hide()
        return pane


class ComparePage(Page):
    def __init__(self, prompts: Prompts) -> None:
        super().__init__(prompts)
        session, runner = self.session, self.runner
        self.playhead = Playhead()
        self.comparison = comparison = Comparison(session)
        self.arrangement = arrangement = Arrangement(comparison)
        self._commands = commands = CompareCommands(prompts.commands, comparison)
        self.tuner = StrengthTuner(prompts.commands, comparison)
        self._drawings = LatestJob(runner, "Reading the maps", Lane.PREVIEW, shows_each=True)
        self._offers = LatestJob(runner, "Listing the maps", Lane.PREVIEW)
        self._drawing: drawing.Drawing | None = None
        self._offered_for: object = None
        self._colour_blind = session.view.colour_blind

        self.choices = ChoicesPanel(prompts, comparison, arrangement, commands)
        self.bar, self.grid = ViewBar(arrangement), _Grid(session, self.playhead)
        self.transport, self.table = Transport(self.playhead), ResultTable(comparison, arrangement)
        self.l_curve, self.medians = LCurvePanel(self.tuner), ElidedLabel("muted")
        self.export = push_button(
            "Export the table…", "As CSV, with every figure in full precision.", "link"
        )
        self.open_folder = QPushButton("Open a patient's folder…")
        self.open_example = QPushButton("Open the example")
        for button in (self.open_folder, self.open_example):
            button.setMinimumWidth(self.open_folder.sizeHint().width())
        self.no_result = _message(label(_NO_RESULT, "muted"))
        self.no_case = _message(
            label("Compare", "large"), label(_PURPOSE, "muted"), self.open_folder, self.open_example
        )
        self._lay_out()

        self.export.clicked.connect(self._export_table)
        self.open_folder.clicked.connect(lambda: prompts.open_folder())
        self.open_example.clicked.connect(lambda: prompts.open_example())
        self.l_curve.slider.sliderReleased.connect(self._draw)
        # One legend serves all the panes, which are too narrow to have their own.
        self.grid.keys_changed.connect(self.bar.keys.show_keys)
        arrangement.changed.connect(self._refresh)
        runner.changed.connect(self._show_readiness)
        session.view_changed.connect(self._follow_view)

    def composition(self) -> Composition | None:
        return None if self._drawing is None else self.grid.composition(self._drawing.display)

    def unsaved(self) -> str:
        comparison = self.comparison
        others = [beat for beat in comparison.beats if beat is not comparison.own]
        count = sum(bool(beat.case.reconstructions) for beat in others)
        if comparison.is_exported or not count:
            return ""
        return f"The results for {counted(count, 'compared beat')} are not saved or exported."

    def release(self) -> None:
        self.grid.release()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        if self._drawing is not None:
            self.playhead.set_span(self._drawing.display.span_ms, self.session.playhead.time_ms)

    def hideEvent(self, event: QHideEvent) -> None:
        """Lets the other pages go on from the same instant of their own beat."""
        if self._drawing is not None:
            self.session.playhead.seek(self.playhead.time_ms)

    def _lay_out(self) -> None:
        maps = self.bar, rule(), Grow(self.grid), Grow(self.no_result), self.transport
        upper = boxed(hbox(self.choices, Grow(vbox(*maps)), spacing_px=0))
        footer = hbox(Grow(self.medians), self.export, margins_px=(8, 3, 8, 3))
        figures = boxed(vbox(Grow(self.table), rule(), footer, spacing_px=0))
        self._lower = _splitter(Qt.Orientation.Horizontal, figures, self.l_curve, 0.74)
        self._whole = _splitter(Qt.Orientation.Vertical, upper, self._lower, 0.71)
        self.setLayout(vbox(self.no_case, self._whole))

    def _refresh(self) -> None:
        comparison, arrangement = self.comparison, self.arrangement
        if not self.isVisible() or (self._drawing and self._is_stale(self._drawing)):
            self._clear()
        if not self.isVisible():
            return
        self.no_case.setVisible(comparison.own is None)
        self._whole.setVisible(comparison.own is not None)
        self._lower.setVisible(bool(comparison.entries))
        for part in (self.choices, self.bar, self.table):
            part.refresh()
        self.medians.setText(median_errors_text(self.table.rows) or self.bar.hint())
        candidates = [
            entry for entry in (arrangement.selected, *arrangement.drawn) if entry is not None
        ]
        self.tuner.follow(
            next(
                (entry for entry in candidates if entry.method in methods_giving(Gives.L_CURVE)),
                None,
            )
        )
        if self.tuner.entry is not None:
            self.l_curve.title.setText(f"L-curve: {arrangement.name(self.tuner.entry)}")
        self.l_curve.refresh()
        self._show_readiness()
        self._draw()

    def _draw(self) -> None:
        request, report = self.arrangement.draw_request(), self.prompts.commands.report
        self.no_result.setVisible(request is None)
        self.grid.setVisible(request is not None)
        if request is None:
            self._clear_maps()
            return
        is_held = self.l_curve.slider.isSliderDown()
        request = replace(request, colour_blind=self._colour_blind, holds_scales=is_held)
        before = self._drawing.panels if self._drawing else []
        self._drawings.submit(partial(drawing.draw, request, before), self._show, report)
        # One result of each method stands for the rest, and a new λ changes nothing.
        kinds = {
            entry.method: entry for entry in (*self.comparison.entries, *self.arrangement.drawn)
        }
        offered_for = [
            (entry, entry.beat.case.truth, entry.beat.case.measured) for entry in kinds.values()
        ]
        if offered_for != self._offered_for:
            self._offered_for, displays = offered_for, [entry.display for entry in kinds.values()]
            self._offers.submit(partial(drawing.offered_maps, displays), self.bar.offer, report)

    def _show(self, maps: drawing.Drawing) -> None:
        if self._is_stale(maps):
            return
        if self._drawing is None or self._drawing.display.case.beat is not maps.display.case.beat:
            playhead = self.playhead if self._drawing else self.session.playhead
            self.playhead.set_span(maps.display.span_ms, playhead.time_ms)
        self._drawing = maps
        self.grid.show_panels(maps.panels, maps.columns)
        moves = any(panel.map.moves for panel in maps.panels)
        self.transport.setVisible(moves)
        self.playhead.set_playing(self.playhead.playing and moves)

    def _is_stale(self, maps: drawing.Drawing) -> bool:
        beats = [beat.case.beat for beat in self.comparison.beats]
        return any(panel.display.case.beat not in beats for panel in maps.panels)

    def _clear(self) -> None:
        """Empties the page, so that nothing of a case that has gone is shown or kept."""
        self._clear_maps()
        self._offers.cancel()
        self._offered_for = None
        self.table.figures.fill([])
        self.tuner.follow(None)

    def _clear_maps(self) -> None:
        self._drawings.cancel()
        self._drawing = None
        self.grid.show_panels([], 1)
        self.transport.hide()

    def _show_readiness(self) -> None:
        if self.isVisible():
            self.choices.show_readiness()
            self.l_curve.allow(self._commands.may_tune)

    def _follow_view(self) -> None:
        if self.session.view.colour_blind != self._colour_blind:
            self._colour_blind = self.session.view.colour_blind
            self._refresh()

    def _export_table(self) -> None:
        def chosen(path: Path) -> None:
            # The rows are read only now: results may arrive while the name is being typed.
            self._commands.export_table(self.table.rows, path)

        self.prompts.files.new(
            self.window(), "Export the table", "Tables", "comparison.csv", chosen
        )
