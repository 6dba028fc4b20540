"""Scenes rendered to images, with or without a display."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyvista as pv

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.scene import Scene
from cardio_ib_app.render.scenes import light

SAMPLES = 4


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


def photograph(scene: Scene, direction: Array) -> Array:
    """Rows × columns × RGB. The opposite direction gives the same magnification."""
    width_px, height_px = scene.plotter.window_size
    scene.look_from(direction, width_px / height_px)
    scene.plotter.render()
    return np.array(scene.plotter.image)
