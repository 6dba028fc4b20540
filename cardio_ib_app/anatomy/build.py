"""From meshes to an `Anatomy`. Templates and patients take this same path."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from cardio_ib_app.anatomy.body_axes import find_body_axes
from cardio_ib_app.anatomy.chambers import find_chambers
from cardio_ib_app.anatomy.coordinates import find_coordinates, heart_axes
from cardio_ib_app.anatomy.epicardium import assume_chambers
from cardio_ib_app.anatomy.grid import cut_grid, interpolation_matrix
from cardio_ib_app.anatomy.model import Anatomy, Electrodes, Surface
from cardio_ib_app.anatomy.surfaces import closed, joined, principal_axes, remeshed
from cardio_ib_app.anatomy.voxels import Lattice
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent

_COARSEST_SPACING_MM = 4.5
_CELLS_ACROSS = 17.5
_CELLS_ACROSS_LIMITS = (100, 12)
_VOXELS_ACROSS = 64
_BLOOD_EDGES_ACROSS = 13
_LARGEST_TORSO_MM = 2500.0
_ELECTRODE_GAP_MM = 30.0


def build_anatomy(
    heart_pieces: Sequence[Surface],
    torso: Surface,
    electrodes: Electrodes,
    *,
    name: str,
    lungs: Sequence[Surface] = (),
    spacing_mm: float | None = None,
    is_template: bool = False,
    notes: Sequence[str] = (),
    progress: Progress = silent,
) -> Anatomy:
    heart = joined(heart_pieces)
    notes = list(notes)
    progress(Update("Checking the meshes", 0.0))
    size_mm = _size_mm(heart)
    finest_mm, coarsest_mm = (size_mm / cells for cells in _CELLS_ACROSS_LIMITS)
    if spacing_mm is not None and not finest_mm <= spacing_mm <= coarsest_mm:
        raise InputError(
            f"A spacing of {spacing_mm:g} mm cannot be used for {heart.name}. Give "
            f"{finest_mm + 0.05:.1f} to {coarsest_mm - 0.05:.1f} mm."
        )
    _check_placement(heart, torso, electrodes)

    progress(Update("Finding the ventricles", 0.2))
    sealed = joined([closed(piece) for piece in heart_pieces])
    centre_mm, axes = principal_axes(sealed)
    lattice = Lattice.around(sealed.vertices_mm, axes, size_mm / _VOXELS_ACROSS)
    solid = lattice.inside(sealed)
    if lattice.volume_ml(solid) < 0.1 * size_mm**3 / 1000:
        raise InputError(
            f"{heart.name} encloses only {lattice.volume_ml(solid):.0f} mL, too little for a heart "
            "of its size. Give the whole wall, or the epicardium alone."
        )
    chambers = find_chambers(lattice, solid)
    if chambers is None:
        chambers, note = assume_chambers(sealed, torso, size_mm, lattice.spacing_mm)
        notes.append(note)
    if not chambers.rv_blood.any():
        notes.append("Only one cavity was found; it is taken as the left ventricle.")
    body_axes = find_body_axes(torso, centre_mm, -chambers.long_axis)
    if np.linalg.det(body_axes) < 0:
        notes.append("The meshes appear to be a mirror image; left is taken as the heart's side.")

    progress(Update("Cutting the grid", 0.6))
    axes = heart_axes(chambers, body_axes)
    spacing_mm = spacing_mm or min(_COARSEST_SPACING_MM, round(size_mm / _CELLS_ACROSS, 1))
    grid = cut_grid(chambers.lattice, chambers.wall, axes, spacing_mm)
    blood = [
        remeshed(
            chambers.lattice.outline(cavity),
            lambda points: np.full(len(points), size_mm / _BLOOD_EDGES_ACROSS),
        )
        for cavity in (chambers.lv_blood, chambers.rv_blood)
        if cavity.any()
    ]
    return Anatomy(
        name=name,
        heart=heart,
        torso=torso,
        electrodes=electrodes,
        body_axes=body_axes,
        grid=grid,
        coordinates=find_coordinates(chambers, axes, grid),
        blood=tuple(blood),
        lungs=tuple(lungs),
        to_vertices=interpolation_matrix(grid, heart.vertices_mm),
        is_template=is_template,
        notes=tuple(notes),
    )


def voxelised(surface: Surface) -> tuple[Lattice, Array]:
    """A torso or lung as a mask, with any open ends closed."""
    voxel_mm = _size_mm(surface) / 75
    lattice = Lattice.around(surface.vertices_mm, principal_axes(surface)[1], voxel_mm)
    return lattice, lattice.inside(closed(surface))


def _size_mm(surface: Surface) -> float:
    """The side of a cube as large as the surface's convex hull."""
    try:
        return float(np.cbrt(ConvexHull(surface.vertices_mm).volume))
    except QhullError as error:
        raise InputError(f"{surface.name} is flat. Give a three-dimensional surface.") from error


def _check_placement(heart: Surface, torso: Surface, electrodes: Electrodes) -> None:
    advice = "Give both in the same frame and unit."
    length_mm = np.ptp(torso.vertices_mm, axis=0).max()
    if length_mm > _LARGEST_TORSO_MM:
        raise InputError(
            f"{torso.name} is {length_mm / 1000:.1f} m long beside {heart.name}. {advice}"
        )
    lattice, body = voxelised(torso)
    outside = np.mean(lattice.sample(body, heart.vertices_mm) < 0.25)
    if outside > 0.02:
        raise InputError(
            f"{outside:.0%} of the heart in {heart.name} lies outside the torso in {torso.name}. "
            + advice
        )
    gaps_mm = KDTree(lattice.outline(body).vertices_mm).query(electrodes.positions_mm)[0]
    if gaps_mm.max() > _ELECTRODE_GAP_MM:
        raise InputError(
            f"{np.sum(gaps_mm > _ELECTRODE_GAP_MM)} of the {len(gaps_mm)} electrodes in "
            f"{electrodes.name} are not on the torso in {torso.name}: "
            f"{electrodes.names[gaps_mm.argmax()]} is {gaps_mm.max():.0f} mm from it. {advice}"
        )
