"""One chosen beat in milliseconds, from eikonal times and sharp action potentials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.eikonal.action_potential import ActionPotentials, risen
from cardio_ib_app.simulation.eikonal.activation_prior import ActivationPrior, Kind
from cardio_ib_app.simulation.monodomain.stepper import NEVER_MS
from cardio_ib_app.simulation.rhythms import CONDUCTED_RHYTHMS, paced
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.simulation.tissue import FRAME_MS, beat_length_ms

PACED = "paced"

_BASELINE_MS = 40.0
_LEAST_EXCITED = 0.01


@dataclass(frozen=True, eq=False)
class QuickBeat:
    activation_ms: Array
    """From the first stimulus; NaN in scar, and in muscle that scar walls off."""
    frames_ms: Array
    u: Array
    """Nodes × frames."""
    failed_sites: int
    """How many pacing sites lie in scar, and so start nothing."""


class QuickBeats:
    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy, self._prior = anatomy, ActivationPrior(anatomy)
        self._potentials = ActionPotentials(self._prior)
        kinds = self._prior.kinds
        self._kinds = {name: kinds[name] for name in CONDUCTED_RHYTHMS if name in kinds}
        self._kinds[PACED] = kinds["ectopic"]
        self.rhythms = tuple(self._kinds)
        """Those that this heart's cavities allow."""

    def beat(
        self,
        rhythm: str,
        sites_mm: Sequence[Sequence[float]] = (),
        delay_ms: float = 0.0,
        scar: Scar | None = None,
        speed: float = 1.0,
    ) -> QuickBeat:
        """Sites fuse with a conducted rhythm, and each source fires `delay_ms` after the last.

        `speed` multiplies every velocity.
        """
        if rhythm not in self._kinds:
            raise InputError(
                f"{self._anatomy.name} cannot have the rhythm '{rhythm}'. "
                f"Choose from {', '.join(self.rhythms)}."
            )
        kind, grid = self._kinds[rhythm], self._anatomy.grid
        passable = scar.speed_share(grid) if scar else np.ones(grid.node_count)
        sources: list[tuple[Kind, Array] | None] = [(kind, np.zeros(3))] if kind.network else []
        if len(sites_mm):
            for site_mm, node in zip(sites_mm, paced(self._anatomy, sites_mm).nodes, strict=True):
                on_muscle_mm = self._prior.on_muscle(np.array(site_mm))
                captures = passable[node] > 0
                sources.append((replace(kind, network=None), on_muscle_mm) if captures else None)
        if not sources:
            raise InputError("A paced beat needs a site. Click the heart to place one.")

        times_ms = np.full(grid.node_count, np.inf)
        for turn, source in enumerate(sources):
            if source is not None:
                own_ms = turn * delay_ms + self._arrival_ms(*source, passable) / speed
                times_ms = np.minimum(times_ms, own_ms)
        excited = np.isfinite(times_ms)
        if excited.mean() < _LEAST_EXCITED:
            raise InputError(
                "No wave starts: the pacing site is in scar, or walled in by it. Pace somewhere "
                "else, or erase some scar."
            )
        length_ms = beat_length_ms(times_ms[excited].max())
        frames_ms = np.arange(-_BASELINE_MS, length_ms + 1, FRAME_MS)
        u = self._action_potentials(kind, times_ms, frames_ms)
        return QuickBeat(np.where(excited, times_ms, np.nan), frames_ms, u, sources.count(None))

    def _arrival_ms(self, kind: Kind, origin_mm: Array, passable: Array) -> Array:
        code, no_slowing = np.zeros(self._prior.code_size(kind)), np.zeros(len(passable))
        times_ms = self._prior.activate(kind, code, origin_mm, no_slowing, passable).times_ms
        return np.where((times_ms < NEVER_MS) & (passable > 0), times_ms, np.inf)

    def _action_potentials(self, kind: Kind, times_ms: Array, frames_ms: Array) -> Array:
        potentials, excited = self._potentials, np.isfinite(times_ms)
        # Recovery follows the mean time, which silent nodes must not move.
        times_ms = np.where(excited, times_ms, times_ms[excited].mean())
        heights = potentials.heights(np.zeros(potentials.plateau_patterns.shape[1]))
        u = (heights * excited)[:, None] * risen(times_ms, 0.0, frames_ms)
        u *= potentials.remaining(kind, times_ms, np.zeros(potentials.recovery_size), frames_ms)
        return np.asarray(u)
