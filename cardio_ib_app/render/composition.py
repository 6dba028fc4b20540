"""A grid of maps and how it is seen: what the window shows, and what an export draws."""

from dataclasses import dataclass
from string import ascii_lowercase

from cardio_ib_app.analysis.pacing_plan import PacingPlan
from cardio_ib_app.case.case import Case
from cardio_ib_app.case.view import Camera, Cut, MapChoice, View
from cardio_ib_app.render.display import Display, make_display, result_label, result_name
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.maps.map import Map, Subject
from cardio_ib_app.render.scene.cameras import TORSO_VIEW_DEG, direction_from, facing, opposite


@dataclass(frozen=True, eq=False)
class Panel:
    """One map, with the display that lends it its surfaces."""

    display: Display
    map: Map


@dataclass(frozen=True)
class Viewpoint:
    camera: Camera
    cut: Cut | None = None
    purpose: str = ""
    """A caption gives these words, such as "Facing the origin", before the camera's angles."""


@dataclass(frozen=True, eq=False)
class Composition:
    display: Display
    """The traces and figures describe this one, and times are on its clock."""
    panels: tuple[Panel, ...]
    columns: int
    view: View
    sides: tuple[Viewpoint, ...] = ()
    """If there are any, an export shows each map from all of them, and not as in `view`."""
    plan: PacingPlan | None = None
    """If there is one, the maps are its predictions, and an export's traces and figures are too."""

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
        """Returns the camera that all panels of a subject share, so that they can be compared."""
        axes = self.display.case.anatomy.body_axes
        if subject == "torso":
            return self.view.torso_camera or facing(axes, direction_from(axes, *TORSO_VIEW_DEG))
        return self.view.heart_camera or facing(axes, self.display.heart_direction)

    def viewpoints(self, subject: Subject, with_opposite: bool) -> tuple[Viewpoint, ...]:
        """Returns the sides from which an export shows each map of a subject."""
        own = Viewpoint(self.camera(subject), self.view.cut)
        behind = Viewpoint(opposite(own.camera), own.cut)
        return self.sides or ((own, behind) if with_opposite else (own,))


def compose(display: Display, view: View) -> Composition:
    panels = (Panel(display, pane_map(display, each, view.colour_blind)) for each in view.maps)
    return Composition(display, tuple(panels), min(2, len(view.maps)), view)


def pane_map(display: Display, choice: MapChoice, colour_blind: bool) -> Map:
    return read_map(display, supported_choice(display, choice), colour_blind)


def supported_choice(display: Display, choice: MapChoice) -> MapChoice:
    """Swaps the TMP for the epicardial potential, or back, as a result has only one of them."""
    own = "epicardial" if display.epicardial else "tmp"
    if choice.name in ("tmp", "epicardial") and choice.name != own:
        range_ = "frame" if choice.range == "frame" else "beat"
        return MapChoice(own, range_, isolines=choice.isolines)
    return choice


def shown_display(case: Case) -> Display:
    """Returns the display of the result on screen when the case was saved, or else the latest."""
    wanted = case.view and case.view.result
    results = (*case.reconstructions, case.truth)
    shown = (result for result in results if result is not None and result_name(result) == wanted)
    return make_display(case, next(shown, case.result))
