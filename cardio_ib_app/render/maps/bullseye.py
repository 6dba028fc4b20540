"""The AHA 17-segment bull's-eye, with the right ventricle's free wall beside the septum.

It is seen from the apex: anterior at the top, the septum on the left.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.colors import to_hex

from cardio_ib_app.analysis.summary import NOT_ASSESSED, SegmentSummary
from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES
from cardio_ib_app.anatomy.model import RV_SECTOR
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.scales import Scale, activation_scale, scar_scale
from cardio_ib_app.render.palette import INK, NO_VALUE
from cardio_ib_app.render.wording import ABSENT, chance, number, percent

BULLSEYES = {"activation_ms": "Activation, ms", "scar_probability": "Scar, %"}
EXTENT = (-1.42, 1.02, -1.2, 1.2)
"""These are its left, right, bottom and top, in radii of the left ventricle."""
COMPASS = (("anterior", (0.0, 1.1)), ("inferior", (0.0, -1.11)), ("RV", (-1.12, 0.84)))
RINGS = ((1, 6, 0.75, 1.0), (7, 6, 0.5, 0.75), (13, 4, 0.22, 0.5))
"""Each ring has its first segment, its number of segments, and its inner and outer radius."""


@dataclass(frozen=True, eq=False)
class Sector:
    name: str
    outline: Array
    centre: Array
    colour: str
    text: str
    text_colour: str


def _arc(radius: Array | float, start_deg: float, end_deg: float) -> Array:
    angle = np.radians(np.linspace(start_deg, end_deg, 40))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


@cache
def segment_shapes() -> dict[int, tuple[Array, Array]]:
    """Returns each segment's outline and the place for its text."""
    shapes = {}
    for first, count, inner, outer in RINGS:
        for step in range(count):
            middle_deg, half_deg = 90 + 360 * step / count, 180 / count
            ends_deg = middle_deg - half_deg, middle_deg + half_deg
            outline = np.vstack([_arc(outer, *ends_deg), _arc(inner, *ends_deg)[::-1]])
            shapes[first + step] = outline, _arc((inner + outer) / 2, middle_deg, middle_deg)[0]
    shapes[17] = _arc(RINGS[-1][2], 0, 360), np.zeros(2)
    crescent = 1.04 + 0.36 * np.sin(np.linspace(0, np.pi, 40)) ** 0.8
    outline = np.vstack([_arc(crescent, 120, 240), _arc(1.04, 240, 120)])
    shapes[RV_SECTOR] = outline, np.array([-1.22, 0.0])
    return shapes


def default_bullseye_field(display: Display) -> str:
    """Returns the field whose bull's-eye is shown first."""
    found = display.summary is not None and display.summary.scar_found
    return "scar_probability" if found and not display.is_ectopic else "activation_ms"


def _has_scar_chances(display: Display) -> bool:
    return display.summary is not None and bool(display.summary.likeliest_scar_segments())


def bullseye_title(display: Display, field: str) -> str:
    is_chance = field == "scar_probability" and _has_scar_chances(display)
    return "Chance of scar, %" if is_chance else BULLSEYES[field]


def bullseye_caption(display: Display, field: str) -> str:
    """Returns what the numbers of the scar's bull's-eye are, since that depends on the method."""
    if field != "scar_probability":
        return ""
    if _has_scar_chances(display):
        return "The probability that each segment holds scar."
    if display.field(field) is None:
        return display.why_scar_not_assessed or "This result has no scar map."
    return "The share of each segment that is scar."


def _scar_detail(display: Display, found: SegmentSummary) -> str:
    if display.why_scar_not_assessed:
        return f": scar {NOT_ASSESSED}"
    if found.scar_probability is None:
        return ""
    share = percent(found.scar_fraction)
    return f": chance of scar {chance(found.scar_probability)}, expected share {share}"


def sectors(
    display: Display, field: str, colour_blind: bool = False, scale: Scale | None = None
) -> list[Sector]:
    """Returns the segments, coloured on this scale or else on that of the field's own map."""
    is_scar = field == "scar_probability"
    values = display.field(field) if is_scar else display.activation_ms
    if scale is None and values is not None:
        scale = scar_scale() if is_scar else activation_scale(values, colour_blind)
    drawn, has_chances = [], _has_scar_chances(display)
    for segment, (outline, centre) in segment_shapes().items():
        value, name = None, SECTOR_NAMES[segment]
        if display.summary is not None:
            found = display.summary.segments["rv" if segment == RV_SECTOR else str(segment)]
            value = found.activation_ms
            if is_scar:
                value = found.scar_probability if has_chances else found.scar_fraction
                name += _scar_detail(display, found)
        colour, text, text_colour = NO_VALUE, ABSENT, INK
        if value is not None and scale is not None:
            value *= 100 if is_scar else 1
            rgb = scale.colour(value)
            colour, text = to_hex(tuple(rgb)), number(value, 0)
            text_colour = INK if rgb @ [0.3, 0.59, 0.11] > 0.5 else "#ffffff"
        drawn.append(Sector(name, outline, centre, colour, text, text_colour))
    return drawn
