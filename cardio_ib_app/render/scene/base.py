"""What every 3-D view has in common.

A scene draws surfaces and lines into any `pyvista.Plotter`. Its text (title, colour scale, keys
and marks) is data, which Qt and matplotlib set in their own type.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyvista as pv
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import reference, vtkLookupTable
from vtkmodules.vtkCommonDataModel import vtkStaticCellLocator
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm
from vtkmodules.vtkFiltersCore import vtkContourFilter
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper

from cardio_ib_app.case.view import Camera, Probe
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.keys import Key, Mark
from cardio_ib_app.render.maps.map import Subject
from cardio_ib_app.render.maps.scales import Scale
from cardio_ib_app.render.palette import NO_VALUE, PROBE
from cardio_ib_app.render.scene.cameras import Framing, facing
from cardio_ib_app.render.scene.surfaces import Shell

MATTE = {"ambient": 0.45, "diffuse": 0.56, "specular": 0.08, "specular_power": 25}
COVERED_BEYOND_MM = 16.0
"""A place under more than a wall's thickness of surface is out of sight."""
_FAR_MM = 5000.0
_HALF_WORD_MM = 8.0


@dataclass(frozen=True, eq=False)
class Pick:
    point_mm: Array
    electrode: str | None
    text: str
    """This gives the place and its value in words."""


