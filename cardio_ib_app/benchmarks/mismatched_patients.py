"""Simulated patients who differ from all that the methods assume, and their beats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.analysis.maps import origin_mm, tmp_fields, upstroke_ms
from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.anatomy.templates.population import corresponding_mm, generate_body
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.forward.conductor import Pose
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.forward.torso_model import Conductivities, TorsoModel
from cardio_ib_app.heart_model.blocks.scar import with_scar
from cardio_ib_app.heart_model.blocks.sources import Fascicles, PurkinjeField
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.heart_model.stimulation import described_beat
from cardio_ib_app.signals.leads import default_lead_sets
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.simulation.scar import Scar, patch_nodes
from cardio_ib_app.simulation.tissue import Conduction, size_share

FINER = 0.65
"""The simulation's grid has this share of the spacing of the grid on which it is reconstructed."""

_CONDUCTION = Conduction(0.8, 0.33, helix_deg=40.0)
_CONDUCTIVITIES = Conductivities(torso=0.24, blood=0.5)
_SHIFT_MM = 10.0
_TURN_DEG = 10.0
_ALL_ELECTRODES_SD_MM = 5.0
_EACH_ELECTRODE_SD_MM = 5.0
_SNR_DB = 20.0
_FRAMES_MS = np.arange(0, 600, 2.0)
_QRS_FRAMES_MS = np.arange(0, 320, 4.0)
_LEAD_IN_FRAMES = 30
_SCAR_RADII_MM = (22.0, 34.0)
_SCAR_FORMS = ((1, 1.0), (1, 0.6), (1, 1.0), (2, 1.0))
"""Patients take these in turn: the number of patches, and the inner share of the wall in them."""
_IRREGULARITY = 0.3
_CLEAR_OF_SCAR_MM = 12.0
_PACE_MAP_MM = (15.0, 35.0)
"""The sites of a pace map lie this far from one another."""


@dataclass(frozen=True, eq=False)
class MismatchedBeat:
    recordings: dict[str, Recording]
    """The same beat is seen by each lead set, such as "vest" and "12-lead"."""
    site_mm: Array | None
    """Where it was paced, in the heart as it lay before it was moved."""
    origin_mm: Array
    """The centre of its earliest muscle, which is what a method reports as the origin."""


