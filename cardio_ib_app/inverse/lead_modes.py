"""The principal maps of the training ECGs, and a recorded beat in terms of them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.signals.recording import Beat, LeadSet

_MODES = 32
_MAP_BEATS = 1000
_SMOOTHING_MS = 1.5


@dataclass(frozen=True, eq=False)
class LeadModes:
    maps: Array
    """The shape is leads × modes."""
    sizes: Array
    """Each mode's size is given as a share of the first's."""

    @classmethod
    def of(cls, ecgs_mv: Array) -> "LeadModes":
        """Finds the modes of ECGs that are given as beats × views × leads × frames."""
        ecgs = ecgs_mv[:_MAP_BEATS, 0].astype(np.float32)
        ecgs /= np.linalg.norm(ecgs, axis=(1, 2), keepdims=True)
        powers, maps = np.linalg.eigh(np.tensordot(ecgs, ecgs, ([0, 2], [0, 2])).astype(float))
        sizes = np.sqrt(np.maximum(powers[::-1] / powers[-1], 0))
        count = min(_MODES, np.count_nonzero(sizes > 2e-3))
        return cls(maps[:, ::-1][:, :count].astype(np.float32), sizes[:count].astype(np.float32))

    def for_leads(self, own: tuple[str, ...], wanted: tuple[str, ...]) -> "LeadModes":
        """Keeps only the wanted leads' rows. `own` names the rows that the maps have now."""
        return LeadModes(self.maps[[own.index(name) for name in wanted]], self.sizes)

    def scores(self, ecgs_mv: Array) -> Array:
        """Turns leads × frames into frames × modes, beat by beat to spare memory."""
        return np.array([ecg_mv.mT @ self.maps for ecg_mv in ecgs_mv])

    def losses(self, leads: LeadSet, count: int) -> Array:
        """Returns matrices that mimic, in the scores, a loss of up to a quarter of the leads."""
        random, total = np.random.default_rng(0), len(leads.names)
        matrices = []
        for lost in random.integers(1, total // 4 + 1, count):
            maps = self.maps[random.permutation(total)[lost:]]
            matrices.append(
                LeadModes(maps, self.sizes).likeliest_scores(leads, leads.referenced(maps))
            )
        return np.array(matrices, np.float32)

    def likeliest_scores(self, leads: LeadSet, ecg_mv: Array) -> Array:
        """Estimates the scores from some leads. The maps must have only those leads' rows."""
        maps = leads.referenced(self.maps)
        normal = maps.T @ maps + np.diag((1e-3 / self.sizes) ** 2)
        return np.asarray(np.linalg.solve(normal, maps.T @ ecg_mv).mT)


def on_frames(beat: Beat, frames_ms: Array) -> tuple[Array, Array]:
    """Returns the ECG at these times from the QRS onset, and which of them were recorded."""
    frames_ms = beat.qrs_onset_ms + frames_ms
    sample_ms = beat.time_ms[1] - beat.time_ms[0]
    smooth_mv = ndimage.gaussian_filter1d(
        beat.signals_mv, _SMOOTHING_MS / sample_ms, mode="nearest"
    )
    ecg_mv = beat.leads.referenced(resampled(smooth_mv, beat.time_ms, frames_ms))
    return ecg_mv, (frames_ms >= beat.time_ms[0]) & (frames_ms <= beat.time_ms[-1])
