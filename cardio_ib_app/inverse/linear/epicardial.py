"""Tikhonov's inverse for the potentials on the heart's surface, and the activation in them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from cardio_ib_app.analysis.electrograms import downslope_ms, qrs_frames
from cardio_ib_app.analysis.maps import from_earliest, interpolated
from cardio_ib_app.analysis.results import Epicardial, Estimate, Reconstruction
from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.anatomy.geometry.surfaces import face_areas_mm2, size_mm, vertex_areas_mm2
from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.forward.epicardial import epicardial_transfer
from cardio_ib_app.forward.epicardial_surface import Envelope, inverse_distance_weights
from cardio_ib_app.inverse.linear.regularisation import LCurve, Tikhonov, check_choices
from cardio_ib_app.signals.recording import Beat, LeadSet

_STRENGTH_RANGE = (0.0019, 0.032)
"""As shares of the largest singular value. Below, λ would trust the torso model more than any
deserves; a corner above lies among the strongest modes, which are all signal."""
_SMOOTHING_SHARE = 0.002
"""Of the surface's area: the square of the distance over which times are smoothed."""
_DEEPEST_SHARE = 0.2
"""Of the heart's size. Muscle deeper than this is septum, of which the surface says nothing."""
_GROUNDING = 1e-4
"""Makes the gradient's matrix invertible, as it ignores a constant."""


@dataclass(frozen=True)
class Settings:
    order: int = 1
    """Whether the potential (0), its gradient (1) or its Laplacian (2) is kept small."""
    strength: float | None = None
    """λ. Without it, one is chosen from the QRS's L-curve."""

    def __post_init__(self) -> None:
        check_choices(self.strength, self.order)


@dataclass(frozen=True, eq=False)
class Prepared:
    settings: Settings
    envelope: Envelope
    matrix: Array
    """Leads × vertices, with any unknown reference taken out."""
    common: Array
    """Each vertex's part in the mean of the electrodes."""
    tikhonov: Tikhonov
    stiffness: sparse.csr_array
    areas: Array
    """As shares of the mean."""


def prepare(
    anatomy: Anatomy, leads: LeadSet, settings: Settings, device: str, progress: Progress
) -> Prepared:
    progress(Update("Modelling the torso", 0.0))
    transfer = epicardial_transfer(anatomy)
    progress(Update("Factoring the transfer matrix", 0.7))
    matrix, surface = leads.referenced(leads.weights @ transfer.matrix), transfer.envelope.surface
    areas = vertex_areas_mm2(surface)
    stiffness, areas = _stiffness(surface), np.maximum(areas / areas.mean(), 1e-3)
    grounded = splu(sparse.csc_array(stiffness + sparse.diags_array(_GROUNDING * areas)))
    spread = matrix.T if settings.order == 0 else grounded.solve(matrix.T)
    if settings.order == 2:
        spread = grounded.solve(areas[:, None] * spread)
    common = transfer.matrix.mean(axis=0)
    # A ready-made matrix may have been re-referenced, and then says nothing of the level.
    common = common if abs(common.sum() - 1) < 0.2 else areas
    tikhonov = Tikhonov.from_spread(matrix, spread)
    return Prepared(
        settings, transfer.envelope, matrix, common / common.sum(), tikhonov, stiffness, areas
    )


def solve(prepared: Prepared, anatomy: Anatomy, beat: Beat) -> Reconstruction:
    tikhonov, settings = prepared.tikhonov, prepared.settings
    ecg_mv = beat.leads.referenced(beat.signals_mv)
    strength = settings.strength or l_curve(prepared, beat).automatic
    potentials_mv = tikhonov.solve(ecg_mv, strength)
    reprojected_mv = prepared.matrix @ potentials_mv + beat.signals_mv - ecg_mv
    potentials_mv -= prepared.common @ potentials_mv
    activation_ms = _smoothed(prepared, downslope_ms(potentials_mv, beat.time_ms, beat))
    maps = Epicardial(prepared.envelope, potentials_mv.astype(np.float32), activation_ms)

    warnings = []
    if not prepared.envelope.to_vertices.sum(axis=1).all():
        warnings.append("Only the epicardium is reconstructed; the endocardium has no values.")
    return Reconstruction(
        beat.time_ms,
        {"activation_ms": on_nodes(anatomy, maps)},
        "epicardial",
        reprojected_mv.astype(np.float32),
        tuple(warnings),
        regularisation=Regularisation(strength, settings.order),
        epicardial=maps,
    )


def estimate(prepared: Prepared, anatomy: Anatomy, beat: Beat, time_ms: Array) -> Estimate:
    return Estimate(time_ms, solve(prepared, anatomy, beat).fields)


def l_curve(prepared: Prepared, beat: Beat) -> LCurve:
    """Of the QRS alone."""
    qrs_mv = beat.leads.referenced(beat.signals_mv)[:, qrs_frames(beat.time_ms, beat)]
    tikhonov = prepared.tikhonov
    return tikhonov.l_curve(qrs_mv, tikhonov.balanced_strength(qrs_mv, _STRENGTH_RANGE))


def on_nodes(anatomy: Anatomy, maps: Epicardial) -> Array:
    """The time of the surface above each node, for the segments."""
    timed, nodes_mm = np.isfinite(maps.activation_ms), anatomy.grid.positions_mm
    points_mm = maps.envelope.surface.vertices_mm[timed]
    times_ms = interpolated(
        inverse_distance_weights(points_mm, nodes_mm), maps.activation_ms[timed]
    )
    deep = KDTree(points_mm).query(nodes_mm)[0] > _DEEPEST_SHARE * size_mm(maps.envelope.surface)
    return np.where(deep, np.nan, times_ms).astype(np.float32)


def _smoothed(prepared: Prepared, times_ms: Array) -> Array:
    """A blurred electrogram can have two downslopes, which leaves false lines of block."""
    on_muscle = prepared.envelope.on_muscle
    weights = prepared.areas * np.where(on_muscle, 1.0, 1e-3)
    system = sparse.diags_array(weights) + _SMOOTHING_SHARE * len(weights) * prepared.stiffness
    smooth_ms = splu(sparse.csc_array(system)).solve(weights * times_ms)
    return from_earliest(np.where(on_muscle, smooth_ms, np.nan))


def _stiffness(surface: Surface) -> sparse.csr_array:
    """K, for which x K x is the integral of the squared gradient: the cotangent weights."""
    faces, count = surface.faces, len(surface.vertices_mm)
    corners, areas_mm2 = surface.vertices_mm[faces], face_areas_mm2(surface)
    opposite = np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)
    areas_mm2 = np.maximum(areas_mm2, 1e-3 * areas_mm2.mean())
    entries = opposite @ opposite.mT / (4 * areas_mm2[:, None, None])
    places = np.repeat(faces, 3, axis=1).ravel(), np.tile(faces, 3).ravel()
    return sparse.csr_array((entries.ravel(), places), (count, count))
