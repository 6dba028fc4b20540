"""Maps read from potentials on a surface, by one rule for results and for measurements."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from cardio_ib_app.analysis.maps import earliest_patch_mm, peak_ms, slopes
from cardio_ib_app.anatomy.geometry.surfaces import vertex_areas_mm2
from cardio_ib_app.anatomy.model import Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.recording import Beat

_SMOOTHING_MS = 2.0
_FLAT_SHARE = 0.2
"""A flat lead has this share of its neighbours' size. Out of contact, it sees the far field."""
_SAME_SHARE = 0.1
_MAX_COMPARED = 50
_NEIGHBOURS = 6
_OUTLIER_RATIO = 5.0


def downslope_ms(potentials_mv: Array, time_ms: Array, beat: Beat) -> Array:
    """Returns the time of each row's steepest fall within the beat's QRS, between frames."""
    fall = -slopes(potentials_mv, time_ms, _SMOOTHING_MS)
    qrs = qrs_frames(time_ms, beat)
    return peak_ms(fall[:, qrs], time_ms[qrs])


def qrs_frames(time_ms: Array, beat: Beat) -> Array:
    """Marks the frames within the QRS, or the three nearest to it if it has fewer."""
    beyond_ms = np.maximum(beat.qrs_onset_ms - time_ms, time_ms - beat.qrs_end_ms)
    return beyond_ms <= max(0, np.sort(beyond_ms)[2])


def good_electrograms(points_mm: Array, qrs_mv: Array) -> Array:
    """Marks those with no gap that are neither flat, nor far larger or rougher than the rest."""
    complete = np.asarray(np.isfinite(qrs_mv).all(axis=1))
    qrs_mv = np.where(complete[:, None], qrs_mv, 0)
    sizes_mv = np.ptp(qrs_mv, axis=1)
    good = complete & (sizes_mv > 0)
    if good.sum() <= _NEIGHBOURS:
        return good
    nearest = KDTree(points_mm[good]).query(points_mm, k=_NEIGHBOURS + 1)[1]
    typical_mv = np.median(sizes_mv[good][nearest], axis=1)
    flat = good & (sizes_mv <= _FLAT_SHARE * typical_mv)
    # All that are out of contact record the same, even where their neighbours are small too.
    for far_field_mv in qrs_mv[flat][:_MAX_COMPARED]:
        flat |= np.ptp(qrs_mv - far_field_mv, axis=1) < _SAME_SHARE * np.ptp(far_field_mv)
    # Noise turns at every other sample, and an electrogram only a few times.
    roughness = np.abs(np.diff(qrs_mv)).sum(axis=1) / np.maximum(sizes_mv, 1e-30)
    smooth = roughness < _OUTLIER_RATIO * np.median(roughness[good])
    return good & ~flat & smooth & (sizes_mv < _OUTLIER_RATIO * typical_mv)


def edge_lengths_mm(surface: Surface) -> sparse.csr_array:
    """Returns the length of every edge, as a symmetric matrix of vertices × vertices."""
    count = len(surface.vertices_mm)
    ends = surface.faces[:, [0, 1, 1, 2, 2, 0, 1, 0, 2, 1, 0, 2]].reshape(-1, 2)
    first, second = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), (count, count)).nonzero()
    lengths_mm = np.linalg.norm(surface.vertices_mm[first] - surface.vertices_mm[second], axis=1)
    return sparse.csr_array((lengths_mm + 1e-9, (first, second)), (count, count))


def surface_origin_mm(surface: Surface, activation_ms: Array) -> Array:
    """Returns the centroid of the first 2% of the surface to activate, in the earliest patch."""
    areas_mm2 = vertex_areas_mm2(surface) + 1e-12
    links = edge_lengths_mm(surface)
    return earliest_patch_mm(surface.vertices_mm, areas_mm2, links, activation_ms)