class Scene:
    subject: ClassVar[Subject] = "heart"
    moves = False
    title: str

    def __init__(
        self, plotter: pv.BasePlotter, display: Display, shell: Shell, line_px: float
    ) -> None:
        self.plotter = plotter
        self.display = display
        self.shell = shell
        self.framed_mm = shell.points_mm
        """The camera frames these points, which are the whole subject's and its landmarks'."""
        self.line_px = line_px
        self.scale: Scale | None = None
        self.keys: list[Key] = []
        self.absence: str | None = None
        """This sentence says why there is no map."""
        self._solid = shell
        """This is the surface that can hide a mark or be picked."""
        self._places: list[tuple[Key, Array]] = []
        self._probe_mm: Array | None = None
        self.actors: list[vtkActor] = []
        self._colours = vtkLookupTable(nan_color=pv.Color(NO_VALUE).float_rgba)
        self._isolines: vtkContourFilter | None = None

    @property
    def direction(self) -> Array:
        """The direction that the scene is first seen from."""
        return self.display.heart_direction

    @cached_property
    def framing(self) -> Framing:
        head = self.display.case.anatomy.body_axes[2]
        return Framing(self.framed_mm, head if self.subject == "torso" else None)

    def show_time(self, time_ms: float) -> None:
        """Updates the arrays in place, and leaves rendering to the caller."""

    def show_probe(self, probe: Probe | None) -> None:
        """Marks the probe, if it is on this subject."""

    def look(self, camera: Camera, aspect: float) -> None:
        self.framing.aim(self.plotter.camera, camera, aspect)

    def look_from(self, direction: Array, aspect: float) -> None:
        self.look(facing(self.display.case.anatomy.body_axes, direction), aspect)

    def marks(self, aspect: float) -> list[Mark]:
        """Returns the marks that are now in view. Only stars and rings show through a surface."""
        matrix, towards = self._projection(aspect), -np.array(self.plotter.camera.direction)
        probe = [] if self._probe_mm is None else [(Key("ring", PROBE, "probe"), self._probe_mm)]
        marks = []
        for key, place_mm in self._places + probe:
            if key.symbol == "aside" and self._is_over_subject(place_mm, towards):
                continue
            hidden = self._first_hit(place_mm + COVERED_BEYOND_MM * towards, towards) is not None
            if hidden and key.symbol in ("name", "tag", "cross"):
                continue
            *seen, _, divisor = matrix @ [*place_mm, 1]
            across, up = (np.array(seen) / divisor + 1) / 2
            if 0 <= across <= 1 and 0 <= up <= 1:
                is_faint = hidden and key.symbol != "aside"
                marks.append(Mark(key.hidden() if is_faint else key, across, up))
        return marks

    def pick(self, across: float, up: float, aspect: float) -> Pick | None:
        """Returns what lies at a place given in shares of the view, which no scaling upsets."""
        *near_mm, divisor = np.linalg.solve(
            self._projection(aspect), [2 * across - 1, 2 * up - 1, 0, 1]
        )
        hit_mm = self._first_hit(
            np.array(near_mm) / divisor, np.array(self.plotter.camera.direction)
        )
        return None if hit_mm is None else self._describe(hit_mm)

    def remove(self) -> None:
        for actor in self.actors:
            self.plotter.renderer.RemoveActor(actor)
        self.actors.clear()

    def _is_over_subject(self, place_mm: Array, towards: Array) -> bool:
        """Returns whether the middle or either end of a word at this place is over the subject."""
        across_mm = _HALF_WORD_MM * np.cross(self.plotter.camera.up, towards)
        starts_mm = place_mm - _FAR_MM / 2 * towards + np.outer([0, -1, 1], across_mm)
        return any(self._first_hit(start_mm, towards) is not None for start_mm in starts_mm)

    def _describe(self, point_mm: Array) -> Pick:
        return Pick(point_mm, None, "")

    def _projection(self, aspect: float) -> Array:
        matrix = self.plotter.camera.GetCompositeProjectionTransformMatrix(aspect, 0, 1)
        return pv.array_from_vtkmatrix(matrix)

    @cached_property
    def _locator(self) -> vtkStaticCellLocator:
        locator = vtkStaticCellLocator(data_set=self._solid.mesh())
        locator.BuildLocator()
        return locator

    def _first_hit(self, start_mm: Array, direction: Array) -> Array | None:
        if not len(self._solid.faces):
            return None
        hit_mm, end_mm = [0.0] * 3, start_mm + _FAR_MM * direction
        outputs = reference(0.0), hit_mm, [0.0] * 3, reference(0)
        is_hit = self._locator.IntersectWithLine(start_mm, end_mm, 1e-6, *outputs)
        return np.array(hit_mm) if is_hit else None

    def _draw(self, mesh: pv.PolyData | None, colour: str = "white", **style: Any) -> vtkActor:
        """Adds an actor with these properties, twenty times as fast as pyvista's `add_mesh`."""
        mapper = vtkPolyDataMapper(scalar_visibility=False)
        mapper.SetInputData(mesh)
        actor = vtkActor(mapper=mapper)
        actor.GetProperty().SetColor(pv.Color(colour).float_rgb)
        for name, value in (MATTE | style).items():
            setattr(actor.GetProperty(), name, value)
        self.plotter.renderer.AddActor(actor)
        self.actors.append(actor)
        return actor

    def _draw_translucent(self, shell: Shell, colour: str, opacity: float) -> vtkActor:
        # Order-independent blending is slow without a GPU, and one colour does not need it.
        self.plotter.renderer.UseOITOff()
        return self._draw(shell.mesh(), colour, opacity=opacity)

    def _draw_map(self, mesh: pv.PolyData) -> None:
        """Draws a mesh coloured by its scalars, on the scale that `_set_scale` gives."""
        mapper = self._draw(mesh).GetMapper()
        mapper.SetLookupTable(self._colours)
        mapper.ScalarVisibilityOn()
        mapper.UseLookupTableScalarRangeOn()
        mapper.InterpolateScalarsBeforeMappingOn()

    def _draw_contours(self, mesh: pv.PolyData, colour: str, weight: float) -> vtkContourFilter:
        """Draws contours of the mesh's scalars, at the levels that the filter is then given."""
        contours = vtkContourFilter(compute_normals=False, compute_scalars=False)
        contours.SetInputData(mesh)
        self._draw_lines(contours, colour, weight)
        return contours

    def _draw_lines(self, source: vtkAlgorithm, colour: str, weight: float) -> None:
        actor = self._draw(None, colour, line_width=weight * self.line_px, lighting=False)
        mapper = actor.GetMapper()
        mapper.SetInputConnection(source.GetOutputPort())
        # Lifted a little, or the surface that they lie on would break them up.
        mapper.SetResolveCoincidentTopologyToPolygonOffset()
        mapper.SetRelativeCoincidentTopologyLineOffsetParameters(0, -60)

    def _set_scale(self, scale: Scale) -> None:
        if scale is self.scale:
            return
        self.scale = scale
        rgba = np.column_stack([scale.colours, np.ones(len(scale.colours))])
        self._colours.SetTable(numpy_to_vtk(np.round(255 * rgba).astype(np.uint8), deep=True))
        self._colours.SetTableRange(scale.limits)
        if self._isolines is not None:
            self._isolines.SetNumberOfContours(len(scale.levels))
            for index, level in enumerate(scale.levels):
                self._isolines.SetValue(index, level)
