"""Any map of the electrodes' values, on the torso."""

from dataclasses import replace

import numpy as np
import pyvista as pv
from matplotlib.colors import to_rgb

from cardio_ib_app.case.view import Probe
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.body_map import BodyMap, unused_electrodes_mm
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.maps.scales import Scale
from cardio_ib_app.render.palette import INK, NO_VALUE
from cardio_ib_app.render.scene.base import Pick, Scene
from cardio_ib_app.render.scene.cameras import TORSO_VIEW_DEG, direction_from
from cardio_ib_app.render.scene.surfaces import Shell, joined_shells
from cardio_ib_app.render.wording import isoline_text, measure
from cardio_ib_app.signals.lead_names import counted

FADE_STEPS = 32
_OFF = Key("cross", INK, "left out")
_REACH_SHARE = 0.05
"""A click picks an electrode within this share of the torso's size."""


def _fading_texture(scale: Scale) -> pv.Texture:
    """Returns a texture with the potential's bands across, fading to bare skin downwards."""
    support = np.linspace(1, 0, FADE_STEPS)[:, None, None]
    image = support * scale.colours + (1 - support) * to_rgb(NO_VALUE)
    texture = pv.Texture(np.round(255 * image).astype(np.uint8))
    texture.wrap = pv.Texture.WrapType.CLAMP_TO_EDGE
    return texture


def _beads(positions_mm: Array, radius_mm: float, subdivisions: int) -> Shell:
    bead = Shell.of(pv.Icosphere(radius_mm, nsub=subdivisions).compute_normals(cell_normals=False))
    return joined_shells([replace(bead, points_mm=bead.points_mm + mm) for mm in positions_mm])


class TorsoScene(Scene):
    subject = "torso"

    def __init__(
        self, plotter: pv.BasePlotter, display: Display, shown: Map, line_px: float
    ) -> None:
        body = display.body
        super().__init__(plotter, display, (body or display.heart).shell, line_px)
        self.title, self.moves, self.absence = shown.title, shown.moves, shown.absence
        self._map, self._frame = shown, np.empty(0)
        self._electrodes_mm: dict[str, Array] = {}
        self._size_mm = float(np.linalg.norm(np.ptp(self.shell.points_mm, axis=0)))
        if body is None:
            return
        self._skin = body.shell.mesh()
        if shown.scale is None:
            self._draw(self._skin, NO_VALUE)
            return
        off_mm = unused_electrodes_mm(display.case, body)
        self._electrodes_mm = dict(zip(body.names, body.positions_mm, strict=True)) | off_mm
        self.keys = [Key("name", INK, shown.note)] if shown.note else []
        if body.spread is None:
            self._colour_electrodes(body)
        else:
            self._colour_skin(body, shown.scale)
        self._places += [(_OFF, place_mm) for place_mm in off_mm.values()]
        self.keys += [_OFF] if off_mm else []
        self.show_time(-np.inf)

    @property
    def direction(self) -> Array:
        return direction_from(self.display.case.anatomy.body_axes, *TORSO_VIEW_DEG)

    def show_time(self, time_ms: float) -> None:
        body = self.display.body
        if body is None or self._map.values is None:
            return
        self._frame = now = self._map.values_at(time_ms)
        self._set_scale(scale := self._map.scale_for(now))
        if body.spread is None:
            self._beads["values"][:] = np.repeat(now, self._beads.n_points // len(now))
            return
        # einsum, since BLAS would wake its threads beside a running job.
        on_skin = np.einsum("pe,e->p", body.spread, now.astype(np.float32))
        self._skin.active_texture_coordinates[:, 0] = scale.fraction(on_skin)
        if self._isolines is not None:
            self._covered["values"][:] = on_skin

    def show_probe(self, probe: Probe | None) -> None:
        self._probe_mm = self._electrodes_mm.get((probe and probe.electrode) or "")

    def _colour_electrodes(self, body: BodyMap) -> None:
        beads = _beads(body.positions_mm, 0.015 * self._size_mm, subdivisions=2)
        self._solid = joined_shells([body.shell, beads])
        self._beads = beads.mesh()
        self._beads["values"] = np.zeros(self._beads.n_points)
        self._draw(self._skin, NO_VALUE)
        self._draw_map(self._beads)
        few = f"{counted(len(body.names), 'electrode')}: too few for a map"
        self.keys = self.keys or [Key("name", INK, few)]
        self._places = [(Key("tag", INK, name), mm) for name, mm in self._electrodes_mm.items()]

    def _colour_skin(self, body: BodyMap, scale: Scale) -> None:
        self._skin.active_texture_coordinates = np.column_stack(
            [np.zeros_like(body.support), body.support]
        ).astype(np.float32)
        self._draw(self._skin).SetTexture(_fading_texture(scale))
        radius_mm = min(0.005 * self._size_mm, 0.1 * body.spacing_mm)
        self._draw(_beads(body.positions_mm, radius_mm, subdivisions=0).mesh(), INK, lighting=False)
        self.keys = self.keys or [Key("dot", INK, counted(len(body.names), "electrode"))]
        if self._map.isolines:
            near = body.support[body.shell.faces].min(axis=1) > 0.5
            self._covered = replace(body.shell, faces=body.shell.faces[near]).mesh()
            self._covered["values"] = np.zeros(self._covered.n_points, np.float32)
            self._isolines = self._draw_contours(self._covered, INK, 0.8)
            self.keys.append(Key("line", INK, isoline_text(scale, self._map.per_frame)))
        if body.support.min() == 0:
            self.keys.append(Key("patch", NO_VALUE, "none near"))

    def _describe(self, point_mm: Array) -> Pick:
        body, scale = self.display.body, self.scale
        if body is None or scale is None:
            return Pick(point_mm, None, "")
        names = list(self._electrodes_mm)
        gaps_mm = np.linalg.norm(np.array([*self._electrodes_mm.values()]) - point_mm, axis=1)
        nearest = int(gaps_mm.argmin())
        if gaps_mm[nearest] < min(_REACH_SHARE * self._size_mm, body.spacing_mm / 2):
            is_on = nearest < len(body.names)
            value = measure(self._frame[nearest], scale) if is_on else _OFF.text
            return Pick(point_mm, names[nearest], f"{value}  ·  electrode {names[nearest]}")
        point = np.linalg.norm(body.shell.points_mm - point_mm, axis=1).argmin()
        if body.spread is None or body.support[point] == 0:
            return Pick(point_mm, None, "No electrode is near")
        value = measure(body.spread[point] @ self._frame, scale)
        return Pick(point_mm, None, f"{value}  ·  interpolated")
