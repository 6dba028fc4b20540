"""The size, colours and parts of an exported page. It is quick to import."""

from dataclasses import dataclass

from cardio_ib_app.render.palette import Palette

MM_PER_IN = 25.4
A4_MM = (210.0, 297.0)
PARTS = {
    "title": "Title",
    "opposite": "Opposite side",
    "traces": "Traces",
    "bullseye": "Bull's-eye",
    "footer": "Figures and warnings",
}
"""A page can have these parts beside its views."""


@dataclass(frozen=True)
class Sheet:
    width_in: float
    height_in: float | None
    """None makes the page as tall as its content."""
    dpi: float
    palette: Palette
    parts: frozenset[str]
    columns: int | None = None
    """None gives as many as suit the width."""
    is_report: bool = False
    tallest_ecg_mm: float = 60.0
    """The ECG's gain is halved until its paper is no taller than this."""
    turn_deg: float = 0.0
    """A movie's views turn by this angle about the body's long axis."""

    @property
    def margin_in(self) -> float:
        """The margin, which is narrow for a figure, as a journal adds its own."""
        return 0.55 if self.is_report else 0.06 if self.height_in is None else 0.14

    @property
    def text_width_in(self) -> float:
        return self.width_in - 2 * self.margin_in
