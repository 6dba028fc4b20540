"""Finding the four valves' orifices, where the blood of a cavity meets no muscle."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.geometry.voxels import Lattice
from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.core.arrays import Array, normalised

# An orifice keeps the first of these from the muscle. The others part two that run together.
_CLEARANCES_MM = (2.5, 4.0, 5.5)
_SMALLEST_ORIFICE_MM2 = 30.0
_ROOT_LENGTH_MM = 24.0
_ROOT_SIDES = 24
_TO_OUTFLOW = np.array([0.8, 0.6, 0.0])


@dataclass(frozen=True, eq=False)
class HeartSpace:
    """A heart in its own frame: x is to the septum, y anterior and z basal, from the LV's axis."""

    axes: Array
    origin_mm: Array
    lattice: Lattice
    """The lattice lies in the user's frame, with half the grid's spacing."""
    wall: Array
    cavities: tuple[Array, ...]

    def local_mm(self, points_mm: Array) -> Array:
        return (points_mm - self.origin_mm) @ self.axes.T

    def voxels_mm(self, mask: Array) -> Array:
        return self.local_mm(self.lattice.positions_mm(np.argwhere(mask)))


@dataclass(frozen=True, eq=False)
class Orifice:
    points_mm: Array
    """These points span the orifice, in the heart's own frame."""
    is_separate: bool
    """Muscle parts it from its cavity's other orifice. If not, it is a part of a common mouth."""

    @property
    def centre_mm(self) -> Array:
        return self.points_mm.mean(axis=0)

    def distance_mm(self, points_mm: Array) -> Array:
        """Returns each point's distance from the orifice's rim."""
        return KDTree(self.points_mm).query(points_mm)[0] - _CLEARANCES_MM[0]


@dataclass(frozen=True, eq=False)
class Valves:
    mitral: Orifice
    aortic: Orifice
    tricuspid: Orifice | None
    pulmonary: Orifice | None

    @property
    def reach_outflow(self) -> bool:
        """Tells whether the mesh runs up to the arteries' valves, and is not cut off below."""
        return self.aortic.is_separate or bool(self.pulmonary and self.pulmonary.is_separate)


def heart_frame_of(anatomy: Anatomy) -> tuple[Array, Array]:
    """Returns the axes, and a point on the long axis, from which the nodes' angles were taken."""
    coordinates, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm
    long_axis, centre_mm = coordinates.long_axis, nodes_mm.mean(axis=0)
    first = normalised(np.cross(long_axis, np.eye(3)[np.abs(long_axis).argmin()]))
    plane = np.array([first, np.cross(long_axis, first)])
    flat = np.column_stack([(nodes_mm - centre_mm) @ plane.T, np.ones(len(nodes_mm))])
    # Every node satisfies x sin(angle) = y cos(angle), and x and y are affine in its position.
    angle = np.radians(coordinates.angle_deg)[:, None]
    equations = np.hstack([flat * np.sin(angle), -flat * np.cos(angle)])
    affine = np.linalg.eigh(equations.T @ equations)[1][:, 0].reshape(2, 3)
    affine *= np.sign(np.sum(flat @ affine.T * np.hstack([np.cos(angle), np.sin(angle)])))
    origin_mm = centre_mm - np.linalg.solve(affine[:, :2], affine[:, 2]) @ plane
    return np.vstack([normalised(affine[:, :2] @ plane), long_axis]), origin_mm


def heart_space(anatomy: Anatomy) -> HeartSpace:
    grid, margin = anatomy.grid, 3
    wall, voxel_mm = np.pad(grid.fill > 0.3, margin), grid.spacing_mm / 2
    corner_mm = grid.origin_mm - margin * voxel_mm * grid.axes.sum(axis=0)
    lattice = Lattice(corner_mm, grid.axes, voxel_mm, wall.shape)
    cavities = tuple(filter(np.any, map(lattice.inside, anatomy.blood)))
    return HeartSpace(*heart_frame_of(anatomy), lattice, wall, cavities)


def find_valves(space: HeartSpace) -> Valves:
    clearance_mm = space.lattice.distance_mm(space.wall)
    mitral, aortic = _orifices(space, space.cavities[0], clearance_mm, _TO_OUTFLOW)
    if len(space.cavities) == 1:
        return Valves(mitral, aortic, None, None)
    anterior = np.array([0.0, 1.0, 0.0])
    return Valves(mitral, aortic, *_orifices(space, space.cavities[1], clearance_mm, anterior))


