"""Example reconstructions beside their truth."""

import textwrap

import numpy as np
import pyvista as pv
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from cardio_ib_app.analysis.maps import origin_mm
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.maps.scales import Scale, activation_scale
from cardio_ib_app.render.palette import NO_VALUE, PAPER
from cardio_ib_app.render.scene.base import MATTE
from cardio_ib_app.render.scene.cameras import Framing, best_view_direction, facing
from cardio_ib_app.render.scene.offscreen import offscreen_plotter
from cardio_ib_app.render.scene.surfaces import HeartSurface, heart_surface
from cardio_ib_app.studies.runner.catalogue import method_label
from cardio_ib_app.studies.runner.protocol import level_label

_VIEW_PX = (260, 260)
_VIEW_IN = 1.1


def draw_gallery(
    anatomy: Anatomy, examples: dict[str, dict[str, dict[str, list[float]]]]
) -> Figure:
    """Draws the true and the found activation maps. `examples` holds them by method and level."""
    first = next(iter(examples.values()))
    true_ms = {level: np.array(maps["true_activation_ms"]) for level, maps in first.items()}
    columns = {"Truth": true_ms} | {
        method_label(method): {level: np.array(maps[level]["activation_ms"]) for level in maps}
        for method, maps in examples.items()
    }
    heart, scale = heart_surface(anatomy), activation_scale(np.concatenate(list(true_ms.values())))
    size_in = _VIEW_IN * len(columns) + 1.4, _VIEW_IN * len(true_ms) + 0.5
    figure, framing = Figure(size_in, layout="constrained"), Framing(heart.shell.points_mm)
    panels = figure.subplots(len(true_ms), len(columns), squeeze=False)
    with offscreen_plotter(_VIEW_PX, PAPER.background) as plotter:
        for row, (level, times_ms) in zip(panels, true_ms.items(), strict=True):
            origin = origin_mm(anatomy.grid, times_ms)
            direction = best_view_direction(anatomy, origin, np.isnan(times_ms))
            framing.aim(plotter.camera, facing(anatomy.body_axes, direction), 1)
            for axes, maps in zip(row, columns.values(), strict=True):
                axes.imshow(_render_map(plotter, heart, maps[level], scale))
                axes.set(xticks=[], yticks=[], frame_on=False)
            row[0].set_ylabel(level_label(level).replace(", ", ",\n"))
    for axes, title in zip(panels[0], columns, strict=True):
        axes.set_title(textwrap.fill(title, 15), size="medium")
    colours = ScalarMappable(Normalize(*scale.limits), ListedColormap(scale.colours))
    figure.colorbar(colours, ax=panels, shrink=0.6, pad=0.01, label="Activation time, ms")
    return figure


def _render_map(plotter: pv.Plotter, heart: HeartSurface, times_ms: Array, scale: Scale) -> Array:
    mesh = heart.shell.mesh()
    mesh["ms"] = np.nan_to_num(heart.sample(times_ms))
    mesh["silent"] = heart.sample(np.isnan(times_ms).astype(float))
    active, silent = mesh.clip_scalar(scalars="silent", value=0.5, both=True)
    colours = ListedColormap(scale.colours)
    by_time = {"scalars": "ms", "cmap": colours, "n_colors": colours.N, "clim": scale.limits}
    plotter.clear_actors()
    for part, style in ((active, by_time), (silent, {"color": NO_VALUE})):
        if part.n_cells:
            actor = plotter.add_mesh(
                part, show_scalar_bar=False, reset_camera=False, **MATTE, **style
            )
            actor.prop.interpolation = "gouraud"
    plotter.render()
    return np.array(plotter.image)
