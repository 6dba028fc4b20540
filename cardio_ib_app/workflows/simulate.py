"""Simulating one beat, as a case with its truth."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from cardio_ib_app.analysis.maps import tmp_fields
from cardio_ib_app.analysis.results import AMPLITUDE_MV, Truth
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.device import choose_device
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.forward.torso_model import TorsoModel, torso_model
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.leads import TWELVE_LEADS, default_lead_sets, standard_leads
from cardio_ib_app.signals.recording import LeadSet, Recording
from cardio_ib_app.simulation.rhythms import conducted, paced
from cardio_ib_app.simulation.scar import Scar, patch_nodes
from cardio_ib_app.simulation.simulator import BeatPlan, Simulator
from cardio_ib_app.simulation.tissue import FRAME_MS

_LENGTH_MS = 560.0
_RATE_HZ = 1000.0


def simulate(
    anatomy: Anatomy,
    origin_mm: Sequence[float] | None = None,
    scar: Sequence[float] | None = None,
    scar_kind: str = "healed",
    *,
    snr_db: float | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> Case:
    """A beat paced at `origin_mm`, or a sinus beat. `scar` is (x, y, z, radius) in mm."""
    rhythm = conducted(anatomy) if origin_mm is None else paced(anatomy, [origin_mm])
    patch = None
    if scar is not None:
        patch = Scar(patch_nodes(anatomy, np.array(scar[:3]), scar[3]), scar_kind)
    plan = BeatPlan(rhythm, patch)

    progress(Update("Simulating the beat", 0.0))
    frames_ms = np.arange(0, _LENGTH_MS + 1, FRAME_MS)
    u = Simulator(anatomy, device=choose_device(device)).run([plan], frames_ms)[0].T
    progress(Update("Modelling the torso", 0.4))
    names, ecg_mv = _ecg_mv(anatomy, torso_model(anatomy), u, frames_ms, patch)
    if snr_db is not None:
        ecg_mv = with_noise(ecg_mv, snr_db, seed)
    recording = Recording("simulated beat", names, ecg_mv, _RATE_HZ)
    truth = Truth(frames_ms, tmp_fields(u, frames_ms))
    return Case(anatomy, recording, find_beat(recording, anatomy.electrodes), truth=truth)


def _ecg_mv(
    anatomy: Anatomy, torso: TorsoModel, u: Array, frames_ms: Array, scar: Scar | None
) -> tuple[tuple[str, ...], Array]:
    """The vest, then the 12 leads, or whichever of them the anatomy has."""
    lead_sets = default_lead_sets(anatomy.electrodes)
    if "12-lead" in lead_sets:
        lead_sets["12-lead"] = LeadSet(TWELVE_LEADS, standard_leads(anatomy.electrodes), False)
    ecg_mv = np.vstack(
        [torso.transfer(leads).ecg_mv(AMPLITUDE_MV * u, scar) for leads in lead_sets.values()]
    )
    samples_ms = np.arange(0, _LENGTH_MS, 1000 / _RATE_HZ)
    names = tuple(name for leads in lead_sets.values() for name in leads.names)
    return names, CubicSpline(frames_ms, ecg_mv, axis=1)(samples_ms)
