"""Accuracy on paced beats that are made to differ from all that the methods assume."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from cardio_ib_app.analysis.maps import origin_mm, tmp_fields
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.forward.conductor import Pose
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.forward.torso_model import Conductivities, TorsoModel
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.heart_model.stimulation import described_beat
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.simulation.tissue import Conduction
from cardio_ib_app.workflows.cases import make_case, summarise_case
from cardio_ib_app.workflows.reconstruct import reconstruct_case

_BEATS = 24
_SEED = 2**40
_FINER = 0.65
_CONDUCTION = Conduction(0.8, 0.33, helix_deg=40.0)
_CONDUCTIVITIES = Conductivities(torso=0.24, blood=0.5)
_SHIFT_MM = 10.0
_TURN_DEG = 10.0
_SNR_DB = 20.0
_FRAMES_MS = np.arange(0, 600, 2.0)
_LEAD_IN_FRAMES = 30


def _mismatched_beats(fine: Anatomy, lead_name: str | None) -> Iterator[tuple[Recording, Array]]:
    """Yields each recording with its true origin, in the heart as it lay before it was moved."""
    random, leads = np.random.default_rng(_SEED), named_lead_set(fine.electrodes, lead_name)
    simulator, torso = Monodomain(fine, _CONDUCTION), TorsoModel(fine, _CONDUCTIVITIES)
    for index in range(_BEATS):
        site_mm = random.choice(fine.grid.positions_mm)
        u = simulator.run([described_beat(fine, "paced", [site_mm])], _FRAMES_MS)[0].T
        axis, direction = normalised(random.normal(size=(2, 3)))
        pose = Pose((*_TURN_DEG * axis,), (*_SHIFT_MM * direction,))
        ecg_mv = torso.transfer(leads, pose).ecg_mv(AMPLITUDE_MV * u)
        ecg_mv = with_noise(np.pad(ecg_mv, ((0, 0), (_LEAD_IN_FRAMES, 0))), _SNR_DB, _SEED + index)
        true_mm = origin_mm(fine.grid, tmp_fields(u, _FRAMES_MS)["activation_ms"])
        if true_mm is not None:
            yield Recording("a mismatched beat", leads.names, ecg_mv, 500.0), true_mm


def measure_mismatch(
    read: Callable[[float | None], Anatomy],
    lead_name: str | None,
    method: str,
    model: Path | None = None,
    progress: Progress = silent,
) -> dict[str, float]:
    """Returns the origin errors. `read` gives the anatomy, at its own spacing or at one in mm."""
    misses_mm: list[float] = []
    anatomy, inside = read(None), []
    fine = read(_FINER * anatomy.grid.spacing_mm)
    for recording, true_mm in _mismatched_beats(fine, lead_name):
        progress(Update("Scoring beats", len(misses_mm) / _BEATS))
        summary = summarise_case(reconstruct_case(make_case(recording, anatomy), method, model))
        misses_mm.append(float(np.linalg.norm(true_mm - (summary.origin_mm or np.inf))))
        inside.append(misses_mm[-1] <= (summary.origin_radius_mm or 0))
    low_mm, median_mm, high_mm, worst_mm = np.percentile(misses_mm, [25, 50, 75, 100]).tolist()
    return {
        "beats": len(misses_mm),
        "median_origin_error_mm": median_mm,
        "lower_quartile_mm": low_mm,
        "upper_quartile_mm": high_mm,
        "worst_mm": worst_mm,
        "origin_in_region": float(np.mean(inside)),
    }
