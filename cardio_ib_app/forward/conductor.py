"""A bounded volume conductor, solved once for a current source anywhere inside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.spatial.transform import Rotation

from cardio_ib_app.anatomy.geometry.surfaces import vertex_areas_mm2
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.boundary import point_potentials, solid_angles
from cardio_ib_app.forward.boundary_meshes import skin_interpolation

_SOURCES_PER_BLOCK = 64
"""The potentials of this many sources fit in a core's cache."""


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
        system = _coupling(np.vstack([self._fixed_mm, self._blood_mm]), [*fixed, *blood])
        totals = system.sum(axis=1, dtype=float)
        system *= -1
        system[np.diag_indices_from(system)] += totals
        # Potentials are known only up to a constant; this picks the skin's mean.
        system[:skin_count, :skin_count] += fixed[0].jump_s_per_m / skin_count
        self._blood_response = np.linalg.inv(system[fixed_count:, fixed_count:])
        # Only a few leads are ever asked for, and the factors cost a quarter of an inverse.
        self._factors = lu_factor(system.T, overwrite_a=True, check_finite=False)

    def lead_field(
        self,
        electrodes_mm: Array,
        sources_mm: Array,
        pose: Pose | None = None,
        weights: Array | None = None,
    ) -> Array:
        """Returns mV per µA, as electrodes × sources, for sources that sum to zero.

        Given `weights`, as leads × electrodes, it works out only those leads.
        Under a pose the sources and blood move together. The skin's response to the blood is kept
        as it was, which spares a new solve.
        """
        pose = pose or Pose()
        centre_mm = sources_mm.mean(axis=0)
        on_skin = skin_interpolation(self._skin_mm, electrodes_mm)
        charges = self._charges(on_skin if weights is None else weights @ on_skin)
        moved_sources_mm = pose.moved(sources_mm, centre_mm)
        field = _potentials(charges, self._fixed_mm, self._fixed_radii_mm, moved_sources_mm)
        if self._blood:
            moved = [_move_boundary(cavity, pose, centre_mm) for cavity in self._blood]
            induced = charges @ _coupling(self._fixed_mm, moved) @ self._blood_response
            field += _potentials(induced, self._blood_mm, self._blood_radii_mm, sources_mm)
        return field

    def _charges(self, on_skin: Array) -> Array:
        """Returns, by reciprocity, each lead's weights on the potentials at the fixed vertices."""
        factors, pivots = self._factors
        wanted = np.zeros((len(on_skin), len(factors)), np.float32)
        wanted[:, : len(self._skin_mm)] = on_skin
        # SciPy changes the pivots while it solves, so threads must not share them.
        charges = lu_solve((factors, pivots.copy()), wanted.T, check_finite=False)
        return np.asarray(charges[: len(self._fixed_mm)].T)


def _move_boundary(boundary: Boundary, pose: Pose, centre_mm: Array) -> Boundary:
    vertices_mm = pose.moved(boundary.surface.vertices_mm, centre_mm)
    return replace(boundary, surface=replace(boundary.surface, vertices_mm=vertices_mm))


def _potentials(charges: Array, places_mm: Array, radii_mm: Array, sources_mm: Array) -> Array:
    """Returns the potentials of each row of charges at the sources."""
    places = np.array(places_mm.T, np.float32, order="C"), radii_mm.astype(np.float32)
    blocks = np.array_split(sources_mm.astype("f4"), len(sources_mm) // _SOURCES_PER_BLOCK + 1)
    return np.vstack([point_potentials(*places, block) @ charges.T for block in blocks]).T


def _patches(boundaries: Sequence[Boundary]) -> tuple[Array, Array]:
    """Returns each vertex, and the radius of a ball with the potential of its patch's centre."""
    vertices = [boundary.surface.vertices_mm for boundary in boundaries]
    radii = [0.75 * np.sqrt(vertex_areas_mm2(boundary.surface) / np.pi) for boundary in boundaries]
    return np.concatenate([np.empty((0, 3)), *vertices]), np.concatenate([np.empty(0), *radii])


def _coupling(points_mm: Array, boundaries: Sequence[Boundary]) -> Array:
    parts = [solid_angles(points_mm, boundary.surface) for boundary in boundaries]
    for part, boundary in zip(parts, boundaries, strict=True):
        part *= boundary.jump_s_per_m
    return np.hstack(parts)
