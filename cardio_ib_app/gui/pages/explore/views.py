"""The open case's maps, each chosen in its own pane."""

from cardio_ib_app.case.view import MapChoice, Probe
from cardio_ib_app.gui.pages.explore.map_menu import ChoosingPane
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.views.map_grid import MapGrid
from cardio_ib_app.gui.views.map_pane import MapPane
from cardio_ib_app.render.composition import Panel, pane_map
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.scene.base import Pick
from cardio_ib_app.render.scene.cameras import as_vector

COLUMNS = 2


class Views(MapGrid):
    def __init__(self, session: Session) -> None:
        super().__init__(session, session.playhead)
        self._panels_by_choice: dict[tuple[Display, MapChoice, bool], Panel] = {}
        self.picked.connect(self._place_probe)
        self.maximised_changed.connect(lambda: session.change_view(maximised=self.maximised))
        for signal in (session.display_changed, session.view_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _make_pane(self, index: int) -> MapPane:
        return ChoosingPane(self._session, index)

    def _refresh(self) -> None:
        display, view = self._session.display, self._session.view
        wanted = [
            (display, choice, view.colour_blind) for choice in view.maps if display is not None
        ]
        # A pane whose panel is the same one is not drawn again.
        self._panels_by_choice = {
            key: self._panels_by_choice.get(key) or Panel(key[0], pane_map(*key)) for key in wanted
        }
        self.show_panels([self._panels_by_choice[key] for key in wanted], COLUMNS)
        self.show_probe(view.probe)
        if wanted:
            self.maximise(view.maximised)

    def _place_probe(self, index: int, pick: Pick) -> None:
        if pick.electrode is not None:
            self._session.change_view(probe=Probe(electrode=pick.electrode))
        elif self._panels[index].map.subject == "heart":
            self._session.change_view(probe=Probe(as_vector(pick.point_mm)))
