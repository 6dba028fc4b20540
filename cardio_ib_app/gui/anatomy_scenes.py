"""An anatomy while it is being corrected: in its torso, and alone with its segments."""

from dataclasses import dataclass, replace

import numpy as np
import pyvista as pv
from matplotlib.colors import to_rgb

from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.anatomy.model import RV_SEGMENT, Anatomy, Surface
from cardio_ib_app.anatomy.placement import preview_placement
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui import style
from cardio_ib_app.render.cameras import TORSO_VIEW_DEG, direction_from
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.keys import Key
from cardio_ib_app.render.palette import INK, NO_VALUE
from cardio_ib_app.render.scene import Scene
from cardio_ib_app.render.surfaces import TORSO_FACES, Shell, heart_surface, smooth_shell
from cardio_ib_app.signals.lead_names import CHEST_LEADS

# A hue for each wall, darker towards the apex.
_WALLS = ("#f0766b", "#f2b04e", "#d9d960", "#62c98d", "#5fb2ff", "#bb8ff0")
_APICAL_WALLS = ("#f0766b", "#e6c557", "#62c98d", "#8da0f7")
_SHADES = ((_WALLS, 1.0), (_WALLS, 0.76), (_APICAL_WALLS, 0.55), (("#e8e8e8", NO_VALUE), 1.0))
_COLOURS = np.array([np.multiply(to_rgb(hue), shade) for hues, shade in _SHADES for hue in hues])
_APEX = 17
_SEPTUM = ("2", "3", "8", "9", "14")
_FRONT_WALL_DEG = (45, 35)


@dataclass(frozen=True, eq=False)
class Pose:
    """Where an adjustment puts the heart and the electrodes, in the torso as it was found."""

    heart_mm: Array
    normals: Array
    axis_mm: Array
    electrodes_mm: Array


@dataclass(frozen=True, eq=False)
class Look:
    """All that is slow about drawing an anatomy. Holds no VTK object."""

    anatomy: Anatomy
    heart: Shell
    segments: Array
    colours: Array
    """Both for each of the heart's points."""
    places_mm: dict[int, Array]
    """Where each segment's number goes."""
    axis_mm: Array
    """The long axis's ends, the apical one first."""
    torso: Shell


def make_look(
    base: Anatomy, adjustment: Adjustment, before: Look | None, progress: Progress
) -> tuple[Look, Pose]:
    from cardio_ib_app.workflows.anatomy import adjust_anatomy

    # From the last anatomy, so that a move does not find the ventricles again.
    anatomy = adjust_anatomy(base if before is None else before.anatomy, adjustment)
    if before is not None and before.anatomy.coordinates is anatomy.coordinates:
        look = replace(before, anatomy=anatomy)
        return look, make_pose(look, adjustment, progress)
    surface, where = heart_surface(anatomy), anatomy.coordinates
    shares = surface.from_nodes @ np.eye(RV_SEGMENT)[where.segment - 1]
    segments, points_mm = shares.argmax(axis=1) + 1, surface.shell.points_mm
    is_outer, places_mm = surface.sample(where.depth) > 0.5, {}
    for segment in np.unique(segments[is_outer]):
        own_mm = points_mm[is_outer & (segments == segment)]
        nearest = np.linalg.norm(own_mm - own_mm.mean(axis=0), axis=1).argmin()
        places_mm[int(segment)] = own_mm[nearest]
    # The middle ring of the LV is centred on the axis.
    centre_mm = anatomy.grid.positions_mm[(where.segment > 6) & (where.segment <= _APEX)].mean(0)
    along_mm = (points_mm - centre_mm) @ where.long_axis
    ends_mm = np.array([along_mm.min(), along_mm.max()]) + 0.2 * np.ptp(along_mm) * np.array(
        [-1, 1]
    )
    axis_mm = centre_mm + np.outer(ends_mm, where.long_axis)
    torso = smooth_shell(anatomy.body_as_found.torso, TORSO_FACES)
    # Blended just enough to hide the grid's steps.
    colours = 255 * shares**3 @ _COLOURS / (shares**3).sum(axis=1, keepdims=True)
    look = Look(
        anatomy, surface.shell, segments, colours.astype(np.uint8), places_mm, axis_mm, torso
    )
    return look, make_pose(look, adjustment, progress)


