"""The measured ECG on the torso."""

import numpy as np
import pyvista as pv
from matplotlib.colors import to_rgb

from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.render.cameras import TORSO_VIEW_DEG, direction_from
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.palette import INK, NO_VALUE
from cardio_ib_app.render.scales import Scale, potential_scale
from cardio_ib_app.render.scene import Key, Scene
from cardio_ib_app.render.wording import counted

FADE_STEPS = 32


def _fading_texture(scale: Scale) -> pv.Texture:
    """The potential's bands across, and the fade to bare skin downwards."""
    support = np.linspace(1, 0, FADE_STEPS)[:, None, None]
    image = support * scale.colours + (1 - support) * to_rgb(NO_VALUE)
    texture = pv.Texture(np.round(255 * image).astype(np.uint8))
    texture.wrap = pv.Texture.WrapType.CLAMP_TO_EDGE
    return texture


def _beads(positions_mm: Array, radius_mm: float, facets: int) -> pv.PolyData:
    bead = pv.Sphere(radius=radius_mm, theta_resolution=facets, phi_resolution=facets)
    return pv.PolyData(positions_mm).glyph(geom=bead, scale=False, orient=False)


class BodyMapScene(Scene):
    subject = "torso"
    moves = True
    title = "Measured ECG map"

    def __init__(self, plotter: pv.BasePlotter, display: Display, line_px: float = 1.0) -> None:
        body = display.body
        super().__init__(plotter, display, (body or display.heart).shell, line_px)
        if body is None:
            self.absence = "No body map: the transfer matrix came without electrode positions."
            return
        self._electrodes_mv = body.from_leads @ display.case.beat.signals_mv
        self.scale = potential_scale(self._electrodes_mv)
        self._skin = body.shell.mesh()
        size_mm = self._skin.length
        if body.spread is None:
            self._beads = _beads(body.positions_mm, 0.015 * size_mm, facets=16)
            self._beads["potential_mv"] = np.zeros(self._beads.n_points)
            self._draw(self._skin, color=NO_VALUE)
            self._draw_map(self._beads, "potential_mv", self.scale)
            self.keys = [
                Key("name", INK, f"{counted(len(body.names), 'electrode')}: too few for a map")
            ]
            self._places = [
                (Key("tag", INK, name), position_mm)
                for name, position_mm in zip(body.names, body.positions_mm, strict=True)
            ]
        else:
            self._skin.active_texture_coordinates = np.column_stack(
                [np.zeros_like(body.support), body.support]
            ).astype(np.float32)
            self._draw(self._skin, texture=_fading_texture(self.scale), color="white")
            radius_mm = min(0.005 * size_mm, 0.1 * body.spacing_mm)
            self._draw(_beads(body.positions_mm, radius_mm, facets=6), color=INK, lighting=False)
            self.keys = [Key("dot", INK, counted(len(body.names), "electrode"))]
            if body.support.min() == 0:
                self.keys.append(Key("patch", NO_VALUE, "none near"))

    @property
    def direction(self) -> Array:
        return direction_from(self.display.case.anatomy.body_axes, *TORSO_VIEW_DEG)

    def show_time(self, time_ms: float) -> None:
        if self.display.body is None or self.scale is None:
            return
        beat, spread = self.display.case.beat, self.display.body.spread
        now_mv = resampled(self._electrodes_mv, beat.time_ms, np.array([time_ms]))[:, 0]
        if spread is None:
            self._beads["potential_mv"][:] = np.repeat(now_mv, self._beads.n_points // len(now_mv))
        else:
            # einsum, since BLAS would wake its threads beside a running job.
            skin_mv = np.einsum("pe,e->p", spread, now_mv.astype(np.float32))
            self._skin.active_texture_coordinates[:, 0] = self.scale.fraction(skin_mv)
