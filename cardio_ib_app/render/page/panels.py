"""The 3-D views of an exported page, with their headings, captions and colour bars."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from matplotlib.colors import to_rgb

from cardio_ib_app.case.view import Camera
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.page import annotations
from cardio_ib_app.render.page.annotations import COMPASS_IN, SCALE_IN
from cardio_ib_app.render.page.arrangement import GUTTER_IN, Arrangement, Row
from cardio_ib_app.render.page.paper import (
    DOT,
    SMALL_PT,
    TEXT_PT,
    Box,
    Paper,
    line_in,
    wrapped,
)
from cardio_ib_app.render.scene.base import Scene
from cardio_ib_app.render.scene.cameras import as_vector, compass, opposite, turned, view_name
from cardio_ib_app.render.scene.offscreen import Studio
from cardio_ib_app.render.wording import number

_SNUG_MARGIN = 1.1
_WIDEST_VIEW = 1.35
"""In heights. A wider one would only render more background."""

Placer = Callable[[Box, Array], None]
"""Puts an image on the page."""


@dataclass(frozen=True, eq=False)
class Shot:
    scene: Scene
    camera: Camera
    box: Box
    """On whole pixels."""
    has_compass: bool

    @cached_property
    def snug(self) -> Camera:
        """Without the room that the subject needs to turn in, unless the user has framed it."""
        camera, scene, aspect = self.camera, self.scene, self.box.width / self.box.height
        if not np.allclose([camera.zoom - 1, *camera.pan_mm], 0, atol=0.01):
            return camera
        scene.look(camera, aspect)
        plane = np.array([np.cross(camera.up, camera.direction), camera.up])
        seen_mm = (scene.shell.points_mm - scene.framing.centre_mm) @ plane.T
        low_mm, high_mm = seen_mm.min(axis=0), seen_mm.max(axis=0)
        needed_mm = _SNUG_MARGIN * np.max((high_mm - low_mm) / [aspect, 1]) / 2
        zoom = scene.plotter.camera.parallel_scale / needed_mm
        return replace(camera, zoom=zoom, pan_mm=as_vector((low_mm + high_mm) / 2 @ plane))


class Panels:
    """Draws what stays at once, and each view when it is asked to."""

    def __init__(
        self, paper: Paper, box: Box, layout: Arrangement, composition: Composition, studio: Studio
    ) -> None:
        self._paper, self._layout, self._studio = paper, layout, studio
        self._composition = composition
        self._body_axes = composition.display.case.anatomy.body_axes
        self.shots: list[Shot] = []
        self._following_bars: list[tuple[Scene, Box]] = []
        top_in = box.top
        for row in layout.rows:
            self._draw_row(row, box.left, top_in)
            top_in += layout.row_in(row) + GUTTER_IN

    def draw_shot(
        self,
        shot: Shot,
        place: Placer,
        time_ms: float,
        turn_deg: float | None = None,
        fine: bool = True,
    ) -> None:
        paper, scene, box, layout = self._paper, shot.scene, shot.box, self._layout
        camera = (
            shot.snug if turn_deg is None else turned(shot.camera, self._body_axes[2], turn_deg)
        )
        is_framed = shot.snug is shot.camera
        size_px = round(box.width * paper.figure.dpi), round(box.height * paper.figure.dpi)
        self._studio.call(scene)
        if scene.moves:
            scene.show_time(time_ms)
        place(box, image := self._studio.photograph(camera, size_px, fine))
        annotations.draw_marks(paper, box, scene.marks(box.width / box.height))
        middle_in = box.left + box.width / 2
        if shot.has_compass:
            corner = (0, 1) if turn_deg is not None else self._freest_corner(image)
            # Only a view that the user has zoomed or moved can fill its corners.
            arms = compass(self._body_axes, camera)
            annotations.draw_compass(paper, box, corner, arms, backed=is_framed)
        # An angle stays on one line with its name.
        caption = re.sub(
            r" (?=\d)", "\N{NO-BREAK SPACE}", view_name(self._body_axes, camera.direction)
        )
        caption += f"{DOT}{number(time_ms, 0, 'ms')}" if scene.moves else ""
        most_lines = layout.caption_lines
        lines = wrapped(caption, layout.side_in, SMALL_PT, joint=DOT, most_lines=most_lines)
        self._centred(middle_in, box.bottom, lines, SMALL_PT)

    def rehearse(self, scene: Scene, turns: bool) -> None:
        """Before a scene is drawn many times."""
        cameras = [it.camera for it in self.shots if it.scene is scene]
        angles_deg = range(0, 360, 45) if turns else [0]
        self._studio.call(scene)
        self._studio.skip_unseen_faces(
            [turned(it, self._body_axes[2], deg) for it in cameras for deg in angles_deg]
        )

    def draw_following_bars(self) -> None:
        """Those of maps with a range for each frame, once their views have been drawn."""
        for scene, box in self._following_bars:
            if scene.scale is not None:
                annotations.draw_scale(self._paper, box, scene.scale)

    def _freest_corner(self, image: Array) -> tuple[int, int]:
        """Across and down, each 0 or 1."""
        side_px = round(2 * COMPASS_IN * self._paper.figure.dpi)
        ends = slice(side_px), slice(-side_px, None)
        background = 255 * np.array(to_rgb(self._paper.palette.background))

        def covered(corner: tuple[int, int]) -> float:
            patch = image[ends[corner[1]], ends[corner[0]], :3]
            return round(np.mean(np.abs(patch - background).max(axis=2) > 2), 1)

        return min(((0, 1), (1, 1), (0, 0), (1, 0)), key=covered)

    def _draw_row(self, row: Row, left_in: float, top_in: float) -> None:
        paper, layout = self._paper, self._layout
        views_in = layout.sides_down * layout.side_height_in
        views_top_in, pitch_in = top_in + row.heading_in, layout.cell_in + GUTTER_IN
        for run in row.runs:
            width_in = len(run.cells) * pitch_in - GUTTER_IN
            bar, first = Box(left_in, views_top_in + views_in, width_in, SCALE_IN), run.cells[0]
            if first.scene.scale is not None and not first.scene.absence:
                if first.per_frame:
                    self._following_bars.append((first.scene, bar))
                else:
                    annotations.draw_scale(paper, bar, first.scene.scale)
            for index, rows in enumerate(run.keys):
                keys_in = width_in if len(run.keys) == 1 else layout.cell_in
                place = Box(left_in + index * pitch_in, bar.bottom, keys_in, 0)
                annotations.draw_keys(paper, place, rows)
            for cell in run.cells:
                if not cell.is_gap:
                    paper.heading(left_in, top_in, cell.letter, row.titles[cell])
                    area = Box(left_in, views_top_in, layout.cell_in, views_in)
                    self._place_views(cell.scene, area)
                left_in += pitch_in

    def _place_views(self, scene: Scene, area: Box) -> None:
        layout, dpi = self._layout, self._paper.figure.dpi
        if scene.absence:
            lines = wrapped(scene.absence, 0.9 * area.width, TEXT_PT)
            top_in = area.top + max(area.height - len(lines) * line_in(TEXT_PT), 0) / 2
            self._centred(area.left + area.width / 2, top_in, lines, TEXT_PT)
            return
        camera = self._composition.camera(scene.subject)
        # The cameras are linked, so one compass serves all the views of a subject.
        is_first = all(shot.scene.subject != scene.subject for shot in self.shots)
        width_in = min(layout.side_in, _WIDEST_VIEW * layout.view_height_in)
        for side in range(layout.sides_across * layout.sides_down):
            down, across = divmod(side, layout.sides_across)
            left_in = area.left + (across + 0.5) * layout.side_in - width_in / 2
            exact = (
                left_in,
                area.top + down * layout.side_height_in,
                width_in,
                layout.view_height_in,
            )
            box = Box(*(max(round(dpi * length_in), 1) / dpi for length_in in exact))
            self.shots.append(Shot(scene, opposite(camera) if side else camera, box, is_first))

    def _centred(self, middle_in: float, top_in: float, lines: list[str], size_pt: float) -> None:
        muted = self._paper.palette.muted
        for index, line in enumerate(lines):
            down_in = top_in + (index + 0.5) * line_in(size_pt)
            self._paper.text(middle_in, down_in, line, ha="center", size=size_pt, color=muted)
