"""Any map on the heart, whole or cut open."""

import numpy as np
import pyvista as pv
from vtkmodules.vtkFiltersCore import vtkFeatureEdges

from cardio_ib_app.analysis.maps import interpolated
from cardio_ib_app.anatomy.heart.segments import segment_at
from cardio_ib_app.case.view import Cut, Probe
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import SCAR_THRESHOLD, Display
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.palette import INK, NO_VALUE
from cardio_ib_app.render.scene.base import COVERED_BEYOND_MM, Pick, Scene
from cardio_ib_app.render.scene.cutting import cut_heart, cut_inside, cut_plane, cut_shell
from cardio_ib_app.render.scene.surfaces import HeartSurface, Shell, joined_shells, on_envelope
from cardio_ib_app.render.wording import isoline_text, measure


class HeartScene(Scene):
    def __init__(
        self, plotter: pv.BasePlotter, display: Display, shown: Map, cut: Cut | None, line_px: float
    ) -> None:
        super().__init__(plotter, display, display.heart.shell, line_px)
        self.title, self.moves, self.absence = shown.title, shown.moves, shown.absence
        self._map, self._cut, self._frame = shown, cut, np.empty(0)
        self._whole = display.heart if shown.moves else display.still_heart
        if cut is not None:
            self._whole = cut_heart(display.case.anatomy, self.shell, cut)
            self._solid = self._whole.shell
            self._outline_section(cut)
        if shown.values is None:
            self._draw(self._whole.shell.mesh(), NO_VALUE)
            return
        self._heart, bare = self._split()
        self._mesh = self._heart.shell.mesh()
        self._mesh["values"] = np.zeros(self._mesh.n_points, np.float32)
        self._draw_map(self._mesh)
        if shown.isolines:
            self._isolines = self._draw_contours(self._mesh, INK, 1.0)
        if len(bare.faces):
            self._draw(bare.mesh(), NO_VALUE)
        for key, share in shown.outlines:
            mesh = self._whole.shell.mesh()
            mesh["share"] = np.nan_to_num(self._whole.sample(share))
            self._draw_contours(mesh, key.colour, 2.0).SetValue(0, SCAR_THRESHOLD)
        self._places = [(key, mm) for key, mm in shown.places if self._is_kept(mm)]
        self.show_time(-np.inf)
        self.keys = self._legend(has_blanks=len(bare.faces) > 0)

    def show_time(self, time_ms: float) -> None:
        if self._map.values is not None:
            self.show_values(self._map.values_at(time_ms))

    def show_values(self, values: Array) -> None:
        self._frame = values
        self._mesh["values"][:] = self._heart.sample(values)
        self._set_scale(self._map.scale_for(values))

    def show_probe(self, probe: Probe | None) -> None:
        point_mm = None if probe is None or probe.point_mm is None else np.array(probe.point_mm)
        self._probe_mm = point_mm if point_mm is not None and self._is_kept(point_mm) else None

    def _outline_section(self, cut: Cut) -> None:
        """Draws the section's rim, which tells the wall from the endocardium behind it."""
        rim = vtkFeatureEdges()
        rim.ExtractAllEdgeTypesOff()
        rim.BoundaryEdgesOn()
        rim.SetInputData(cut_inside(self.display.case.anatomy, self.shell, cut)[-1].mesh())
        self._draw_lines(rim, INK, 1.0)

    def _split(self) -> tuple[HeartSurface, Shell]:
        """Returns the part that has values, and the rest, divided along a smooth edge."""
        display, cut, whole = self.display, self._cut, self._whole
        if self._map.on == "envelope":
            assert display.epicardium is not None
            assert display.epicardial is not None
            outside, bare = display.epicardium
            if cut is None:
                return outside, bare
            anatomy = display.case.anatomy
            parts = cut_shell(anatomy, bare, cut), *cut_inside(anatomy, self.shell, cut)
            kept = cut_shell(anatomy, outside.shell, cut)
            return on_envelope(kept, display.epicardial.envelope), joined_shells(parts)
        values = self._map.values_at(-np.inf)
        if cut is None:
            return display.split(whole, values)
        return whole.split(display.case.anatomy.grid, np.isfinite(values))

    def _legend(self, has_blanks: bool) -> list[Key]:
        shown, keys = self._map, []
        if shown.note:
            keys.append(Key("name", INK, shown.note))
        if shown.isolines and shown.scale is not None:
            keys.append(Key("line", INK, isoline_text(shown.scale, shown.per_frame)))
        if has_blanks:
            keys.append(Key("patch", NO_VALUE, shown.blank))
        marked = (key for key, _ in (*shown.outlines, *shown.places) if key.symbol != "name")
        return keys + list(dict.fromkeys(marked))

    def _is_kept(self, place_mm: Array) -> bool:
        """Returns whether the cut keeps a place, or it is near enough to show on the section."""
        if self._cut is None:
            return True
        normal, reach_mm = cut_plane(self.display.case.anatomy, self._cut)
        return bool(place_mm @ normal < reach_mm + COVERED_BEYOND_MM / 4)

    def _describe(self, point_mm: Array) -> Pick:
        anatomy = self.display.case.anatomy
        text = segment_at(anatomy, point_mm)
        if self.scale is not None:
            gaps_mm = np.linalg.norm(self._heart.shell.points_mm - point_mm, axis=1)
            value = np.nan
            if len(gaps_mm) and gaps_mm.min() < anatomy.grid.spacing_mm:
                value = interpolated(self._heart.from_nodes[[gaps_mm.argmin()]], self._frame)[0]
            text = (
                f"{self._map.blank if np.isnan(value) else measure(value, self.scale)}  ·  {text}"
            )
        return Pick(point_mm, None, text)
