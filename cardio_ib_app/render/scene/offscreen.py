"""Scenes rendered to images, with or without a display."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyvista as pv
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray

from cardio_ib_app.case.view import Camera, Cut
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.composition import Panel
from cardio_ib_app.render.scene.base import Scene
from cardio_ib_app.render.scene.factory import light, make_scene

SAMPLES = 4
_TRIAL_PX = (128, 128)
_UNNOTICED_SHARE = 0.001
_FINE_ENOUGH_PX = 2500
"""A larger view has no visible steps, and multisampling it would take gigabytes."""


@contextmanager
def offscreen_plotter(size_px: tuple[int, int], background: str) -> Iterator[pv.Plotter]:
    # VTK tries X, EGL and OSMesa in turn, and complains of each that is not there.
    with pv.vtk_verbosity("off"):
        plotter = pv.Plotter(off_screen=True, window_size=list(size_px))
        plotter.render_window.SetMultiSamples(SAMPLES)
        plotter.set_background(background)
        light(plotter)
        plotter.show(auto_close=False)
    try:
        yield plotter
    finally:
        plotter.close()


class Studio:
    """Any number of scenes in one OpenGL window, whose shaders are then compiled only once."""

    def __init__(self, plotter: pv.Plotter) -> None:
        self.plotter = plotter
        plotter.renderer.SetBackgroundAlpha(1)
        self._waiting: dict[Scene, list[pv.Actor]] = {}
        self._on_stage: Scene | None = None

    def add(self, panel: Panel, cut: Cut | None, line_px: float) -> Scene:
        self._empty_stage()
        self._on_stage = make_scene(self.plotter, panel, cut, line_px)
        return self._on_stage

    def call(self, scene: Scene) -> None:
        """Makes it the only visible one."""
        self._empty_stage()
        for actor in self._waiting.pop(scene):
            actor.SetVisibility(True)
        self._on_stage = scene

    def photograph(self, camera: Camera, size_px: tuple[int, int], fine: bool = True) -> Array:
        """The scene that was called, as rows × columns × RGBA. `fine` takes three times as long."""
        assert self._on_stage is not None
        window = self.plotter.render_window
        window.SetSize(*size_px)
        window.SetMultiSamples(SAMPLES if fine and max(size_px) < _FINE_ENOUGH_PX else 0)
        self._on_stage.look(camera, size_px[0] / size_px[1])
        window.Render()
        pixels = vtkUnsignedCharArray()
        window.GetRGBACharPixelData(0, 0, size_px[0] - 1, size_px[1] - 1, 1, pixels, 0)
        return vtk_to_numpy(pixels).reshape(size_px[1], size_px[0], 4)[::-1]

    def skip_unseen_faces(self, cameras: list[Camera]) -> None:
        """Halves the time that the called scene takes, if it looks the same from these cameras.

        An open or inside-out mesh does not.
        """
        surfaces = [
            actor.GetProperty()
            for actor in self.plotter.renderer.GetActors()
            if actor.GetVisibility() and actor.GetMapper().GetInput().GetNumberOfPolys()
        ]

        def pictures(culled: bool) -> Array:
            for surface in surfaces:
                surface.SetBackfaceCulling(culled)
            return np.array([self.photograph(it, _TRIAL_PX, fine=False) for it in cameras], int)

        differs = np.abs(pictures(False) - pictures(True)).max(axis=3) > 8
        if differs.mean(axis=(1, 2)).max() > _UNNOTICED_SHARE:
            for surface in surfaces:
                surface.SetBackfaceCulling(False)

    def clear(self) -> None:
        self._empty_stage()
        while self._waiting:
            self._waiting.popitem()[0].remove()

    def _empty_stage(self) -> None:
        if self._on_stage is not None:
            shown = [it for it in self.plotter.renderer.GetViewProps() if it.GetVisibility()]
            for actor in shown:
                actor.SetVisibility(False)
            self._waiting[self._on_stage], self._on_stage = shown, None


@contextmanager
def open_studio() -> Iterator[Studio]:
    with offscreen_plotter((64, 64), "white") as plotter:
        yield Studio(plotter)
