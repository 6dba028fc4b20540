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


class OffscreenRenderer:
    """Renders any number of scenes in one OpenGL window, so that shaders are compiled only once."""

    def __init__(self, plotter: pv.Plotter) -> None:
        self.plotter = plotter
        plotter.renderer.SetBackgroundAlpha(1)
        self._scenes: list[Scene] = []

    def add(self, panel: Panel, cut: Cut | None, line_px: float) -> Scene:
        self._scenes.append(make_scene(self.plotter, panel, cut, line_px))
        return self._scenes[-1]

    def render(
        self, scene: Scene, camera: Camera, size_px: tuple[int, int], fine: bool = True
    ) -> Array:
        """Returns one scene as rows × columns × RGBA. `fine` takes three times as long."""
        for other in self._scenes:
            for actor in other.actors:
                actor.SetVisibility(other is scene)
        window = self.plotter.render_window
        window.SetSize(*size_px)
        window.SetMultiSamples(SAMPLES if fine and max(size_px) < _FINE_ENOUGH_PX else 0)
        scene.look(camera, size_px[0] / size_px[1])
        window.Render()
        pixels = vtkUnsignedCharArray()
        window.GetRGBACharPixelData(0, 0, size_px[0] - 1, size_px[1] - 1, 1, pixels, 0)
        return vtk_to_numpy(pixels).reshape(size_px[1], size_px[0], 4)[::-1]

    def skip_unseen_faces(self, scene: Scene, cameras: list[Camera]) -> None:
        """Halves a scene's time by culling back faces, if it looks the same from these cameras.

        An open or inside-out mesh does not.
        """

        def cull(is_on: bool) -> None:
            for actor in scene.actors:
                actor.GetProperty().SetBackfaceCulling(is_on)

        def pictures(culled: bool) -> Array:
            cull(culled)
            return np.array([self.render(scene, each, _TRIAL_PX, False) for each in cameras], int)

        differs = np.abs(pictures(False) - pictures(True)).max(axis=3) > 8
        cull(bool(differs.mean(axis=(1, 2)).max() <= _UNNOTICED_SHARE))

    def clear(self) -> None:
        while self._scenes:
            self._scenes.pop().remove()


@contextmanager
def open_renderer() -> Iterator[OffscreenRenderer]:
    with offscreen_plotter((64, 64), "white") as plotter:
        yield OffscreenRenderer(plotter)
