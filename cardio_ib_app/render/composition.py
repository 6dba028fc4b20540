"""A grid of maps and how it is seen: what the window shows, and what an export draws."""

from dataclasses import dataclass
from string import ascii_lowercase

from cardio_ib_app.case.case import Case
from cardio_ib_app.case.view import Camera, MapChoice, View
from cardio_ib_app.render.display import Display, make_display, result_label, result_name
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.maps.map import Map, Subject
from cardio_ib_app.render.scene.cameras import TORSO_VIEW_DEG, direction_from, facing


@dataclass(frozen=True, eq=False)
class Panel:
    display: Display
    map: Map


@dataclass(frozen=True, eq=False)
class Composition:
    display: Display
    """The one that the traces and figures describe, and whose clock the time is on."""
    panels: tuple[Panel, ...]
    columns: int
    view: View

    @property
    def results(self) -> dict[str, Display]:
        """Each result in the panels, by a name that tells it from the others."""
        found: dict[int, tuple[str, Display]] = {}
        for index, panel in enumerate(self.panels):
            if (result := panel.display.result) is not None:
                name = f"({self.letter(index)}) {result_label(result)}"
                found.setdefault(id(result), (name, panel.display))
        return dict(found.values())

    def letter(self, index: int) -> str:
        """Returns the letter of a panel in a figure. A lone panel has none."""
        index -= sum(panel.map.is_gap for panel in self.panels[:index])
        return ascii_lowercase[index % 26] if len(self.panels) > 1 else ""

    def camera(self, subject: Subject) -> Camera:
        """The same for all panels of a subject, so that they are compared from one side."""
        axes = self.display.case.anatomy.body_axes
        if subject == "torso":
            return self.view.torso_camera or facing(axes, direction_from(axes, *TORSO_VIEW_DEG))
        return self.view.heart_camera or facing(axes, self.display.heart_direction)


def compose(display: Display, view: View) -> Composition:
    panels = (Panel(display, pane_map(display, it, view.colour_blind)) for it in view.maps)
    return Composition(display, tuple(panels), min(2, len(view.maps)), view)


def pane_map(display: Display, choice: MapChoice, colour_blind: bool) -> Map:
    return read_map(display, own_choice(display, choice), colour_blind)


def own_choice(display: Display, choice: MapChoice) -> MapChoice:
    """A result has the TMP or the epicardial potential, so either stands in for the other."""
    own = "epicardial" if display.epicardial else "tmp"
    if choice.name in ("tmp", "epicardial") and choice.name != own:
        range_ = "frame" if choice.range == "frame" else "beat"
        return MapChoice(own, range_, isolines=choice.isolines)
    return choice


def shown_display(case: Case) -> Display:
    """Of the result that was on screen when the case was saved, else of the latest."""
    wanted = case.view and case.view.result
    results = [it for it in (*case.reconstructions, case.truth) if it is not None]
    return make_display(
        case, next((it for it in results if result_name(it) == wanted), case.result)
    )
