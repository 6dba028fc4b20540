"""Any map on the heart, whole or cut open."""

import numpy as np
import pyvista as pv
from vtkmodules.vtkFiltersCore import vtkFeatureEdges

from cardio_ib_app.analysis.maps import interpolated
from cardio_ib_app.case.view import Cut, Probe
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.display import SCAR_THRESHOLD, Display
from cardio_ib_app.render.maps.keys import Key, Mark
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.maps.probe import place_name
from cardio_ib_app.render.palette import INK, NO_VALUE, VEILED, VESSEL
from cardio_ib_app.render.scene.base import COVERED_BEYOND_MM, Pick, Scene
from cardio_ib_app.render.scene.cutting import cut_heart, cut_inside, cut_plane, cut_shell
from cardio_ib_app.render.scene.surfaces import (
    HeartSurface,
    Shell,
    joined_shells,
    landmark_shells,
    on_envelope,
    split_on_envelope,
    volume_shell,
)
from cardio_ib_app.render.wording import isoline_text, measure

_VEILED = Key("patch", VEILED, "90 %, hidden")
_VESSEL_OPACITY = 0.14
_VOLUME_OPACITY = 0.22
_IN_FRONT = -40_000
"""This offset in depth brings a surface before all of the heart."""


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
        self._draw_landmarks()
        if shown.values is None:
            self._draw(self._whole.shell.mesh(), NO_VALUE)
            return
        self._places += [(key, mm) for key, mm in shown.places if self._is_kept(mm)]
        if shown.class_colours is not None:
            self._draw_classes(shown.values, shown.class_colours)
            return
        self._heart, bare = self._split()
        self._mesh = self._heart.shell.mesh()
        self._mesh["values"] = np.zeros(self._mesh.n_points, np.float32)
        self._draw_map(self._mesh)
        if shown.isolines:
            self._isolines = self._draw_contours(self._mesh, INK, 1.0)
        if len(bare.faces):
            self._draw(bare.mesh(), NO_VALUE)
        outlines = [*shown.outlines, *((key, 1.0 * inside) for key, inside in shown.volumes)]
        drawn = {key for key, share in outlines if self._outline(share, key.colour)}
        veiled = [self._draw_volume(inside, key.colour) for key, inside in shown.volumes]
        self.show_time(-np.inf)
        unseen = {key for key, _ in outlines} - drawn
        self.keys = [key for key in self._legend(len(bare.faces) > 0) if key not in unseen]
        self.keys += [_VEILED] if any(veiled) else []

    def show_time(self, time_ms: float) -> None:
        if self._map.values is not None and self._map.scale is not None:
            self.show_values(self._map.values_at(time_ms))

    def show_values(self, values: Array) -> None:
        self._frame = values
        self._mesh["values"][:] = self._heart.sample(values)
        self._set_scale(self._map.scale_for(values))

    def show_probe(self, probe: Probe | None) -> None:
        point_mm = None if probe is None or probe.point_mm is None else np.array(probe.point_mm)
        self._probe_mm = point_mm if point_mm is not None and self._is_kept(point_mm) else None

    def marks(self, aspect: float) -> list[Mark]:
        """Returns the marks. A region's name is left out where another region covers it."""

        def is_apt(mark: Mark) -> bool:
            if mark.key.symbol != "name" or self._map.class_colours is None:
                return True
            pick = self.pick(mark.across, mark.up, aspect)
            return pick is not None and pick.text.startswith(mark.key.text)

        return list(filter(is_apt, super().marks(aspect)))

    def _draw_landmarks(self) -> None:
        """Draws the great vessels' roots, each named at its far end, where no map lies."""
        anatomy = self.display.case.anatomy
        for name, shell in landmark_shells(anatomy).items():
            self.framed_mm = np.vstack([self.framed_mm, shell.points_mm])
            if len((kept := self._kept(shell)).faces):
                self._draw_translucent(kept, VESSEL, _VESSEL_OPACITY)
            from_heart_mm = np.linalg.norm(shell.points_mm - self.shell.points_mm.mean(0), axis=1)
            end_mm = shell.points_mm[from_heart_mm >= np.quantile(from_heart_mm, 0.75)].mean(axis=0)
            if self._map.values is not None and self._is_kept(end_mm):
                self._places.append((Key("aside", VESSEL, name.split()[0].capitalize()), end_mm))

    def _draw_classes(self, classes: Array, colours: Array) -> None:
        mesh = self._whole.shell.mesh()
        rgb = colours[self._whole.sample_classes(classes).astype(int) - 1]
        mesh["colours"] = np.round(255 * rgb).astype(np.uint8)
        mesh.set_active_scalars("colours")
        self._draw(mesh).GetMapper().ScalarVisibilityOn()

    def _draw_volume(self, inside: Array, colour: str) -> bool:
        """Lets these nodes show through the surface, and returns whether the cut keeps any."""
        kept = self._kept(volume_shell(self.display.case.anatomy.grid, inside))
        if len(kept.faces):
            mapper = self._draw_translucent(kept, colour, _VOLUME_OPACITY).GetMapper()
            mapper.SetRelativeCoincidentTopologyPolygonOffsetParameters(0, _IN_FRONT)
        return len(kept.faces) > 0

    def _outline(self, share: Array, colour: str) -> bool:
        """Outlines the larger shares, and returns whether any reach the surface that is drawn."""
        mesh = self._whole.shell.mesh()
        mesh["share"] = shares = np.nan_to_num(self._whole.sample(share))
        self._draw_contours(mesh, colour, 2.0).SetValue(0, SCAR_THRESHOLD)
        return bool((shares >= SCAR_THRESHOLD).any())

    def _kept(self, shell: Shell) -> Shell:
        return (
            shell if self._cut is None else cut_shell(self.display.case.anatomy, shell, self._cut)
        )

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
            envelope = display.epicardial.envelope
            if (lacking := envelope.on_muscle & np.isnan(self._map.values_at(-np.inf))).any():
                levels = 0.4 - outside.from_nodes @ lacking.astype(np.float32)
                outside, blank = split_on_envelope(outside.shell, envelope, levels)
                bare = joined_shells([bare, blank])
            if cut is None:
                return outside, bare
            anatomy = display.case.anatomy
            parts = cut_shell(anatomy, bare, cut), *cut_inside(anatomy, self.shell, cut)
            kept = cut_shell(anatomy, outside.shell, cut)
            return on_envelope(kept, envelope), joined_shells(parts)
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
        return keys + shown.symbol_keys

    def _is_kept(self, place_mm: Array) -> bool:
        """Returns whether the cut keeps a place, or it is near enough to show on the section."""
        if self._cut is None:
            return True
        normal, reach_mm = cut_plane(self.display.case.anatomy, self._cut)
        return bool(place_mm @ normal < reach_mm + COVERED_BEYOND_MM / 4)

    def _describe(self, point_mm: Array) -> Pick:
        anatomy = self.display.case.anatomy
        text = place_name(anatomy, point_mm)
        if self.scale is not None:
            gaps_mm = np.linalg.norm(self._heart.shell.points_mm - point_mm, axis=1)
            value = np.nan
            if len(gaps_mm) and gaps_mm.min() < anatomy.grid.spacing_mm:
                value = interpolated(self._heart.from_nodes[[gaps_mm.argmin()]], self._frame)[0]
            text = (
                f"{self._map.blank if np.isnan(value) else measure(value, self.scale)}  ·  {text}"
            )
        return Pick(point_mm, None, text)
