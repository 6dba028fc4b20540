"""The making of the comparison's panels, which runs in a worker thread."""

from dataclasses import dataclass

from cardio_ib_app.case.view import MapChoice
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.gui.state.tasks import OpenCase
from cardio_ib_app.render.composition import Panel
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.catalogue import read_map, supported_maps
from cardio_ib_app.render.maps.comparison import Column, comparison_panels, looks_the_same, on_scale
from cardio_ib_app.render.maps.comparison_truth import truth_maps, truth_panel


@dataclass(frozen=True, eq=False)
class ColumnRequest:
    name: str
    display: Display | None
    """The result to draw, or None for the truth."""
    opened: OpenCase


@dataclass(frozen=True, eq=False)
class DrawRequest:
    columns: list[ColumnRequest]
    map_name: str
    has_differences: bool
    reference: ColumnRequest | None
    """What is subtracted from each column. None stands for each beat's own truth."""
    shared_name: str
    colour_blind: bool = False
    holds_scales: bool = False
    """Whether to keep the colour scales, so that a colour keeps its meaning while λ moves."""


@dataclass(frozen=True, eq=False)
class Drawing:
    panels: list[Panel]
    columns: int
    display: Display
    """The first reconstruction's display, whose clock the time is on."""


def draw(request: DrawRequest, before: list[Panel], progress: Progress) -> Drawing:
    """Makes the panels. One that has not changed is taken from `before`, and is not redrawn."""
    name, colour_blind = request.map_name, request.colour_blind
    truths = {
        opened: truth_panel(opened.case, list(opened.displays), name, colour_blind)
        for opened in {column.opened for column in request.columns}
    }
    panels: dict[ColumnRequest, Panel] = {}
    for column in request.columns:
        progress(Update("Reading the maps", len(panels) / len(request.columns)))
        if (display := column.display) is not None:
            panels[column] = Panel(display, read_map(display, MapChoice(name), colour_blind))
        else:
            panels[column] = truths[column.opened]

    def with_reference(column: ColumnRequest) -> Column:
        reference = panels[request.reference] if request.reference else truths[column.opened]
        return Column(column.name, panels[column], reference)

    first = panels[
        next((column for column in panels if column.display is not None), request.columns[0])
    ].display
    against = request.reference.name if request.reference else "truth"
    after = comparison_panels(
        [with_reference(column) for column in panels],
        name,
        against if request.has_differences else None,
        request.shared_name,
    )
    if request.holds_scales and [panel.map.title for panel in before] == [
        panel.map.title for panel in after
    ]:
        for start in range(0, len(after), len(panels)):
            row = slice(start, start + len(panels))
            if scales := [panel.map.scale for panel in before[row] if panel.map.scale is not None]:
                after[row] = on_scale(after[row], scales[0])
    for index, (old, new) in enumerate(zip(before, after, strict=False)):
        after[index] = old if looks_the_same(old, new) else new
    return Drawing(after, len(panels), first)


def offered_maps(displays: list[Display], progress: Progress) -> set[str]:
    """Returns the names of the maps that any of the results, or its truth, can show."""
    names: set[str] = set()
    for index, display in enumerate(displays):
        progress(Update("Reading the maps", index / len(displays)))
        names |= {*supported_maps(display), *truth_maps(display.case)}
    return names
