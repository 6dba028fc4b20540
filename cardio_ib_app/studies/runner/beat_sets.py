"""Test sets: simulated beats as a method is given them, each with its truth."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from cardio_ib_app.analysis.maps import tmp_fields
from cardio_ib_app.analysis.results import Truth
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.conductor import Pose
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.forward.torso_model import Transfer, torso_model
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.studies.runner.protocol import SNR_DB
from cardio_ib_app.studies.runner.store import stored_library
from cardio_ib_app.synthesis.library import LibrarySpec


@dataclass(frozen=True)
class Change:
    """How the patient who is recorded differs from the one who was modelled."""

    turn_deg: float = 0.0
    """The heart's rotation about the body's long axis."""
    electrodes_lower_mm: float = 0.0
    electrode_scatter_mm: float = 0.0
    torso_scale: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """The factors on the torso's width, depth and height, about the heart's centre."""

    def transfer(self, order: LibrarySpec) -> Transfer:
        anatomy = order.anatomy
        axes, centre_mm = anatomy.body_axes, anatomy.grid.positions_mm.mean(axis=0)

        def scaled(points_mm: Array) -> Array:
            return np.asarray(
                centre_mm + (points_mm - centre_mm) @ axes.T * self.torso_scale @ axes
            )

        electrodes_mm = np.random.default_rng(order.seed).normal(
            scaled(anatomy.electrodes.positions_mm) - self.electrodes_lower_mm * axes[2],
            self.electrode_scatter_mm,
        )
        if self.torso_scale != Change.torso_scale:
            torso = replace(anatomy.torso, vertices_mm=scaled(anatomy.torso.vertices_mm))
            anatomy = replace(anatomy, torso=torso)
        pose = Pose((*(self.turn_deg * axes[2]),))
        return torso_model(anatomy).transfer(order.leads, pose, electrodes_mm)


@dataclass(frozen=True, eq=False)
class BeatSet:
    name: str
    order: LibrarySpec
    change: Change = field(default_factory=Change)
    """The error in the geometry. It needs resting scar, which leaves the transfer matrix alone."""

    def beats(self, device: str) -> Iterator[tuple[Beat, Truth]]:
        order, time_ms = self.order, self.order.frames_ms
        library = stored_library(order, device)
        matrix = None if self.change == Change() else self.change.transfer(order).matrix()
        for index, tmp in enumerate(library.tmp):
            truth = Truth(time_ms, tmp_fields(tmp / np.float32(255), time_ms))
            if matrix is None:
                ecg_mv = library.ecg_mv[index, 0].astype(float)
            else:
                ecg_mv = matrix @ truth.fields["tmp_mv"]
            noisy_mv = with_noise(ecg_mv, SNR_DB, order.seed + 2**20 * index)
            times_ms = truth.fields["activation_ms"]
            qrs_end_ms = float(np.nanmax(times_ms) - np.nanmin(times_ms)) + 10
            yield Beat(order.leads, noisy_mv, time_ms, 0.0, qrs_end_ms, 1), truth
