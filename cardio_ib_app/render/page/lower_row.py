"""The traces and the bull's-eye: side by side on a wide page, and otherwise one over the other."""

from collections.abc import Callable

from matplotlib.axes import Axes

from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.maps.bullseye import BULLSEYES, leading_field, sectors
from cardio_ib_app.render.page import plots
from cardio_ib_app.render.page.footer import letter, whose
from cardio_ib_app.render.page.paper import (
    HEADING_PT,
    LETTER_IN,
    Block,
    Box,
    Paper,
    elided,
    line_in,
)
from cardio_ib_app.render.page.plots import BULLSEYE_IN
from cardio_ib_app.render.page.sheet import Sheet

_SIDE_BY_SIDE_IN = 5.0
_BULLSEYE_WIDTH_IN = 1.7
_HEADING_IN = line_in(HEADING_PT) + 0.02


def lower_blocks(
    composition: Composition, sheet: Sheet, plotted: Callable[[list[Axes]], object]
) -> list[Block]:
    """`plotted` gets the traces' axes once they are drawn, for the time cursor."""
    display, width_in = composition.display, sheet.text_width_in
    field, has_traces = leading_field(display), "traces" in sheet.parts
    has_bullseye = "bullseye" in sheet.parts and display.summary is not None
    method = whose(composition)

    def headed(paper: Paper, box: Box, index: int, title: str) -> Box:
        own = letter(composition, len(composition.panels) + index)
        paper.heading(box.left, box.top, own, [elided(title, box.width - LETTER_IN, HEADING_PT)])
        return Box(box.left, box.top + _HEADING_IN, box.width, box.height - _HEADING_IN)

    def traces(paper: Paper, box: Box) -> None:
        plotted(plots.draw_traces(paper, headed(paper, box, 0, f"ECG{method}"), display.traces))

    def bullseye(paper: Paper, box: Box) -> None:
        title = BULLSEYES[field] + method if method else f"Segments: {BULLSEYES[field].lower()}"
        segments = sectors(display, field, composition.view.colour_blind)
        plots.draw_bullseye(paper, headed(paper, box, has_traces, title), segments)

    def both(paper: Paper, box: Box) -> None:
        traces(paper, box._replace(width=box.width - _BULLSEYE_WIDTH_IN - 0.1))
        bullseye(paper, box._replace(left=box.right - _BULLSEYE_WIDTH_IN, width=_BULLSEYE_WIDTH_IN))

    def traces_in(width_in: float) -> float:
        return _HEADING_IN + 0.3 + 0.78 * plots.trace_rows(display.traces, width_in)

    bullseye_in = _HEADING_IN + BULLSEYE_IN
    if has_traces and has_bullseye and width_in >= _SIDE_BY_SIDE_IN:
        return [Block(max(bullseye_in, traces_in(width_in - _BULLSEYE_WIDTH_IN - 0.1)), both)]
    blocks = [Block(traces_in(width_in), traces)] if has_traces else []
    return [*blocks, Block(bullseye_in, bullseye)] if has_bullseye else blocks