def make_pose(look: Look, adjustment: Adjustment, progress: Progress) -> Pose:
    """The drawn points are moved in place of the heart's own, with the tips of their normals."""
    heart, count = look.heart, len(look.heart.points_mm)
    points_mm = np.vstack([heart.points_mm, heart.points_mm + heart.normals, look.axis_mm])
    drawn = replace(look.anatomy, heart=Surface(points_mm, heart.faces))
    placement = preview_placement(drawn, adjustment)
    heart_mm, tips_mm, axis_mm = np.split(placement.heart.vertices_mm, [count, 2 * count])
    return Pose(heart_mm, tips_mm - heart_mm, axis_mm, placement.electrodes.positions_mm)


class _AnatomyScene(Scene):
    def _draw_heart(self, look: Look, shell: Shell) -> None:
        self._heart, self._axis = shell.mesh(), pv.Line(*look.axis_mm)
        self._heart["colour"] = look.colours
        self._draw(self._heart).GetMapper().ScalarVisibilityOn()
        self._draw(
            self._axis, style.look.colours.text, line_width=2.5 * self.line_px, lighting=False
        )


class SegmentScene(_AnatomyScene):
    title = "Segments"

    def __init__(
        self, plotter: pv.BasePlotter, display: Display, line_px: float, look: Look, with_rv: bool
    ) -> None:
        shell, places_mm = look.heart, look.places_mm
        if not with_rv:
            in_lv = (look.segments[shell.faces] != RV_SEGMENT).all(axis=1)
            shell = replace(shell, faces=shell.faces[in_lv])
        # With the axis, so that the camera leaves room for it.
        framed = Shell(
            np.vstack([shell.points_mm, look.axis_mm]),
            shell.faces,
            np.vstack([shell.normals, shell.normals[:2]]),
        )
        super().__init__(plotter, display, framed, line_px)
        self._draw_heart(look, shell)
        names = {"RV" if n == RV_SEGMENT else str(n): mm for n, mm in places_mm.items()}
        for unseen in _SEPTUM if with_rv else ["RV"]:
            names.pop(unseen, None)
        names |= dict(zip(("Apex", "Base"), look.axis_mm, strict=True))
        self._places = [(Key("name", INK, name), place_mm) for name, place_mm in names.items()]
        self.keys = [
            Key("line", style.look.colours.text, "long axis"),
            Key("patch", _WALLS[0], "anterior"),
            Key("patch", _APICAL_WALLS[1], "septal"),
            Key("patch", _WALLS[3], "inferior"),
            Key("patch", _APICAL_WALLS[3], "lateral"),
        ]

    @property
    def direction(self) -> Array:
        """Square to the long axis, which then shows at its full length."""
        anatomy = self.display.case.anatomy
        axis, above = (
            anatomy.coordinates.long_axis,
            direction_from(anatomy.body_axes, *_FRONT_WALL_DEG),
        )
        return normalised(above - axis * (above @ axis))


class PlacementScene(_AnatomyScene):
    subject = "torso"
    title = "In the torso"

    def __init__(
        self, plotter: pv.BasePlotter, display: Display, line_px: float, look: Look
    ) -> None:
        super().__init__(plotter, display, look.torso, line_px)
        self._names = look.anatomy.electrodes.names
        self._draw_heart(look, look.heart)
        self._draw(look.torso.mesh(), style.look.colours.muted, opacity=0.3)
        self._electrodes = pv.PolyData(np.array(look.anatomy.electrodes.positions_mm, float))
        self._draw(
            self._electrodes,
            style.look.colours.text,
            point_size=7 * line_px,
            render_points_as_spheres=True,
        )
        self.keys = [
            Key("dot", style.look.colours.text, "electrodes"),
            Key("ring", style.look.colours.reprojected, "chosen"),
        ]

    @property
    def direction(self) -> Array:
        return direction_from(self.display.case.anatomy.body_axes, *TORSO_VIEW_DEG)

    def show_pose(self, pose: Pose, chosen: str | None) -> None:
        self._heart.points[:] = pose.heart_mm
        self._heart.point_data["Normals"][:] = pose.normals
        self._axis.points[:] = pose.axis_mm
        self._electrodes.points[:] = pose.electrodes_mm
        self._places = []
        for name, place_mm in zip(self._names, pose.electrodes_mm, strict=True):
            if name == chosen:
                self._places.append((Key("ring", style.look.colours.reprojected, name), place_mm))
            if name == chosen or name in CHEST_LEADS:
                self._places.append((Key("tag", style.look.colours.text, name), place_mm))
