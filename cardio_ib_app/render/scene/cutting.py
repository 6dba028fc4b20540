"""The heart cut open by a plane, with the wall's section filled in."""

from functools import lru_cache

import numpy as np
import pyvista as pv
from scipy import ndimage
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.heart.grid import interpolation_matrix
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.view import Camera, Cut
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.render.scene.cameras import as_vector
from cardio_ib_app.render.scene.surfaces import HeartSurface, Shell, joined_shells, smooth_shell

_SECTION_STEPS = 90
_LEAST_FILL = 0.42
"""It is a little under a half, so that the section meets the surface and thin walls stay whole."""
_LINING_FACES = (2_000, 6_000)


def cut_normal(anatomy: Anatomy, cut: Cut) -> Array:
    """Returns the direction of the part that is taken away, from where the section is seen."""
    where, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm
    in_lv = ~where.in_rv
    towards = np.sin if cut.plane == "four-chamber" else np.cos
    weights = towards(np.radians(where.angle_deg[in_lv]))
    across = (weights - weights.mean()) @ nodes_mm[in_lv]
    across = normalised(across - where.long_axis * (across @ where.long_axis))
    normal = -where.long_axis if cut.plane == "short" else across
    return np.asarray(-normal if cut.flipped else normal)


def facing_cut(anatomy: Anatomy, cut: Cut) -> Camera:
    """Returns a camera on the section, with the base up or, for the short axis, the front wall."""
    up = cut_normal(anatomy, Cut()) if cut.plane == "short" else anatomy.coordinates.long_axis
    return Camera(as_vector(cut_normal(anatomy, cut)), as_vector(up))


def cut_plane(anatomy: Anatomy, cut: Cut) -> tuple[Array, float]:
    """Returns the normal, and how far along it the plane lies."""
    normal, position = cut_normal(anatomy, cut), 1 - cut.position if cut.flipped else cut.position
    return normal, float(np.interp(position, [0, 0.5, 1], _stops_mm(anatomy, normal)))


def cut_through(anatomy: Anatomy, place_mm: Array) -> Cut:
    """Returns the short-axis cut through a place that keeps the larger part of the heart."""
    normal = cut_normal(anatomy, Cut("short"))
    position = float(np.interp(place_mm @ normal, _stops_mm(anatomy, normal), [0, 0.5, 1]))
    return Cut("short", position, flipped=position < 0.5)


def _stops_mm(anatomy: Anatomy, normal: Array) -> tuple[float, float, float]:
    """Returns where the heart starts along a normal, the LV's middle, and where the heart ends."""
    along_mm = anatomy.grid.positions_mm @ normal
    in_lv_mm = along_mm[~anatomy.coordinates.in_rv]
    return along_mm.min(), (in_lv_mm.min() + in_lv_mm.max()) / 2, along_mm.max()


@lru_cache(maxsize=1)
def cut_heart(anatomy: Anatomy, heart: Shell, cut: Cut) -> HeartSurface:
    shell = joined_shells([cut_shell(anatomy, heart, cut), *cut_inside(anatomy, heart, cut)])
    return HeartSurface(shell, interpolation_matrix(anatomy.grid, shell.points_mm))


def cut_shell(anatomy: Anatomy, shell: Shell, cut: Cut) -> Shell:
    normal, reach_mm = cut_plane(anatomy, cut)
    return shell.where(reach_mm - shell.points_mm @ normal)


@lru_cache(maxsize=1)
def cut_inside(anatomy: Anatomy, heart: Shell, cut: Cut) -> tuple[Shell, ...]:
    """Returns the surfaces that the cut brings into view and the heart's own mesh lacks."""
    linings = (cut_shell(anatomy, each, cut) for each in _missing_linings(anatomy, heart))
    return *linings, _section(anatomy, *cut_plane(anatomy, cut))


@lru_cache(maxsize=1)
def _missing_linings(anatomy: Anatomy, heart: Shell) -> tuple[Shell, ...]:
    """Returns the assumed cavities' walls, for a heart that was given as its epicardium alone."""
    grid, tree, linings = anatomy.grid, KDTree(heart.points_mm), []
    for cavity in anatomy.blood:
        if np.median(tree.query(cavity.vertices_mm)[0]) > 0.75 * grid.spacing_mm:
            shell = smooth_shell(cavity, _LINING_FACES)
            linings.append(Shell(shell.points_mm, shell.faces[:, ::-1], -shell.normals))
    return tuple(linings)


def _section(anatomy: Anatomy, normal: Array, reach_mm: float) -> Shell:
    grid = anatomy.grid
    centre_mm = (grid.positions_mm.min(axis=0) + grid.positions_mm.max(axis=0)) / 2
    size_mm = 2 * (np.linalg.norm(grid.positions_mm - centre_mm, axis=1).max() + grid.spacing_mm)
    centre_mm = centre_mm + normal * (reach_mm - centre_mm @ normal)
    plane = pv.Plane(
        center=centre_mm,
        direction=normal,
        i_size=size_mm,
        j_size=size_mm,
        i_resolution=_SECTION_STEPS,
        j_resolution=_SECTION_STEPS,
    )
    points_mm = np.array(plane.points)
    half_cells = (points_mm - grid.origin_mm) @ grid.axes.T * (2 / grid.spacing_mm)
    fill = ndimage.map_coordinates(grid.fill, half_cells.T, output=float, order=1)
    faces = np.array(plane.triangulate().regular_faces)
    return Shell(points_mm, faces, np.tile(normal, (len(points_mm), 1))).where(fill - _LEAST_FILL)
