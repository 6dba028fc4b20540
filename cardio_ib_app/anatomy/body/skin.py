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
_REACH_MM = 1000.0


class Skin:
    def __init__(self, torso: Surface) -> None:
        self._locator = vtkStaticCellLocator()
        self._locator.SetDataSet(poly_data(torso.vertices_mm, torso.faces))
        self._locator.BuildLocator()
        vectors_mm2, centres_mm = area_vectors_mm2(torso), face_centres_mm(torso)
        outward = np.sign(np.sum((centres_mm - centres_mm.mean(axis=0)) * vectors_mm2))
        self._normals = outward * normalised(vectors_mm2)

    def nearest(self, points_mm: Array) -> tuple[Array, Array]:
        """The nearest places on the skin, and its outward normals there."""
        places_mm, faces = np.empty((len(points_mm), 3)), []
        face, unused = reference(0), (reference(0), reference(0.0))
        for point_mm, place_mm in zip(points_mm.tolist(), places_mm, strict=True):
            self._locator.FindClosestPoint(point_mm, place_mm, face, *unused)
            faces.append(int(face))
        return places_mm, self._normals[faces]

    def reach_mm(self, start_mm: Array, direction: Array) -> float:
        """How far a ray runs before it meets the skin; NaN if it leaves by an open end."""
        share, end_mm = reference(0.0), start_mm + _REACH_MM * direction
        unused = [0.0] * 3, [0.0] * 3, reference(0)
        met = self._locator.IntersectWithLine(start_mm, end_mm, 1e-9, share, *unused)
        return _REACH_MM * float(share) if met else np.nan

    def walked_mm(self, points_mm: Array, body_axes: Array, shifts_mm: Array) -> Array:
        """Each point after going round the body, and up it, by its row of `shifts_mm`."""
        steps = int(np.ceil(np.abs(shifts_mm).max() / _STEP_MM))
        places_mm, normals = self.nearest(points_mm)
        for _ in range(steps):
            level = normalised(np.cross(body_axes[2], normals))
            around, up = np.linalg.det(body_axes) * level, np.cross(normals, level)
            stride_mm = (shifts_mm[:, :1] * around + shifts_mm[:, 1:] * up) / steps
            places_mm, normals = self.nearest(places_mm + stride_mm)
        return places_mm


@lru_cache(maxsize=1)
def skin_of(torso: Surface) -> Skin:
    """Kept, for a preview that follows a slider."""
    return Skin(torso)
