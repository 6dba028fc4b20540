"""Tikhonov's inverse for the potentials on the heart's surface, and the activation in them."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from cardio_ib_app.analysis.electrograms import qrs_frames
from cardio_ib_app.analysis.maps import interpolated, slopes
from cardio_ib_app.analysis.results import Epicardial, Reconstruction
from cardio_ib_app.analysis.summary import Regularisation, Withheld
from cardio_ib_app.anatomy.geometry.surfaces import face_areas_mm2, size_mm, vertex_areas_mm2
from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.forward.epicardial import epicardial_transfer
from cardio_ib_app.forward.epicardial_surface import inverse_distance_weights
from cardio_ib_app.inverse.linear.regularisation import LEAST_STRENGTH, LCurve, Tikhonov
from cardio_ib_app.inverse.linear.support import (
    NO_ORIGIN,
    ONLY_AFTER_R_WAVES,
    TOO_FEW_LEADS,
    outruns_muscle,
    spreads_from_one_place,
)
from cardio_ib_app.inverse.linear.timing import Smoother, centre_ms, widened
from cardio_ib_app.signals.recording import Beat, LeadSet

_STRENGTH_RANGE = (LEAST_STRENGTH, 0.032)
"""These are shares of the largest singular value. A corner above them lies among the strongest
modes, which are all signal."""
_SMOOTHING_MS = 2.0
_SMOOTHING_SHARE = 0.002
"""Times are smoothed over a distance whose square is this share of the surface's area."""
_LEAST_R_SHARE = 0.1
"""An R wave has at least this share of its electrogram's height."""
_FEWEST_LEADS = 32
"""Fewer leads than these cannot time a beat that crosses the wall."""
_DEEPEST_SHARE = 0.2
"""Muscle deeper than this share of the heart's size is septum, which the surface cannot show."""
_GROUNDING = 1e-4
"""This makes the gradient's matrix invertible, which otherwise ignores a constant."""


