"""The views of a result, in the order in which they are laid out."""

from collections.abc import Callable

import pyvista as pv

from cardio_ib_app.render.display import Display
from cardio_ib_app.render.heart_scenes import ActivationScene, ScarScene, TmpScene
from cardio_ib_app.render.scene import Scene
from cardio_ib_app.render.torso_scene import BodyMapScene

SceneMaker = Callable[[pv.BasePlotter, Display, float], Scene]
"""Takes the plotter, what to show, and the width of a thin line in pixels."""

SCENES: dict[str, SceneMaker] = {
    "ecg": BodyMapScene,
    "tmp": TmpScene,
    "activation": ActivationScene,
    "scar": ScarScene,
}


def light(plotter: pv.BasePlotter) -> None:
    """Two white lights that follow the camera, so that a facing surface has its scale's colour."""
    plotter.remove_all_lights()
    plotter.add_light(pv.Light(light_type="headlight", intensity=0.6))
    plotter.add_light(pv.Light(position=(-0.6, 0.9, 1), light_type="camera light", intensity=0.5))