def arterial_roots(anatomy: Anatomy) -> tuple[Surface, ...]:
    """Returns a short, open tube on each artery's orifice that the mesh shows."""
    space = heart_space(anatomy)
    if not space.cavities:
        return ()
    valves = find_valves(space)
    return tuple(
        _root(space, orifice, name)
        for name, orifice in (("Aorta", valves.aortic), ("Pulmonary artery", valves.pulmonary))
        if orifice and orifice.is_separate
    )


def _orifices(
    space: HeartSpace, cavity: Array, clearance_mm: Array, to_outlet: Array
) -> tuple[Orifice, Orifice]:
    """Returns a cavity's inlet and outlet."""
    blood_mm, voxel_mm2 = space.voxels_mm(cavity), space.lattice.spacing_mm**2
    skin = cavity & ~ndimage.binary_erosion(cavity)
    # A flaw in a thin wall near the apex is no valve.
    skin[skin] = space.voxels_mm(skin)[:, 2] > np.median(blood_mm[:, 2])
    mouth_mm = blood_mm[:0]
    for least_mm in _CLEARANCES_MM:
        labels = ndimage.label(skin & (clearance_mm > least_mm), np.ones((3, 3, 3)))[0]
        areas_mm2 = np.bincount(labels.ravel())[1:] * voxel_mm2
        patches = [
            space.voxels_mm(labels == 1 + index)
            for index in np.argsort(-areas_mm2)[:2]
            if areas_mm2[index] > _SMALLEST_ORIFICE_MM2
        ]
        if patches and not len(mouth_mm):
            mouth_mm = np.concatenate(patches)
        if len(patches) == 2:
            patches.sort(key=lambda patch: patch.mean(axis=0) @ to_outlet)
            is_outlet = np.greater(*(KDTree(patch).query(mouth_mm)[0] for patch in patches))
            if 0 < is_outlet.mean() < 1:
                return Orifice(mouth_mm[~is_outlet], True), Orifice(mouth_mm[is_outlet], True)
    if not len(mouth_mm):
        # The valves are closed, so the top of the cavity stands for them.
        mouth_mm = blood_mm[blood_mm[:, 2] >= np.percentile(blood_mm[:, 2], 92)]
    order = np.argsort(mouth_mm @ to_outlet)
    inlet, outlet = np.split(mouth_mm[order], [int(0.75 * len(order))])
    return Orifice(inlet if len(inlet) else outlet, False), Orifice(outlet, False)


def _root(space: HeartSpace, orifice: Orifice, name: str) -> Surface:
    variances, directions = np.linalg.eigh(np.cov(orifice.points_mm.T))
    normal, first = directions.T[:2]
    normal = normal * np.sign(normal @ (0, 0.7, 0.7))
    radius_mm = np.sqrt(2 * variances[1:].sum()) + _CLEARANCES_MM[0] + space.lattice.spacing_mm / 2
    normal, first = normal @ space.axes, first @ space.axes
    angles = np.linspace(0, 2 * np.pi, _ROOT_SIDES, endpoint=False)
    circle = np.outer(np.cos(angles), first) + np.outer(np.sin(angles), np.cross(normal, first))
    # The root swells into its sinuses just above the valve.
    levels = np.linspace(0, 1, 7)[:, None, None]
    swell = 1 + 0.15 * np.sin(np.pi * np.minimum(levels / 0.7, 1))
    rings_mm = radius_mm * swell * circle + _ROOT_LENGTH_MM * levels * normal
    vertices_mm = space.origin_mm + orifice.centre_mm @ space.axes + rings_mm.reshape(-1, 3)
    corner = np.arange(len(vertices_mm) - _ROOT_SIDES)
    beside = corner - corner % _ROOT_SIDES + (corner + 1) % _ROOT_SIDES
    faces = [
        corner,
        beside,
        beside + _ROOT_SIDES,
        corner,
        beside + _ROOT_SIDES,
        corner + _ROOT_SIDES,
    ]
    return Surface(vertices_mm, np.column_stack(faces).reshape(-1, 3), name)
