"""The colours that are not data, for the screen and for paper."""

from dataclasses import dataclass

TISSUE = "#d9a79b"
"""This is the colour of muscle on which no field is drawn."""
NO_VALUE = "#7d828b"
"""This marks where a field has no value, such as scar on an activation map."""
INK = "#15181d"
"""Lines and text on top of a map have this colour."""
SCAR_OUTLINE = "#ffffff"
TRUE_OUTLINE = "#00d0a0"
ORIGIN = "#ffffff"
VEILED = "#ddd3d0"
"""A legend shows this for what is seen faintly through the wall."""
VESSEL = "#8b95a5"
ECG_GRID = "#e5534b"
PROBE = "#5fb2ff"
QRS_LIMITS = "#9a76e6"


@dataclass(frozen=True)
class Palette:
    background: str
    text: str
    muted: str
    rule: str
    measured: str
    reprojected: str
    cursor: str
    truth: str


DARK = Palette(
    background="#14171c",
    text="#e3e6eb",
    muted="#98a1ae",
    rule="#333a45",
    measured="#d5dae2",
    reprojected="#f5a04a",
    cursor="#5fb2ff",
    truth=TRUE_OUTLINE,
)
PAPER = Palette(
    background="#ffffff",
    text="#15181d",
    muted="#5b6470",
    rule="#c9ced6",
    measured="#23272e",
    reprojected="#e06c00",
    cursor="#1673cf",
    truth="#00916f",
)
