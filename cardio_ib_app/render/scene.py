"""What every 3-D view has in common.

A scene draws surfaces and lines into any `pyvista.Plotter`. Its text (title, colour scale, keys
and marks) is data, which Qt and matplotlib set in their own type.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pyvista as pv
from matplotlib.colors import ListedColormap
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkStaticCellLocator

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.cameras import aim
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.palette import NO_VALUE
from cardio_ib_app.render.scales import Scale
from cardio_ib_app.render.surfaces import Shell

Symbol = Literal["line", "patch", "dot", "star", "ring", "name", "tag"]
"""A "name" is text centred on a place; a "tag" is text just below it."""

MATTE = {"ambient": 0.45, "diffuse": 0.56, "specular": 0.08, "specular_power": 25}
COVERED_BEYOND_MM = 16.0
"""A place under more than a wall's thickness of surface is out of sight."""


@dataclass(frozen=True)
class Key:
    symbol: Symbol
    colour: str
    text: str


@dataclass(frozen=True)
class Mark:
    """A key's symbol, or its text, at a place in the view."""

    key: Key
    across: float
    up: float
    """Both from 0 to 1, from the lower left corner."""
    hidden: bool


class Scene:
    subject: ClassVar[Literal["heart", "torso"]] = "heart"
    moves: ClassVar[bool] = False
    title: str

    def __init__(
        self, plotter: pv.BasePlotter, display: Display, shell: Shell, line_px: float
    ) -> None:
        self.plotter = plotter
        self.display = display
        self.shell = shell
        self.line_px = line_px
        self.scale: Scale | None = None
        self.keys: list[Key] = []
        self.absence: str | None = None
        """Why there is no map, as a sentence."""
        self._places: list[tuple[Key, Array]] = []
        self._actors: list[pv.Actor] = []
        self._sight = vtkStaticCellLocator()
        self._sight.SetDataSet(shell.mesh())

    @property
    def direction(self) -> Array:
        """The view to start from."""
        return self.display.heart_direction

    def show_time(self, time_ms: float) -> None:
        """Updates the arrays in place, and leaves rendering to the caller."""

    def look_from(self, direction: Array, aspect: float) -> None:
        head = self.display.case.anatomy.body_axes[2]
        aim(self.plotter.camera, self.shell, direction, head, aspect)

    def marks(self, aspect: float) -> list[Mark]:
        """Where the marked places are now. Text on the far side is left out."""
        camera = self.plotter.camera
        matrix = pv.array_from_vtkmatrix(camera.GetCompositeProjectionTransformMatrix(aspect, 0, 1))
        marks = []
        for key, place_mm in self._places:
            hidden = self._is_covered(place_mm, -np.array(camera.direction))
            if not (hidden and key.symbol in ("name", "tag")):
                across, up, _, divisor = matrix @ [*place_mm, 1]
                marks.append(Mark(key, (across / divisor + 1) / 2, (up / divisor + 1) / 2, hidden))
        return marks

    def remove(self) -> None:
        for actor in self._actors:
            self.plotter.remove_actor(actor, reset_camera=False, render=False)
        self._actors.clear()

    def _is_covered(self, place_mm: Array, towards_viewer: Array) -> bool:
        near_mm, far_mm = (place_mm + mm * towards_viewer for mm in (COVERED_BEYOND_MM, 2000))
        self._sight.BuildLocator()
        unused = reference(0.0), [0.0] * 3, [0.0] * 3, reference(0)
        return bool(self._sight.IntersectWithLine(near_mm, far_mm, 1e-6, *unused))

    def _draw(self, mesh: pv.PolyData, **style: Any) -> None:
        if mesh.n_cells == 0:
            return
        actor = self.plotter.add_mesh(
            mesh, show_scalar_bar=False, reset_camera=False, render=False, **(MATTE | style)
        )
        # Not `smooth_shading`, which would draw a copy and miss updates in place.
        actor.prop.interpolation = "gouraud"
        self._actors.append(actor)

    def _draw_map(self, mesh: pv.PolyData, scalars: str, scale: Scale) -> None:
        self.scale = scale
        colours = ListedColormap(scale.colours)
        style = {"n_colors": colours.N, "clim": scale.limits, "nan_color": NO_VALUE}
        self._draw(mesh, scalars=scalars, cmap=colours, **style)

    def _draw_lines(self, lines: pv.PolyData, colour: str, weight: float) -> None:
        if lines.n_cells == 0:
            return
        self._draw(lines, color=colour, line_width=weight * self.line_px, lighting=False)
        # Lifted a little, or the surface that they lie on would break them up.
        mapper = self._actors[-1].mapper
        mapper.SetResolveCoincidentTopologyToPolygonOffset()
        mapper.SetRelativeCoincidentTopologyLineOffsetParameters(0, -60)