class EpicardialInverse:
    """The factored transfer from an anatomy's epicardium to a set of leads."""

    def __init__(self, anatomy: Anatomy, leads: LeadSet, order: int, progress: Progress) -> None:
        progress(Update("Modelling the torso", 0.0))
        transfer = epicardial_transfer(anatomy)
        progress(Update("Factoring the transfer matrix", 0.7))
        self._anatomy, self._order, self._envelope = anatomy, order, transfer.envelope
        self._matrix = matrix = leads.referenced(leads.weights @ transfer.matrix)
        areas_mm2 = vertex_areas_mm2(self._envelope.surface)
        self._areas = areas = np.maximum(areas_mm2 / areas_mm2.mean(), 1e-3)
        self._stiffness = _stiffness(self._envelope.surface)
        grounded = splu(sparse.csc_array(self._stiffness + sparse.diags_array(_GROUNDING * areas)))
        spread = matrix.T if order == 0 else grounded.solve(matrix.T)
        if order == 2:
            spread = grounded.solve(areas[:, None] * spread)
        self._tikhonov = Tikhonov.from_spread(matrix, spread)
        common = transfer.matrix.mean(axis=0)
        # A ready-made matrix may have been re-referenced, and then says nothing of the level.
        common = common if abs(common.sum() - 1) < 0.2 else areas
        self._common = common / common.sum()
        """This is each vertex's part in the mean of the electrodes."""

    def solve(self, beat: Beat, strength: float) -> Reconstruction:
        ecg_mv = beat.leads.referenced(beat.signals_mv)
        potentials_mv = self._tikhonov.solve(ecg_mv, strength)
        reprojected_mv = self._matrix @ potentials_mv + beat.signals_mv - ecg_mv
        potentials_mv -= self._common @ potentials_mv
        activation_ms, withheld = self._activation_ms(potentials_mv, beat)
        activation_ms = (activation_ms - beat.zero_ms).astype(np.float32)
        maps = Epicardial(self._envelope, potentials_mv.astype(np.float32), activation_ms)

        warnings = []
        if not self._envelope.to_vertices.sum(axis=1).all():
            warnings.append("Only the epicardium is reconstructed; the endocardium has no values.")
        return Reconstruction(
            beat.time_from_onset_ms,
            {"activation_ms": on_nodes(self._anatomy, maps)},
            "epicardial",
            reprojected_mv.astype(np.float32),
            tuple(warnings),
            regularisation=Regularisation(strength, self._order),
            epicardial=maps,
            withheld=withheld,
        )

    def l_curve(self, beat: Beat) -> LCurve:
        """Returns the L-curve of the QRS alone."""
        qrs_mv = beat.leads.referenced(beat.signals_mv)[:, qrs_frames(beat.time_ms, beat)]
        automatic = self._tikhonov.balanced_strength(qrs_mv, _STRENGTH_RANGE)
        return self._tikhonov.l_curve(qrs_mv, automatic)

    def _activation_ms(self, potentials_mv: Array, beat: Beat) -> tuple[Array, Withheld | None]:
        """Returns the times on the recording's clock, with NaN for those that are withheld."""
        qrs, on_muscle = qrs_frames(beat.time_ms, beat), self._envelope.on_muscle
        time_ms, frames = beat.time_ms[qrs], _SMOOTHING_MS / (beat.time_ms[1] - beat.time_ms[0])
        qrs_mv = ndimage.gaussian_filter1d(potentials_mv, frames, mode="nearest")[:, qrs]
        falls = -slopes(potentials_mv, beat.time_ms, _SMOOTHING_MS)[:, qrs]
        # A distant wave makes a whole region fall together. One that passes also makes a gradient.
        falls *= self._gradients(qrs_mv)
        raw_ms = centre_ms(falls, time_ms)
        times_ms = self._smoothed(raw_ms, on_muscle)
        if not outruns_muscle(self._anatomy.grid, times_ms, self._areas):
            has_origin = spreads_from_one_place(self._envelope.surface.vertices_mm, times_ms)
            return widened(times_ms, falls, time_ms), None if has_origin else NO_ORIGIN
        if len(beat.signals_mv) < _FEWEST_LEADS:
            return np.full_like(times_ms, np.nan), TOO_FEW_LEADS
        # A wave that comes through the wall gives an R wave first. Round the valves the potential
        # is the cavities', which falls from the start and would make the base seem earliest.
        r_waves_mv = np.where(time_ms < raw_ms[:, None], qrs_mv, 0).max(axis=1)
        has_r_wave = r_waves_mv > _LEAST_R_SHARE * np.ptp(qrs_mv, axis=1)
        times_ms = self._smoothed(raw_ms, self._smoothed(has_r_wave, on_muscle) > 0.5)
        return widened(times_ms, falls, time_ms), ONLY_AFTER_R_WAVES

    def _gradients(self, potentials_mv: Array) -> Array:
        """Returns the size of the gradient at each vertex and frame, in arbitrary units."""
        stiffness = self._stiffness
        squares = 2 * potentials_mv * (stiffness @ potentials_mv) - stiffness @ potentials_mv**2
        return np.sqrt(np.maximum(squares, 0) / self._areas[:, None])

    def _smoothed(self, values: Array, counts: Array) -> Array:
        """Smooths the values of the vertices that count, and gives the others NaN."""
        weights = self._areas * np.where(counts, 1.0, 1e-3)
        smoother = Smoother(weights, _SMOOTHING_SHARE * len(weights) * self._stiffness)
        return np.where(counts, smoother(values), np.nan)


def on_nodes(anatomy: Anatomy, maps: Epicardial) -> Array:
    """Returns the activation time of the surface above each node, for the segments' figures."""
    on_muscle, nodes_mm = maps.envelope.on_muscle, anatomy.grid.positions_mm
    points_mm = maps.envelope.surface.vertices_mm[on_muscle]
    times_ms = interpolated(
        inverse_distance_weights(points_mm, nodes_mm), maps.activation_ms[on_muscle]
    )
    deep = KDTree(points_mm).query(nodes_mm)[0] > _DEEPEST_SHARE * size_mm(maps.envelope.surface)
    return np.where(deep, np.nan, times_ms).astype(np.float32)


def _stiffness(surface: Surface) -> sparse.csr_array:
    """Returns the cotangent weights K, for which x K x is the integral of the squared gradient."""
    faces, count = surface.faces, len(surface.vertices_mm)
    corners, areas_mm2 = surface.vertices_mm[faces], face_areas_mm2(surface)
    opposite = np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)
    areas_mm2 = np.maximum(areas_mm2, 1e-3 * areas_mm2.mean())
    entries = opposite @ opposite.mT / (4 * areas_mm2[:, None, None])
    places = np.repeat(faces, 3, axis=1).ravel(), np.tile(faces, 3).ravel()
    return sparse.csr_array((entries.ravel(), places), (count, count))
