"""Any nodes × frames on the heart, at a time that can change."""

import numpy as np
import pyvista as pv

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.heart_scenes import HeartScene
from cardio_ib_app.render.scales import Scale


class SequenceScene(HeartScene):
    moves = True

    def __init__(
        self, plotter: pv.BasePlotter, display: Display, line_px: float, title: str, scale: Scale
    ) -> None:
        super().__init__(plotter, display, line_px)
        self.title = title
        self._mesh["values"] = np.zeros(self._mesh.n_points, np.float32)
        self._draw_map(self._mesh, "values", scale)

    def show_values(self, node_values: Array) -> None:
        self._mesh["values"][:] = self.display.heart.sample(node_values)
