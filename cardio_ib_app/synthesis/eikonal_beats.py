"""Random beats from eikonal times and sharp action potentials, which are more like real ones."""

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.blocks.action_potential import Plateau, Upstroke
from cardio_ib_app.heart_model.blocks.conduction import Speed
from cardio_ib_app.heart_model.blocks.scar import KnownScar
from cardio_ib_app.heart_model.blocks.sources import Onset
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.heart_model.rhythms import Rhythm
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.synthesis.recipe import (
    ONSET_ERROR_MS,
    Recipe,
    draw_onset_ms,
    draw_patch,
    draw_rhythm,
)

_EARLY_FRAMES_MS = np.arange(-30.0, 170.0, 4.0)
_GAIN_SD = {"vest": 0.05, "12-lead": 0.15}
"""This is the SD of each lead's log gain, as chests differ in their distance from the heart."""
_NARROWING = 0.7
"""The prior is wide so as not to bind a fit. Real beats lie nearer its middle."""
_INFARCT_GROWTH = 1.2
"""An infarct that shows on an ECG is larger than the paper's scars."""


class EikonalBeats:
    """Draws beats from the heart model's priors, each with several errors of geometry."""

    def __init__(self, anatomy: Anatomy, leads: LeadSet, recipe: Recipe) -> None:
        self._anatomy, self._leads, self._recipe = anatomy, leads, recipe
        self._heart = Ventricles(anatomy)
        misplacement = Misplacement(anatomy, leads)
        self._transfer, changes = misplacement.linearised(np.zeros(misplacement.code_size))
        self._field_and_changes = np.concatenate([self._transfer.lead_field[None], changes])

    def draw(
        self, frames_ms: Array, views: int, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Returns u as nodes × frames from the QRS onset, and ECGs as views × leads × frames."""
        rhythm = draw_rhythm(self._anatomy, self._recipe, random)
        parameters = self._draw_wave(rhythm, self._draw_scar(random), random)
        fields, gains = self._draw_fields(views, random)
        beat = ModelBeat(self._heart, parameters.with_blocks(Upstroke().drawn(random)))

        def ecg_mv(view: int, sources_ua: Array) -> Array:
            return self._leads.referenced(gains[view] * (fields[view] @ sources_ua))

        early_ms = beat.times_ms.min() + _EARLY_FRAMES_MS
        early_mv = ecg_mv(0, self._transfer.currents_ua(beat.upstroke(early_ms), beat.living))
        onset = Onset().at(
            -random.normal(draw_onset_ms(early_mv, early_ms, random), ONSET_ERROR_MS)
        )
        shape = [block.drawn(random) for block in (Plateau(), *rhythm.recovery_blocks())]
        beat = beat.with_same_wave(beat.parameters.with_blocks(onset, *shape))
        excitation = beat.excitation(frames_ms)
        sources_ua = beat.sources_ua(self._transfer, excitation)
        return beat.tmp(excitation), np.array([ecg_mv(view, sources_ua) for view in range(views)])

    def _draw_wave(
        self, rhythm: Rhythm, scar: Scar | None, random: np.random.Generator
    ) -> Parameters:
        usual = rhythm.parameters()
        speed = usual[Speed].drawn(random)
        parameters = usual.with_blocks(speed, *usual.without(Speed).drawn(random, _NARROWING))
        site_mm = random.choice(self._heart.nodes_mm[~scar.nodes if scar else slice(None)])
        if rhythm.focus_count:
            parameters = parameters.with_blocks(*rhythm.foci([site_mm]))
        if scar is not None:
            parameters = parameters.with_blocks(KnownScar(scar=scar, blocks_waves=False))
        return parameters

    def _draw_scar(self, random: np.random.Generator) -> Scar | None:
        recipe = self._recipe
        if random.random() >= recipe.scar_share * (1 - recipe.resting_share):
            return None
        nodes = draw_patch(self._anatomy, recipe, random, _INFARCT_GROWTH)
        nodes &= ~self._anatomy.coordinates.in_rv
        return Scar(nodes) if nodes.any() else None

    def _draw_fields(self, views: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Draws each view's lead field, and its leads' gains as a column."""
        terms, lead_count, _ = self._field_and_changes.shape
        draws = random.standard_normal((views, terms - 1 + lead_count, 1), np.float32)
        weights = np.insert(_NARROWING * draws[:, : terms - 1, 0], 0, 1, axis=1)
        spread = _GAIN_SD["vest" if self._leads.unipolar else "12-lead"]
        gains = np.exp(spread * draws[:, terms - 1 :])
        return np.tensordot(weights, self._field_and_changes, 1), gains
