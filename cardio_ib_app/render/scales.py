"""Colour scales: what a map's colours mean, for any toolkit to draw."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from cardio_ib_app.analysis.results import FIELDS
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.palette import TISSUE
from cardio_ib_app.simulation.aliev_panfilov import AMPLITUDE_MV

SMOOTH_STEPS = 256
ROUND_STEPS = [1, 2, 5, 10]


@dataclass(frozen=True, eq=False)
class Scale:
    unit: str
    limits: tuple[float, float]
    colours: Array
    """Equal bands from the lower limit to the upper, as RGB from 0 to 1."""
    ticks: tuple[tuple[float, str], ...]

    def fraction(self, values: Array | float) -> Array:
        low, high = self.limits
        return np.clip((values - low) / (high - low), 0, 1)

    def colour(self, value: float) -> Array:
        bands = len(self.colours)
        return self.colours[min(int(self.fraction(value) * bands), bands - 1)]

    @property
    def band_edges(self) -> Array:
        return np.linspace(*self.limits, len(self.colours) + 1)


def _ticks(values: Array | list[float]) -> tuple[tuple[float, str], ...]:
    return tuple((float(value), f"{value:zg}".replace("-", "−")) for value in values)


def _sampled(colour_map: str, count: int, start: float = 0.0) -> Array:
    return colormaps[colour_map](np.linspace(start, 1, count))[:, :3]


def potential_scale(signals_mv: Array) -> Scale:
    """Diverging about zero. The few leads nearest the heart saturate, or the rest would be pale."""
    peak_mv = max(np.percentile(np.abs(signals_mv).max(axis=1), 90), 1e-6)
    limit = float(MaxNLocator(1, steps=[1, 2, 3, 4, 5, 6, 8, 10]).tick_values(0, peak_mv)[-1])
    low, *middle, high = _ticks(np.linspace(-limit, limit, 5))
    ticks = ((low[0], f"≤{low[1]}"), *middle, (high[0], f"≥{high[1]}"))
    return Scale("mV", (-limit, limit), _sampled("RdBu_r", 25)[2:-2], ticks)


def tmp_scale() -> Scale:
    field = FIELDS["tmp_mv"]
    assert field.limits is not None
    # Resting muscle must stand out from a dark background, so the black end is left out.
    colours = _sampled(field.colour_map, SMOOTH_STEPS, start=0.18)
    return Scale(field.unit, field.limits, colours, _ticks(np.linspace(*field.limits, 5)))


def activation_scale(activation_ms: Array) -> Scale:
    """One band between each pair of isochrones, at a round interval."""
    field = FIELDS["activation_ms"]
    latest_ms = max(float(np.nanmax(activation_ms)), 10.0)
    edges = MaxNLocator(18, steps=ROUND_STEPS).tick_values(0, latest_ms)
    labelled = edges[:: int(np.ceil(len(edges) / 6))]
    colours = _sampled(field.colour_map, len(edges) - 1)
    return Scale(field.unit, (0.0, float(edges[-1])), colours, _ticks(list(labelled)))


def scar_scale() -> Scale:
    """Tissue, stained more deeply as scar grows more likely."""
    stain = _sampled(FIELDS["scar_probability"].colour_map, SMOOTH_STEPS, start=0.5)
    opacity = np.minimum(np.linspace(0, 1.6, SMOOTH_STEPS), 1)[:, None]
    colours = opacity * stain + (1 - opacity) * to_rgb(TISSUE)
    ticks = tuple((share / 100, str(share)) for share in range(0, 101, 25))
    return Scale("%", (0.0, 1.0), colours, ticks)


def difference_scale() -> Scale:
    """For the size of a difference between two TMPs."""
    colours = _sampled("viridis", SMOOTH_STEPS, start=0.1)
    return Scale("mV", (0.0, AMPLITUDE_MV), colours, _ticks(np.linspace(0, AMPLITUDE_MV, 5)))