class MismatchedPatient:
    """A body whose beats come from the monodomain engine, on a finer grid.

    Its fibres, velocities and conductivities are not the usual ones, and its heart and electrodes
    are not where its own meshes have them.
    """

    def __init__(self, own: Anatomy, fine: Anatomy, seed: int) -> None:
        self.own, self.fine, self._seed = own, fine, seed
        """`own` is what imaging gives of this body, and `fine` is the grid of its simulation."""
        self._random = random = np.random.default_rng([seed, 1])
        axis, direction = normalised(random.normal(size=(2, 3)))
        pose = Pose((*_TURN_DEG * axis,), (*_SHIFT_MM * direction,))
        placed_mm = fine.electrodes.positions_mm + random.normal(0, _ALL_ELECTRODES_SD_MM, 3)
        placed_mm += random.normal(0, _EACH_ELECTRODE_SD_MM, placed_mm.shape)
        torso = TorsoModel(fine, _CONDUCTIVITIES)
        self._leads = {
            name: (leads.names, torso.transfer(leads, pose, placed_mm))
            for name, leads in default_lead_sets(fine.electrodes).items()
        }
        self._simulator = Monodomain(fine, _CONDUCTION)

    @classmethod
    def generated(cls, seed: int) -> "MismatchedPatient":
        body = generate_body(seed)
        fine = build_anatomy(
            [body.heart],
            body.torso,
            body.electrodes,
            name=body.name,
            spacing_mm=FINER * body.grid.spacing_mm,
            is_template=True,
        )
        return cls(replace(body, is_template=False), fine, seed)

    def placed_mm(self, anatomy: Anatomy, point_mm: Array) -> Array:
        """Returns where a point of this heart lies in its own meshes, or in another heart."""
        return point_mm if anatomy is self.own else corresponding_mm(self.fine, anatomy, point_mm)

    def scar_nodes(self, anatomy: Anatomy, scar: Scar) -> Array:
        """Marks the nodes of its own meshes, or of another heart, that lie as its scar does."""
        nodes_mm = anatomy.grid.positions_mm
        if anatomy is not self.own:
            nodes_mm = corresponding_mm(anatomy, self.fine, nodes_mm)
        return np.asarray(scar.nodes[KDTree(self.fine.grid.positions_mm).query(nodes_mm)[1]])

    def scar_beats(self) -> tuple[Scar, dict[str, MismatchedBeat]]:
        """Returns an irregular healed scar of the LV, with a "conducted" and a "paced" beat."""
        fine, random = self.fine, self._random
        nodes_mm, scar = fine.grid.positions_mm, self.draw_scar()
        gaps_mm = KDTree(nodes_mm[scar.nodes]).query(nodes_mm)[0]
        site_mm = random.choice(nodes_mm[gaps_mm > _CLEAR_OF_SCAR_MM])
        beats = [self.conducted("sinus"), described_beat(fine, "paced", [site_mm])]
        conducted, paced = self.recorded(beats, [None, site_mm], scar)
        return scar, {"conducted": conducted, "paced": paced}

    def conducted(self, rhythm: str) -> Parameters:
        """Returns a beat of this rhythm, through a conduction system that is drawn anew."""
        usual = described_beat(self.fine, rhythm)
        system = (one for one in usual if isinstance(one, Fascicles | PurkinjeField))
        return usual.with_blocks(*(one.drawn(self._random) for one in system))

    def activation_ms(self, beats: Sequence[Parameters], scar: Scar | None) -> Array:
        """Returns the true times as beats × nodes, with NaN where the wave does not arrive."""
        waves = self._simulator.run([with_scar(beat, scar) for beat in beats], _QRS_FRAMES_MS)
        return np.array(
            [np.where(u.max(0) > 0.5, upstroke_ms(u.T, _QRS_FRAMES_MS), np.nan) for u in waves]
        )

    def pace_map(self, count: int) -> list[MismatchedBeat]:
        """Returns beats that are paced near one another, anywhere in a heart without scar."""
        nodes_mm = self.fine.grid.positions_mm
        nearest_mm, furthest_mm = size_share(self.fine) * np.array(_PACE_MAP_MM)
        sites_mm: list[Array] = []
        while len(sites_mm) < count:
            gaps_mm = np.linalg.norm(nodes_mm[:, None] - np.reshape(sites_mm, (-1, 3)), axis=2)
            is_free = np.all((gaps_mm >= nearest_mm) & (gaps_mm <= furthest_mm), axis=1)
            sites_mm = [*sites_mm, self._random.choice(nodes_mm[is_free])] if is_free.any() else []
        return self._paced_beats(sites_mm)

    def scattered_beats(self, count: int) -> list[MismatchedBeat]:
        """Returns beats that are paced at random nodes of a heart without scar."""
        return self._paced_beats(list(self._random.choice(self.fine.grid.positions_mm, count)))

    def _paced_beats(self, sites_mm: Sequence[Array]) -> list[MismatchedBeat]:
        beats = [described_beat(self.fine, "paced", site_mm[None]) for site_mm in sites_mm]
        return self.recorded(beats, sites_mm, None)

    def draw_scar(self) -> Scar:
        """Returns an irregular healed scar of the LV."""
        fine, random = self.fine, self._random
        count, depth = _SCAR_FORMS[self._seed % len(_SCAR_FORMS)]
        in_lv = ~fine.coordinates.in_rv
        free_mm, patches = fine.grid.positions_mm[in_lv], []
        for _ in range(count):
            centre_mm = random.choice(free_mm)
            # Two patches hold about as much muscle as one.
            radius_mm = size_share(fine) * random.uniform(*_SCAR_RADII_MM) / np.sqrt(count)
            shape = int(random.integers(2**32))
            patches.append(in_lv & patch_nodes(fine, centre_mm, radius_mm, _IRREGULARITY, shape))
            gaps_mm = np.linalg.norm(free_mm - centre_mm, axis=1)
            free_mm = free_mm[gaps_mm >= np.quantile(gaps_mm, 0.6)]
        return Scar.within(fine, patches, depth, "healed")

    def recorded(
        self, beats: Sequence[Parameters], sites_mm: Sequence[Array | None], scar: Scar | None
    ) -> list[MismatchedBeat]:
        """Returns the beats' noisy ECGs. A beat that is not paced has None for its site."""
        waves = self._simulator.run([with_scar(beat, scar) for beat in beats], _FRAMES_MS)
        found = []
        for u, site_mm in zip(waves.transpose(0, 2, 1), sites_mm, strict=True):
            recordings = {}
            for name, (names, transfer) in self._leads.items():
                ecg_mv = transfer.ecg_mv(AMPLITUDE_MV * u, scar)
                ecg_mv = np.pad(ecg_mv, ((0, 0), (_LEAD_IN_FRAMES, 0)))
                ecg_mv = with_noise(ecg_mv, _SNR_DB, int(self._random.integers(2**32)))
                recordings[name] = Recording("a mismatched beat", names, ecg_mv, 500.0)
            first_mm = origin_mm(self.fine.grid, tmp_fields(u, _FRAMES_MS)["activation_ms"])
            if first_mm is None:
                raise InputError(
                    f"A beat started no wave in {self.own.name}, whose wall is too thin."
                )
            found.append(MismatchedBeat(recordings, site_mm, first_mm))
        return found


@dataclass(frozen=True, eq=False)
class ScarTrial:
    """One ECG of a scarred heart, with the anatomy on which it is reconstructed."""

    leads: str
    rhythm: str
    """Either "conducted" or "paced"."""
    recording: Recording
    anatomy: Anatomy
    scar_nodes: Array
    """Marks the true scar among the nodes of `anatomy`."""


def scar_trials(patient: MismatchedPatient, anatomies: dict[str, Anatomy]) -> list[ScarTrial]:
    """Returns a conducted and a paced beat for each lead set, on the anatomy that is given for it.

    For a seed: `patient = MismatchedPatient.generated(seed)`, and
    `scar_trials(patient, {"vest": patient.own, "12-lead": template})`.
    """
    scar, beats = patient.scar_beats()
    return [
        ScarTrial(leads, rhythm, beat.recordings[leads], anatomy, patient.scar_nodes(anatomy, scar))
        for leads, anatomy in anatomies.items()
        for rhythm, beat in beats.items()
    ]
