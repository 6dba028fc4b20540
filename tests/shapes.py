"""Geometry with known answers."""

from dataclasses import replace

import numpy as np
import pyvista

from cardio_ib_app.anatomy.model import Grid, Surface


def slab(shape, spacing_mm):
    """A block of full cells."""
    cells = np.argwhere(np.ones(shape, bool))
    fill = np.ones(2 * np.array(shape) - 1, np.float32)
    return Grid(spacing_mm, np.zeros(3), np.eye(3), cells, cells * spacing_mm, fill)


def sphere(radius_mm, subdivisions=3, centre_mm=(0, 0, 0)):
    mesh = pyvista.Icosphere(radius_mm, centre_mm, subdivisions)
    return Surface(np.array(mesh.points, float), np.array(mesh.regular_faces), "sphere")


def moved(part, matrix=None, shift_mm=0.0):
    """A surface or electrodes in another frame."""
    name = "vertices_mm" if isinstance(part, Surface) else "positions_mm"
    points_mm = getattr(part, name) @ (np.eye(3) if matrix is None else matrix).T + shift_mm
    return replace(part, **{name: points_mm})


def crossing_ms(u, frames_ms):
    """When each node of frames × nodes first rises through 0.5, between frames."""
    after = (u > 0.5).argmax(axis=0)
    nodes = np.arange(u.shape[1])
    low, high = u[after - 1, nodes], u[after, nodes]
    share = (high - 0.5) / np.maximum(high - low, 1e-9)
    times_ms = frames_ms[after] - share * (frames_ms[1] - frames_ms[0])
    return np.where(u.max(axis=0) > 0.5, times_ms, np.nan)
