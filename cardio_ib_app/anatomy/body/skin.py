"""Finding places on the torso's surface, and moving along it."""

from functools import lru_cache

import numpy as np
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkStaticCellLocator

from cardio_ib_app.anatomy.geometry.surfaces import area_vectors_mm2, face_centres_mm
from cardio_ib_app.anatomy.geometry.voxels import poly_data
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array, normalised

_STEP_MM = 4.0
_RAY_MM = 1000.0


class Skin:
    """A surface with a spatial index, for nearest points and rays."""

    def __init__(self, torso: Surface) -> None:
        self._locator = vtkStaticCellLocator()
        self._locator.SetDataSet(poly_data(torso.vertices_mm, torso.faces))
        self._locator.BuildLocator()
        vectors_mm2, centres_mm = area_vectors_mm2(torso), face_centres_mm(torso)
        outward = np.sign(np.sum((centres_mm - centres_mm.mean(axis=0)) * vectors_mm2))
        self._normals = outward * normalised(vectors_mm2)

    def nearest(self, points_mm: Array) -> tuple[Array, Array]:
        """Returns the nearest points on the skin, and its outward normals there."""
        on_skin_mm, faces = np.empty((len(points_mm), 3)), []
        face, unused = reference(0), (reference(0), reference(0.0))
        for point_mm, nearest_mm in zip(points_mm.tolist(), on_skin_mm, strict=True):
            self._locator.FindClosestPoint(point_mm, nearest_mm, face, *unused)
            faces.append(int(face))
        return on_skin_mm, self._normals[faces]

    def ray_length_mm(self, start_mm: Array, direction: Array) -> float:
        """Returns how far a ray runs to meet the skin, or NaN if it leaves by an open end."""
        share, end_mm = reference(0.0), start_mm + _RAY_MM * direction
        unused = [0.0] * 3, [0.0] * 3, reference(0)
        hit = self._locator.IntersectWithLine(start_mm, end_mm, 1e-9, share, *unused)
        return _RAY_MM * float(share) if hit else np.nan

    def slide_mm(self, points_mm: Array, body_axes: Array, shifts_mm: Array) -> Array:
        """Returns each point moved round the body, and up it, by its row of `shifts_mm`."""
        steps = int(np.ceil(np.abs(shifts_mm).max() / _STEP_MM))
        on_skin_mm, normals = self.nearest(points_mm)
        for _ in range(steps):
            level = normalised(np.cross(body_axes[2], normals))
            around, up = np.linalg.det(body_axes) * level, np.cross(normals, level)
            stride_mm = (shifts_mm[:, :1] * around + shifts_mm[:, 1:] * up) / steps
            on_skin_mm, normals = self.nearest(on_skin_mm + stride_mm)
        return on_skin_mm


@lru_cache(maxsize=1)
def cached_skin(torso: Surface) -> Skin:
    """Returns the torso's skin, which is cached so that a preview can follow a slider."""
    return Skin(torso)
