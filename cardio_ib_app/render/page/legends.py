"""The colour bar and the legend beneath the maps of an exported page."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from cardio_ib_app.render.maps.keys import HIDDEN_OPACITY, Key
from cardio_ib_app.render.maps.scales import Scale
from cardio_ib_app.render.page.typography import (
    DOT,
    SMALL_PT,
    label_step,
    line_in,
    text_width_in,
    wrapped,
)
from cardio_ib_app.render.palette import INK, Palette

_BAR_IN, _LONGEST_BAR_IN, _ABOVE_BAR_IN, _TICKS_IN = 0.07, 2.4, 0.04, 0.185
# These two follow from the legend's settings in `page_style`.
_SYMBOL_IN, _BETWEEN_KEYS_IN = 1.6 * SMALL_PT / 72, 1.2 * SMALL_PT / 72


def symbol_style(key: Key, palette: Palette) -> dict[str, Any]:
    """Returns the properties of the `Line2D` that draws a key's symbol."""
    edge = palette.muted if key.symbol in ("line", "dot") else INK
    halo = [] if key.is_hidden else [withStroke(linewidth=1.7, foreground=edge)]
    is_faint = math.dist(to_rgb(key.colour), to_rgb(palette.background)) < 0.5
    styles: dict[str, dict[str, Any]] = {
        "line": {"ls": "-", "lw": 0.9, "path_effects": halo if is_faint else []},
        "patch": {"marker": "s", "ms": 6, "mew": 0},
        "dot": {"marker": "o", "ms": 3.2, "mec": edge},
        "star": {"marker": "*", "ms": 8, "mec": edge},
        "cross": {"marker": "x", "ms": 3.5, "mew": 0.8},
        "ring": {"marker": "o", "ms": 7, "mfc": "none", "mew": 1.0, "path_effects": halo},
    }
    alpha = HIDDEN_OPACITY if key.is_hidden else None
    return {"ls": "none", "mew": 0.5, "color": key.colour, "alpha": alpha} | styles[key.symbol]


class MapLegend:
    """A colour bar, and beneath it the remarks and symbols of the maps that share it."""

    def __init__(self, scale: Scale, keys: Sequence[Key], width_in: float) -> None:
        self._scale, self._width_in = scale, width_in
        # The room at the ends suits any label, so that a range for each frame fits too.
        end_in = min(0.16, 0.14 * width_in)
        unit_in = text_width_in(scale.unit, SMALL_PT) + 0.04
        self._bar_in = float(
            np.clip(width_in - end_in - max(end_in, unit_in), 0.1, _LONGEST_BAR_IN)
        )
        self._left_in = min((width_in - self._bar_in) / 2, width_in - self._bar_in - unit_in)

        remarks = DOT.join(key.text for key in keys if key.symbol == "name")
        self._remarks = wrapped(remarks, width_in, SMALL_PT, joint=DOT)
        self._keys = [key for key in keys if key.symbol != "name"]
        self._labels = [wrapped(key.text, width_in - _SYMBOL_IN, SMALL_PT) for key in self._keys]
        self._columns, key_lines = self._fit_columns()
        text_in = (len(self._remarks) + key_lines) * line_in(SMALL_PT)
        self.height_in = _ABOVE_BAR_IN + _BAR_IN + _TICKS_IN + text_in

    def _fit_columns(self) -> tuple[int, int]:
        """Returns the legend's number of columns, and the number of lines in the longest."""
        count = len(self._labels)
        for rows in range(1, count + 1):
            parts = np.array_split(range(count), math.ceil(count / rows))
            columns = [[line for index in part for line in self._labels[index]] for part in parts]
            text_in = sum(max(text_width_in(line, SMALL_PT) for line in lines) for lines in columns)
            symbols_in = len(columns) * (_SYMBOL_IN + _BETWEEN_KEYS_IN) - _BETWEEN_KEYS_IN
            if text_in + symbols_in <= self._width_in or rows == count:
                return len(columns), max(map(len, columns))
        return 1, 0

    def draw(self, area: SubFigure, maps: list[Axes], maps_in: float, palette: Palette) -> None:
        """Draws it beneath these axes, which together are `maps_in` tall."""
        self._bar = area.colorbar(
            # The bar runs from 0 to 1, so that another range needs only other ticks.
            ScalarMappable(Normalize(0, 1), ListedColormap(self._scale.colours)),
            ax=maps,
            location="bottom",
            use_gridspec=False,
            fraction=0.3,
            pad=_ABOVE_BAR_IN / maps_in,
            shrink=self._bar_in / self._width_in,
            aspect=self._bar_in / _BAR_IN,
            anchor=(self._left_in / (self._width_in - self._bar_in), 1),
            ticks=[],
        )
        # The bands stay vectors, and their edges hide the seams that viewers would show.
        assert self._bar.solids is not None
        self._bar.solids.set(rasterized=False, edgecolor="face", linewidth=0.3)
        self.set_range(self._scale)
        axes = self._bar.ax
        axes.annotate(
            self._scale.unit,
            (1, 0.5),
            (3, 0),
            "axes fraction",
            "offset points",
            va="center_baseline",
        ).set_fontsize(SMALL_PT)
        axes.legend(
            [Line2D([], [], **symbol_style(key, palette)) for key in self._keys],
            ["\n".join(lines) for lines in self._labels],
            title="\n".join(self._remarks),
            ncols=self._columns,
            markerscale=0.72,
            loc="upper center",
            bbox_to_anchor=((self._width_in / 2 - self._left_in) / self._bar_in, 0),
            borderaxespad=72 * _TICKS_IN / SMALL_PT,
        ).get_title().set_multialignment("center")

    def set_range(self, scale: Scale) -> Axis:
        """Labels the bar with this scale's ticks, and returns the axis that holds them."""
        places = [float(scale.fraction(value)) for value, _ in scale.ticks]
        labels = [label for _, label in scale.ticks]
        step = label_step([place * self._bar_in for place in places], labels)
        labels = ["" if index % step else label for index, label in enumerate(labels)]
        self._bar.set_ticks(places, labels=labels)
        return self._bar.ax.xaxis
