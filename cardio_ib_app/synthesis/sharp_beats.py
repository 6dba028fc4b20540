"""Random beats from eikonal times and sharp action potentials, which are more like real ones."""

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.eikonal.action_potential import ActionPotentials, risen
from cardio_ib_app.simulation.eikonal.activation_prior import SPEED, ActivationPrior, Kind
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.synthesis.recipe import ONSET_ERROR_MS, Recipe, draw_onset_ms, draw_patch

_EARLY_FRAMES_MS = np.arange(-30.0, 170.0, 4.0)
_GAIN_SD = {"vest": 0.05, "12-lead": 0.15}
"""Of each lead's logarithm: chests differ in how far each electrode is from the heart."""
_NARROWING = 0.7
"""The prior is wide so as not to bind a fit. Real beats lie nearer its middle."""
_INFARCT_GROWTH = 1.2
"""An infarct that shows on an ECG is larger than the paper's scars."""


class SharpBeats:
    def __init__(self, anatomy: Anatomy, leads: LeadSet, recipe: Recipe) -> None:
        self._anatomy, self._leads, self._recipe = anatomy, leads, recipe
        self._prior = ActivationPrior(anatomy)
        self._potentials = ActionPotentials(self._prior)
        misplacement = Misplacement(anatomy, leads)
        self._transfer, changes = misplacement.linearised(np.zeros(misplacement.code_size))
        self._field_and_changes = np.concatenate([self._transfer.lead_field[None], changes])

    def draw(
        self, frames_ms: Array, views: int, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """u as nodes × frames from the QRS onset, and ECGs in mV as views × leads × frames."""
        kind, scar = self._draw_kind(random), self._draw_scar(random)
        grid, potentials = self._anatomy.grid, self._potentials
        dead = scar.nodes if scar else np.zeros(grid.node_count, bool)
        code = random.normal(0, _NARROWING, size=self._prior.code_size(kind))
        code[SPEED] /= _NARROWING
        origin_mm = random.choice(grid.positions_mm[~dead])
        times_ms = self._prior.activate(kind, code, origin_mm, dead).times_ms
        fields, gains = self._draw_fields(views, random)
        upstroke = random.normal()

        def recorded(view: int, sources_ua: Array) -> Array:
            return self._leads.referenced(gains[view] * (fields[view] @ sources_ua))

        early_ms = times_ms.min() + _EARLY_FRAMES_MS
        early = recorded(0, self._transfer.sources_ua(risen(times_ms, upstroke, early_ms), scar))
        times_ms = times_ms - random.normal(draw_onset_ms(early, early_ms, random), ONSET_ERROR_MS)
        heights = potentials.heights(random.normal(size=potentials.plateau_patterns.shape[1]))
        recovery = random.normal(size=potentials.recovery_size)
        u = (heights * ~dead)[:, None] * risen(times_ms, upstroke, frames_ms)
        u *= potentials.remaining(kind, times_ms, recovery, frames_ms)
        sources_ua = self._transfer.sources_ua(u, scar)
        return u, AMPLITUDE_MV * np.array([recorded(view, sources_ua) for view in range(views)])

    def _draw_kind(self, random: np.random.Generator) -> Kind:
        """In the prior's own shares, scaled by how the recipe's differ from the usual."""
        recipe, kinds = self._recipe, list(self._prior.kinds.values())

        def wanted(kind: Kind, of: Recipe) -> float:
            conducted = of.block_share if kind.blocked else 1 - of.block_share
            return (1 - of.paced_share) * conducted if kind.network else of.paced_share

        shares = (
            np.array([k.share * wanted(k, recipe) / wanted(k, Recipe()) for k in kinds]) + 1e-12
        )
        return kinds[random.choice(len(kinds), p=shares / shares.sum())]

    def _draw_scar(self, random: np.random.Generator) -> Scar | None:
        recipe = self._recipe
        if random.random() >= recipe.scar_share * (1 - recipe.resting_share):
            return None
        nodes = draw_patch(self._anatomy, recipe, random, _INFARCT_GROWTH)
        nodes &= ~self._anatomy.coordinates.in_rv
        return Scar(nodes) if nodes.any() else None

    def _draw_fields(self, views: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Each view's lead field, and its leads' gains as a column."""
        terms, lead_count, _ = self._field_and_changes.shape
        draws = random.standard_normal((views, terms - 1 + lead_count, 1), np.float32)
        weights = np.insert(_NARROWING * draws[:, : terms - 1, 0], 0, 1, axis=1)
        spread = _GAIN_SD["vest" if self._leads.unipolar else "12-lead"]
        gains = np.exp(spread * draws[:, terms - 1 :])
        return np.tensordot(weights, self._field_and_changes, 1), gains
