"""What the fit prepares once for an anatomy and its leads."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.inverse.fit.guess import FREE_MM, Guess
from cardio_ib_app.inverse.fit.kernels import through_links
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.eikonal.action_potential import ActionPotentials, logistic
from cardio_ib_app.simulation.eikonal.activation_prior import ActivationPrior, Kind
from cardio_ib_app.simulation.smooth_fields import smooth_patterns

_CHANNELS = 20
# Weak maps are raised, but not to equal size: that would raise the torso model's errors too.
_WHITENING = 0.4
_SCAR_RADIUS_MM = 25.0
_SCAR_RADIUS_SD = 0.2
_SCAR_EDGE_MM = 2.0


@dataclass(frozen=True, eq=False)
class View:
    """The channels' lead fields at one geometry, and how they change near it."""

    geometry: Array
    fields: Array
    """Nodes × channels."""
    field_changes: Array
    matrix_changes: Array
    """Nodes × channels × the geometry's code; the second for a heart without scar."""

    def fields_at(self, geometry: Array) -> Array:
        shift = (geometry - self.geometry).astype(np.float32)
        changes = self.field_changes.reshape(-1, len(shift)) @ shift
        return np.asarray(self.fields + changes.reshape(self.fields.shape))


class Heart:
    def __init__(self, anatomy: Anatomy, leads: LeadSet) -> None:
        self.anatomy, self.leads = anatomy, leads
        self.prior = ActivationPrior(anatomy)
        self.potentials = ActionPotentials(self.prior)
        self.misplacement = Misplacement(anatomy, leads)
        transfer = torso_model(anatomy).transfer(leads)
        links = sparse.triu(transfer.links).tocoo()
        self._ends, self.conductances = links.coords, links.data.astype(np.float32)

        sources = smooth_patterns(anatomy.grid.positions_mm / self.prior.size, 14.0, 100)
        maps, sizes, _ = np.linalg.svd(transfer.matrix() @ sources, full_matrices=False)
        count = min(_CHANNELS, np.count_nonzero(sizes > 1e-3 * sizes[0]))
        gains = (sizes[:count] / sizes[0] + 0.01) ** -_WHITENING
        self.channels = (maps[:, :count] * gains).T.astype(np.float32)
        """Channels × leads: the maps that this heart can make, in which an ECG is compared."""
        self.usual_view = self.view(np.zeros(self.misplacement.code_size))

    def usual_guess(self, kind: Kind) -> Guess:
        plateau = np.zeros(self.potentials.plateau_patterns.shape[1])
        return Guess(kind, np.zeros(self.prior.code_size(kind)), plateau, self.usual_view.geometry)

    def view(self, geometry: Array) -> View:
        transfer, changes = self.misplacement.linearised(geometry)
        fields = np.ascontiguousarray((self.channels @ transfer.lead_field).T)
        changes = np.ascontiguousarray((self.channels @ changes).transpose(2, 1, 0))
        return View(geometry, fields, changes, self.through(changes, self.conductances))

    def lead_matrix(self, guess: Guess, leads: LeadSet) -> Array:
        """Nodes × leads: H at the guess's own geometry, with nothing linearised."""
        field = Misplacement(self.anatomy, leads).transfer(guess.geometry).lead_field
        conductances = self.living_conductances(guess, self.scar(guess)[0])
        return self.through(np.ascontiguousarray(field.T), conductances)

    def through(self, fields: Array, conductances: Array) -> Array:
        flat = fields.reshape(len(fields), -1)
        return np.asarray(through_links(flat, *self._ends, conductances)).reshape(fields.shape)

    def heights(self, guess: Guess, scar: Array) -> Array:
        """Of each node's source. A healed infarct loses its links instead."""
        heights = self.potentials.heights(guess.plateau)
        return heights * (1 - scar) if guess.scar_kind == "resting" else heights

    def living_conductances(self, guess: Guess, scar: Array) -> Array:
        if guess.scar_kind != "healed":
            return self.conductances
        first, second = self._ends
        return np.asarray(self.conductances * (1 - scar[first]) * (1 - scar[second]))

    def lost_conductances(self, scar: Array, change: Array) -> Array:
        """What a change of healed scar takes from each link."""
        first, second = self._ends
        lost = change[first] * (1 - scar[second]) + change[second] * (1 - scar[first])
        return np.asarray(self.conductances * lost)

    def scar(self, guess: Guess) -> tuple[Array, Array]:
        """Each node's share of a ball of scar, and its derivatives by the centre and the size."""
        count, size = self.anatomy.grid.node_count, self.prior.size
        if guess.scar_kind is None:
            return np.zeros(count, np.float32), np.zeros((count, 4), np.float32)
        offsets_mm = self.anatomy.grid.positions_mm - guess.scar_centre_mm
        gaps_mm = np.sqrt(np.einsum("ij,ij->i", offsets_mm, offsets_mm)) + 1e-9
        radius_mm = size * _SCAR_RADIUS_MM * np.exp(_SCAR_RADIUS_SD * guess.scar_size)
        share = logistic((radius_mm - gaps_mm) / (size * _SCAR_EDGE_MM))
        share[(share < 1e-3) | (self.anatomy.coordinates.in_rv & (guess.scar_kind == "healed"))] = 0
        by_size_mm = np.full(count, _SCAR_RADIUS_SD * radius_mm)
        reaches_mm = np.column_stack([FREE_MM * offsets_mm / gaps_mm[:, None], by_size_mm])
        changes = (share * (1 - share) / (size * _SCAR_EDGE_MM))[:, None] * reaches_mm
        return share.astype(np.float32), changes.astype(np.float32)

    def scar_size_of(self, radius_mm: float) -> float:
        return float(np.log(radius_mm / (self.prior.size * _SCAR_RADIUS_MM)) / _SCAR_RADIUS_SD)
