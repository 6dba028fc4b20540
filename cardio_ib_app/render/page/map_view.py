"""One 3-D view on an exported page, with its marks, compass and caption."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.transforms import Bbox

from cardio_ib_app.case.view import Camera
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.composition import Viewpoint
from cardio_ib_app.render.maps.keys import Mark
from cardio_ib_app.render.page.legends import symbol_style
from cardio_ib_app.render.page.typography import (
    DOT,
    SMALL_PT,
    TINY_PT,
    printable,
    text_width_in,
    wrapped,
)
from cardio_ib_app.render.palette import INK, Palette
from cardio_ib_app.render.scene.base import Scene
from cardio_ib_app.render.scene.cameras import as_vector, compass, turned, view_name
from cardio_ib_app.render.scene.offscreen import OffscreenRenderer
from cardio_ib_app.render.wording import number

_TIGHT_MARGIN = 1.1
_WIDEST_ASPECT = 1.35
"""A wider image would only hold more background."""
_TURN_STEP_DEG = 5
_COMPASS_RADIUS_IN = 0.17
_LABEL_BOX = {"boxstyle": "round,pad=0.15", "facecolor": INK, "edgecolor": "none", "alpha": 0.7}
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center_baseline"}
_LABEL: dict[str, Any] = {"color": "white", "bbox": _LABEL_BOX, **_CENTRED}


@dataclass(eq=False)
class MapView:
    """Its axes count inches from the lower left corner of its image, once they are laid out."""

    axes: Axes
    scene: Scene
    viewpoint: Viewpoint
    palette: Palette
    has_compass: bool
    caption_lines: int
    _marks: list[Artist] = field(default_factory=list)
    _marked_for: Camera | None = None

    def __post_init__(self) -> None:
        self._anatomy = self.scene.display.case.anatomy
        # Blank lines keep the caption's room in the layout.
        blank = "\n".join(" " * self.caption_lines)
        self._caption = self.axes.annotate(
            blank, (0.5, 0), (0, -1), "axes fraction", "offset points"
        )
        self._caption.set(ha="center", va="top", size=SMALL_PT, color=self.palette.muted)

    @property
    def overlay(self) -> list[Artist]:
        """The artists that go on top of the latest image."""
        return [*self._marks, self._caption]

    def place_image(self) -> None:
        """Centres the image in the axes, on whole pixels. Call it once the page is laid out."""
        room, dpi = self.axes.bbox, self.axes.figure.dpi
        width_px, height_px = min(room.width, _WIDEST_ASPECT * room.height), room.height
        self.corner_px = round(room.x0 + (room.width - width_px) / 2), round(room.y0)
        self.size_px = max(int(width_px), 1), max(int(height_px), 1)
        self.box_in = Bbox.from_bounds(0, 0, self.size_px[0] / dpi, self.size_px[1] / dpi)
        limits_in = (room.get_points() - self.corner_px) / dpi
        self.axes.set(xlim=limits_in[:, 0], ylim=limits_in[:, 1])

    def render(
        self,
        renderer: OffscreenRenderer,
        time_ms: float,
        turn_deg: float | None = None,
        fine: bool = True,
    ) -> Array:
        """Returns the image at this time, and brings `overlay` up to date with it."""
        scene, is_turning = self.scene, turn_deg is not None
        camera = self._still_camera if turn_deg is None else self.turned_camera(turn_deg)
        if scene.moves:
            scene.show_time(time_ms)
        image = renderer.render(scene, camera, self.size_px, fine)
        if camera is not self._marked_for:
            for artist in self._marks:
                artist.remove()
            marks = scene.marks(self.box_in.width / self.box_in.height)
            self._marks, taken = [], list[Bbox]()
            if self.has_compass:
                self._marks += self._draw_compass(camera, None if is_turning else image, taken)
            self._marks += draw_marks(self.axes, self.box_in, marks, self.palette, taken)
            self._marked_for = camera
        # An angle stays on one line with its name.
        name = re.sub(r" (?=\d)", "\N{NO-BREAK SPACE}", view_name(self._anatomy, camera.direction))
        moment = number(time_ms, 0, "ms") if scene.moves else ""
        caption = DOT.join(filter(None, [self.viewpoint.purpose, name, moment]))
        width_in = self.axes.viewLim.width
        lines = wrapped(caption, width_in, SMALL_PT, joint=DOT, most_lines=self.caption_lines)
        self._caption.set_text("\n".join(lines))
        return image

    def turned_camera(self, turn_deg: float) -> Camera:
        return turned(self.viewpoint.camera, self._anatomy.body_axes[2], turn_deg)

    @cached_property
    def _still_camera(self) -> Camera:
        """The camera without the room that the subject needs to turn, unless the user framed it."""
        camera, scene = self.viewpoint.camera, self.scene
        aspect = self.box_in.width / self.box_in.height
        if not np.allclose([camera.zoom - 1, *camera.pan_mm], 0, atol=0.01):
            return camera
        scene.look(camera, aspect)
        plane = np.array([np.cross(camera.up, camera.direction), camera.up])
        seen_mm = (scene.framed_mm - scene.framing.centre_mm) @ plane.T
        low_mm, high_mm = seen_mm.min(axis=0), seen_mm.max(axis=0)
        needed_mm = _TIGHT_MARGIN * np.max((high_mm - low_mm) / [aspect, 1]) / 2
        zoom = scene.plotter.camera.parallel_scale / needed_mm
        return replace(camera, zoom=zoom, pan_mm=as_vector((low_mm + high_mm) / 2 @ plane))

    def _draw_compass(
        self, camera: Camera, image: Array | None, taken: list[Bbox]
    ) -> Iterator[Artist]:
        """Draws the body's axes in the image's freest corner, but none that faces the viewer."""
        axes, palette, radius_in = self.axes, self.palette, _COMPASS_RADIUS_IN
        corner = (0, 0) if image is None else self._freest_corner(image)
        centre_in = np.where(corner, np.subtract(self.box_in.size, radius_in), radius_in)
        # Only a view that the user has zoomed or moved can fill its corners.
        if self._still_camera is self.viewpoint.camera:
            disc = Circle(tuple(centre_in), radius_in, color=palette.background, alpha=0.8, lw=0)
            yield axes.add_artist(disc)
        arrows = sorted(compass(self._anatomy.body_axes, camera), key=lambda arrow: abs(arrow[3]))
        for letter, across, up, _ in arrows:
            if (length := np.hypot(across, up)) < 0.3:
                continue
            tip_in = centre_in + 0.48 * radius_in * np.array([across, up])
            x_in, y_in = tip_in + 0.05 * np.array([across, up]) / length
            if not (place := _around(x_in, y_in, 0.06, 0.065)).count_overlaps(taken):
                taken.append(place)
                arm = Line2D(*zip(centre_in, tip_in, strict=True), color=palette.muted, lw=0.6)
                yield axes.add_artist(arm)
                yield axes.text(x_in, y_in, letter, size=TINY_PT, **_CENTRED)

    def _freest_corner(self, image: Array) -> tuple[int, int]:
        """Returns the corner with the most background, as across and up, each 0 or 1."""
        side_px = round(2 * _COMPASS_RADIUS_IN * self.axes.figure.dpi)
        ends = slice(side_px), slice(-side_px, None)
        background = 255 * np.array(to_rgb(self.palette.background))

        def covered(corner: tuple[int, int]) -> float:
            patch = image[ends[1 - corner[1]], ends[corner[0]], :3]
            return round(np.mean(np.abs(patch - background).max(axis=2) > 2), 1)

        return min(((0, 0), (1, 0), (0, 1), (1, 1)), key=covered)


def marks_seen(scene: Scene, camera: Camera, turn_deg: float) -> list[Mark]:
    """Returns the marks that a view will show, all along any turn, before its size is known."""
    head, marks = scene.display.case.anatomy.body_axes[2], []
    for angle_deg in np.linspace(0, turn_deg, 1 + int(abs(turn_deg) // _TURN_STEP_DEG)):
        scene.look(turned(camera, head, angle_deg), _WIDEST_ASPECT)
        marks += scene.marks(_WIDEST_ASPECT)
    return marks


def draw_marks(
    axes: Axes, box_in: Bbox, marks: Iterable[Mark], palette: Palette, taken: list[Bbox]
) -> Iterator[Artist]:
    """Draws the marks that are in sight, but no text that would cross other text or the edge.

    `taken` holds the boxes of the text so far, and gains those that are drawn.
    """
    for mark in marks:
        key, x_in, y_in = mark.key, mark.across * box_in.width, mark.up * box_in.height
        if key.symbol not in ("name", "tag", "aside"):
            if box_in.padded(-0.025).contains(x_in, y_in):
                yield axes.add_artist(Line2D([x_in], [y_in], **symbol_style(key, palette)))
            continue
        size_pt, rows_in, style = SMALL_PT, [y_in], _LABEL
        if key.symbol == "aside":
            backing = _LABEL_BOX | {"facecolor": palette.background}
            size_pt, style = TINY_PT, {"color": palette.muted, "bbox": backing, **_CENTRED}
        if key.symbol == "tag":
            # It goes above its electrode if beneath it would touch another tag or the caption.
            size_pt, rows_in = TINY_PT, [y_in - 0.1, y_in + 0.1] if y_in > 0.16 else [y_in + 0.1]
        for row_in in rows_in:
            place = _around(x_in, row_in, text_width_in(key.text, size_pt) + 0.01, size_pt / 75)
            if box_in.count_contains(place.corners()) == 4 and not place.count_overlaps(taken):
                taken.append(place)
                yield axes.text(x_in, row_in, printable(key.text), size=size_pt, **style)
                break


def _around(x: float, y: float, width: float, height: float) -> Bbox:
    return Bbox.from_bounds(x - width / 2, y - height / 2, width, height)
