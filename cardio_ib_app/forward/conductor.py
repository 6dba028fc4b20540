"""A bounded volume conductor, solved once for a current source anywhere inside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from cardio_ib_app.anatomy.geometry.surfaces import vertex_areas_mm2
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.boundary import point_potentials, solid_angles
from cardio_ib_app.forward.boundary_meshes import skin_interpolation

_SOURCES_PER_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Boundary:
    surface: Surface
    """The surface is closed, and wound outward."""
    jump_s_per_m: float
    """The jump is the conductivity inside less that outside."""


@dataclass(frozen=True)
class Pose:
    """A turn of the heart about its centre, then a shift, both in the user's frame."""

    rotation_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """This rotation vector lies along the axis, and its length is the angle."""
    shift_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def moved(self, points_mm: Array, centre_mm: Array) -> Array:
        turn = Rotation.from_rotvec(self.rotation_deg, degrees=True).as_matrix()
        return (points_mm - centre_mm) @ turn.T + centre_mm + self.shift_mm


class Conductor:
    """A torso of nested boundaries. The first fixed one is the skin, which holds all the rest."""

    def __init__(self, fixed: Sequence[Boundary], blood: Sequence[Boundary] = ()) -> None:
        self._skin_mm = fixed[0].surface.vertices_mm
        self._fixed_mm, self._fixed_radii_mm = _patches(fixed)
        self._blood = blood
        self._blood_mm, self._blood_radii_mm = _patches(blood)

        skin_count, fixed_count = len(self._skin_mm), len(self._fixed_mm)
        coupling = _coupling(np.vstack([self._fixed_mm, self._blood_mm]), [*fixed, *blood])
        system = np.diag(coupling.sum(axis=1)) - coupling
        # Potentials are known only up to a constant; this picks the skin's mean.
        system[:skin_count, :skin_count] += fixed[0].jump_s_per_m / skin_count
        # NumPy's inverse, unlike SciPy's, releases the GIL, so the window does not freeze.
        self._skin_response = np.linalg.inv(system)[:skin_count, :fixed_count].copy()
        self._blood_response = np.linalg.inv(system[fixed_count:, fixed_count:])

    def lead_field(
        self, electrodes_mm: Array, sources_mm: Array, pose: Pose | None = None
    ) -> Array:
        """Returns mV per µA, as electrodes × sources, for sources that sum to zero.

        Under a pose the sources and blood move together. The skin's response to the blood is kept
        as it was, which spares a new solve.
        """
        pose = pose or Pose()
        centre_mm = sources_mm.mean(axis=0)
        charges = skin_interpolation(self._skin_mm, electrodes_mm) @ self._skin_response
        moved_sources_mm = pose.moved(sources_mm, centre_mm)
        field = _potentials(charges, self._fixed_mm, self._fixed_radii_mm, moved_sources_mm)
        if self._blood:
            moved = [_move_boundary(cavity, pose, centre_mm) for cavity in self._blood]
            induced = charges @ _coupling(self._fixed_mm, moved) @ self._blood_response
            field += _potentials(induced, self._blood_mm, self._blood_radii_mm, sources_mm)
        return field


def _move_boundary(boundary: Boundary, pose: Pose, centre_mm: Array) -> Boundary:
    vertices_mm = pose.moved(boundary.surface.vertices_mm, centre_mm)
    return replace(boundary, surface=replace(boundary.surface, vertices_mm=vertices_mm))


def _potentials(charges: Array, places_mm: Array, radii_mm: Array, sources_mm: Array) -> Array:
    """Returns the charges' potentials, in blocks of sources so that a fine grid fits in memory."""
    blocks = np.array_split(sources_mm, len(sources_mm) // _SOURCES_PER_BLOCK + 1)
    charges = charges.astype(np.float32)
    return np.hstack([charges @ point_potentials(places_mm, radii_mm, block) for block in blocks])


def _patches(boundaries: Sequence[Boundary]) -> tuple[Array, Array]:
    """Returns each vertex, and the radius of a ball with the potential of its patch's centre."""
    vertices = [boundary.surface.vertices_mm for boundary in boundaries]
    radii = [0.75 * np.sqrt(vertex_areas_mm2(boundary.surface) / np.pi) for boundary in boundaries]
    return np.concatenate([np.empty((0, 3)), *vertices]), np.concatenate([np.empty(0), *radii])


def _coupling(points_mm: Array, boundaries: Sequence[Boundary]) -> Array:
    return np.hstack([b.jump_s_per_m * solid_angles(points_mm, b.surface) for b in boundaries])
