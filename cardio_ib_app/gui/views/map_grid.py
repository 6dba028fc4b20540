"""A grid of maps, with linked cameras, one cut and one time cursor."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from cardio_ib_app.case.view import Cut, Probe
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.views.map_pane import MapPane
from cardio_ib_app.gui.widgets.basic import single_shot
from cardio_ib_app.render.composition import Composition, Panel
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.keys import keys_in_sight
from cardio_ib_app.render.scene.factory import make_scene


class MapGrid(QFrame):
    """A grid that draws one pane in each turn of the event loop, and none while it is hidden."""

    picks_at_once = False
    """Whether a click acts without waiting for a second one, which then withdraws it."""
    picked = Signal(int, object)
    pick_withdrawn = Signal()
    stroked = Signal(int, object)
    stroke_ended = Signal()
    maximised_changed = Signal()
    keys_changed = Signal(list)
    """Gives the keys of the marks and outlines that the panes now show, each once."""

    def __init__(self, session: Session, playhead: Playhead) -> None:
        super().__init__()
        self.setProperty("role", "rule")
        self._session, self._playhead = session, playhead
        self.panes: list[MapPane] = []
        self.maximised: int | None = None
        self._panels: tuple[Panel, ...] = ()
        self._columns, self._paints = 1, False
        self._is_outdated = False
        """Whether its panels date from before the present patient was opened."""
        self._cut: Cut | None = session.view.cut
        self._probe: Probe | None = None
        self._stale: list[int] = []
        self._lagging: list[MapPane] = []
        """The panes that have yet to show the cursor's time."""
        self._arranged: tuple[int, int, int | None] | None = None
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(1, 0, 1, 0)
        self._grid.setSpacing(1)
        self._next_turn = single_shot(self, self._work)
        session.view_changed.connect(self._follow_view)
        session.camera_moved.connect(self._place_cameras)
        session.patient_changing.connect(self._mark_outdated)
        playhead.moved.connect(self._show_time)
        playhead.changed.connect(self._choose_quality)

    @property
    def is_settled(self) -> bool:
        is_waiting = self._stale or any(pane.waiting_pick for pane in self.panes)
        return not is_waiting and (self._playhead.playing or not self._lagging)

    def show_panels(self, panels: Sequence[Panel], columns: int) -> None:
        before, self._panels, self._columns = self._panels, tuple(panels), max(columns, 1)
        self._is_outdated &= self._panels == before
        if self.maximised is not None and self.maximised >= len(panels):
            self.maximised = None
        self._stale = [index for index in self._stale if index < len(panels)]
        for index, pane in enumerate(self.panes):
            anatomy = panels[index].display.case.anatomy if index < len(panels) else None
            if pane.scene is not None and pane.scene.display.case.anatomy is not anatomy:
                pane.clear()
                pane.update()
        self._redraw(
            index
            for index, panel in enumerate(panels)
            if index >= len(before) or vars(panel) != vars(before[index])
        )
        self._arrange()
        self._announce_keys()

    def maximise(self, index: int | None) -> None:
        if index != self.maximised:
            self.maximised = index
            self._arrange()
            self._show_time(self._playhead.time_ms)
            self._announce_keys()
            self.maximised_changed.emit()

    def show_probe(self, probe: Probe | None) -> None:
        if probe != self._probe:
            self._probe = probe
            for pane in self.panes:
                if pane.scene is not None:
                    pane.scene.show_probe(probe)
                    pane.follow_camera()

    def set_painting(self, paints: bool) -> None:
        self._paints = paints
        for pane in self.panes:
            pane.paints = paints

    def composition(self, display: Display) -> Composition:
        time_ms = float(self._playhead.time_ms)
        view = replace(self._session.view, time_ms=time_ms, maximised=self.maximised)
        return Composition(display, self._panels, self._columns, view)

    def release(self) -> None:
        self._next_turn.stop()
        self._panels, self._stale, self._lagging = (), [], []
        while self.panes:
            self.panes.pop().release()

    def showEvent(self, event: QShowEvent) -> None:
        self._next_turn.start()
        self._place_cameras()
        self._show_time(self._playhead.time_ms)

    def _make_pane(self, index: int) -> MapPane:
        return MapPane()

    def _add_pane(self) -> None:
        index = len(self.panes)
        pane = self._make_pane(index)
        pane.paints, pane.picks_at_once = self._paints, self.picks_at_once
        pane.pick_withdrawn.connect(self.pick_withdrawn)
        pane.picked.connect(partial(self.picked.emit, index))
        pane.stroked.connect(partial(self.stroked.emit, index))
        pane.stroke_ended.connect(self.stroke_ended)
        pane.double_clicked.connect(
            lambda: self.maximise(None if self.maximised == index else index)
        )
        pane.turned.connect(lambda: self._follow_user(pane))
        pane.resized.connect(lambda: self._place_camera(pane))
        self.panes.append(pane)
        self._arranged = None
        self._arrange()

    def _arrange(self) -> None:
        count, alone = len(self._panels), self.maximised
        if self._arranged == (count, self._columns, alone):
            return
        self._arranged = count, self._columns, alone
        shown = range(count) if alone is None else [alone]
        cells = [divmod(index, self._columns) for index in shown]
        for line in range(max(self._grid.rowCount(), self._grid.columnCount(), count)):
            self._grid.setRowStretch(line, any(row == line for row, _ in cells))
            self._grid.setColumnStretch(line, any(column == line for _, column in cells))
        for index, pane in enumerate(self.panes):
            self._grid.removeWidget(pane)
            self._grid.addWidget(pane, *divmod(index, self._columns))
            pane.setVisible(index in shown)

    def _redraw(self, indices: Iterable[int]) -> None:
        self._stale += [index for index in indices if index not in self._stale]
        self._next_turn.start()

    def _work(self) -> None:
        if not self.isVisible():
            self._lagging.clear()
        elif self._stale:
            self._next_turn.start()
            self._redraw_next()
        elif self._lagging:
            self._next_turn.start()
            self._lagging.pop(0).show_time(self._playhead.time_ms)

    def _redraw_next(self) -> None:
        if len(self.panes) < len(self._panels):
            self._add_pane()
            return
        index = self._stale.pop(0)
        pane = self.panes[index]
        scene = make_scene(pane.plotter, self._panels[index], self._cut, pane.line_px)
        scene.show_probe(self._probe)
        pane.show_scene(scene)
        pane.show_time(self._playhead.time_ms)
        self._choose_quality()
        self._place_camera(pane)

    def _mark_outdated(self) -> None:
        self._is_outdated = True

    def _follow_view(self) -> None:
        if self._session.view.cut != self._cut:
            self._cut = self._session.view.cut
            self._redraw(i for i, panel in enumerate(self._panels) if panel.map.subject == "heart")

    def _place_cameras(self) -> None:
        if self.isVisible():
            for pane in self.panes:
                self._place_camera(pane, only_if_moved=True)

    def _place_camera(self, pane: MapPane, only_if_moved: bool = False) -> None:
        if pane.scene is None or not self._panels:
            return
        subject = pane.scene.subject
        camera = self.composition(self._panels[0].display).camera(subject)
        if only_if_moved and camera == pane.camera:
            return
        pane.camera = camera
        pane.scene.look(camera, pane.aspect)
        pane.follow_camera()
        self._announce_keys()
        # It is kept, so that the patient's next result is seen from the same side.
        if not self._is_outdated:
            self._session.change_view(**{f"{subject}_camera": camera})

    def _announce_keys(self) -> None:
        keys = (
            key
            for panel, pane in zip(self._panels, self.panes, strict=False)
            if not pane.isHidden()
            for key in keys_in_sight(panel.map.symbol_keys, pane.overlay.marks)
            if key in pane.keys.keys
        )
        self.keys_changed.emit(list(dict.fromkeys(keys)))

    def _follow_user(self, pane: MapPane) -> None:
        if pane.scene is None or pane.camera is None:
            return
        camera = pane.scene.framing.read(pane.plotter.camera, pane.aspect)
        if not np.allclose(np.hstack(astuple(camera)), np.hstack(astuple(pane.camera)), atol=1e-6):
            self._session.turn(pane.scene.subject, camera)

    def _show_time(self, time_ms: float) -> None:
        moving = (
            pane for pane in self.panes if pane.isVisible() and pane.scene and pane.scene.moves
        )
        self._lagging += [pane for pane in moving if pane not in self._lagging]
        self._next_turn.start()

    def _choose_quality(self) -> None:
        """Turns multisampling off in moving panes, where it halves software OpenGL's frame rate."""
        for pane in self.panes:
            if (scene := pane.scene) is not None:
                is_provisional = getattr(scene.display.result, "provisional", False)
                pane.set_smooth_edges(
                    not (is_provisional or (self._playhead.playing and scene.moves))
                )
