"""The torso as a conductor, and the transfer from TMP to leads that follows from it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from cardio_ib_app.anatomy.heart.links import isotropic_links
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.forward.boundary_meshes import graded
from cardio_ib_app.forward.conductor import Boundary, Conductor, Pose
from cardio_ib_app.forward.vertex_matrix import equivalent_lead_field, tmp_matrix
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.scar import Scar


@dataclass(frozen=True)
class Conductivities:
    """The tissues' conductivities in S/m. The heart's bulk conducts as the torso does."""

    torso: float = 0.2
    blood: float = 0.6
    lungs: float = 0.05
    intracellular: float = 0.08
    """This is the same in all directions: it does not follow the fibres."""

    def __post_init__(self) -> None:
        if not all(0 < value < np.inf for value in vars(self).values()):
            raise InputError(f"Every conductivity must be above 0 S/m, but these are {self}.")


@dataclass(frozen=True, eq=False)
class Transfer:
    """The map y = H x, kept as each lead's field and the links that carry the source."""

    lead_field: Array
    """The field as leads × nodes, in mV per µA."""
    links: sparse.csr_array
    """The intracellular conductance between nodes, in mS."""

    def matrix(self, scar: Scar | None = None) -> Array:
        """Returns H as leads × nodes. The step from TMP to sources is symmetric."""
        return self.sources_ua(self.lead_field.T, scar).T

    def ecg_mv(self, tmp_mv: Array, scar: Scar | None = None) -> Array:
        """Turns nodes × frames into leads × frames, without forming H."""
        return np.asarray(self.lead_field @ self.sources_ua(tmp_mv, scar))

    def sources_ua(self, tmp_mv: Array, scar: Scar | None = None) -> Array:
        """Returns the current into each node. None crosses the border of a healed scar."""
        return self.currents_ua(tmp_mv, ~scar.nodes if scar and scar.kind == "healed" else None)

    def currents_ua(self, tmp_mv: Array, living: Array | None) -> Array:
        """Returns the current into each node, where each holds the share `living` of its cells."""
        if living is None:
            return np.asarray(self.links @ tmp_mv - self.links.sum(axis=1)[:, None] * tmp_mv)
        cells = living.astype(np.float32)[:, None]
        return np.asarray(cells * (self.links @ (cells * tmp_mv) - (self.links @ cells) * tmp_mv))


class TorsoModel:
    """An anatomy as a volume conductor, or as the ready-made matrix that came with it."""

    def __init__(self, anatomy: Anatomy, conductivities: Conductivities | None = None) -> None:
        sigma = conductivities or Conductivities()
        self._anatomy = anatomy
        self._links = isotropic_links(anatomy.grid) * np.float32(
            sigma.intracellular * anatomy.grid.spacing_mm
        )
        self._conductor: Conductor | None = None
        if anatomy.given_transfer is not None:
            self._electrode_field = equivalent_lead_field(anatomy, tmp_matrix(anatomy), self._links)
            return
        heart_mm = anatomy.grid.positions_mm[::8]
        self._conductor = Conductor(
            fixed=[
                Boundary(graded(anatomy.torso, heart_mm), sigma.torso),
                *(
                    Boundary(graded(lung, heart_mm), sigma.lungs - sigma.torso)
                    for lung in anatomy.lungs
                ),
            ],
            blood=[Boundary(cavity, sigma.blood - sigma.torso) for cavity in anatomy.blood],
        )

    def transfer(
        self, leads: LeadSet, pose: Pose | None = None, electrodes_mm: Array | None = None
    ) -> Transfer:
        """Returns these leads' transfer, with the heart or the electrodes moved if asked.

        A ready-made matrix cannot be moved, and ignores both.
        """
        if self._conductor is None or (pose is None and electrodes_mm is None):
            field = leads.weights @ self._electrode_field
        else:
            placed_mm = self._anatomy.electrodes.positions_mm
            placed_mm = placed_mm if electrodes_mm is None else electrodes_mm
            used, sources_mm = leads.weights.any(axis=0), self._anatomy.grid.centres_mm
            weights = leads.weights[:, used]
            field = self._conductor.lead_field(placed_mm[used], sources_mm, pose, weights)
        return Transfer(leads.referenced(field).astype(np.float32, order="C"), self._links)

    @cached_property
    def _electrode_field(self) -> Array:
        assert self._conductor is not None
        placed_mm = self._anatomy.electrodes.positions_mm
        return self._conductor.lead_field(placed_mm, self._anatomy.grid.centres_mm)


@lru_cache(maxsize=2)
def torso_model(anatomy: Anatomy) -> TorsoModel:
    """Returns the model with the usual conductivities, and keeps those that were last used."""
    return TorsoModel(anatomy)
