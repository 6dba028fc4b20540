"""The four hearts, and what pointing at them does."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from cardio_ib_app.gui.pages.sandbox import panels
from cardio_ib_app.gui.pages.sandbox.controls import Controls
from cardio_ib_app.gui.pages.sandbox.follower import Follower
from cardio_ib_app.gui.pages.sandbox.history import History
from cardio_ib_app.gui.state.playhead import Playhead
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.views.map_grid import MapGrid
from cardio_ib_app.render.composition import Panel
from cardio_ib_app.render.scene.base import Pick
from cardio_ib_app.workflows.sandbox_setup import Point

COLUMNS = 2
TRUE_SCAR_PANE = 2


class Hearts(MapGrid):
    def __init__(
        self,
        session: Session,
        playhead: Playhead,
        history: History,
        follower: Follower,
        controls: Controls,
    ) -> None:
        super().__init__(session, playhead)
        self._history, self._follower, self._controls = history, follower, controls
        self.lower_row = "tmp"
        """The map under the activation times."""
        self._answered: list[Panel] = []
        self._brush_mm: Point | None = None
        self._stroked: int | None = None
        self._has_failed = False
        self._drawn: tuple[object, ...] = ()
        self._colour_blind = session.view.colour_blind
        self.picked.connect(self._pace)
        self.stroked.connect(self._paint)
        self.stroke_ended.connect(self._lift_brush)
        session.view_changed.connect(self._follow_colours)

    @property
    def is_stroking(self) -> bool:
        return self._brush_mm is not None

    def show_lower(self, name: str) -> None:
        if name != self.lower_row:
            self.lower_row, upper = name, self._answered[:COLUMNS]
            self._answered = upper and upper + self._pair(name)
            self._drawn = ()
            self.show_setup()

    def show_answer(self) -> None:
        follower, answer = self._follower, self._follower.answer
        is_own = answer is not None and answer.simulated is follower.simulated
        self._has_failed = bool(follower.problem) and not is_own
        self._answered = self._pair("activation") + self._pair(self.lower_row)
        self._drawn = ()
        self.show_setup()

    def show_setup(self) -> None:
        """The scar and the sites go on the last answer's maps at once."""
        follower, setup, shown = self._follower, self._history.setup, list(self._answered)
        state = setup.scar, setup.sites_mm, self._stroked
        if state == self._drawn:
            return
        self._drawn = state
        if self._has_failed:
            shown = [panels.emptied(panel) for panel in shown]
        if shown and follower.sandbox is not None:
            scar = follower.sandbox.scar_map(setup.scar)
            if self._stroked is not None:
                shown[self._stroked] = panels.outlined(shown[self._stroked], scar)
            if self.lower_row == "scar":
                true = self._answered[TRUE_SCAR_PANE]
                shown[TRUE_SCAR_PANE] = panels.painted(true, scar, setup.sites_mm)
        self.show_panels(shown, COLUMNS)

    def _pair(self, name: str) -> list[Panel]:
        if (answer := self._follower.answer) is None:
            return []
        absence = "Not reconstructed." if self._follower.problem else "Reconstructing…"
        return panels.pair(answer, name, self._colour_blind, absence)

    def _follow_colours(self) -> None:
        if self._session.view.colour_blind != self._colour_blind:
            self._colour_blind = self._session.view.colour_blind
            self.show_answer()

    def _pace(self, _: int, pick: Pick) -> None:
        site_mm, tool = _point(pick), self._controls.tool
        is_shifted = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
        if tool == "add" or (tool == "pace" and is_shifted):
            self._history.edit(sites_mm=(*self._history.setup.sites_mm, site_mm))
        elif tool == "pace":
            self._history.edit(rhythm="paced", sites_mm=(site_mm,))

    def _paint(self, index: int, pick: Pick) -> None:
        if (sandbox := self._follower.sandbox) is None:
            return
        start_mm, self._brush_mm, self._stroked = self._brush_mm, _point(pick), index
        radius_mm, scar = self._controls.radius.value(), self._history.setup.scar
        nodes = sandbox.brushed(start_mm or self._brush_mm, self._brush_mm, radius_mm)
        self._history.begin_gesture()
        self._history.edit(scar=scar - nodes if self._controls.tool == "erase" else scar | nodes)

    def _lift_brush(self) -> None:
        self._brush_mm = self._stroked = None
        self._history.end_gesture()


def _point(pick: Pick) -> Point:
    x, y, z = pick.point_mm.tolist()
    return x, y, z
