"""Simulating one beat, as a case with its truth."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from cardio_ib_app.analysis.maps import tmp_fields
from cardio_ib_app.analysis.results import Truth
from cardio_ib_app.anatomy.heart.regions import Region, missing_regions, region_site_mm
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.forward.torso_model import Conductivities, TorsoModel, torso_model
from cardio_ib_app.heart_model.blocks.conduction import Anisotropy
from cardio_ib_app.heart_model.blocks.scar import with_scar
from cardio_ib_app.heart_model.blocks.sources import Fascicles
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.heart_model.stimulation import described_beat, typical_sites_mm
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.leads import written_leads
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.simulation.rhythm_names import checked_rhythm
from cardio_ib_app.simulation.scar import Scar, patch_nodes, segment_nodes
from cardio_ib_app.simulation.tissue import FRAME_MS, Conduction, beat_length_ms
from cardio_ib_app.workflows.labelled_scar import mapped_nodes

_RATE_HZ = 1000.0


def simulate(
    anatomy: Anatomy,
    *,
    origin_mm: Sequence[float] | Sequence[Sequence[float]] | None = None,
    scar: Sequence[float] | None = None,
    scar_kind: str = "healed",
    rhythm: str | None = None,
    origin_region: str | None = None,
    delays_ms: Sequence[float] | None = None,
    scar_segments: Sequence[int] = (),
    scar_map: Array | str | Path | None = None,
    scar_array: str | None = None,
    no_scar: bool = False,
    scar_depth: float = 1.0,
    scar_irregularity: float = 0.0,
    velocities_m_per_s: tuple[float, float] | None = None,
    step_ms: float | None = None,
    conductivities_s_per_m: tuple[float, float, float] | None = None,
    leads: str | None = None,
    reference: str = "average",
    snr_db: float | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> Case:
    """Simulates one beat with the Aliev-Panfilov model, and records its ECG.

    Parameters
    ----------
    anatomy
        The heart, torso and electrodes.
    origin_mm, delays_ms
        One pacing site, or several with a delay for each.
    rhythm
        One of "sinus", "lbbb", "rbbb", "lafb", "lpfb", "rbbb_lafb", "ectopic", "paced",
        "biventricular" and "preexcited". The last four take typical sites if none is given. The
        others fuse with any site, whose delay then counts from the conducted impulse. The default
        is "paced" with `origin_mm`, "ectopic" with `origin_region`, and otherwise "sinus".
    origin_region
        The name of a region, such as "rvot_septal", in place of `origin_mm`.
    scar, scar_irregularity
        A ball of scar as (x, y, z, radius) in mm, and the share by which its radius varies.
    scar_segments
        AHA segments that are scar.
    scar_map, scar_array
        Scar as a value for each of the heart's vertices, or as a mesh file and its array's name.
        It replaces the scar that the heart's own labels mark, to which a ball or segments add.
    no_scar
        Whether to leave out the scar that the heart's labels mark.
    scar_kind
        Either "healed" or "resting".
    scar_depth
        The inner share of the wall that the scar fills.
    velocities_m_per_s
        The conduction velocities along and across fibres. A conducted rhythm has its own default.
    step_ms
        The time step. By default it is the longest that is stable.
    conductivities_s_per_m
        The conductivities of the torso, the blood and the lungs.
    leads
        Either "vest" or "12-lead". By default both are recorded.
    reference
        The vest's reference, which is "average", "wilson" or an electrode's name.
    snr_db, seed
        The signal-to-noise ratio of added noise, and the seed of the noise and the scar's shape.
    device
        Either "auto", "cpu" or "cuda".
    progress
        A function that is called with each `Update`.

    Returns
    -------
    Case
        A case with the recording and the truth, and no reconstruction yet.

    Examples
    --------
    >>> anatomy = cib.template_anatomy("standard")
    >>> case = cib.simulate(anatomy, origin_mm=cib.segment_centre_mm(anatomy, 11), snr_db=30)
    """
    if scar is not None and len(scar) != 4:
        raise InputError(f"The scar is {len(scar)} numbers. Give its x, y, z and radius, in mm.")
    if scar_array and not isinstance(scar_map, str | Path):
        raise InputError(f"The scar array '{scar_array}' has no mesh. Give its file as scar_map.")
    regions = []
    if scar is not None:
        regions.append(patch_nodes(anatomy, np.array(scar[:3]), scar[3], scar_irregularity, seed))
    if len(scar_segments):
        regions.append(segment_nodes(anatomy, scar_segments))
    if scar_map is not None:
        regions.append(mapped_nodes(anatomy, scar_map, scar_array))
    elif not no_scar and anatomy.scar_nodes is not None:
        regions.append(anatomy.scar_nodes)
    if no_scar and regions:
        raise InputError(
            "A scar is given, but the heart is also said to have none (--no-scar). Give only one "
            "of these."
        )
    patch = Scar.within(anatomy, regions, scar_depth, scar_kind) if regions else None
    sites_mm, notes = _sites_mm(anatomy, origin_mm, origin_region, rhythm)
    if delays_ms is not None and not len(sites_mm):
        raise InputError("Delays are given, but no pacing site. Give an origin for each.")
    rhythm = rhythm or ("ectopic" if origin_region else "paced" if len(sites_mm) else "sinus")
    parameters = with_scar(described_beat(anatomy, rhythm, sites_mm, delays_ms), patch)
    written = written_leads(anatomy.electrodes, reference, leads)
    conductivities = conductivities_s_per_m and Conductivities(*conductivities_s_per_m)

    progress(Update("Simulating the beat", 0.0))
    # A conducted rhythm's delays were set for its own velocities.
    usual = parameters[Anisotropy].muscle_m_per_s if parameters.all_of(Fascicles) else ()
    conduction = Conduction(*(velocities_m_per_s or usual))

    def run(chosen: str) -> tuple[float, Array, Array]:
        simulator = Monodomain(anatomy, conduction, chosen, step_ms)
        length_ms = beat_length_ms(simulator.last_arrival_ms(parameters))
        frames_ms = np.arange(0, length_ms + 1, FRAME_MS)
        return length_ms, frames_ms, simulator.run([parameters], frames_ms)[0].T

    warnings = list(notes)
    length_ms, frames_ms, u = on_device(device, run, warnings.append)
    truth = Truth(frames_ms, tmp_fields(u, frames_ms))
    if np.mean(np.isfinite(truth.fields["activation_ms"])) < 0.01:
        raise InputError(
            "The stimulus started no wave: the muscle round it is too thin, or walled in by scar. "
            "Move the pacing site."
        )

    progress(Update("Modelling the torso", 0.4))
    torso = TorsoModel(anatomy, conductivities) if conductivities else torso_model(anatomy)
    ecg_mv = torso.transfer(written).ecg_mv(AMPLITUDE_MV * u, patch)
    ecg_mv = CubicSpline(frames_ms, ecg_mv, axis=1)(np.arange(0, length_ms, 1000 / _RATE_HZ))
    if snr_db is not None:
        ecg_mv = with_noise(ecg_mv, snr_db, seed)
    recording = Recording(
        "simulated beat", written.names, ecg_mv, _RATE_HZ, warnings=tuple(warnings)
    )
    beat = find_beat(recording, anatomy.electrodes)
    return Case.from_beat(anatomy, recording, beat).with_truth(truth)


def _sites_mm(
    anatomy: Anatomy,
    origin_mm: Sequence[float] | Sequence[Sequence[float]] | None,
    region_name: str | None,
    rhythm: str | None,
) -> tuple[Array, tuple[str, ...]]:
    """Returns the beat's sites, and a note if the heart lacks the region that was asked for."""
    if region_name is None:
        if origin_mm is None:
            return typical_sites_mm(anatomy, checked_rhythm(rhythm or "sinus")), ()
        return np.atleast_2d(np.array(origin_mm, float)), ()
    if origin_mm is not None:
        raise InputError("Both an origin and a region are given. Give one of them.")
    key = "_".join(region_name.lower().replace("-", " ").split())
    if key not in list(Region):
        raise InputError(f"There is no region '{region_name}'. Choose from {', '.join(Region)}.")
    region, notes = Region(key), []
    if nearest := missing_regions(anatomy).get(region):
        notes.append(
            f"This heart lacks the region '{region.label}', so the beat starts in the nearest "
            f"that it has: {nearest.label}."
        )
    return region_site_mm(anatomy, region)[None], tuple(notes)
